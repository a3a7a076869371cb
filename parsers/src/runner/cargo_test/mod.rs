//! `cargo test`: unit, integration and doc tests. A test's suite is the program that it is compiled into.
//!
//! With `--nocapture` a failed test has no report, so each panic is remembered under its thread, which has the
//! test's name.

mod list;
mod report;
#[cfg(test)]
mod tests;

use list::ListParser;
use report::{LoosePanic, ReportParser};

use super::grammar::Runner;
use super::news::{News, Report};
use super::reason::failure_of;
use super::roster::{Roster, RosterRunner};
use super::totals::{OneLine, count};
use crate::block::text::{Row, one_line};
use crate::block::{BlockParser, Failure, Grammar, Mark, Mention, RunnerName, SuiteResult};
use crate::crash::rust;

#[derive(Clone, Debug, Default)]
pub(super) struct CargoTest;

impl Grammar for CargoTest {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            "Running unittests ",
            "  Running tests",
            ".rs (target",
            "  Doc-tests ",
            "FAIL",
            " stdout ----",
            "failures:",
            "test result: ",
            rust::ANCHOR,
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = row.printed.trim_ascii_end();
        if let Some(test) = failed_test(text) {
            return Some(OneLine::of_failure(Failure { mention: Mention::Summary, ..failure_of(Self::NAME, test) }));
        }
        if text == "failures:" {
            return Some(Box::new(ListParser::default()));
        }
        if let Some(parser) = ReportParser::open(text) {
            return Some(Box::new(parser));
        }
        if let Some(parser) = LoosePanic::open(text) {
            return Some(Box::new(parser));
        }
        Some(OneLine::of_totals(Self::NAME, totals(text)?, text))
    }
}

impl Runner for CargoTest {
    fn name(&self) -> RunnerName {
        Self::NAME
    }

    /// `     Running unittests src/lib.rs (target/debug/deps/shop-507999230d6984fa)` or `   Doc-tests shop`
    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        let text = row.printed.trim_ascii();
        let program = match text.strip_prefix("Doc-tests ") {
            Some(name) => name,
            None => {
                let (_, path) = text.strip_prefix("Running ")?.strip_suffix(')')?.split_once(".rs (")?;
                path.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0
            }
        };
        (!program.contains(' ') && self.has_anchor_in(row.printed)).then(|| Mark::SuiteStarted(one_line(program, 1)))
    }
}

/// A path such as `tests::adds_up`, or a doc test's `src/lib.rs - total (line 1)`.
fn is_test_name(name: &str) -> bool {
    let is_path = name.chars().all(|mark| mark.is_alphanumeric() || "_:#".contains(mark));
    !name.is_empty() && (is_path || (name.ends_with(')') && name.contains("(line ")))
}

/// The name in `test tests::adds_up ... FAILED`, or in the `tests::adds_up --- FAILED` of -q.
fn failed_test(text: &str) -> Option<&str> {
    let verbose = text.strip_suffix(" ... FAILED").and_then(|rest| rest.strip_prefix("test "));
    let name = verbose.or_else(|| text.strip_suffix(" --- FAILED"))?;
    let modes = [" - should panic", " - compile fail", " - compile"];
    Some(modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)).filter(|name| is_test_name(name))
}

/// `test result: FAILED. 2 passed; 1 failed; 0 ignored; …`
fn totals(text: &str) -> Option<SuiteResult> {
    let (verdict, list) = text.strip_prefix("test result: ")?.split_once(". ")?;
    let [passed, failed, skipped] = ["passed", "failed", "ignored"].map(|word| count(list, &[word]));
    let result = SuiteResult { success: verdict == "ok", passed, failed, skipped, ..SuiteResult::default() };
    list.contains(" passed; ").then_some(result)
}

impl RosterRunner for CargoTest {
    const NAME: RunnerName = RunnerName::new("cargo_test");

    fn hear_failure<M>(roster: &mut Roster<M>, mut report: Report<M>, out: &mut Vec<News<M>>) {
        report.failure.suite = roster.suite.clone();
        if report.failure.mention != Mention::Summary && !roster.has_failed(&report.failure) {
            // With --show-output, passing tests have reports too.
            return roster.hold(report);
        }
        if report.failure.mention == Mention::Summary {
            while let Some(mut held) = roster.take_held(|held| held.test == report.failure.test) {
                held.failure.suite = roster.suite.clone();
                roster.tell(held, out);
            }
        }
        roster.tell(report, out);
    }
}
