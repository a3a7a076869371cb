//! What the closing lines of a scattered stream say: that something failed, and whether tests were tried again.
//!
//! A failure whose tests no single record names would go untold, so the gravest of these lines is an alert of its
//! own for as long as the stream has no other error.

use flakewatch_parsers::{BlockKind, Failure, Mark, RunnerName};
use serde::{Deserialize, Serialize};

use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::Grade;
use crate::correlate::step_alert;
use crate::event::Basis;
use crate::sign::{Sign, SignKind, Teller};
use crate::{Event, Id, RunResult};

/// What a line says has failed, from the least sure to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Failed {
    /// A test that passed may have run it.
    Command,
    /// Its failed tests may have been run again.
    Program,
    Suite,
    Step,
    Job,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Endings {
    /// With the alert that shows its line.
    worst: Option<(Failed, Id)>,
    /// Each runner whose totals say that a suite failed, with the failed tests that they count.
    failed_suites: Vec<(RunnerName, u32)>,
    /// Some test passed at a later attempt.
    has_flakes: bool,
    /// A tool ran failed programs again, and no one line says how that ended.
    says_rerun: bool,
    /// The runner of a failed test that may have been run again with no line that says so.
    quiet_rerunner: Option<RunnerName>,
    /// The stream is one program's, and that passed once.
    has_passed_once: bool,
    says_job_passed: bool,
}

/// Silence on one partition is no end, so only a sign that a line gives counts.
pub(super) fn is_ending(sign: &Sign) -> bool {
    sign.teller == Teller::Line && (sign.kind.closes() || sign.kind == SignKind::JobPassed)
}

impl Endings {
    pub fn is_empty(&self) -> bool {
        self.worst.is_none()
    }

    pub fn has_failed_suite(&self) -> bool {
        !self.failed_suites.is_empty()
    }

    pub fn has_job_passed(&self) -> bool {
        self.says_job_passed && self.worst.is_none_or(|(failed, _)| failed < Failed::Job)
    }

    /// Whether some of the `named` tests that failed once may have passed in the end.
    pub fn may_excuse_some_of(&self, named: usize) -> bool {
        let may_have_flakes = self.has_flakes || self.quiet_rerunner.is_some();
        let counted: usize = self.final_totals().map(|failed| failed as usize).sum();
        self.has_job_passed() || self.has_reruns() || (may_have_flakes && named > counted)
    }

    fn has_reruns(&self) -> bool {
        self.says_rerun || (self.has_passed_once && self.worst.is_some())
    }

    /// How many tests failed by each runner's totals. Inside a runner that tries again, another's are of one attempt.
    fn final_totals(&self) -> impl Iterator<Item = u32> {
        let is_final = |runner: &RunnerName| self.quiet_rerunner.as_ref().is_none_or(|outer| outer == runner);
        self.failed_suites.iter().filter(move |(runner, _)| is_final(runner)).map(|(_, failed)| *failed)
    }

    pub fn note_attempt(&mut self, failure: &Failure) {
        self.has_flakes |= failure.flaked;
        if failure.kind == BlockKind::GoTestFailure {
            self.says_rerun |= failure.attempts > 1;
        } else if failure.may_be_rerun {
            self.quiet_rerunner = Some(failure.runner.clone());
        }
    }

    pub fn note_mark(&mut self, ledger: &mut Ledger, event: &Event, runner: &RunnerName, mark: &Mark) {
        let line = event.evidence.last().map_or("", String::as_str);
        match *mark {
            Mark::SuiteEnded(result) => {
                self.has_flakes |= result.flaked > 0;
                if !result.success {
                    match self.failed_suites.iter_mut().find(|(known, _)| known == runner) {
                        Some((_, failed)) => *failed = failed.saturating_add(result.failed),
                        None => self.failed_suites.push((runner.clone(), result.failed)),
                    }
                    self.note_failure(ledger, event, Failed::Suite, line);
                }
            }
            Mark::ProgramEnded { passed: false, .. } => self.note_failure(ledger, event, Failed::Program, line),
            Mark::ProgramEnded { passed: true, .. } => self.has_passed_once = true,
            Mark::RunsEnded { runs, .. } => self.says_rerun |= runs > 1,
            Mark::TestExcused { .. } => self.has_flakes = true,
            _ => {}
        }
    }

    /// Returns whether it is an ending.
    pub fn note_sign(&mut self, ledger: &mut Ledger, event: &Event, sign: &Sign) -> bool {
        match sign.kind {
            _ if !is_ending(sign) => return false,
            SignKind::JobPassed => self.says_job_passed = true,
            SignKind::JobFailed => self.note_failure(ledger, event, Failed::Job, &sign.text),
            SignKind::StepFailed => self.note_failure(ledger, event, Failed::Step, &sign.text),
            _ => self.note_failure(ledger, event, Failed::Command, &sign.text),
        }
        true
    }

    fn note_failure(&mut self, ledger: &mut Ledger, event: &Event, failed: Failed, line: &str) {
        if self
            .worst
            .is_some_and(|(worst, id)| worst >= failed && ledger.entries.get(id).is_some_and(|entry| !entry.expired))
        {
            return;
        }
        let id = ledger.id(&event.source, ["scattered end", &event.stream.to_string()]);
        self.worst = Some((failed, id));
        let sign = Sign::new(SignKind::StepFailed, Teller::Line, line.trim().to_owned());
        if let Some((mut seen, _)) = step_alert::failed_step(ledger, event, &sign, None) {
            seen.keys.clear();
            seen.sample.retry = false;
            ledger.touch(id, &event.source, |entry| entry.seen = Some(seen));
        }
    }

    fn has_surely_failed(&self, runs_tests: bool) -> bool {
        let is_sure = |(failed, _)| match failed {
            Failed::Command => !runs_tests,
            Failed::Program => !self.has_reruns() && self.quiet_rerunner.is_none(),
            Failed::Suite => !self.has_reruns() && self.final_totals().next().is_some(),
            Failed::Step | Failed::Job => true,
        };
        self.worst.is_some_and(is_sure) && !self.has_job_passed()
    }

    /// `error` is another of the stream's, which accounts for its ending.
    pub fn review(&self, ledger: &mut Ledger, stream: Id, runs_tests: bool, error: Option<Id>) {
        let Some((_, id)) = self.worst else { return };
        let basis = if self.has_surely_failed(runs_tests) { Basis::OneRecord } else { Basis::Unconfirmed };
        ledger.rebase(id, stream, basis, Some(if error.is_some() { Grade::Superseded } else { Grade::Live }));
        if ledger.entries.get(id).is_some_and(|entry| entry.superseded_by != error) {
            ledger.amend(id, |entry| entry.superseded_by = error);
        }
    }

    pub fn settle_run(&self, ledger: &mut Ledger, event: &Event, runs_tests: bool) {
        if self.has_job_passed() {
            ledger.touch_run(&event.source, |run| run.pass_job(event.time));
        } else if self.has_surely_failed(runs_tests) {
            ledger.touch_run(&event.source, |run| run.end_with(RunResult::Failed, event.time));
        } else if (self.has_reruns() || self.quiet_rerunner.is_some()) && !has_error_in_run(ledger, event) {
            ledger.touch_run(&event.source, |run| run.result = Some(RunResult::Unknown));
        }
    }
}

fn has_error_in_run(ledger: &Ledger, event: &Event) -> bool {
    let run = ledger.run_id(&event.source);
    let errors = ledger.entries.iter().filter(|(_, entry)| entry.is_firing_error(&ledger.rules));
    errors.filter_map(|(_, entry)| entry.view()).any(|seen| ledger.run_id(&seen.sample.source) == run)
}
