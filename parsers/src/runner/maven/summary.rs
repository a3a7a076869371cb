//! One list under `Results:`, of failures, errors or flakes.

use super::lines;
use crate::block::text::{Excerpt, Row, indent, is_number, one_line};
use crate::block::{BlockParser, Content, Failure, Mention, Progress, Use};
use crate::runner::reason::explain;

const MAX_ENTRIES: usize = 1000;
/// A message may have further lines. More than this many in a row are something else.
const MAX_MESSAGE_LINES: usize = 200;

#[derive(Clone)]
pub(super) struct SummaryParser {
    is_of_flakes: bool,
    /// Surefire has given each line of its own a level since 2.20.
    has_levels: bool,
    entries: Vec<Failure>,
    /// A line that is a test's name if the results of its runs follow.
    name: Option<String>,
    message_lines: usize,
}

/// `CartTest.addsUp:7 message`, `CartTest>Base.addsUp:7->check:9 » IO message` or `addsUp(a.CartTest): message`.
fn entry(text: &str) -> Option<Failure> {
    let (place, message) = text.split_once(' ').unwrap_or((text, ""));
    let first_call = place.split("->").next()?;
    let (name, line) = first_call.split_once(':').unwrap_or((first_call, ""));
    if !(line.is_empty() || is_number(line)) || name.contains('/') {
        return None;
    }
    let mut failure = match name.split_once('>') {
        Some((class, inherited)) => lines::failure_named(&format!("{class}.{}", lines::method(inherited))),
        None => lines::failure_named(name),
    };
    let message = message.trim_start_matches(['»', ' ']);
    failure.partial = message.ends_with("...");
    explain(&mut failure, one_line(message, 1), message.to_owned());
    (!failure.awaits_suite).then_some(failure)
}

impl SummaryParser {
    pub fn open(has_levels: bool, text: &str) -> Option<SummaryParser> {
        let (heading, rest) = text.split_once(':')?;
        let is_list = match heading {
            "Failures" | "Errors" | "Flakes" => has_levels && rest.is_empty(),
            "Failed tests" | "Tests in error" | "Flaked tests" => rest.is_empty() || rest.starts_with("   "),
            _ => false,
        };
        if !is_list {
            return None;
        }
        let is_of_flakes = heading.starts_with("Flake");
        let mut parser = SummaryParser { is_of_flakes, has_levels, entries: Vec::new(), name: None, message_lines: 0 };
        // The oldest versions put the first entry on this line.
        parser.entries.extend(entry(rest.trim_ascii_start()));
        Some(parser)
    }

    /// Takes what follows `Run 2: `.
    fn add_run(&mut self, result: &str) {
        if let Some(name) = self.name.take() {
            self.entries.push(Failure { attempts: 0, awaits_suite: false, ..lines::failure_named(&name) });
        }
        let Some(test) = self.entries.last_mut() else { return };
        test.attempts = test.attempts.saturating_add(1);
        if result != "PASS" {
            let message = result.split_once(' ').map_or(result, |(_, message)| message.trim_start_matches(['»', ' ']));
            // The runs may have failed for different reasons.
            test.partial |= message.ends_with("...") || (test.message.is_some() && test.text != message);
            explain(test, one_line(message, 1), message.to_owned());
        }
    }

    /// Returns whether `text` is a line of the list's own, and not more of a message.
    fn read(&mut self, text: &str) -> bool {
        let run = text.strip_prefix("  Run ").and_then(|rest| rest.split_once(": "));
        if let Some((_, result)) = run.filter(|(number, _)| is_number(number)) {
            self.add_run(result);
        } else if let Some(failure) = text.strip_prefix("  ").and_then(entry) {
            self.entries.push(failure);
        } else if indent(text) == 0 && text.contains('.') && (self.has_levels || !text.contains(' ')) {
            self.name = Some(text.to_owned());
        } else {
            return false;
        }
        true
    }
}

impl BlockParser for SummaryParser {
    fn first_line(&self) -> Progress {
        // Other tools print such a heading too.
        Progress::Continue(if self.entries.is_empty() { Use::Shared } else { Use::Claimed })
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let (has_level, text) = lines::without_level(row.printed);
        let lacks_runs = self.name.is_some() && !text.starts_with("  Run ") && self.has_levels;
        let is_full = self.entries.len() >= MAX_ENTRIES || self.message_lines > MAX_MESSAGE_LINES || excerpt.truncated;
        if lacks_runs || is_full || row.is_a_runners() {
            return Progress::EndedBefore;
        }
        if has_level == self.has_levels && self.read(excerpt.keep(text)) {
            self.message_lines = 0;
            excerpt.push(row);
            return Progress::Continue(Use::Claimed);
        }
        if !text.is_empty() && (self.entries.is_empty() || has_level) {
            return Progress::EndedBefore;
        }
        self.message_lines += 1;
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let flaked = self.is_of_flakes;
        let summarised = |entry| Content::Failure(Box::new(Failure { mention: Mention::Summary, flaked, ..entry }));
        self.entries.into_iter().map(summarised).collect()
    }
}
