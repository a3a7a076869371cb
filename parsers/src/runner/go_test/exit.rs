//! A test program that failed, and the last words that may say why: `log.Fatal`, `os.Exit`, TestMain or a signal.

use super::entry::EntryStart;
use super::marker::{Marker, unstamped};
use super::weight::{Weight, weight_of_words};
use crate::block::text::{Excerpt, Margin, Row};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, Use};
use crate::crash::go::TEST_RUNNER;
use crate::line::header;
use crate::runner::assertion;

/// `FAIL example.com/a 0.2s`. It gives a failure so that the lines before it are fetched as evidence.
#[derive(Clone)]
pub(super) struct ExitParser {
    package: String,
}

impl ExitParser {
    pub fn new(package: &str) -> ExitParser {
        ExitParser { package: package.to_owned() }
    }
}

pub(super) fn unconfirmed_exit() -> Failure {
    Failure { mention: Mention::Unconfirmed, ..Failure::new(TEST_RUNNER, BlockKind::ProgramExit) }
}

impl BlockParser for ExitParser {
    fn first_line(&self) -> Progress {
        Progress::End(Use::Claimed)
    }

    fn push(&mut self, _row: &Row<'_>, _excerpt: &mut Excerpt) -> Progress {
        Progress::EndedBefore
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let suite = Some(self.package);
        let exit = Failure { suite: suite.clone(), ..unconfirmed_exit() };
        vec![Content::Failure(Box::new(exit)), Content::Mark(TEST_RUNNER, Mark::ProgramEnded { suite, passed: false })]
    }
}

/// What a program printed after the last of the runner's own lines.
#[derive(Default)]
pub(super) struct Ending<'a> {
    /// `exit status 3` or `signal: killed`.
    status: Option<&'a str>,
    /// The program had said that its tests were over.
    pub has_ended_tests: bool,
    /// Latest first.
    words: Vec<&'a str>,
}

impl<'a> Ending<'a> {
    /// `evidence` ends with the line of the program's result.
    pub fn before_result(evidence: &'a [String]) -> Ending<'a> {
        let Some((result, before)) = evidence.split_last() else { return Ending::default() };
        let margin = Marker::find(unstamped(result)).map_or("", |(margin, _)| margin);
        let ending = Ending::of(before, &Margin::new(margin));
        // Behind a margin, the line that ends the tests is no mark, and may be further back than the evidence goes.
        let is_unseen = !margin.trim_ascii().is_empty() && !ending.shows_failure();
        Ending { has_ended_tests: ending.has_ended_tests || is_unseen, ..ending }
    }

    pub fn of(last_lines: &'a [String], margin: &Margin) -> Ending<'a> {
        let mut ending = Ending::default();
        for line in last_lines.iter().rev().map(|line| margin.strip(unstamped(line))) {
            let is_runners = Marker::find(line).is_some()
                || line == "PASS"
                || ["=== ", "?  ", "go: downloading "].iter().any(|start| line.starts_with(start));
            ending.has_ended_tests = line.ends_with("FAIL");
            let is_trace = line.starts_with('\t') || line.starts_with("created by ");
            if is_runners
                || ending.has_ended_tests
                || is_trace
                || EntryStart::of(line).is_some()
                || Row::plain(line).is_shell_trace()
            {
                break;
            }
            if line.starts_with("exit status ") || line.starts_with("signal: ") {
                ending.status = Some(line);
            } else if !line.trim_ascii().is_empty() && !line.starts_with("coverage: ") {
                ending.words.push(line);
            }
        }
        ending
    }

    fn signal(&self) -> Option<&'a str> {
        self.status.filter(|status| status.starts_with("signal: "))
    }

    /// Whether it shows a failure after the last test. Controllers that are being stopped log errors, which show none.
    pub fn shows_failure(&self) -> bool {
        let is_complaint = |line: &&str| header::stamp(line).is_none() && weight_of_words(line) >= Weight::Hint;
        self.status.is_some_and(|status| status != "exit status 1") || self.words.iter().any(is_complaint)
    }

    pub fn message(&self, is_in_test: bool) -> String {
        let complaint = self.words.iter().find(|line| weight_of_words(line) >= Weight::Hint);
        let silence = if is_in_test { "it ended while this test ran" } else { "its log shows no failed test" };
        let words = complaint.or(self.words.first()).copied();
        assertion::innermost_error(self.signal().or(words).or(self.status).unwrap_or(silence))
    }
}
