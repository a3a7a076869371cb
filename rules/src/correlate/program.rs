//! Follows a test program up to its exit: the tests that it ran outside any suite, and whether anything failed in it.

use flakewatch_parsers::{BlockKind, SuiteResult, Verdict};
use serde::{Deserialize, Serialize};

use super::failed_test::settle_suite;
use super::ledger::Ledger;
use crate::executed::TestList;
use crate::{Event, Id};

/// Their ids must fit in one Kafka message, with the rest of the stream's state.
const MAX_AWAITING_SUITE: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Program {
    counts: SuiteResult,
    /// Something has been seen that accounts for a failed exit.
    pub has_failure: bool,
    /// The failed tests whose suite its exit will name.
    awaiting_suite: Vec<Id>,
    pub ran: TestList,
    /// A test has failed, and the program has said that it ran the rest.
    pub has_ended_tests: bool,
}

impl Program {
    pub fn is_idle(&self) -> bool {
        let has_tests = self.counts != SuiteResult::default() || !self.awaiting_suite.is_empty();
        !self.has_failure && !has_tests
    }

    pub fn bytes(&self) -> usize {
        self.awaiting_suite.len() * size_of::<Id>() + self.ran.bytes()
    }

    pub fn count(&mut self, verdict: Verdict) {
        let count = match verdict {
            Verdict::Passed => &mut self.counts.passed,
            Verdict::Skipped => &mut self.counts.skipped,
            Verdict::Failed => &mut self.counts.failed,
        };
        *count = count.saturating_add(1);
    }

    pub fn await_suite(&mut self, ledger: &mut Ledger, test: Id) {
        if self.awaiting_suite.len() < MAX_AWAITING_SUITE {
            self.awaiting_suite.push(test);
        } else {
            ledger.losses.state += 1;
        }
    }

    pub fn awaits_suite(&self) -> bool {
        !self.awaiting_suite.is_empty()
    }

    /// `None` if no name will come.
    pub fn name_suite(&mut self, ledger: &mut Ledger, stream: Id, suite: Option<&str>) {
        for test in self.awaiting_suite.drain(..) {
            settle_suite(ledger, test, stream, suite);
        }
    }

    pub fn end(mut self, ledger: &mut Ledger, event: &Event, suite: Option<&str>, passed: bool) {
        self.name_suite(ledger, event.stream, suite);
        let is_unexplained = !passed && !self.has_failure;
        if is_unexplained {
            ledger.add_suite_block(BlockKind::FailedSuite, suite, None, event.clone());
        }
        let is_cut_short = !passed && !self.has_ended_tests;
        ledger.touch_run(&event.source, |run| {
            if suite.is_some() {
                run.executed.add_tests(suite, self.ran);
                run.executed.edit_suite(suite, |ran| ran.cut_short = ran.cut_short.saturating_add(is_cut_short.into()));
            }
            run.add_suite(&SuiteResult { success: passed, ..self.counts }, false);
            run.unseen_failures = run.unseen_failures.saturating_add(is_unexplained.into());
            run.extend(event.time, event.time);
        });
    }
}
