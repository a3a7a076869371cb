//! The memory of a runner that speaks of one failed test several times: as it fails, in a report and in a summary.
//!
//! Any of these may be missing from a log, and each may know only part of the test's name. The roster tells a test's
//! first mention as its failure and later ones as repeats, and holds back what only the totals can confirm.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::news::{Memory, News, Report};
use crate::block::{Failure, Mark, Mention, RunnerName, SuiteResult, Verdict};

/// Beyond this, a test has only the message of its line in the summary.
const MAX_HELD_BYTES: usize = 256 << 10;
/// Beyond this, reruns are not named as flakes.
const MAX_RERUN_BYTES: usize = 64 << 10;
/// Beyond this, a failed test is still one alert, but each mention of it counts.
const MAX_NAME_BYTES: usize = 96 << 10;

/// How one runner's mentions of a test belong together.
pub(super) trait RosterRunner {
    const NAME: RunnerName;
    /// A suite always prints its totals unless it is killed, so one without them was abandoned. Otherwise
    /// [`Mark::SuiteStarted`] only names the suite of the failures that follow.
    const ALWAYS_ENDS: bool = false;

    fn hear_failure<M>(roster: &mut Roster<M>, report: Report<M>, out: &mut Vec<News<M>>);

    /// Settles the name of a report that was held back to the end.
    fn name_held<M>(_roster: &Roster<M>, _failure: &mut Failure) {}
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FailedTest {
    pub test: String,
    pub suite: Option<String>,
    pub has_message: bool,
}

impl FailedTest {
    fn is(&self, failure: &Failure) -> bool {
        failure.test.as_ref() == Some(&self.test) && failure.suite == self.suite
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(super) struct Roster<M> {
    /// The class, file or program that was named last.
    pub suite: Option<String>,
    /// The suite's first line has been passed on, and its totals have not.
    is_running: bool,
    pub failed: Vec<FailedTest>,
    held: Vec<Report<M>>,
    /// Tests that were tried again. Those that are not reported as failed are flakes.
    reruns: Vec<Report<M>>,
}

fn bytes_of<M>(reports: &[Report<M>]) -> usize {
    reports.iter().map(Report::bytes).sum()
}

/// Runners join the parts of a name in different ways in different places.
fn is_same_test(one: &Failure, other: &Failure) -> bool {
    fn letters(failure: &Failure) -> impl Iterator<Item = char> {
        failure.test.iter().flat_map(|test| test.chars()).filter(|mark| mark.is_alphanumeric())
    }
    letters(one).eq(letters(other))
}

impl<M> Roster<M> {
    pub fn has_failed(&self, failure: &Failure) -> bool {
        self.failed.iter().any(|failed| failed.is(failure))
    }

    /// Passes on a mention of a failed test, which counts only if it is the first.
    pub fn tell(&mut self, mut report: Report<M>, out: &mut Vec<News<M>>) {
        report.failure.mention = if self.has_failed(&report.failure) { Mention::Summary } else { Mention::Report };
        self.tell_attempt(report, out);
    }

    /// Passes on a failure as its runner mentioned it.
    pub fn tell_attempt(&mut self, mut report: Report<M>, out: &mut Vec<News<M>>) {
        let failure = &mut report.failure;
        if let Some(at) = self.reruns.iter().position(|rerun| is_same_test(&rerun.failure, failure)) {
            failure.attempts = self.reruns.remove(at).failure.attempts;
        }
        let (test, has_message) = (failure.test.clone().unwrap_or_default(), failure.message.is_some());
        if let Some(known) = self.failed.iter_mut().find(|failed| failed.is(failure)) {
            known.has_message |= has_message;
        } else if !failure.flaked && self.name_bytes() < MAX_NAME_BYTES {
            self.failed.push(FailedTest { test: test.clone(), suite: failure.suite.clone(), has_message });
        }
        let (runner, is_repeat) = (failure.runner.clone(), failure.mention == Mention::Summary);
        out.extend([News::Mark(runner.clone(), Mark::TestReported), News::Failure(Box::new(report))]);
        if is_repeat {
            // The output that the report quotes is that of a failed test.
            out.push(News::Mark(runner, Mark::TestEnded { test, verdict: Verdict::Failed }));
        }
    }

    /// Keeps a report until it is taken, or until the totals show that it is a failure that nothing else has told.
    pub fn hold(&mut self, report: Report<M>) {
        while bytes_of(&self.held) + report.bytes() > MAX_HELD_BYTES {
            // What passing tests logged is never taken.
            let Some(oldest) = self.held.iter().position(|held| !held.failure.has_verdict()) else { return };
            self.held.remove(oldest);
        }
        self.held.push(report);
    }

    pub fn take_held(&mut self, is_wanted: impl Fn(&Failure) -> bool) -> Option<Report<M>> {
        let at = self.held.iter().position(|held| is_wanted(&held.failure))?;
        Some(self.held.remove(at))
    }

    /// A test has failed and is tried again.
    pub fn note_rerun(&mut self, mut report: Report<M>) {
        if let Some(earlier) = self.reruns.iter_mut().find(|rerun| is_same_test(&rerun.failure, &report.failure)) {
            earlier.failure.attempts = earlier.failure.attempts.saturating_add(1);
        } else if !self.has_failed(&report.failure) && bytes_of(&self.reruns) < MAX_RERUN_BYTES {
            (report.failure.attempts, report.failure.flaked) = (2, true);
            self.reruns.push(report);
        }
    }

    /// The failed test at `index` has passed at a later attempt.
    pub fn excuse(&mut self, runner: RunnerName, index: usize, out: &mut Vec<News<M>>) {
        let FailedTest { test, suite, .. } = self.failed.remove(index);
        out.push(News::Mark(runner, Mark::TestExcused { test, suite, verdict: Verdict::Passed }));
    }

    fn name_bytes(&self) -> usize {
        let bytes = |failed: &FailedTest| 64 + failed.test.len() + failed.suite.as_ref().map_or(0, String::len);
        self.failed.iter().map(bytes).sum()
    }

    /// Tells the held reports that explain a failed test, and as many others as make up `failed` tests.
    fn release<R: RosterRunner>(&mut self, failed: usize, out: &mut Vec<News<M>>) {
        for mut report in std::mem::take(&mut self.held).into_iter().filter(|held| held.failure.has_verdict()) {
            R::name_held(self, &mut report.failure);
            let is_missing = match report.failure.mention {
                Mention::Unconfirmed => self.failed.is_empty(),
                _ => self.has_failed(&report.failure) || self.failed.len() < failed,
            };
            if is_missing {
                self.tell(report, out);
            }
        }
    }

    fn end<R: RosterRunner>(&mut self, mut result: SuiteResult, out: &mut Vec<News<M>>) {
        let has_counts = result != SuiteResult { success: true, ..SuiteResult::default() };
        self.release::<R>(if has_counts { result.failed as usize } else { usize::MAX }, out);
        if result.success && result.flaked as usize >= self.failed.len() {
            (0..self.failed.len()).rev().for_each(|index| self.excuse(R::NAME, index, out));
        }
        if result.success && has_counts && !self.failed.is_empty() {
            // These are the totals of another suite that runs beside the failing one.
            return;
        }
        let named = self.failed.iter().filter(|failed| !failed.test.is_empty()).count();
        result.success &= self.failed.is_empty();
        result.failed_itself |= named < result.failed as usize;
        if !result.failed_itself {
            result.flaked = result.flaked.max(self.reruns.len() as u32);
            std::mem::take(&mut self.reruns).into_iter().for_each(|flake| self.tell(flake, out));
        }
        (self.suite, self.is_running, self.failed, self.reruns) = Default::default();
        out.push(News::Mark(R::NAME, Mark::SuiteEnded(result)));
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent, bound(serialize = "M: Serialize", deserialize = "M: Deserialize<'de> + Default"))]
pub(super) struct RosterMemory<R, M> {
    roster: Roster<M>,
    #[serde(skip)]
    runner: PhantomData<R>,
}

impl<R: RosterRunner, M> Memory<M> for RosterMemory<R, M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        let roster = &mut self.roster;
        match news {
            News::Failure(report) if report.failure.runner == R::NAME => match report.failure.mention {
                Mention::Unconfirmed => roster.hold(*report),
                _ => R::hear_failure(roster, *report, out),
            },
            News::Mark(runner, Mark::SuiteEnded(result)) if runner == R::NAME => roster.end::<R>(result, out),
            News::Mark(runner, Mark::SuiteStarted(name)) if runner == R::NAME && !R::ALWAYS_ENDS => {
                roster.suite = Some(name);
                out.push(News::Mark(runner, Mark::TestReported));
            }
            News::Mark(ref runner, Mark::SuiteStarted(_)) if *runner == R::NAME => {
                // A second start may be that of a suite beside or inside the first, which has not been abandoned.
                if !std::mem::replace(&mut roster.is_running, true) {
                    out.push(news);
                }
            }
            _ => out.push(news),
        }
    }

    fn give_up(&mut self, out: &mut Vec<News<M>>) {
        let roster = &mut self.roster;
        if roster.held.iter().any(|held| held.failure.has_verdict()) {
            roster.release::<R>(usize::MAX, out);
        }
        if roster.is_running && !roster.failed.is_empty() {
            // The log may have been cut after its failures. That is no further alert, but more tests may have failed.
            roster.is_running = false;
            out.push(News::Mark(R::NAME, Mark::SuiteEnded(SuiteResult { failed_itself: true, ..Default::default() })));
        }
    }

    fn is_holding_back(&self) -> bool {
        let Roster { is_running, failed, held, .. } = &self.roster;
        (*is_running && !failed.is_empty()) || held.iter().any(|held| held.failure.has_verdict())
    }

    fn is_idle(&self) -> bool {
        let Roster { suite, is_running, failed, held, reruns } = &self.roster;
        suite.is_none() && !is_running && failed.is_empty() && held.is_empty() && reruns.is_empty()
    }

    fn bytes(&self) -> usize {
        let Roster { suite, held, reruns, .. } = &self.roster;
        suite.as_ref().map_or(0, String::len) + self.roster.name_bytes() + bytes_of(held) + bytes_of(reruns)
    }
}
