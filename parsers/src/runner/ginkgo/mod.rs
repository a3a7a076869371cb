//! Ginkgo, v1 and v2.

mod death;
mod failed_suites;
mod heading;
pub(super) mod json_report;
mod marks;
mod memory;
mod name;
mod report;
mod section;
#[cfg(test)]
mod tests;
pub(super) mod verdict;

use death::ExitParser;
use failed_suites::FailedSuites;
use heading::Heading;
pub(super) use marks::NAME;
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
            failed_suites::HEADER,
            death::PROCESS_EXITED,
            "Destroying namespace ",
            "Collecting events from namespace",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = row.printed.trim_ascii_end();
        if text == failed_suites::HEADER {
            return Some(Box::new(FailedSuites::default()));
        }
        if let Some(exit) = ExitParser::open(text) {
            return Some(Box::new(exit));
        }
        Some(Box::new(SpecParser::new(Heading::of(text)?)))
    }
}

impl Runner for Ginkgo {
    fn name(&self) -> RunnerName {
        NAME
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        marks::mark(row.printed)
            .filter(|mark| !matches!(mark, Mark::SuiteStarted(_)) || self.has_anchor_in(row.printed))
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

    fn unfinished_test(&self, earlier: &[&str]) -> Option<(Failure, Vec<String>)> {
        death::dying_spec(earlier)
    }

    fn separates_tests(&self, text: &str) -> bool {
        text.starts_with("--------")
    }
}

/// The failure in text that stands alone, as in a JUnit report, if it is Ginkgo's.
pub(super) fn failure_in(text: &str) -> Option<Failure> {
    SpecParser::read_text(text)
}

/// What Ginkgo puts before the failure of an attempt that it repeated.
pub(super) const EARLIER_ATTEMPT: &str = "Failure recorded during attempt ";

/// The text of the first repeated attempt's failure in a spec's `timeline`, as if it had been the last.
pub(super) fn earlier_attempt_in(timeline: &str) -> Option<String> {
    let (before, rest) = timeline.split_once(EARLIER_ATTEMPT)?;
    let (status, (_, text)) = (&before[before.rfind('[')?..], rest.split_once('\n')?);
    Some(format!("{status}{}", text.split_once("\n< Exit [").map_or(text, |(text, _)| text)))
}
