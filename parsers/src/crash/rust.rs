//! Rust panics, with the message below its location or, as before Rust 1.73, in quotes before it.

use crate::block::text::{Excerpt, Margin, Row, indent, is_number, one_line};
use crate::block::{BlockKind, BlockParser, Content, Crash, Frame, Grammar, Progress, Use};

pub(crate) const ANCHOR: &str = " panicked at ";
const RUNTIME_CRATES: &[&str] = &["std::", "core::", "alloc::", "test::", "tokio::", "__", "rust_begin_unwind"];
const MAX_MESSAGE_LINES: usize = 24;
const SHOWN_MESSAGE_LINES: usize = 4;
const MAX_FRAMES: usize = 256;

pub(super) struct RustPanics;

impl Grammar for RustPanics {
    fn anchors(&self) -> &'static [&'static str] {
        &[ANCHOR]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(Panic::open(row.printed)?))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Message,
    /// The message ends at a quote that the location follows.
    QuotedMessage,
    AfterMessage,
    Backtrace,
}

#[derive(Clone)]
pub(crate) struct Panic {
    pub thread: String,
    pub location: Option<String>,
    /// The message, with all its lines.
    pub text: String,
    frames: Vec<Frame>,
    state: State,
    margin: Margin,
    /// That of the first line. Cargo indents a build script's output.
    indent: usize,
    message_lines: usize,
    /// The last frame was shown, and so is its file.
    shows_file: bool,
}

/// `src/main.rs:1:37`, without its column.
fn location(text: &str) -> Option<String> {
    let (place, column) = text.rsplit_once(':')?;
    (is_number(column) && is_number(place.rsplit_once(':')?.1)).then(|| one_line(place, 1))
}

fn is_own(function: &str) -> bool {
    let path = function.trim_start_matches(['<', '&']);
    path.contains("::") && !path.starts_with("fn(") && !RUNTIME_CRATES.iter().any(|name| path.starts_with(name))
}

impl Panic {
    /// `thread 'main' (5292) panicked at src/main.rs:1:37:`
    pub fn open(text: &str) -> Option<Panic> {
        let (margin, rest) = Margin::before(text.trim_ascii(), "thread '")?;
        let (thread, rest) = rest.split_once(ANCHOR)?;
        let (thread, _id) = thread.rsplit_once('\'')?;
        if indent(text) > 0 && thread != "main" {
            return None;
        }
        let mut panic = Panic {
            thread: one_line(thread, 1),
            location: None,
            text: String::new(),
            frames: Vec::new(),
            state: State::Message,
            margin,
            indent: indent(text),
            message_lines: 0,
            shows_file: false,
        };
        if let Some(quoted) = rest.strip_prefix('\'') {
            panic.state = State::QuotedMessage;
            panic.add_to_message(quoted);
        } else {
            panic.location = Some(location(rest.strip_suffix(':')?)?);
        }
        Some(panic)
    }

    fn add_to_message(&mut self, mut line: &str) {
        if self.state == State::QuotedMessage
            && let Some((last, place)) = line.rsplit_once("', ")
            && let Some(place) = location(place)
        {
            (line, self.location, self.state) = (last, Some(place), State::AfterMessage);
        }
        self.message_lines += 1;
        self.text.extend([&one_line(line, 1), "\n"]);
    }

    fn is_message(&self, text: &str, row: &Row<'_>) -> bool {
        // Nothing marks the end of a message, but the lines that assertions add to one are indented.
        let fits = match self.state {
            State::Message => self.message_lines == 0 || (indent(text) > self.indent && !text.is_empty()),
            State::QuotedMessage => true,
            State::AfterMessage | State::Backtrace => false,
        };
        fits && self.message_lines < MAX_MESSAGE_LINES && !row.is_a_runners()
    }

    /// Returns whether `text` is `4: shop::port`, or the `at ./src/lib.rs:8:47` below it.
    fn read_backtrace(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) -> bool {
        if let Some(file) = text.strip_prefix("at ") {
            if let Some(frame) = self.frames.last_mut().filter(|frame| frame.file.is_empty()) {
                frame.file = excerpt.keep(file).to_owned();
            }
        } else if let Some((_, function)) = text.split_once(": ").filter(|(number, _)| is_number(number)) {
            // A full backtrace has the address first.
            let function = function.split_once(" - ").map_or(function, |(_, function)| function);
            let own_so_far = self.frames.iter().filter(|frame| is_own(&frame.function)).count();
            self.shows_file = is_own(function) && own_so_far < Crash::OWN_FRAMES;
            if self.frames.len() < MAX_FRAMES {
                self.frames.push(Frame { function: excerpt.keep(function).to_owned(), file: String::new() });
            }
        } else {
            return false;
        }
        if self.shows_file {
            excerpt.choose(row);
        }
        true
    }

    pub fn message(&self) -> String {
        one_line(&self.text, SHOWN_MESSAGE_LINES)
    }

    pub fn into_crash(self, terminated: bool) -> Crash {
        let (message, Panic { location, mut frames, .. }) = (self.message(), self);
        let file = location.as_deref().and_then(|place| place.rsplit_once(':')).map_or("", |(file, _)| file);
        // A backtrace is printed only on request, so the file alone tells one panic from another.
        let own_frames = vec![file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()];
        if frames.is_empty() {
            frames.push(Frame { function: String::new(), file: file.to_owned() });
        }
        Crash { kind: BlockKind::RustPanic, message, frames, own_frames, is_complete: terminated }
    }
}

impl BlockParser for Panic {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = self.margin.strip(row.printed).trim_ascii_end();
        let words = text.trim_ascii_start();
        if words.starts_with("note: ") && words.contains("RUST_BACKTRACE") {
            return Progress::End(Use::Claimed);
        }
        if words == "stack backtrace:" {
            self.state = State::Backtrace;
        } else if self.is_message(text, row) {
            if self.message_lines < SHOWN_MESSAGE_LINES && !words.is_empty() {
                excerpt.choose(row);
            }
            self.add_to_message(words);
            return Progress::Continue(Use::Shared);
        } else if self.state != State::Backtrace || !self.read_backtrace(words, row, excerpt) {
            return Progress::EndedBefore;
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        vec![Content::Crash(self.into_crash(terminated))]
    }
}
