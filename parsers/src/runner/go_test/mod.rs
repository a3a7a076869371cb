//! `go test`, plain, verbose and as JSON, and what prints through it: gotestsum, kuttl and Chainsaw.
//!
//! Without `-v` a test's log follows its `--- FAIL`, and [`failed`] reads both. With it the log comes first:
//! [`running`] reads that, and [`memory`] keeps it until the verdict.

mod choice;
mod entry;
mod exit;
mod failed;
mod harness;
mod marker;
mod memory;
mod reruns;
mod running;
#[cfg(test)]
mod tests;
mod weight;

use choice::Choice;
use entry::EntryStart;
use exit::ExitParser;
use failed::FailedParser;
use marker::Marker;
pub(super) use memory::TestMemory;
use running::RunningParser;

use super::grammar::Runner;
use crate::block::text::Row;
use crate::block::{AnchorCheck, BlockKind, BlockParser, Failure, Grammar, Mark, RunnerName, Verdict};
use crate::crash::go::{CrashParser, TEST_RUNNER};

/// An entry opens a block only if it has one of these. `.go:` would be in every line of klog.
const ENTRY_ANCHORS: [&str; 3] = ["_test.go:", "race detected during execution", "test panicked: "];

pub(super) struct GoTest;

impl Grammar for GoTest {
    fn anchors(&self) -> &'static [&'static str] {
        const ANCHORS: &[&str] = {
            let [test_file, race, panic] = ENTRY_ANCHORS;
            &["FAIL", "--- PASS: ", "--- SKIP: ", "=== ", "ok  ", "DONE ", test_file, race, panic]
        };
        ANCHORS
    }

    fn check_for(&self, anchor: &str) -> Option<AnchorCheck> {
        (anchor == ENTRY_ANCHORS[0]).then_some(entry::may_be_in_entry)
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = marker::unstamped(row.printed);
        if let Some(start) = EntryStart::of(text) {
            let has_anchor = ENTRY_ANCHORS.iter().any(|anchor| text.contains(anchor));
            return has_anchor.then(|| Box::new(RunningParser::at_entry(row, &start)) as _);
        }
        let (before, marker) = Marker::find(text)?;
        Some(match marker {
            Marker::Started(test) => Box::new(RunningParser::after(Mark::TestStarted(test.into()), before)),
            // In JSON, other tests go on with no line that says so.
            Marker::Ended { test, verdict } if row.test.is_some() => {
                Box::new(RunningParser::after(Mark::TestEnded { test: test.into(), verdict }, before))
            }
            Marker::Failed(heading) => Box::new(FailedParser::new(row, before, &heading)),
            Marker::PackageEnded { package, passed: false } => Box::new(ExitParser::new(package)),
            _ => return None,
        })
    }
}

impl Runner for GoTest {
    fn name(&self) -> RunnerName {
        TEST_RUNNER
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        match Marker::find(marker::unstamped(row.printed))?.1 {
            Marker::Ended { test, verdict } => Some(Mark::TestEnded { test: test.into(), verdict }),
            Marker::PackageEnded { package, passed } => {
                Some(Mark::ProgramEnded { suite: Some(package.into()), passed })
            }
            Marker::TestsFailed => Some(Mark::LastTestEnded),
            Marker::Done { runs, verdict } => Some(Mark::RunsEnded { runs, verdict }),
            Marker::Started(_) | Marker::Failed(_) => None,
        }
    }

    fn names_a_test(&self, text: &str) -> bool {
        let marker = Marker::find(text).map(|(_, marker)| marker);
        matches!(marker, Some(Marker::Started(_) | Marker::Ended { verdict: Verdict::Passed, .. }))
    }
}

fn new_failure() -> Failure {
    Failure::new(TEST_RUNNER, BlockKind::GoTestFailure)
}

fn is_subtest(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'))
}

/// The top-level test that `name` is, or is a subtest of.
fn root(name: &str) -> &str {
    name.split_once('/').map_or(name, |(root, _)| root)
}

/// The failure in a test's whole output, as in a JUnit report, if it is `go test`'s and no crash.
pub(super) fn failure_in(text: &str) -> Option<Failure> {
    let mut choice = Choice::default();
    for line in text.lines() {
        if choice.continues(line) {
            choice.add_line(line);
        } else if let Some(start) = EntryStart::of(line) {
            choice.start(&Row::plain(line), &start);
        } else {
            choice.end_entry();
        }
    }
    let failure = Failure { shown: None, ..choice.into_failure(new_failure()) };
    (failure.location.is_some() && CrashParser::find_in(text).is_none()).then_some(failure)
}
