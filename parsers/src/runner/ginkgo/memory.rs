//! Joins what Ginkgo prints while a spec runs with the spec's report.

use serde::{Deserialize, Serialize};

use super::marks::NAME;
use crate::block::{Mark, Mention};
use crate::runner::news::{Memory, News, Report};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(crate) struct SpecMemory<M> {
    is_in_suite: bool,
    spec: RunningSpec,
    /// A failure's text whose report has not come.
    headless: Option<Box<Report<M>>>,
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
            Mark::SuiteStarted(_) | Mark::SuiteEnded(_) => {
                self.end_suite(out);
                self.is_in_suite = matches!(mark, Mark::SuiteStarted(_));
            }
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

    fn end_suite(&mut self, out: &mut Vec<News<M>>) {
        self.give_up(out);
        (self.is_in_suite, self.spec) = (false, RunningSpec::default());
    }
}

impl<M> Memory<M> for SpecMemory<M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        match news {
            News::Mark(_, Mark::ProgramEnded { .. }) => {
                self.end_suite(out);
                out.push(news);
            }
            News::Mark(runner, mark) if runner == NAME => self.mark(mark, out),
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
        !self.is_in_suite
    }

    fn bytes(&self) -> usize {
        self.headless.as_ref().map_or(0, |report| report.bytes())
    }
}
