//! Joins what Ginkgo prints while a spec runs with the spec's report.

use serde::{Deserialize, Serialize};

use super::marks::NAME;
use crate::block::{Mark, Mention, SuiteResult};
use crate::runner::news::{Memory, News, Report};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(crate) struct SpecMemory<M> {
    is_in_suite: bool,
    spec: RunningSpec,
    /// A failure's text whose report has not come.
    headless: Option<Box<Report<M>>>,
    failed_suites: FailedSuiteCount,
}

/// How many suites of one run of the `ginkgo` command have shown a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct FailedSuiteCount {
    count: u32,
    includes_latest: bool,
}

impl FailedSuiteCount {
    fn add_latest(&mut self) {
        if !std::mem::replace(&mut self.includes_latest, true) {
            self.count = self.count.saturating_add(1);
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct RunningSpec {
    has_failed: bool,
    /// Early v2 draws a rule between a spec's output and its report.
    awaits_report: bool,
    retries: u32,
}

impl<M> SpecMemory<M> {
    fn mark(&mut self, mark: Mark, out: &mut Vec<News<M>>) {
        match mark {
            Mark::SuiteStarted(_) => {
                self.leave_suite(out);
                (self.is_in_suite, self.failed_suites.includes_latest) = (true, false);
            }
            Mark::SuiteEnded(result) => {
                self.end_suite(out);
                if !result.success {
                    self.failed_suites.add_latest();
                }
            }
            Mark::SuitesFailed { names, count } => return self.account_for_suites(names, count, out),
            Mark::TestReported => self.is_in_suite = true,
            _ if !self.is_in_suite => {}
            Mark::TestFailing => self.spec.has_failed = true,
            Mark::TestRetried => {
                self.spec.has_failed = false;
                self.spec.retries = self.spec.retries.saturating_add(1);
            }
            Mark::TestBoundary if self.spec.has_failed && !self.spec.awaits_report => {
                self.spec.awaits_report = true;
                return;
            }
            Mark::TestBoundary => self.spec = RunningSpec::default(),
            _ => {}
        }
        out.push(News::Mark(NAME, mark));
    }

    fn failure(&mut self, mut report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        if report.failure.test.is_none() && !report.failure.flaked {
            self.spec.has_failed = true;
            match &mut self.headless {
                Some(first) => first.failure.partial = true,
                None => self.headless = Some(report),
            }
            return out.push(News::Mark(NAME, Mark::TestFailing));
        }
        // A flake's report, a very verbose one and a summary's entry have no text of their own.
        let is_summary = report.failure.mention == Mention::Summary;
        let earlier = self.headless.take_if(|early| !is_summary || early.failure.location == report.failure.location);
        if let Some(earlier) = earlier.filter(|_| report.failure.message.is_none()) {
            report.take_text_from(*earlier);
        }
        let spec = std::mem::take(&mut self.spec);
        report.failure.attempts = report.failure.attempts.max(spec.retries.saturating_add(1));
        out.push(News::Failure(report));
    }

    /// A spec that was running when its process died. If a suite's result came, none was.
    fn death(&mut self, report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        match &mut self.headless {
            // It had failed already, and that says more than its last words.
            Some(first) => (first.failure.test, first.failure.partial) = (report.failure.test, true),
            None if self.is_in_suite => out.push(News::Failure(report)),
            None => {}
        }
    }

    /// Ginkgo lists `count` failed suites. Those that showed no failure failed before they could print one.
    fn account_for_suites(&mut self, names: String, count: u32, out: &mut Vec<News<M>>) {
        self.leave_suite(out);
        let shown = std::mem::take(&mut self.failed_suites).count;
        if count > shown {
            // The list has their folders and the log their descriptions, so only the numbers can be compared.
            let name = if shown == 0 { names } else { format!("among {names}") };
            let marks = [Mark::SuiteStarted(name), Mark::SuiteEnded(SuiteResult::default())];
            out.extend(marks.map(|mark| News::Mark(NAME, mark)));
        }
    }

    /// Ends the running suite, which has printed no result and so has failed.
    fn leave_suite(&mut self, out: &mut Vec<News<M>>) {
        if self.is_in_suite {
            self.failed_suites.add_latest();
        }
        self.end_suite(out);
    }

    fn end_suite(&mut self, out: &mut Vec<News<M>>) {
        self.give_up(out);
        (self.is_in_suite, self.spec) = (false, RunningSpec::default());
    }
}

impl<M> Memory<M> for SpecMemory<M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        // Another runner's failure counts too: the test around a suite that passed fails if there was a race.
        if let News::Failure(report) = &news
            && matches!(report.failure.mention, Mention::Report | Mention::Summary)
            && !self.is_in_suite
            && !report.failure.flaked
        {
            self.failed_suites.add_latest();
        }
        match news {
            News::Mark(_, Mark::ProgramEnded { .. }) => {
                self.end_suite(out);
                self.failed_suites = FailedSuiteCount::default();
                out.push(news);
            }
            News::Mark(runner, mark) if runner == NAME => self.mark(mark, out),
            News::Failure(report)
                if report.failure.runner == NAME && report.failure.mention == Mention::Unconfirmed =>
            {
                self.death(report, out);
            }
            News::Failure(report) if report.failure.runner == NAME && self.is_in_suite => self.failure(report, out),
            other => out.push(other),
        }
    }

    fn give_up(&mut self, out: &mut Vec<News<M>>) {
        if let Some(mut report) = self.headless.take() {
            report.failure.mention = Mention::Unconfirmed;
            out.push(News::Failure(report));
        }
    }

    fn is_holding_back(&self) -> bool {
        self.headless.is_some()
    }

    fn is_idle(&self) -> bool {
        !self.is_in_suite && self.failed_suites.count == 0
    }

    fn bytes(&self) -> usize {
        self.headless.as_ref().map_or(0, |report| report.bytes())
    }
}
