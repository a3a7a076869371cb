//! `go test`, plain, verbose and as JSON, and gotestsum's summary.

mod memory;
mod output;
#[cfg(test)]
mod tests;

pub(super) use memory::TestMemory;
use output::GoTestParser;

use super::grammar::Runner;
use crate::block::text::Row;
use crate::block::{BlockParser, Failure, Grammar, Mark, RunnerName};
use crate::crash::go::{CrashParser, TEST_RUNNER};

pub(super) struct GoTest;

impl Grammar for GoTest {
    fn anchors(&self) -> &'static [&'static str] {
        &["FAIL", "--- PASS: ", "--- SKIP: ", "=== ", "ok  ", "_test.go:"]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(GoTestParser::open(row)?))
    }
}

impl Runner for GoTest {
    fn name(&self) -> RunnerName {
        TEST_RUNNER
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        output::mark(row)
    }

    fn names_a_test(&self, text: &str) -> bool {
        text.starts_with("=== RUN ") || text.starts_with("--- PASS: ")
    }
}

/// The failure in a test's whole output, as in a JUnit report, if it is `go test`'s and no crash.
pub(super) fn failure_in(text: &str) -> Option<Failure> {
    output::last_entry(text).filter(|_| CrashParser::find_in(text).is_none())
}
