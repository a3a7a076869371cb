//! `openshift-tests`, which runs each Ginkgo spec in a process of its own and prints its output before its verdict.

mod lines;
mod list;
mod memory;
#[cfg(test)]
mod tests;

use lines::{ReasonParser, VerdictParser};
use list::ListParser;
pub(super) use memory::RunMemory;

use super::grammar::Runner;
use crate::block::text::Row;
use crate::block::{BlockParser, Failure, Grammar, Mark, RunnerName};

pub(super) struct OpenShift;

impl Grammar for OpenShift {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            // Only the first start matters, and no test has failed by then.
            "started: 0",
            "started: (0",
            "passed: (",
            "skipped: (",
            "failed: (",
            "flaked: (",
            "fail [",
            " skip (",
            lines::MONITOR_FAILED,
            "Failing tests:",
            "Failing invariants:",
            "Flaky tests:",
            "Blocking test failures:",
            "Informing test failures",
            "Skipped tests that failed",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = row.printed.trim_ascii();
        if let Some(verdict) = VerdictParser::open(text) {
            Some(Box::new(verdict))
        } else if let Some(reason) = ReasonParser::open(text) {
            Some(Box::new(reason))
        } else {
            Some(Box::new(ListParser::open(text)?))
        }
    }
}

impl Runner for OpenShift {
    fn name(&self) -> RunnerName {
        lines::NAME
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        lines::mark(row.printed.trim_ascii())
    }
}

/// The failure in text that stands alone, as in a JUnit report, if it is this runner's.
pub(super) fn failure_in(text: &str) -> Option<Failure> {
    ReasonParser::read_text(text)
}
