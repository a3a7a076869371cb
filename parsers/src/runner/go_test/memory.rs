//! Joins what a verbose test logged with its verdict, tells a test's own failure from its subtests', and knows which
//! test was running when its program or its log ended.

use serde::{Deserialize, Serialize};

use super::exit::{Ending, unconfirmed_exit};
use super::is_subtest;
use super::reruns::Reruns;
use crate::block::{BlockKind, Mark, Mention, Position, Verdict, Weight};
use crate::crash::go::TEST_RUNNER;
use crate::runner::news::{Memory, News, Report};

const MAX_LOGGED_BYTES: usize = 320 << 10;
const MAX_PARENTS: usize = 32;
const MAX_UNFINISHED: usize = 64;
const MAX_EVIDENCE_LINES: usize = 80;
/// What is left of an entry's evidence when many tests wait for their verdicts.
const FEW_EVIDENCE_LINES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(crate) struct TestMemory<M> {
    /// The test whose output is being printed.
    running: Option<String>,
    /// The chosen entry of each test that has no verdict yet.
    logged: Vec<Report<M>>,
    /// Another runner's suite has just failed, and with it the test that wraps it.
    wraps_failed_suite: bool,
    /// The last failed subtest of each running parent.
    failed_subtests: Vec<FailedSubtest>,
    /// The tests that have started and have no result. The last one printed last.
    unfinished: Vec<String>,
    /// The last lines of a running test's output, after which nothing more was read.
    last_lines: Option<Box<Report<M>>>,
    /// A test has failed, and the program has not yet said that its tests are over.
    awaits_last_test: bool,
    /// It has said so, and whatever it prints now comes from TestMain.
    has_ended_tests: bool,
    /// The line that ends a failed program, until its mark comes.
    exit: Option<Box<Report<M>>>,
    reruns: Reruns,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct FailedSubtest {
    name: String,
    lacks_message: bool,
}

/// Of two entries of one test, the one that says why it failed, with what the other adds.
fn weightier<M>(earlier: Report<M>, later: Report<M>) -> Report<M> {
    let is_later_chosen = later.failure.weight.displaces(earlier.failure.weight);
    let (mut chosen, other) = if is_later_chosen { (later, earlier) } else { (earlier, later) };
    let may_be_failure =
        other.failure.sounds_like_failure || (!is_later_chosen && other.failure.weight > Weight::Routine);
    // The chosen entry may be transient while the other, which no transient cause explains, is not.
    chosen.failure.partial |= other.failure.partial || (may_be_failure && !other.failure.is_transient);
    if other.failure.sounds_like_failure {
        let room = MAX_EVIDENCE_LINES.saturating_sub(chosen.evidence.len());
        let at = if is_later_chosen { 0 } else { chosen.evidence.len() };
        chosen.evidence.splice(at..at, other.evidence.into_iter().take(room));
    }
    chosen
}

impl<M> TestMemory<M> {
    fn take_logged(&mut self, test: &str) -> Option<Report<M>> {
        let at = self.logged.iter().position(|entry| entry.failure.test.as_deref() == Some(test))?;
        Some(self.logged.remove(at))
    }

    fn log(&mut self, mut entry: Report<M>) {
        let Some(test) = entry.failure.test.take().or_else(|| self.running.clone()) else { return };
        if let Some(earlier) = self.take_logged(&test) {
            entry = weightier(earlier, entry);
        }
        entry.failure.test = Some(test);
        self.logged.push(entry);
        while self.logged.iter().map(Report::bytes).sum::<usize>() > MAX_LOGGED_BYTES {
            self.make_room();
        }
    }

    /// A subtest's verdict waits for its parent's, so many entries may. Those that are least like failures go first.
    fn make_room(&mut self) {
        let Some((at, lightest)) = self.logged.iter().enumerate().min_by_key(|(_, entry)| entry.failure.weight) else {
            return;
        };
        let is_routine = lightest.failure.weight == Weight::Routine;
        match self.logged.iter_mut().find(|entry| entry.evidence.len() > FEW_EVIDENCE_LINES) {
            Some(long) if !is_routine => long.evidence.truncate(FEW_EVIDENCE_LINES),
            _ => drop(self.logged.remove(at)),
        }
    }

    fn start_test(&mut self, test: &str) {
        (self.running, self.last_lines) = (Some(test.to_owned()), None);
        // A benchmark that passes gets no result line.
        if !test.is_empty() && !test.starts_with("Benchmark") {
            self.unfinished.retain(|other| other != test);
            self.unfinished.drain(..self.unfinished.len().saturating_sub(MAX_UNFINISHED));
            self.unfinished.push(test.to_owned());
        }
    }

    /// Returns the test's chosen entry.
    fn end_test(&mut self, test: &str) -> Option<Report<M>> {
        self.unfinished.retain(|other| other != test && !is_subtest(other, test));
        self.last_lines = None;
        self.running.take_if(|running| running == test || is_subtest(running, test));
        self.take_logged(test)
    }

    fn fail(&mut self, mut report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        let test = report.failure.test.clone().unwrap_or_default();
        let logged = self.end_test(&test).filter(|_| report.failure.message.is_none());
        // A panic accounts for the program's end, and for the tests that it cut off.
        let ends_program = report.failure.has_crashed && report.failure.weight != Weight::Assertion;
        if ends_program {
            self.unfinished.clear();
        }
        self.awaits_last_test = report.failure.mention == Mention::Report && !ends_program;
        let has_text = logged.is_some() || report.failure.message.is_some();
        if let Some(entry) = logged {
            let verdict: Vec<String> = report.evidence.drain(..).filter(|line| line.contains("--- FAIL")).collect();
            report.take_text_from(entry);
            report.evidence.extend(verdict);
        }
        let failed_subtest = self.failed_subtests.iter().rfind(|subtest| is_subtest(&subtest.name, &test));
        let is_own_failure = match failed_subtest {
            // A subtest's panic is printed after its parents' verdicts.
            Some(FailedSubtest { name, lacks_message: true }) if report.failure.has_crashed => {
                (report.failure.test, report.failure.mention) = (Some(name.clone()), Mention::Summary);
                true
            }
            Some(_) => report.failure.sounds_like_failure,
            None => has_text || !self.wraps_failed_suite,
        };
        self.wraps_failed_suite = false;
        self.note_subtest(&test, is_own_failure && report.failure.message.is_none());
        let is_reported_by_name = is_own_failure && report.failure.test.as_ref() == Some(&test);
        if is_own_failure {
            self.reruns.note_failure(&report.failure);
            out.push(News::Failure(report));
        }
        if !is_reported_by_name {
            out.push(News::Mark(TEST_RUNNER, Mark::TestEnded { test, verdict: Verdict::Failed }));
        }
    }

    fn note_subtest(&mut self, test: &str, lacks_message: bool) {
        let Some((parent, _)) = test.rsplit_once('/') else { return };
        self.failed_subtests.retain(|other| other.name.rsplit_once('/').is_some_and(|(own, _)| own != parent));
        self.failed_subtests.drain(..self.failed_subtests.len().saturating_sub(MAX_PARENTS));
        self.failed_subtests.push(FailedSubtest { name: test.to_owned(), lacks_message });
    }

    /// Makes `report` the failure of the test that was running, if one was.
    fn blame_unfinished(&mut self, report: &mut Report<M>) -> bool {
        let Some(test) = std::mem::take(&mut self.unfinished).pop() else { return false };
        if let Some(entry) = self.take_logged(&test).filter(|entry| entry.failure.sounds_like_failure) {
            let unshown: Vec<String> =
                entry.evidence.into_iter().filter(|line| !report.evidence.contains(line)).collect();
            report.evidence.splice(..0, unshown);
        }
        (report.failure.test, report.failure.mention) = (Some(test), Mention::Report);
        true
    }

    /// A program's failed exit stays unconfirmed, unless it is more than its failed tests account for.
    fn judge_exit(&mut self, mut exit: Box<Report<M>>) -> News<M> {
        let is_in_test = self.blame_unfinished(&mut exit);
        let ending = Ending::before_result(&exit.evidence);
        let ended_early = self.awaits_last_test && !ending.has_ended_tests;
        if ended_early || ((self.awaits_last_test || self.has_ended_tests) && ending.shows_failure()) {
            exit.failure.mention = Mention::Report;
        }
        exit.failure.sounds_like_failure = ending.shows_failure();
        exit.failure.message = Some(ending.message(is_in_test));
        News::Failure(exit)
    }

    fn forget_program(&mut self) {
        (self.running, self.logged, self.wraps_failed_suite, self.failed_subtests) = Default::default();
        (self.unfinished, self.last_lines, self.awaits_last_test, self.has_ended_tests) = Default::default();
    }

    fn hear_failure(&mut self, report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        match (report.failure.kind, report.failure.mention) {
            (BlockKind::ProgramExit, Mention::Logged) => {
                self.last_lines = Some(report).filter(|_| !self.unfinished.is_empty());
            }
            (BlockKind::ProgramExit, Mention::Unconfirmed) => self.exit = Some(report),
            (_, Mention::Logged) => self.log(*report),
            _ => self.fail(report, out),
        }
    }
}

impl<M: Default> Memory<M> for TestMemory<M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        let exit = self.exit.take();
        let (runner, mark) = match news {
            News::Failure(report) if report.failure.runner == TEST_RUNNER => return self.hear_failure(report, out),
            News::Failure(_) => return out.push(news),
            News::Mark(runner, mark) => (runner, mark),
        };
        let is_ours = runner == TEST_RUNNER;
        let mut further = Vec::new();
        match &mark {
            Mark::ProgramEnded { suite, passed } => {
                out.extend(exit.map(|exit| self.judge_exit(exit)));
                further = self.reruns.end_program(suite.as_deref(), *passed);
                self.forget_program();
            }
            Mark::RunsEnded { runs, verdict } => {
                further = self.reruns.end_runs(*runs, *verdict);
                self.forget_program();
            }
            Mark::LastTestEnded => {
                self.has_ended_tests |= std::mem::take(&mut self.awaits_last_test);
                self.unfinished.clear();
            }
            // A suite that never ends has its own alert, which the test that wraps it would repeat.
            Mark::SuiteStarted(_) | Mark::TestReported => self.unfinished.clear(),
            Mark::SuiteEnded(result) => {
                self.wraps_failed_suite = !result.success;
                // Only what the wrapper logs from here on can be a failure of its own.
                self.logged.retain(|_| result.success);
            }
            Mark::TestStarted(test) if is_ours => self.start_test(test),
            Mark::TestEnded { test, verdict } if is_ours => {
                self.end_test(test);
                self.reruns.note_verdict(test, *verdict);
            }
            _ => {}
        }
        out.push(News::Mark(runner, mark));
        out.extend(further.into_iter().map(|mark| News::Mark(TEST_RUNNER, mark)));
    }

    fn give_up(&mut self, out: &mut Vec<News<M>>) {
        let mut report = self.last_lines.take().unwrap_or_else(|| {
            let (position, time, evidence, matches) = (Position::default(), None, Vec::new(), M::default());
            Box::new(Report { failure: unconfirmed_exit(), position, time, evidence, matches })
        });
        if self.blame_unfinished(&mut report) {
            report.failure.message = Some("its log stops while this test runs".into());
            out.push(News::Failure(report));
        }
    }

    fn is_holding_back(&self) -> bool {
        !self.unfinished.is_empty()
    }

    fn is_idle(&self) -> bool {
        let is_in_program = self.running.is_some() || !self.unfinished.is_empty() || !self.logged.is_empty();
        let has_failure = self.wraps_failed_suite || !self.failed_subtests.is_empty() || self.exit.is_some();
        !is_in_program && !has_failure && !self.awaits_last_test && !self.has_ended_tests && self.reruns.is_idle()
    }

    fn bytes(&self) -> usize {
        let subtests = self.failed_subtests.iter().map(|subtest| &subtest.name);
        let names = self.running.iter().chain(&self.unfinished).chain(subtests);
        let reports = self.logged.iter().chain(self.last_lines.as_deref()).chain(self.exit.as_deref());
        reports.map(Report::bytes).sum::<usize>() + names.map(String::len).sum::<usize>() + self.reruns.bytes()
    }
}
