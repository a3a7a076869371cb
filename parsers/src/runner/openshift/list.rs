//! The lists of tests with which a run ends. They have the last word on a test that was tried again.

use super::lines::{NAME, SUITE, new_failure};
use crate::block::text::{Excerpt, Row};
use crate::block::{BlockParser, Content, Failure, Mark, Mention, Progress, Use, Verdict};
use crate::runner::ginkgo::plain_name;

const HEADERS: &[(&str, Verdict)] = &[
    ("Failing tests:", Verdict::Failed),
    ("Failing invariants:", Verdict::Failed),
    ("Blocking test failures:", Verdict::Failed),
    ("Flaky tests:", Verdict::Passed),
    ("Skipped tests that failed a precondition:", Verdict::Skipped),
    // They fail no run, so they count as if they had not been run.
    ("Informing test failures that don't prevent the overall suite from passing:", Verdict::Skipped),
];
/// Other tools print such headers too. These in a name show whose list it is.
const TAGS: &[&str] = &["[sig-", "[Suite:", "[Feature:", "[Jira:", "[bz-"];
const MAX_TESTS: usize = 500;

#[derive(Clone)]
pub(super) struct ListParser {
    verdict: Verdict,
    tests: Vec<String>,
    lines: usize,
}

impl ListParser {
    pub fn open(text: &str) -> Option<ListParser> {
        let &(_, verdict) = HEADERS.iter().find(|(header, _)| *header == text)?;
        Some(ListParser { verdict, tests: Vec::new(), lines: 0 })
    }
}

impl BlockParser for ListParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        self.lines += 1;
        if text.is_empty() && self.lines == 1 {
            return Progress::Continue(Use::Shared);
        }
        if text.is_empty() || self.lines > MAX_TESTS || row.is_a_runners() {
            return Progress::EndedBefore;
        }
        let is_tagged = TAGS.iter().any(|tag| text.contains(tag));
        // Only a test that has failed under this very name can be excused, so any line may be tried.
        if is_tagged || self.verdict != Verdict::Failed {
            self.tests.push(plain_name(excerpt.keep(text.strip_prefix("* ").unwrap_or(text))));
            excerpt.push(row);
        }
        Progress::Continue(if is_tagged { Use::Claimed } else { Use::Captured })
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ListParser { verdict, tests, .. } = *self;
        let content = |test| match verdict {
            Verdict::Failed => {
                Content::Failure(Box::new(Failure { test: Some(test), mention: Mention::Summary, ..new_failure() }))
            }
            _ => Content::Mark(NAME, Mark::TestExcused { test, suite: Some(SUITE.to_owned()), verdict }),
        };
        tests.into_iter().map(content).collect()
    }
}
