//! What running tests print between two of the runner's lines, with `-v` or as JSON.
//!
//! An entry from a helper's file has no anchor, so it is seen only because this block is open.

use std::collections::VecDeque;

use super::choice::Choice;
use super::entry::{EntryStart, short_line};
use super::marker::{Marker, short_name, unstamped};
use super::{new_failure, root};
use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Margin, Row};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, Shown, Use};
use crate::crash::go::{CrashParser, TEST_RUNNER};

/// After this many lines with no entry the block ends, so that a program's own log is not read line by line for hours.
const MAX_LINES_BETWEEN_ENTRIES: usize = 1000;
const MAX_TESTS: usize = 64;
const LAST_LINES: usize = 6;

#[derive(Clone, Default)]
pub(super) struct RunningParser {
    /// The mark that opened the block, if no entry did.
    opening: Option<Mark>,
    margin: Margin,
    /// The entries of each test that lines name, and of the running test under `None`. The latest is last.
    tests: Vec<(Option<String>, Choice)>,
    lines_since_entry: usize,
    /// It ended at none of the runner's lines, so the running test may get no result.
    is_cut_off: bool,
    /// They are shown if the test never gets a result.
    last_lines: VecDeque<String>,
}

impl RunningParser {
    /// `before` is what precedes the mark in its line.
    pub fn after(mark: Mark, before: &str) -> RunningParser {
        RunningParser { opening: Some(mark), margin: Margin::new(before), ..RunningParser::default() }
    }

    pub fn at_entry(row: &Row<'_>, start: &EntryStart<'_>) -> RunningParser {
        let mut parser = RunningParser::default();
        parser.start_entry(row, start);
        parser.remember(row);
        parser
    }

    fn start_entry(&mut self, row: &Row<'_>, start: &EntryStart<'_>) {
        let test = row.test.or(start.test).map(short_name);
        let known = self.tests.iter().position(|(name, _)| name.as_deref() == test);
        let (name, mut choice) = match known {
            Some(at) => self.tests.remove(at),
            None => (test.map(str::to_owned), Choice::default()),
        };
        choice.start(row, start);
        self.tests.push((name, choice));
        self.lines_since_entry = 0;
    }

    fn remember(&mut self, row: &Row<'_>) {
        let mut line =
            if self.last_lines.len() < LAST_LINES { None } else { self.last_lines.pop_front() }.unwrap_or_default();
        short_line(row.printed).clone_into(&mut line);
        self.last_lines.push_back(line);
    }

    /// Whether `text` is the runner's own, and not the output of another `go test` that an entry quotes.
    fn is_own_marker(&self, row: &Row<'_>, text: &str) -> bool {
        let Some(test) = Marker::find(text).and_then(|(_, marker)| marker.test()) else { return false };
        let started = if let Some(Mark::TestStarted(started)) = &self.opening { Some(started.as_str()) } else { None };
        row.test.or(started).is_none_or(|running| root(running) == root(test))
    }

    fn take(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Option<Use> {
        let text = self.margin.strip(unstamped(row.printed));
        let continues = self.tests.last().is_some_and(|(_, choice)| choice.continues(text));
        if continues && !self.is_own_marker(row, text) {
            self.tests.last_mut()?.1.add_line(text);
            return Some(Use::Captured);
        }
        if let Some(start) = EntryStart::of(text) {
            excerpt.parser_bytes = self.tests.iter().map(|(_, choice)| choice.bytes()).sum();
            if self.tests.len() >= MAX_TESTS || excerpt.parser_bytes > MAX_BLOCK_BYTES {
                return None;
            }
            self.start_entry(row, &start);
            return Some(Use::Shared);
        }
        if let Some((_, choice)) = self.tests.last_mut() {
            choice.end_entry();
        }
        self.lines_since_entry += 1;
        let is_panic = text.starts_with("panic: ") && CrashParser::open(row).is_some();
        self.is_cut_off = is_panic || self.lines_since_entry > MAX_LINES_BETWEEN_ENTRIES;
        let is_over = self.is_cut_off || row.is_a_runners();
        (!is_over).then_some(Use::Captured)
    }
}

impl BlockParser for RunningParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(if self.opening.is_some() { Use::Claimed } else { Use::Shared })
    }

    fn announcement(&self) -> Option<Content> {
        Some(Content::Mark(TEST_RUNNER, self.opening.clone()?))
    }

    fn is_report(&self) -> bool {
        false
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let Some(used) = self.take(row, excerpt) else { return Progress::EndedBefore };
        self.remember(row);
        Progress::Continue(used)
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let RunningParser { tests, last_lines, is_cut_off, .. } = *self;
        let logged = || Failure { mention: Mention::Logged, ..new_failure() };
        let entries = tests.into_iter().map(|(test, choice)| choice.into_failure(Failure { test, ..logged() }));
        let mut failures: Vec<Failure> = entries.collect();
        if !terminated || is_cut_off {
            let shown = (!last_lines.is_empty()).then(|| Box::new(Shown::of_lines(last_lines.into())));
            failures.push(Failure { kind: BlockKind::ProgramExit, shown, ..logged() });
        }
        failures.into_iter().map(|failure| Content::Failure(Box::new(failure))).collect()
    }
}
