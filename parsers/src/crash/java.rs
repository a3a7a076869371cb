//! Java's stack traces. Only an exception that leaves the main thread is a crash: a program outlives its other threads.

use crate::block::text::{Excerpt, Margin, Row, one_line};
use crate::block::{BlockKind, BlockParser, Content, Crash, Frame, Grammar, Progress, Use};

/// The platform, and the libraries that run tests and check their results.
const FOREIGN_PACKAGES: &[&str] = &[
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "kotlin.",
    "scala.",
    "junit.",
    "org.junit.",
    "org.testng.",
    "org.opentest4j.",
    "org.hamcrest.",
    "org.assertj.",
    "org.mockito.",
    "org.awaitility.",
    "org.apache.maven.surefire.",
];
const MAX_FRAMES: usize = 256;
const SHOWN_MESSAGE_LINES: usize = 4;
/// An uncaught exception may have no frames, and then what follows it must not be taken for its message for long.
const MAX_CRASH_MESSAGE_LINES: usize = 12;

pub(super) struct JavaCrashes;

impl Grammar for JavaCrashes {
    fn anchors(&self) -> &'static [&'static str] {
        &["Exception in thread "]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let (margin, exception) = Margin::before(row.printed, "Exception in thread \"main\" ")?;
        let trace = StackTrace { text: one_line(exception, 1) + "\n", message_lines: 1, ..StackTrace::default() };
        Some(Box::new(Uncaught { margin, trace }))
    }
}

/// An exception with its frames and its causes.
#[derive(Clone, Default)]
pub(crate) struct StackTrace {
    /// The exception and its causes, without their frames.
    pub text: String,
    /// Those of the exception itself, innermost first. A file has its line: `Cart.java:12`.
    pub frames: Vec<Frame>,
    /// Of the exception or cause being read. 0 once its frames have begun.
    pub message_lines: usize,
    /// Further exceptions were suppressed in favour of this one.
    pub has_suppressed: bool,
    /// Every frame is evidence, and not only the program's first few.
    shows_all: bool,
    is_in_cause: bool,
    frames_shown: usize,
}

/// `at java.base/java.lang.Integer.parseInt(Integer.java:668)`
fn frame(text: &str) -> Option<Frame> {
    let (function, rest) = text.strip_prefix("at ")?.split_once('(')?;
    let (function, (file, _)) = (function.rsplit('/').next()?, rest.split_once(')')?);
    Some(Frame { function: function.to_owned(), file: file.to_owned() })
}

fn is_own(frame: &Frame) -> bool {
    !FOREIGN_PACKAGES.iter().any(|package| frame.function.starts_with(package))
}

impl StackTrace {
    pub fn shown_whole() -> StackTrace {
        StackTrace { shows_all: true, ..StackTrace::default() }
    }

    /// Returns whether `text`, which is that of `row`, is part of the trace.
    pub fn push(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) -> bool {
        let text = text.trim_ascii();
        if let Some(frame) = frame(text) {
            self.message_lines = 0;
            if self.shows_all {
                excerpt.push(row);
            } else if is_own(&frame) && self.frames_shown < if self.is_in_cause { 1 } else { Crash::OWN_FRAMES } {
                self.frames_shown += 1;
                excerpt.choose(row);
            }
            if !self.is_in_cause && self.frames.len() < MAX_FRAMES && excerpt.keep(text) == text {
                self.frames.push(frame);
            }
            return true;
        }
        if text.starts_with("... ") && (text.ends_with(" more") || text.ends_with(" omitted")) {
            self.message_lines = 0;
            return true;
        }
        let is_suppressed = text.starts_with("Suppressed: ");
        if is_suppressed || text.starts_with("Caused by: ") {
            self.has_suppressed |= is_suppressed;
            (self.is_in_cause, self.message_lines, self.frames_shown) = (true, 0, 0);
        } else if self.message_lines == 0 && !self.text.is_empty() {
            return false;
        }
        if self.message_lines < SHOWN_MESSAGE_LINES && !text.is_empty() {
            if self.shows_all { excerpt.push(row) } else { excerpt.choose(row) }
        }
        self.message_lines += 1;
        excerpt.append(&mut self.text, text);
        true
    }

    /// The exception's class and message, without its causes.
    pub fn message(&self) -> String {
        let own = self.text.split("\nCaused by: ").next().unwrap_or_default();
        one_line(own.split("\nSuppressed: ").next().unwrap_or_default(), 2 * SHOWN_MESSAGE_LINES)
    }

    pub fn own_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| is_own(frame))
    }
}

#[derive(Clone)]
struct Uncaught {
    margin: Margin,
    trace: StackTrace,
}

impl BlockParser for Uncaught {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let is_over = self.trace.message_lines > MAX_CRASH_MESSAGE_LINES || excerpt.truncated || row.is_a_runners();
        if is_over || !self.trace.push(self.margin.strip(row.printed), row, excerpt) {
            return Progress::EndedBefore;
        }
        Progress::Continue(if self.trace.message_lines > 0 { Use::Shared } else { Use::Claimed })
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let trace = self.trace;
        let message = if trace.frames.is_empty() { one_line(&trace.text, 1) } else { trace.message() };
        // The compiler numbers lambdas, as in `lambda$load$0`.
        let name = |frame: &Frame| frame.function.trim_end_matches(|mark: char| mark.is_ascii_digit()).to_owned();
        let own_frames = trace.own_frames().take(Crash::OWN_FRAMES).map(name).collect();
        let (kind, frames) = (BlockKind::JavaCrash, trace.frames);
        vec![Content::Crash(Crash { kind, message, frames, own_frames, is_complete: terminated })]
    }
}
