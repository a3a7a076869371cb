//! Maven's Surefire and Failsafe, 2.x and 3.x. A test is named as in their JUnit files: `com.example.CartTest.addsUp`.
//!
//! Each failed attempt has a report. The summary shortens names, so it adds only the flakes and the tests whose
//! reports are not in the log.

mod lines;
mod report;
mod summary;
#[cfg(test)]
mod tests;

use report::ReportParser;
use summary::SummaryParser;

use super::grammar::Runner;
use super::news::{News, Report};
use super::roster::{FailedTest, Roster, RosterRunner};
use super::totals::OneLine;
use crate::block::text::{Row, one_line};
use crate::block::{BlockParser, Failure, Grammar, Mark, Mention, RunnerName};

#[derive(Clone, Debug, Default)]
pub(super) struct Maven;

impl Grammar for Maven {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            " T E S T S",
            "Tests run: ",
            "Time elapsed: ",
            "] Failures:",
            "ERROR] Errors:",
            "WARNING] Flakes:",
            // GitHub shows the level as a word.
            ":  Failures:",
            "Error:  Errors:",
            "Warning:  Flakes:",
            "Failed tests:",
            "Tests in error:",
            "Flaked tests:",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let (has_level, text) = lines::without_level(row.printed);
        if let Some(parser) = ReportParser::open(text) {
            return Some(Box::new(parser));
        }
        if let Some(parser) = SummaryParser::open(has_level, text) {
            return Some(Box::new(parser));
        }
        Some(OneLine::of_totals(Self::NAME, lines::totals(text)?, text))
    }
}

impl Runner for Maven {
    fn name(&self) -> RunnerName {
        Self::NAME
    }

    fn mark(&self, row: &Row<'_>) -> Option<Mark> {
        let (_, text) = lines::without_level(row.printed);
        if text == " T E S T S" {
            return Some(Mark::TestReported);
        }
        let (counts, class) = text.strip_prefix("Tests run: ")?.rsplit_once("- in ")?;
        counts.contains("<<< ").then(|| Mark::SuiteStarted(one_line(class, 1)))
    }
}

/// Names the class of a report that gives only its method, as those of Surefire 2 do for JUnit 5.
fn add_class(failure: &mut Failure, running: Option<&String>) {
    let in_frames = failure.suite.take();
    // The frames show a nested class rightly, and for an inherited test its base class.
    let is_nested = |class: &&String| running.is_some_and(|running| class.starts_with(running));
    failure.suite = in_frames.as_ref().filter(is_nested).or(running).or(in_frames.as_ref()).cloned();
    if let (Some(class), Some(method)) = (&failure.suite, &failure.test) {
        failure.test = Some(format!("{class}.{method}"));
    }
}

/// Whether a summary's `entry`, which may lack the package and the parameters, is about `failed`.
fn is_about(entry: &Failure, failed: &FailedTest) -> bool {
    let (Some(test), Some(class), Some(own_class)) = (&entry.test, &entry.suite, &failed.suite) else { return false };
    let is_same_class = own_class.strip_suffix(class).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let has_failed_whole = failed.test == *own_class;
    is_same_class && (has_failed_whole || lines::method(test) == lines::method(&failed.test))
}

impl RosterRunner for Maven {
    const NAME: RunnerName = RunnerName::new("maven");

    fn hear_failure<M>(roster: &mut Roster<M>, mut report: Report<M>, out: &mut Vec<News<M>>) {
        let failure = &mut report.failure;
        if failure.mention == Mention::Report {
            if std::mem::take(&mut failure.awaits_suite) {
                add_class(failure, roster.suite.as_ref());
            }
            return roster.tell_attempt(report, out);
        }
        let known = roster.failed.iter().position(|failed| failure.test.as_ref() == Some(&failed.test));
        // The evidence is that of the whole list.
        let method = lines::method(failure.test.as_deref().unwrap_or_default());
        report.evidence.retain(|line| line.contains(method));
        match known.or_else(|| roster.failed.iter().position(|failed| is_about(failure, failed))) {
            Some(index) if failure.flaked => roster.excuse(Self::NAME, index, out),
            Some(_) => {}
            None if failure.flaked => roster.tell(report, out),
            None => roster.hold(report),
        }
    }
}
