//! One report: the message, an excerpt of the test's source, and the stack.

use super::Jest;
use crate::block::text::{Excerpt, Row, indent, is_number, one_line};
use crate::block::{BlockParser, Content, Failure, Mention, Progress, Use};
use crate::runner::reason::{explain, failure_of, script_location};
use crate::runner::roster::RosterRunner;

/// The heading of a file whose tests could not be run.
pub(super) const FILE_FAILED: &str = "Test suite failed to run";
const SHOWN_MESSAGE_LINES: usize = 8;
const SHOWN_FRAMES: usize = 2;

#[derive(Clone)]
pub(super) struct ReportParser {
    failure: Failure,
    text: String,
    has_begun: bool,
    message_lines: usize,
    is_past_message: bool,
    own_frames: usize,
}

/// `  2 | source`, `> 4 | source` or the `| ^` below it.
fn is_source(text: &str) -> bool {
    let number = text.trim_start_matches(['>', ' ']).split_once('|').map(|(number, _)| number.trim_ascii_end());
    number.is_some_and(|number| number.is_empty() || is_number(number))
}

impl ReportParser {
    /// `  ● Cart › adds up`, or the heading of an attempt that is tried again.
    pub fn open(text: &str) -> Option<ReportParser> {
        let (name, mention) = match text.trim_ascii_start().strip_prefix("LOGGING RETRY ERRORS ") {
            Some(name) => (name.trim_ascii_start(), Mention::Logged),
            None => (text.strip_prefix("  ● ")?, Mention::Report),
        };
        // Notes that are no failures, such as those of open handles, have a second blank.
        (name != "Console" && !name.starts_with(' ')).then(|| ReportParser {
            failure: Failure { mention, ..failure_of(Jest::NAME, name) },
            text: String::new(),
            has_begun: false,
            message_lines: 0,
            is_past_message: false,
            own_frames: 0,
        })
    }

    fn add_frame(&mut self, frame: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        let Some(location) = script_location(frame).filter(|_| self.own_frames < SHOWN_FRAMES) else { return };
        self.own_frames += 1;
        excerpt.choose(row);
        self.failure.location.get_or_insert_with(|| one_line(location, 1));
        if location.contains(".test.") || location.contains(".spec.") {
            self.failure.suite = location.rsplit_once(':').map(|(file, _)| one_line(file, 1));
        }
    }
}

impl BlockParser for ReportParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        if text.is_empty() || (self.failure.mention == Mention::Logged && text.starts_with("RETRY ")) {
            self.has_begun = true;
            return Progress::Continue(Use::Claimed);
        }
        // systemd's status has the same bullet, and no blank line below it.
        if !self.has_begun || indent(row.printed) < 4 || excerpt.truncated {
            return Progress::EndedBefore;
        }
        if let Some(frame) = text.strip_prefix("at ").filter(|_| indent(row.printed) > 4) {
            self.is_past_message = true;
            self.add_frame(frame, row, excerpt);
        } else if is_source(text) {
            self.is_past_message = true;
            if text.starts_with('>') {
                excerpt.choose(row);
            }
        } else if !self.is_past_message {
            self.message_lines += 1;
            if self.message_lines <= SHOWN_MESSAGE_LINES {
                excerpt.choose(row);
            }
            excerpt.append(&mut self.text, text);
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ReportParser { mut failure, text, is_past_message, .. } = *self;
        let is_jests = is_past_message || text.contains("expect(") || failure.test.as_deref() == Some(FILE_FAILED);
        if text.is_empty() || !(is_jests || text.starts_with("thrown: ") || text.contains("Error")) {
            return Vec::new();
        }
        // A matcher's first line says nothing without the values below it.
        let message = one_line(&text, if text.starts_with("expect(") { SHOWN_MESSAGE_LINES } else { 1 });
        explain(&mut failure, message, text);
        vec![Content::Failure(Box::new(failure))]
    }
}
