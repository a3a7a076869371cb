//! Jest. A test's suite is its file, and its name is the heading of its report: `Cart › adds up`.

mod report;
#[cfg(test)]
mod tests;

use report::ReportParser;

use super::grammar::Runner;
use super::news::{News, Report};
use super::roster::{Roster, RosterRunner};
use super::totals::{count, suite_end};
use crate::block::text::{Excerpt, Row, one_line};
use crate::block::{BlockParser, Content, Grammar, Mark, Mention, Progress, RunnerName, SuiteResult, Use};

const EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

#[derive(Clone, Debug, Default)]
pub(super) struct Jest;

impl Grammar for Jest {
    fn anchors(&self) -> &'static [&'static str] {
        // Some shippers escape what is not ASCII.
        &["FAIL", "  ● ", r"  \u25cf ", "LOGGING RETRY ERRORS", "Test Suites: "]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = row.printed.trim_ascii_end();
        if let Some(files) = text.strip_prefix("Test Suites: ").filter(|files| files.ends_with(" total")) {
            let result = SuiteResult { success: count(files, &["failed"]) == 0, ..SuiteResult::default() };
            return Some(Box::new(Totals { result, line: one_line(text, 1) }));
        }
        Some(Box::new(ReportParser::open(text)?))
    }
}

impl Runner for Jest {
    fn name(&self) -> RunnerName {
        Self::NAME
    }

    /// `FAIL src/cart.test.js (5.2 s)`, perhaps with a project's name before the file.
    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        let rest = row.printed.trim_ascii().strip_prefix("FAIL ")?;
        let file = rest.split(" (").next()?.rsplit(' ').next()?;
        let is_script = EXTENSIONS.contains(&file.rsplit_once('.')?.1);
        is_script.then(|| Mark::SuiteStarted(one_line(file.trim_start_matches("./"), 1)))
    }
}

impl RosterRunner for Jest {
    const NAME: RunnerName = RunnerName::new("jest");

    fn hear_failure<M>(roster: &mut Roster<M>, mut report: Report<M>, out: &mut Vec<News<M>>) {
        let failure = &mut report.failure;
        if failure.mention == Mention::Logged {
            return roster.note_rerun(report);
        }
        failure.suite = roster.suite.clone().or(failure.suite.take());
        if failure.test.as_deref() == Some(report::FILE_FAILED) && failure.suite.is_some() {
            failure.test = failure.suite.clone();
        }
        roster.tell(report, out);
    }
}

/// The count of files, and below it the count of tests.
#[derive(Clone)]
struct Totals {
    result: SuiteResult,
    line: String,
}

impl BlockParser for Totals {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let Some(tests) = row.printed.strip_prefix("Tests: ") else { return Progress::EndedBefore };
        (self.result.passed, self.result.failed) = (count(tests, &["passed"]), count(tests, &["failed"]));
        self.result.skipped = count(tests, &["skipped", "todo"]);
        excerpt.push(row);
        Progress::End(Use::Shared)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        suite_end(Jest::NAME, self.result, &self.line)
    }
}
