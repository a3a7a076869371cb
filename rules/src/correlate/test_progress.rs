//! Where one stream's tests have got to, by what their runners tell, and so which verdict each match waits for.

use flakewatch_parsers::{BlockKind, Failure, Mark, Mention, Moment, RunnerName, Verdict};
use serde::{Deserialize, Serialize};

use super::exit::{self, Exits};
use super::failed_test::{self, FailedTest};
use super::held::Held;
use super::ledger::Ledger;
use super::program::Program;
use super::sightings::{Grade, Sightings};
use super::suite::Suite;
use super::suite_claim::SuiteClaim;
use crate::event::Steps;
use crate::{Event, Id, Source};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TestProgress {
    /// Those that are running, at most one of each runner, outermost first.
    suites: Vec<Suite>,
    running: Option<RunningTest>,
    pub program: Program,
    exits: Exits,
    pub steps: Steps,
    #[serde(flatten)]
    held: Held,
    /// The last suite's result only repeats what its failed tests said, such as a timeout.
    pub is_result_explained: bool,
}

/// The test whose output is being printed.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RunningTest {
    runner: RunnerName,
    name: String,
}

/// What is known of a stream up to the event at hand.
#[derive(Clone, Copy)]
pub(super) struct SoFar<'a> {
    pub source: &'a Source,
    pub last_time: Option<Moment>,
}

/// Whether `name` is `test` or one of its subtests.
fn is_within(name: &str, test: &str) -> bool {
    name.strip_prefix(test).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl TestProgress {
    pub fn is_idle(&self) -> bool {
        self.exits.is_empty()
            && !self.is_in_test()
            && self.steps == Steps::default()
            && self.program.is_idle()
            && self.held.is_empty()
    }

    pub fn bytes(&self) -> usize {
        let running = self.running.as_ref().map_or(0, |test| test.name.len());
        self.suites.iter().map(Suite::bytes).sum::<usize>()
            + running
            + self.exits.bytes()
            + self.program.bytes()
            + self.held.bytes()
    }

    pub fn is_in_test(&self) -> bool {
        !self.suites.is_empty() || self.running.is_some()
    }

    /// Whether a suite is running or a match waits.
    pub fn has_open_business(&self) -> bool {
        !self.suites.is_empty() || !self.held.is_empty()
    }

    /// Whether [`TestProgress::give_up`] would do anything.
    pub fn awaits_verdict(&self) -> bool {
        !self.held.is_empty() || self.program.awaits_suite() || self.suites.iter().any(|suite| !suite.is_abandoned())
    }

    fn suite_index(&self, runner: &RunnerName) -> Option<usize> {
        self.suites.iter().position(|suite| suite.runner == *runner)
    }

    fn take_suite(&mut self, runner: &RunnerName) -> Option<Suite> {
        Some(self.suites.remove(self.suite_index(runner)?))
    }

    /// Keeps a match until its test has a verdict. `named_test` is the test that its record names.
    pub fn hold(&mut self, ledger: &mut Ledger, id: Id, mut seen: Sightings, named_test: Option<&str>) {
        let running = self.running.as_ref();
        let owner = match self.suites.last() {
            Some(suite) => {
                if suite.is_failing {
                    seen = seen.graded(Grade::Dumped);
                }
                // Another runner's test only wraps the suite.
                running.filter(|test| test.runner == suite.runner).map(|test| test.name.as_str())
            }
            None => named_test.or(running.map(|test| test.name.as_str())),
        };
        self.held.hold(ledger, id, owner, seen);
    }

    pub fn mark(&mut self, ledger: &mut Ledger, runner: RunnerName, mark: Mark, event: &Event, so_far: SoFar<'_>) {
        if mark.ends_steps() {
            self.steps = Steps::default();
        }
        match mark {
            Mark::SuiteStarted(name) => {
                let mut suite = self.take_suite(&runner).unwrap_or_else(|| Suite::new(runner.clone()));
                if suite.is_replaced_by(&name) {
                    suite.abandon(ledger, &mut self.held, so_far.source, event.time);
                    self.program.has_failure = true;
                    suite = Suite::new(runner);
                }
                suite.start(&name, event);
                suite.note_time(event.time);
                self.suites.push(suite);
            }
            Mark::SuiteEnded(result) => {
                let suite = self.take_suite(&runner).unwrap_or_else(|| Suite::new(runner.clone()));
                self.running.take_if(|test| test.runner == runner);
                self.is_result_explained = suite.end(ledger, &mut self.held, event, &result);
                self.program.has_failure |= !result.success;
            }
            Mark::ProgramEnded { suite, passed } => self.end_program(ledger, event, suite.as_deref(), passed, so_far),
            Mark::LastTestEnded => self.program.has_ended_tests = self.program.has_failure,
            // Such a tool may name only the packages that failed, so the others count as one suite without a name.
            Mark::RunsEnded { verdict, .. } if verdict.has_run_all_tests() => {
                ledger.touch_run(&event.source, |run| run.executed.edit_suite(None, |_| {}));
            }
            Mark::TestStarted(name) => {
                self.program.ran.is_complete = true;
                self.running = Some(RunningTest { runner, name });
            }
            Mark::TestEnded { test, verdict } => self.end_test(ledger, &runner, &test, verdict),
            Mark::TestExcused { test, suite, verdict } if self.suite_index(&runner).is_none() => {
                failed_test::excuse_after_rerun(ledger, event, &test, suite, verdict);
            }
            _ => {
                if mark == Mark::TestReported && self.suite_index(&runner).is_none() {
                    self.suites.push(Suite::new(runner.clone()));
                }
                self.mark_in_suite(ledger, &runner, mark, event);
            }
        }
    }

    /// Takes a mark that means nothing outside its runner's suite.
    fn mark_in_suite(&mut self, ledger: &mut Ledger, runner: &RunnerName, mark: Mark, event: &Event) {
        let Some(suite) = self.suites.iter_mut().find(|suite| suite.runner == *runner) else { return };
        suite.note_time(event.time);
        match mark {
            Mark::TestReported => suite.has_progress = true,
            Mark::TestsRan(tests) => suite.list_tests(&tests),
            Mark::TestFailing => suite.is_failing = true,
            Mark::TestRetried => suite.is_failing = false,
            Mark::NamespaceDestroyed(name) => suite.add_namespace(&name),
            Mark::TestExcused { test, suite: class, verdict } => {
                suite.excuse(ledger, event, &test, class.as_deref(), verdict)
            }
            Mark::TestBoundary => {
                suite.next_test();
                self.held.pass(ledger, |owner| owner.is_none());
            }
            _ => {}
        }
    }

    fn end_program(
        &mut self,
        ledger: &mut Ledger,
        event: &Event,
        suite: Option<&str>,
        passed: bool,
        so_far: SoFar<'_>,
    ) {
        let unfinished = std::mem::take(&mut self.suites);
        // A program that passed has ended its suites, whatever was printed.
        if passed {
            self.exits.retract_unfinished(ledger, |_| true);
            self.held.pass(ledger, |_| true);
        } else {
            for mut suite in unfinished {
                suite.abandon(ledger, &mut self.held, so_far.source, so_far.last_time);
                self.program.has_failure = true;
            }
            self.held.fail(ledger, &[], |_| true);
        }
        self.running = None;
        self.exits.end_program();
        std::mem::take(&mut self.program).end(ledger, event, suite, passed);
    }

    fn end_test(&mut self, ledger: &mut Ledger, runner: &RunnerName, test: &str, verdict: Verdict) {
        self.exits.retract_unfinished(ledger, |unfinished| is_within(unfinished, test));
        let suite = self.suite_index(runner);
        let is_own = |owner: Option<&str>| owner.map_or(suite.is_some(), |owner| owner == test);
        if verdict == Verdict::Failed {
            self.held.fail(ledger, &[], is_own);
            self.program.has_failure = true;
        } else {
            self.held.pass(ledger, is_own);
        }
        let ran = suite.map_or(&mut self.program.ran, |at| &mut self.suites[at].ran);
        ran.is_complete |= verdict != Verdict::Failed;
        if verdict != Verdict::Skipped {
            ran.add(test);
        }
        match suite {
            Some(at) => self.suites[at].next_test(),
            None if verdict != Verdict::Failed => self.program.count(verdict),
            None => {}
        }
        self.leave_test(ledger, test);
    }

    /// `test` has had its verdict. Its subtests that failed have had theirs before it.
    fn leave_test(&mut self, ledger: &mut Ledger, test: &str) {
        self.held.pass(ledger, |owner| owner.is_some_and(|owner| is_within(owner, test)));
        self.running.take_if(|running| is_within(&running.name, test));
    }

    /// A verbose suite prints its steps as they happen, and not in the report.
    pub fn add_step(&self, failure: &mut Failure) {
        if failure.step.is_none() && failure.mention != Mention::Summary && failure.kind.fields().contains(&"step") {
            failure.step = self.steps.last.clone();
        }
    }

    /// Inside a suite, a report that is still open is shown only once it has a name and a message.
    pub fn is_worth_previewing(&self, failure: &Failure) -> bool {
        self.suite_index(&failure.runner).is_none() || (failure.test.is_some() && failure.message.is_some())
    }

    /// A failure as it would be filed.
    pub fn failed_test(&self, ledger: &Ledger, event: &Event, failure: &Failure) -> Option<FailedTest> {
        match self.suite_index(&failure.runner) {
            Some(at) => self.suites[at].failed_test(ledger, event, failure),
            None => FailedTest::new(ledger, event, failure, None),
        }
    }

    pub fn fail(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure) {
        if let Some(test) = &failure.test {
            self.exits
                .retract_unfinished(ledger, |unfinished| is_within(unfinished, test) || is_within(test, unfinished));
        }
        if failure.kind == BlockKind::ProgramExit {
            self.fail_by_exit(ledger, event, failure);
        } else if let Some(at) = self.suite_index(&failure.runner) {
            self.suites[at].note_time(event.time);
            self.suites[at].fail(ledger, &mut self.held, event, failure);
        } else {
            self.fail_outside_suite(ledger, event, failure);
        }
        if let Some(test) = &failure.test {
            self.steps = Steps::default();
            self.leave_test(ledger, test);
        }
    }

    fn fail_by_exit(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure) {
        let is_explained = self.program.has_failure || !self.suites.is_empty();
        if failure.mention == Mention::Unconfirmed && is_explained {
            return;
        }
        let event = exit::with_findings(ledger, event, failure);
        if failure.test.is_none() {
            self.exits.file_program(ledger, &event, failure, is_explained);
            self.program.has_failure |= !event.findings.is_empty();
            return;
        }
        let test = self.exits.failed_test(ledger, &event, failure, is_explained);
        self.file_outside_suite(ledger, &event, failure, test);
    }

    fn fail_outside_suite(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure) {
        let test = FailedTest::new(ledger, event, failure, None);
        self.file_outside_suite(ledger, event, failure, test);
    }

    fn file_outside_suite(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure, test: Option<FailedTest>) {
        self.program.has_failure = true;
        if failure.mention == Mention::Summary {
            self.exits.retract_program(ledger, failure.suite.as_deref());
        }
        // Inside another runner's test, whatever waits was printed by this one.
        let is_wrapped = self.running.as_ref().is_some_and(|running| running.runner != failure.runner);
        let is_judged = |owner: Option<&str>| owner.is_some() && (is_wrapped || owner == failure.test.as_deref());
        self.held.fail(ledger, test.as_ref().map_or(&[], |test| &test.covers), is_judged);
        let Some(test) = test else { return };
        if matches!(test.suite, SuiteClaim::Awaited(_)) {
            self.program.await_suite(ledger, test.id);
        }
        if failure.mention == Mention::Summary && !failure.flaked && !event.from_report {
            failed_test::reopen_flake(ledger, test.id);
        }
        if failure.mention == Mention::Report && !is_wrapped {
            self.program.count(Verdict::Failed);
            failure.test.iter().for_each(|test| self.program.ran.add(test));
        }
        test.file(ledger, failure, event.from_report);
    }

    /// No verdict can be matched with what waits for one.
    pub fn release_held(&mut self, ledger: &mut Ledger) {
        self.held.fail(ledger, &[], |_| true);
    }

    /// No verdict has come, so what waited for one stands as it is.
    pub fn give_up(&mut self, ledger: &mut Ledger, stream: Id, so_far: SoFar<'_>) {
        for suite in &mut self.suites {
            suite.abandon(ledger, &mut self.held, so_far.source, so_far.last_time);
        }
        // An abandoned suite is kept, since its result may still come.
        self.suites.retain(Suite::is_abandoned);
        self.held.fail(ledger, &[], |_| true);
        self.program.name_suite(ledger, stream, None);
    }
}
