//! The spec reporter of `node --test`. A failure is printed in a list at the end, and before Node 22 where it happens too.

use super::grammar::Runner;
use super::reason::{explain, failure_of, script_location};
use crate::block::text::{Excerpt, Row, indent, one_line};
use crate::block::{BlockParser, Content, Failure, Grammar, Mark, Mention, Progress, RunnerName, Use};

const NAME: RunnerName = RunnerName::new("node_spec");
const SHOWN_ERROR_LINES: usize = 5;

pub(super) struct NodeSpec;

impl Grammar for NodeSpec {
    fn anchors(&self) -> &'static [&'static str] {
        // Some shippers escape what is not ASCII.
        &["✖ ", r"\u2716 "]
    }

    /// `✖ adds up (46.99172ms)`, perhaps with `# TODO`.
    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let (heading, directive) = row.printed.trim_ascii().strip_prefix("✖ ")?.rsplit_once("ms)")?;
        let (name, took) = heading.rsplit_once(" (")?;
        let duration_ms = Some(took.parse::<f64>().ok()? as i64);
        Some(Box::new(ReportParser {
            failure: Failure { mention: Mention::Summary, duration_ms, ..failure_of(NAME, name) },
            is_excused: !directive.is_empty(),
            indent: indent(row.printed),
            error: String::new(),
            error_lines: 0,
            is_in_stack: false,
        }))
    }
}

impl Runner for NodeSpec {
    fn name(&self) -> RunnerName {
        NAME
    }

    fn mark(&self, _row: &Row<'_>) -> Option<Mark> {
        None
    }
}

#[derive(Clone)]
struct ReportParser {
    failure: Failure,
    is_excused: bool,
    indent: usize,
    error: String,
    error_lines: usize,
    is_in_stack: bool,
}

impl BlockParser for ReportParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        if text.is_empty() && self.error_lines > 0 {
            return Progress::Continue(Use::Claimed);
        }
        if indent(row.printed) <= self.indent || text.starts_with(['✖', '✔', '▶']) || excerpt.truncated {
            return Progress::EndedBefore;
        }
        if let Some(frame) = text.strip_prefix("at ") {
            self.is_in_stack = true;
            if let Some(location) = script_location(frame).filter(|_| self.failure.location.is_none()) {
                self.failure.location = Some(one_line(location, 1));
                excerpt.choose(row);
            }
        } else if !self.is_in_stack {
            self.error_lines += 1;
            if self.error_lines <= SHOWN_ERROR_LINES {
                excerpt.choose(row);
            }
            excerpt.append(&mut self.error, text);
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ReportParser { mut failure, is_excused, error, .. } = *self;
        let message = one_line(&error, SHOWN_ERROR_LINES);
        // An error of the runner's own is a quoted string.
        let message = message.strip_prefix('\'').map_or(&*message, |rest| rest.trim_end_matches('\'')).to_owned();
        let is_parent =
            message.is_empty() || message.ends_with(" subtest failed") || message.ends_with(" subtests failed");
        if is_excused || is_parent {
            return Vec::new();
        }
        explain(&mut failure, message, error);
        vec![Content::Failure(Box::new(failure))]
    }
}
