//! What bats and node say of a failed test.

use crate::block::Failure;
use crate::block::text::{Excerpt, Row, one_line};
use crate::runner::reason::{explain, observed, script_location};

const SHOWN_ERROR_LINES: usize = 5;
const SHOWN_FRAMES: usize = 2;

/// The YAML key whose lines are being read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Key {
    /// node's
    Error,
    Stack,
    /// bats's, with the lines that are otherwise comments.
    Message,
    #[default]
    Other,
}

#[derive(Clone, Default)]
pub(super) struct Diagnostics {
    /// Only node gives one.
    pub failure_type: Option<String>,
    key: Key,
    file: Option<String>,
    location: Option<String>,
    /// bats's line about the command that failed, which quotes the test's source.
    command: Option<String>,
    /// node's error, or what a bats test printed.
    text: String,
    text_lines: usize,
    frames: usize,
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or_else(|| inside('"')).or_else(|| inside('`')).unwrap_or(value)
}

impl Diagnostics {
    fn add_text(&mut self, line: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        if !line.is_empty() {
            self.text_lines += 1;
            excerpt.append(&mut self.text, line);
            // A bats test's last words are the nearest to its failure, and an error's first lines say most.
            if self.command.is_some() {
                excerpt.choose_latest(row);
            } else if self.text_lines <= SHOWN_ERROR_LINES {
                excerpt.choose(row);
            }
        }
    }

    pub fn read_comment(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        let is_stack = ["from function `", "in test file ", "in file "].iter().any(|words| text.contains(words));
        if self.command.is_none() && text.starts_with('`') && text.contains("' failed") {
            self.command = Some(one_line(text, 1));
        } else if self.command.is_none() && is_stack {
            let place = text.split_once("in test file ").and_then(|(_, place)| place.split_once(", line "));
            if let Some((file, line)) = place {
                self.file = Some(one_line(file, 1));
                self.location = Some(one_line(&format!("{file}:{}", line.trim_end_matches([')', ','])), 1));
            }
        } else {
            return self.add_text(text, row, excerpt);
        }
        excerpt.choose(row);
    }

    pub fn read_yaml(&mut self, text: &str, is_key: bool, row: &Row<'_>, excerpt: &mut Excerpt) {
        if is_key && !text.is_empty() {
            return self.read_key(text, row, excerpt);
        }
        match self.key {
            Key::Error => self.add_text(text, row, excerpt),
            Key::Message => self.read_comment(text, row, excerpt),
            Key::Stack => {
                if let Some(location) = script_location(text).filter(|_| self.frames < SHOWN_FRAMES) {
                    if self.frames == 0 {
                        self.location = Some(one_line(location, 1));
                    }
                    self.frames += 1;
                    excerpt.choose(row);
                }
            }
            Key::Other => {}
        }
    }

    fn read_key(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        let (key, value) = text.split_once(": ").unwrap_or((text, ""));
        let has_lines = value.starts_with(['|', '>']);
        self.key = Key::Other;
        match key {
            "error" if has_lines => self.key = Key::Error,
            "message" if has_lines => self.key = Key::Message,
            "stack" => self.key = Key::Stack,
            "error" | "message" => self.add_text(unquoted(value), row, excerpt),
            "failureType" => self.failure_type = Some(one_line(unquoted(value), 1)),
            "location" => {
                self.location = script_location(unquoted(value)).map(|location| one_line(location, 1));
                // The path is absolute, and differs from one machine to the next.
                let place = self.location.as_deref().and_then(|place| place.rsplit(['/', '\\']).next());
                self.file = place.and_then(|place| place.split(':').next()).map(str::to_owned);
            }
            _ => {}
        }
    }

    pub fn explain(self, failure: &mut Failure) {
        (failure.suite, failure.location) = (self.file, self.location);
        let Some(command) = self.command else {
            return explain(failure, one_line(&self.text, SHOWN_ERROR_LINES), self.text);
        };
        explain(failure, command.clone(), format!("{command}\n{}", self.text));
        failure.observed = Some(observed(&self.text));
        // All that the test printed is here, and an error among several lines need not be the failed command's.
        failure.partial = self.text_lines > 1;
    }
}
