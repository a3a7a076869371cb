//! Joins what a verbose test logged with its verdict, and tells a test's own failure from its subtests'.

use serde::{Deserialize, Serialize};

use crate::block::{Mark, Mention, Verdict};
use crate::crash::go::TEST_RUNNER;
use crate::runner::news::{Memory, News, Report};

const MAX_LOGGED_BYTES: usize = 192 << 10;
const MAX_PARENTS: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(crate) struct TestMemory<M> {
    /// The test whose output is being printed.
    running: Option<String>,
    /// The last entry of each test that has no verdict yet.
    logged: Vec<Report<M>>,
    /// Another runner's suite has just failed, and with it the test that wraps it.
    wraps_failed_suite: bool,
    /// The last failed subtest of each running parent.
    failed_subtests: Vec<FailedSubtest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct FailedSubtest {
    name: String,
    lacks_message: bool,
}

fn is_subtest(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'))
}

impl<M> TestMemory<M> {
    fn take_logged(&mut self, test: &str) -> Option<Report<M>> {
        let at = self.logged.iter().position(|entry| entry.failure.test.as_deref() == Some(test))?;
        Some(self.logged.remove(at))
    }

    fn log(&mut self, mut entry: Report<M>) {
        let Some(test) = entry.failure.test.take().or_else(|| self.running.clone()) else { return };
        if let Some(Report { failure: earlier, .. }) = self.take_logged(&test) {
            // The last entry may be transient while an earlier one, which no transient cause explains, is not.
            entry.failure.partial = earlier.partial || (earlier.sounds_like_failure && !earlier.is_transient);
        }
        entry.failure.test = Some(test);
        self.logged.push(entry);
        while self.logged.iter().map(Report::bytes).sum::<usize>() > MAX_LOGGED_BYTES {
            self.logged.remove(0);
        }
    }

    /// Returns what the test logged last.
    fn end_test(&mut self, test: &str) -> Option<Report<M>> {
        self.running.take_if(|running| running == test || is_subtest(running, test));
        self.take_logged(test)
    }

    fn fail(&mut self, mut report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        let test = report.failure.test.clone().unwrap_or_default();
        let logged = self.end_test(&test).filter(|_| report.failure.message.is_none());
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
}

impl<M> Memory<M> for TestMemory<M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        match news {
            News::Failure(report) if report.failure.runner == TEST_RUNNER => {
                return if report.failure.has_verdict() { self.fail(report, out) } else { self.log(*report) };
            }
            News::Mark(_, Mark::ProgramEnded { .. }) => {
                (self.running, self.logged, self.wraps_failed_suite, self.failed_subtests) = Default::default();
            }
            News::Mark(_, Mark::SuiteEnded(result)) => {
                self.wraps_failed_suite = !result.success;
                // Only what the wrapper logs from here on can be a failure of its own.
                self.logged.retain(|_| result.success);
            }
            News::Mark(ref runner, Mark::TestStarted(ref test)) if *runner == TEST_RUNNER => {
                self.running = Some(test.clone());
            }
            News::Mark(ref runner, Mark::TestEnded { ref test, .. }) if *runner == TEST_RUNNER => {
                self.end_test(test);
            }
            _ => {}
        }
        out.push(news);
    }

    fn is_idle(&self) -> bool {
        self.running.is_none() && self.logged.is_empty() && !self.wraps_failed_suite && self.failed_subtests.is_empty()
    }

    fn bytes(&self) -> usize {
        let names = self.running.iter().chain(self.failed_subtests.iter().map(|subtest| &subtest.name));
        self.logged.iter().map(Report::bytes).sum::<usize>() + names.map(String::len).sum::<usize>()
    }
}
