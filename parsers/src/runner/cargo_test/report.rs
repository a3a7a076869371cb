//! What a Rust test printed: under its heading, or with `--nocapture` as it ran.

use super::{CargoTest, is_test_name, totals};
use crate::block::text::{Excerpt, Row, one_line};
use crate::block::{BlockParser, Content, Failure, Mention, Progress, Use};
use crate::crash::rust::Panic;
use crate::runner::reason::{explain, failure_of};
use crate::runner::roster::RosterRunner;

const MAX_LINES: usize = 20_000;
/// How the harness says that a `should_panic` test did not panic as it should.
const NOTES: &[&str] = &["note: test did not panic", "note: panic did not contain", "note: expected panic with"];

#[derive(Clone)]
pub(super) struct ReportParser {
    failure: Failure,
    /// The panic being read.
    open: Option<Panic>,
    /// That of the test's own thread, or else the first.
    panic: Option<Panic>,
    /// The harness's note, which overrules any panic.
    note: String,
    /// The error that the test returned, or a doc test's first compile error.
    error: Option<String>,
    lines: usize,
}

fn explain_by_panic(failure: &mut Failure, panic: &Panic) {
    failure.location = panic.location.clone();
    explain(failure, panic.message(), panic.text.clone());
}

impl ReportParser {
    /// `---- tests::adds_up stdout ----`
    pub fn open(text: &str) -> Option<ReportParser> {
        let name = text.strip_prefix("---- ")?.strip_suffix(" stdout ----").filter(|name| is_test_name(name))?;
        let failure = failure_of(CargoTest::NAME, name);
        Some(ReportParser { failure, open: None, panic: None, note: String::new(), error: None, lines: 0 })
    }

    fn close_panic(&mut self) {
        let Some(panic) = self.open.take() else { return };
        self.failure.partial |= self.panic.is_some();
        if self.panic.is_none() || self.failure.test.as_ref() == Some(&panic.thread) {
            self.panic = Some(panic);
        }
    }
}

impl BlockParser for ReportParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii_end();
        self.lines += 1;
        let is_next = ["failures:", "successes:"].contains(&text) || ReportParser::open(text).is_some();
        if is_next || totals(text).is_some() || self.lines > MAX_LINES {
            return Progress::EndedBefore;
        }
        match self.open.as_mut().map(|panic| panic.push(row, excerpt)) {
            Some(Progress::Continue(_)) => return Progress::Continue(Use::Claimed),
            Some(Progress::End(_)) => {
                self.close_panic();
                return Progress::Continue(Use::Claimed);
            }
            Some(Progress::EndedBefore) | None => self.close_panic(),
        }
        if let Some(panic) = Panic::open(text) {
            self.open = Some(panic);
        } else if NOTES.iter().any(|note| text.starts_with(note)) || (!self.note.is_empty() && !text.is_empty()) {
            excerpt.append(&mut self.note, text);
        } else if text.starts_with("Error: ") || (self.error.is_none() && text.starts_with("error")) {
            self.error = Some(one_line(text, 1));
        } else {
            return Progress::Continue(Use::Captured);
        }
        excerpt.choose_latest(row);
        Progress::Continue(Use::Claimed)
    }

    fn finish(mut self: Box<Self>, _terminated: bool) -> Vec<Content> {
        self.close_panic();
        let ReportParser { mut failure, panic, note, error, .. } = *self;
        if !note.is_empty() {
            explain(&mut failure, one_line(note.trim_start_matches("note: "), 3), note);
        } else if let Some(panic) = panic {
            explain_by_panic(&mut failure, &panic);
        } else if let Some(error) = error {
            explain(&mut failure, error.clone(), error);
        }
        vec![Content::Failure(Box::new(failure))]
    }
}

/// The panic of a thread that may be a test's.
#[derive(Clone)]
pub(super) struct LoosePanic(Panic);

impl LoosePanic {
    pub fn open(text: &str) -> Option<LoosePanic> {
        // With one thread, the test's line is still waiting for its result.
        let after_name = text.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "));
        let text = after_name.map_or(text, |(_, rest)| rest);
        let panic = Panic::open(Some(text).filter(|text| text.starts_with("thread '"))?)?;
        (panic.thread != "main" && is_test_name(&panic.thread)).then_some(LoosePanic(panic))
    }
}

impl BlockParser for LoosePanic {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        match self.0.push(row, excerpt) {
            Progress::Continue(_) => Progress::Continue(Use::Claimed),
            ended => ended,
        }
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let mut logged = Failure { mention: Mention::Logged, ..failure_of(CargoTest::NAME, &self.0.thread) };
        explain_by_panic(&mut logged, &self.0);
        let mut contents = vec![Content::Failure(Box::new(logged))];
        // Only tests have a path for a name. Any other thread may be a program's.
        if !self.0.thread.contains("::") {
            contents.push(Content::Crash(self.0.into_crash(terminated)));
        }
        contents
    }
}
