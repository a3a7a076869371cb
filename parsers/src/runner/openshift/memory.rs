//! Joins a test's reason with the verdict that names it, and keeps the Ginkgo suite inside each test from counting.

use serde::{Deserialize, Serialize};

use super::lines::{NAME, SUITE};
use crate::block::{Mark, Mention, Verdict};
use crate::runner::ginkgo;
use crate::runner::news::{Memory, News, Report};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "M: Deserialize<'de> + Default"))]
pub(crate) struct RunMemory<M> {
    is_running: bool,
    /// Why the test whose output is being printed failed.
    reason: Option<Box<Report<M>>>,
    flaked: u32,
}

impl<M> RunMemory<M> {
    fn mark(&mut self, mut mark: Mark, out: &mut Vec<News<M>>) {
        match &mut mark {
            Mark::TestStarted(_) => {
                // Tests run side by side, so what follows is not this one's output.
                if !std::mem::replace(&mut self.is_running, true) {
                    out.push(News::Mark(NAME, Mark::SuiteStarted(SUITE.to_owned())));
                }
                return;
            }
            // Totals may be printed twice, or be another program's.
            _ if !self.is_running => return,
            Mark::TestExcused { verdict: Verdict::Passed, .. } => self.flaked = self.flaked.saturating_add(1),
            Mark::SuiteEnded(result) => {
                (result.flaked, self.is_running) = (std::mem::take(&mut self.flaked), false);
            }
            _ => {}
        }
        self.reason = None;
        out.push(News::Mark(NAME, mark));
    }

    fn failure(&mut self, mut report: Box<Report<M>>, out: &mut Vec<News<M>>) {
        if report.failure.mention == Mention::Logged {
            // Ginkgo's report of the same failure has more in it.
            match &mut self.reason {
                Some(first) => first.failure.partial |= first.failure.runner == NAME,
                None => self.reason = Some(report),
            }
            return;
        }
        if let Some(reason) = self.reason.take().filter(|_| report.failure.mention == Mention::Report) {
            let verdict = report.evidence.pop();
            report.take_text_from(*reason);
            report.evidence.extend(verdict);
        }
        out.push(News::Failure(report));
    }
}

impl<M> Memory<M> for RunMemory<M> {
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>) {
        match news {
            News::Mark(runner, mark) if runner == NAME => self.mark(mark, out),
            News::Failure(report) if report.failure.runner == NAME => self.failure(report, out),
            News::Mark(_, Mark::ProgramEnded { .. }) => {
                (self.is_running, self.reason, self.flaked) = Default::default();
                out.push(news);
            }
            News::Mark(runner, _) if runner == ginkgo::NAME && self.is_running => {}
            News::Failure(report) if report.failure.runner == ginkgo::NAME && self.is_running => {
                if report.failure.mention == Mention::Report && report.failure.message.is_some() {
                    match &mut self.reason {
                        // With `-vv` the text is printed when it happens, and again in the report.
                        Some(first) => first.failure.partial |= first.failure.message != report.failure.message,
                        None => self.reason = Some(report),
                    }
                }
            }
            other => out.push(other),
        }
    }

    fn is_idle(&self) -> bool {
        !self.is_running && self.reason.is_none()
    }

    fn bytes(&self) -> usize {
        self.reason.as_ref().map_or(0, |report| report.bytes())
    }
}
