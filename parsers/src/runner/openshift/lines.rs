//! A test's start, reason and verdict, and the run's totals.

use jiff::SignedDuration;

use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Row};
use crate::block::{
    BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, RunnerName, SuiteResult, Use, Verdict,
};
use crate::crash::go::location;
use crate::runner::assertion;
use crate::runner::ginkgo::plain_name;

pub(super) const NAME: RunnerName = RunnerName::new("openshift_tests");
pub(super) const SUITE: &str = "openshift-tests";
pub(super) const MONITOR_FAILED: &str = "failed due to a MonitorTest failure";
const MAX_REASON_LINES: usize = 200;

pub(super) fn new_failure() -> Failure {
    Failure { suite: Some(SUITE.to_owned()), ..Failure::new(NAME, BlockKind::TestFailure) }
}

pub(super) fn mark(text: &str) -> Option<Mark> {
    if let Some(rest) = text.strip_prefix("started: ") {
        let (progress, name) = rest.split_once(' ')?;
        let counts = progress.trim_matches(['(', ')']).split('/');
        let is_progress = counts.map(|count| count.parse::<u32>().is_ok()).eq([true; 3]);
        return Some(Mark::TestStarted(test_name(name).filter(|_| is_progress)?));
    }
    match verdict_line(text) {
        Some(("passed", _, test)) => Some(Mark::TestEnded { test, verdict: Verdict::Passed }),
        Some(("skipped", _, test)) => Some(Mark::TestEnded { test, verdict: Verdict::Skipped }),
        _ => totals(text).map(Mark::SuiteEnded),
    }
}

/// The name in Go's quotes.
fn test_name(quoted: &str) -> Option<String> {
    let inner = quoted.strip_prefix('"')?.strip_suffix('"')?;
    Some(plain_name(serde_json::from_str::<String>(quoted).as_deref().unwrap_or(inner)))
}

/// The word, the duration and the test of `failed: (1m2s) 2025-03-01T10:00:00 "name"`.
fn verdict_line(text: &str) -> Option<(&str, SignedDuration, String)> {
    let (word, rest) = text.split_once(": (")?;
    let (took, rest) = rest.split_once(") ")?;
    Some((word, took.parse().ok()?, test_name(&rest[rest.find('"')?..])?))
}

/// `error: 2 fail, 65 pass, 0 skip (6m13s)`, with other counts and other words before them in later versions.
fn totals(text: &str) -> Option<SuiteResult> {
    if text.ends_with(MONITOR_FAILED) {
        return Some(SuiteResult { failed_itself: true, ..SuiteResult::default() });
    }
    let count = |label: &str| text.match_indices(label).find_map(|(at, _)| text[..at].rsplit(' ').next()?.parse().ok());
    let (passed, skipped) = (count(" pass, ")?, count(" skip (")?);
    let failed = count(" blocking fail, ").or_else(|| count(" fail, ")).unwrap_or(0);
    let failed_itself = text.contains("failed because an invariant was violated");
    let success = failed == 0 && !failed_itself;
    Some(SuiteResult { success, passed, failed, skipped, failed_itself, ..SuiteResult::default() })
}

/// The line that names a test that failed or flaked.
#[derive(Clone)]
pub(super) struct VerdictParser(Failure);

impl VerdictParser {
    pub fn open(text: &str) -> Option<VerdictParser> {
        let (word, took, test) = verdict_line(text).filter(|(word, ..)| ["failed", "flaked"].contains(word))?;
        let duration_ms = took.as_millis().try_into().ok();
        let flaked = word == "flaked";
        Some(VerdictParser(Failure { test: Some(test), duration_ms, flaked, may_be_rerun: true, ..new_failure() }))
    }
}

impl BlockParser for VerdictParser {
    fn first_line(&self) -> Progress {
        Progress::End(Use::Claimed)
    }

    fn push(&mut self, _row: &Row<'_>, _excerpt: &mut Excerpt) -> Progress {
        Progress::EndedBefore
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        vec![Content::Failure(Box::new(self.0))]
    }
}

/// `fail [file.go:12]: text`, with which a failed test's output ends.
#[derive(Clone)]
pub(super) struct ReasonParser {
    failure: Failure,
    lines: usize,
}

impl ReasonParser {
    pub fn open(text: &str) -> Option<ReasonParser> {
        let (place, text) = text.strip_prefix("fail [")?.split_once("]: ")?;
        let location = Some(location(place)?.to_owned());
        let text = format!("{}\n", &text[..text.floor_char_boundary(MAX_BLOCK_BYTES)]);
        Some(ReasonParser { failure: Failure { mention: Mention::Logged, location, text, ..new_failure() }, lines: 0 })
    }

    pub fn read_text(text: &str) -> Option<Failure> {
        let mut lines = text.lines();
        let mut parser = Box::new(lines.find_map(ReasonParser::open)?);
        let mut excerpt = Excerpt::default();
        lines.find(|line| parser.push(&Row::plain(line), &mut excerpt) == Progress::EndedBefore);
        let Content::Failure(failure) = parser.finish(true).pop()? else { return None };
        Some(Failure {
            mention: Mention::Report,
            partial: failure.partial || text.matches("fail [").count() > 1,
            ..*failure
        })
    }
}

impl BlockParser for ReasonParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn is_report(&self) -> bool {
        false
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        self.lines += 1;
        self.failure.partial |= self.lines > MAX_REASON_LINES;
        if self.failure.partial || row.printed.starts_with("Ginkgo exit error ") || row.is_a_runners() {
            return Progress::EndedBefore;
        }
        excerpt.append(&mut self.failure.text, row.printed);
        excerpt.push(row);
        Progress::Continue(Use::Shared)
    }

    fn finish(mut self: Box<Self>, _terminated: bool) -> Vec<Content> {
        assertion::read_text(&mut self.failure);
        vec![Content::Failure(Box::new(self.failure))]
    }
}
