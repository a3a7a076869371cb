//! A finished block.

use super::crash::Crash;
use super::kind::BlockKind;
use super::position::Position;
use super::test::{Failure, Mark, RunnerName};
use crate::time::Stamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub content: Content,
    pub start: Position,
    /// The time that the block's text gives, and that of the wrapper around its first line.
    pub stamp: Option<Stamp>,
    pub envelope_time: Option<Stamp>,
    /// The block's telling lines, cut to size.
    pub evidence: Vec<String>,
    /// The block was longer than what is kept of one.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Crash(Crash),
    Failure(Box<Failure>),
    Mark(RunnerName, Mark),
    /// What a tool says of something's state, as named values.
    Status(BlockKind, Vec<(&'static str, String)>),
    /// Lines that were held back as the start of a failure, and were none.
    Dismissed(String),
}

impl Content {
    /// Whether it says that a program or a test has failed.
    pub fn reports_failure(&self) -> bool {
        match self {
            Content::Crash(_) => true,
            Content::Failure(failure) => failure.has_verdict(),
            _ => false,
        }
    }

    /// Whether its evidence starts with the lines before it. Before a test's whole report there is only another test's.
    pub fn needs_context(&self) -> bool {
        let is_whole_report = matches!(self, Content::Failure(failure) if failure.kind == BlockKind::TestFailure);
        self.reports_failure() && !is_whole_report
    }

    /// Whether an alert or a run's result may show it, so that it needs a time.
    pub fn is_shown(&self) -> bool {
        match self {
            Content::Mark(_, mark) => mark.is_about_suite(),
            Content::Status(..) => true,
            _ => self.reports_failure(),
        }
    }
}
