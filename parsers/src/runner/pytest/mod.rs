//! pytest, with xdist and rerunfailures. A test is named as in pytest's JUnit file: `tests.test_cart.TestCart.test_total`.
//!
//! A report's heading lacks the test's module, so reports are held until the summary that follows them gives it.

mod lines;
mod report;
#[cfg(test)]
mod tests;

use report::ReportParser;

use super::grammar::Runner;
use super::news::{News, Report};
use super::roster::{Roster, RosterRunner};
use super::totals::OneLine;
use crate::block::text::Row;
use crate::block::{BlockParser, Failure, Grammar, Mark, Mention, RunnerName};

#[derive(Clone, Debug, Default)]
pub(super) struct Pytest;

impl Grammar for Pytest {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            "=== ",
            ".py::",
            "FAIL",
            "ERROR test",
            // A heading has few underscores if its name is long.
            "____________",
            "_ test_",
            "_ Test",
            "_ ERROR ",
            // The totals have no rule around them with -q.
            " passed in ",
            " failed in ",
            "xpassed in ",
            "xfailed in ",
            " skipped in ",
            " deselected in ",
            "1 warning in ",
            " warnings in ",
            "1 error in ",
            " errors in ",
            " rerun in ",
            "Results (",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = Some(row.printed.trim_ascii_end()).filter(|_| self.has_anchor_in(row.printed))?;
        if let Some(parser) = ReportParser::open(text) {
            return Some(Box::new(parser));
        }
        if let Some(failure) = lines::failed_test(text) {
            return Some(OneLine::of_failure(failure));
        }
        let (result, line) = lines::totals(text)?;
        Some(OneLine::of_totals(Self::NAME, result, line))
    }
}

impl Runner for Pytest {
    fn name(&self) -> RunnerName {
        Self::NAME
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        match lines::title(row.printed.trim_ascii_end(), '=')? {
            "test session starts" => Some(Mark::SuiteStarted(String::new())),
            // With -q these are the first sign of a suite.
            "FAILURES" | "XFAILURES" | "PASSES" => Some(Mark::TestReported),
            _ => None,
        }
    }
}

/// Whether `test` is the full name of the test whose report is `held`.
fn has_title(test: &str, held: &Failure) -> bool {
    let title = held.test.as_deref().unwrap_or_default();
    test.strip_suffix(title).is_some_and(|module| module.is_empty() || module.ends_with('.'))
}

/// The name and suite that a held report has if its test is in the module that its frames suggest.
fn likely_name(held: &Failure) -> (Option<String>, Option<String>) {
    let (Some(title), Some(module)) = (&held.test, &held.suite) else { return (held.test.clone(), None) };
    let test = format!("{module}.{title}");
    let class = test.split('[').next().and_then(|name| name.rsplit_once('.')).map(|(class, _)| class.to_owned());
    (Some(test), class)
}

impl RosterRunner for Pytest {
    const NAME: RunnerName = RunnerName::new("pytest");
    const ALWAYS_ENDS: bool = true;

    fn hear_failure<M>(roster: &mut Roster<M>, mut report: Report<M>, out: &mut Vec<News<M>>) {
        let line = &report.failure;
        match line.mention {
            Mention::Report => return roster.hold(report),
            Mention::Logged => return roster.note_rerun(report),
            Mention::Summary | Mention::Unconfirmed => {}
        }
        let test = line.test.as_deref().unwrap_or_default();
        let held = roster.take_held(|held| likely_name(held).0 == line.test);
        if let Some(held) = held.or_else(|| roster.take_held(|held| has_title(test, held))) {
            let summary = std::mem::take(&mut report.evidence);
            report.position = held.position;
            report.take_text_from(held);
            report.evidence.extend(summary);
        }
        roster.tell(report, out);
    }

    fn name_held<M>(roster: &Roster<M>, held: &mut Failure) {
        if held.test.is_none() {
            return;
        }
        let (test, suite) = likely_name(held);
        let known = roster.failed.iter().find(|failed| Some(&failed.test) == test.as_ref());
        let known = known.or_else(|| roster.failed.iter().find(|it| !it.has_message && has_title(&it.test, held)));
        (held.test, held.suite) = known.map_or((test, suite), |known| (Some(known.test.clone()), known.suite.clone()));
    }
}
