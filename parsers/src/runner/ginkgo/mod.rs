//! Ginkgo, v1 and v2.

mod heading;
mod marks;
mod memory;
mod name;
mod report;
#[cfg(test)]
mod tests;

use heading::Heading;
pub(super) use memory::SpecMemory;
pub(super) use name::plain_name;
use report::SpecParser;

use super::grammar::Runner;
use crate::block::text::Row;
use crate::block::{BlockParser, Failure, Grammar, Mark, RunnerName, StepLine};

pub(super) struct Ginkgo;

impl Grammar for Ginkgo {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            "FAIL",
            " seconds]",
            "[PANICKED",
            "[TIMEDOUT]",
            "[INTERRUPTED]",
            "[ABORTED]",
            "[Fail] ",
            "[Panic!] ",
            "[Timeout...] ",
            marks::DELIMITER,
            "Running Suite: ",
            "Failed.  Retrying",
            "SUCCESS! ",
            " specs ",
            "Test Suite Passed",
            "Test Suite Failed",
            "Destroying namespace ",
            "Collecting events from namespace",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(SpecParser::new(Heading::of(row.printed.trim_ascii_end())?)))
    }
}

impl Runner for Ginkgo {
    fn name(&self) -> RunnerName {
        marks::NAME
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        marks::mark(row.printed)
    }

    fn step_anchors(&self) -> &'static [&'static str] {
        &["STEP: ", "[AfterEach]", "[JustAfterEach]", "[DeferCleanup"]
    }

    fn step<'a>(&self, text: &'a str) -> Option<StepLine<'a>> {
        marks::step_line(text)
    }

    fn running_test(&self, earlier: &[&str]) -> Option<String> {
        name::running_spec(earlier)
    }

    fn separates_tests(&self, text: &str) -> bool {
        text.starts_with("--------")
    }
}

/// The failure in text that stands alone, as in a JUnit report, if it is Ginkgo's.
pub(super) fn failure_in(text: &str) -> Option<Failure> {
    SpecParser::read_text(text)
}
