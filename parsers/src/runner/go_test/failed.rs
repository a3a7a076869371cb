//! A failed test's verdict and what follows it: its entries, its subtests, and the panic that failed it.

use super::choice::Choice;
use super::entry::{EntryStart, short_line};
use super::marker::{Heading, Marker, unstamped};
use super::{exit, new_failure, root};
use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Margin, Row, indent};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mention, Progress, Shown, Use};
use crate::crash::go::CrashParser;
use crate::runner::assertion;

/// Failed subtests that one block holds. Further ones start a new block.
const MAX_TESTS: usize = 256;
/// Lines in a row that are no entries, in gotestsum's copy of a test's output.
const MAX_OUTPUT_LINES: usize = 5000;
const LAST_LINES: usize = 3;
const LINES_BEFORE_PANIC: usize = 20;

#[derive(Clone)]
struct FailedTest {
    indent: usize,
    verdict_line: String,
    failure: Failure,
    choice: Choice,
}

#[derive(Clone)]
pub(super) struct FailedParser {
    margin: Margin,
    /// The test that opened the block, then its failed subtests.
    tests: Vec<FailedTest>,
    /// The indentation of a subtest that did not fail, whose entries are being printed.
    passed_subtest: Option<usize>,
    crash: Option<Box<CrashParser>>,
    /// gotestsum's summary also has what the test printed by other means than entries.
    output_lines: usize,
    last_lines: Vec<String>,
}

impl FailedTest {
    fn new(row: &Row<'_>, indent: usize, heading: &Heading<'_>) -> FailedTest {
        let mut failure =
            Failure { test: Some(heading.test.into()), duration_ms: heading.duration_ms, ..new_failure() };
        match &heading.summary {
            Some(summary) => {
                (failure.mention, failure.attempts) = (Mention::Summary, summary.run);
                failure.suite = summary.package.map(str::to_owned);
                if !summary.has_result {
                    failure.kind = BlockKind::ProgramExit;
                }
            }
            None => (failure.awaits_suite, failure.may_be_rerun) = (true, row.test.is_some()),
        }
        FailedTest { indent, verdict_line: short_line(row.printed).to_owned(), failure, choice: Choice::default() }
    }

    fn into_failure(self) -> Failure {
        let mut failure = self.choice.into_failure(self.failure);
        let entries = failure.shown.take().map_or(Vec::new(), |shown| shown.lines);
        failure.shown = Some(Box::new(Shown::of_lines([vec![self.verdict_line], entries].concat())));
        failure
    }
}

impl FailedParser {
    /// `before` is what precedes the heading in its line.
    pub fn new(row: &Row<'_>, before: &str, heading: &Heading<'_>) -> FailedParser {
        let indent = if before.trim_ascii().is_empty() { before.len() } else { 0 };
        FailedParser {
            margin: Margin::new(before),
            tests: vec![FailedTest::new(row, indent, heading)],
            passed_subtest: None,
            crash: None,
            output_lines: 0,
            last_lines: Vec::new(),
        }
    }

    fn first(&self) -> &FailedTest {
        &self.tests[0]
    }

    fn is_summary(&self) -> bool {
        self.first().failure.mention == Mention::Summary
    }

    /// Whether the panic is the test's own shows only on the last line of its value, so it is read here in any case.
    fn open_crash(&mut self, row: &Row<'_>, text: &str, excerpt: &mut Excerpt) -> bool {
        let Some(value) = text.trim_ascii_start().strip_prefix("panic: ") else { return false };
        let may_be_own = self.is_summary() || !value.starts_with("test timed out after ");
        if value.contains(" [recovered") || (indent(text) <= self.first().indent && may_be_own) {
            self.crash = CrashParser::open(row).map(Box::new);
        }
        let (Some(_), Some(last)) = (&self.crash, self.tests.last()) else { return false };
        let lines = last.clone().into_failure().shown.map_or(Vec::new(), |shown| shown.lines);
        // The first test's verdict is in the excerpt already.
        let lines = lines.iter().skip(usize::from(self.tests.len() == 1)).take(LINES_BEFORE_PANIC);
        lines.for_each(|line| excerpt.push(&Row::plain(line)));
        excerpt.push(row);
        true
    }

    /// Takes a subtest's verdict. Any other marker is in output that an entry quotes.
    fn take_verdict(&mut self, row: &Row<'_>, text: &str) -> bool {
        let Some((_, marker)) = Marker::find(text) else { return false };
        if marker.test().map(root) != self.first().failure.test.as_deref().map(root) {
            return false;
        }
        self.tests.iter_mut().for_each(|test| test.choice.end_entry());
        self.passed_subtest = Some(indent(text));
        if let Marker::Failed(heading) = marker {
            self.tests.push(FailedTest::new(row, indent(text), &heading));
            self.passed_subtest = None;
        }
        true
    }

    fn take_indented(&mut self, row: &Row<'_>, text: &str) {
        let depth = indent(text);
        if self.passed_subtest.is_some_and(|indent| depth > indent) {
            return;
        }
        self.passed_subtest = None;
        let Some(at) = self.tests.iter().rposition(|test| test.indent < depth) else { return };
        self.tests[at + 1..].iter_mut().for_each(|subtest| subtest.choice.end_entry());
        let choice = &mut self.tests[at].choice;
        if choice.continues(text) {
            choice.add_line(text);
        } else {
            let bare = EntryStart { indent: depth - 1, test: None, location: "", text };
            choice.start(row, &EntryStart::of(text).unwrap_or(bare));
        }
    }

    fn take_output(&mut self, row: &Row<'_>, text: &str) -> Progress {
        self.output_lines += 1;
        if text.starts_with("=== ") || row.is_a_runners() || self.output_lines > MAX_OUTPUT_LINES {
            return Progress::EndedBefore;
        }
        self.tests[0].choice.end_entry();
        if !text.trim_ascii().is_empty() {
            self.last_lines.drain(..self.last_lines.len().saturating_sub(LAST_LINES - 1));
            self.last_lines.push(short_line(text).to_owned());
        }
        Progress::Continue(Use::Captured)
    }
}

impl BlockParser for FailedParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        if let Some(crash) = &mut self.crash {
            return crash.push(row, excerpt);
        }
        let text = self.margin.strip(unstamped(row.printed));
        if self.open_crash(row, text, excerpt) {
            return Progress::Continue(Use::Claimed);
        }
        if let Some(last) = self.tests.last_mut().filter(|last| text.is_empty() && last.choice.continues(text)) {
            last.choice.add_line(text);
            return Progress::Continue(Use::Claimed);
        }
        let is_indented = indent(text) > self.first().indent;
        if self.is_summary() && (!is_indented || (self.output_lines > 0 && EntryStart::of(text).is_none())) {
            return self.take_output(row, text);
        }
        let is_another_tests = row.test.is_some_and(|named| {
            Marker::find(text).is_none() && self.tests.iter().all(|test| test.failure.test.as_deref() != Some(named))
        });
        let is_full = self.tests.len() >= MAX_TESTS || excerpt.parser_bytes > 2 * MAX_BLOCK_BYTES;
        if !is_indented || is_full || (is_another_tests && self.passed_subtest.is_none()) {
            return Progress::EndedBefore;
        }
        self.output_lines = 0;
        self.last_lines.clear();
        if !self.take_verdict(row, text) {
            self.take_indented(row, text);
        }
        if EntryStart::of(text).is_some() {
            excerpt.parser_bytes = self.tests.iter().map(|test| test.choice.bytes()).sum();
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let is_summary = self.is_summary();
        let mut tests: Vec<(usize, Failure)> =
            self.tests.into_iter().map(|test| (test.indent, test.into_failure())).collect();
        let mut other_crash = Vec::new();
        match (self.crash, tests.last_mut()) {
            (Some(crash), Some((_, last))) if crash.is_recovered || is_summary => {
                last.partial |= last.sounds_like_failure;
                (last.kind, last.crash, last.shown) = (BlockKind::GoTestFailure, crash.into_crash(terminated), None);
                (last.text, last.observed) = (String::new(), None);
                assertion::read_text(last);
            }
            (Some(crash), _) => other_crash = crash.finish(terminated),
            (None, Some((_, last))) if last.kind == BlockKind::ProgramExit => {
                last.message = Some(exit::Ending::of(&self.last_lines, &self.margin).message(true));
                last.shown.iter_mut().for_each(|shown| shown.lines.extend_from_slice(&self.last_lines));
            }
            _ => {}
        }
        // Subtests come first, as in `go test -json`, so that a parent that only failed with them can be told.
        tests.sort_by_key(|(indent, _)| std::cmp::Reverse(*indent));
        tests.into_iter().map(|(_, failure)| Content::Failure(Box::new(failure))).chain(other_crash).collect()
    }
}
