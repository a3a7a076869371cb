//! `cilium connectivity test`, whose closing report lists each failed test with its failed actions.

use super::grammar::Runner;
use crate::block::text::{Excerpt, Row};
use crate::block::{BlockKind, BlockParser, Content, Failure, Grammar, Mark, Progress, RunnerName, Use};
use crate::runner::assertion;

const NAME: RunnerName = RunnerName::new("cilium");
const SUITE: &str = "connectivity test";
const MAX_NAME_BYTES: usize = 256;

pub(super) struct Cilium;

impl Grammar for Cilium {
    fn anchors(&self) -> &'static [&'static str] {
        &["Test ["]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let test = row.printed.trim_ascii().strip_prefix("Test [")?.strip_suffix("]:")?;
        let is_name = test.starts_with(char::is_lowercase) && !test.contains(' ') && test.len() <= MAX_NAME_BYTES;
        is_name.then(|| Box::new(TestParser { test: test.to_owned(), text: String::new(), actions: 0 }) as _)
    }
}

impl Runner for Cilium {
    fn name(&self) -> RunnerName {
        NAME
    }

    fn mark(&self, _row: &Row<'_>) -> Option<Mark> {
        None
    }
}

#[derive(Clone)]
struct TestParser {
    test: String,
    /// A line for each failed action.
    text: String,
    actions: usize,
}

impl TestParser {
    /// The text of `  ❌ test/scenario/action: client -> server`. Versions and encodings differ in the symbol.
    fn action_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (symbol, action) = text.trim_ascii().split_once(' ')?;
        (!symbol.is_ascii() && action.strip_prefix(&self.test)?.starts_with('/')).then_some(action)
    }
}

impl BlockParser for TestParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        if excerpt.truncated {
            return Progress::EndedBefore;
        } else if let Some(action) = self.action_in(row.printed) {
            self.actions += 1;
            excerpt.append(&mut self.text, action);
        } else if self.text.ends_with(":\n") && !row.is_a_runners() {
            // The reason goes on below, as with the error that was found in an agent's log.
            self.text.pop();
            excerpt.append(&mut self.text, &format!(" {}", row.printed.trim_ascii()));
        } else {
            return Progress::EndedBefore;
        }
        excerpt.push(row);
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        // A test can fail outside its actions. Its name, of words and hyphens, is then all that shows whose line this is.
        if self.actions == 0 && !self.test.contains('-') {
            return Vec::new();
        }
        let failure = Failure {
            test: Some(self.test),
            suite: Some(SUITE.to_owned()),
            message: self.text.lines().next().map(assertion::innermost_error),
            text: self.text,
            partial: self.actions != 1 || !terminated,
            sounds_like_failure: true,
            ..Failure::new(NAME, BlockKind::TestFailure)
        };
        vec![Content::Failure(Box::new(failure))]
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::{failed, failures};

    #[test]
    fn each_test_of_the_report_fails_with_its_first_action() {
        let log = "📋 Test Report [shop]\n❌ 3/9 tests failed (3/40 actions), 2 tests skipped, 0 scenarios skipped:\n\
            Test [health]:\n  ❌ health/ping/v4: shop/a (10.0.0.1) -> shop/b (10.0.0.2:80)\n  ❌ health/ping/v6: shop/a -> shop/b\n\
            Test [to-till]:\n\
            Test [check-logs]:\n  🟥 check-logs/agent:a: Found 1 logs:\nlevel=error msg=jam\n[shop] 3 tests failed\n";
        let expected = [
            "health: health/ping/v4: shop/a (10.0.0.1) -> shop/b (10.0.0.2:80)",
            "to-till: ",
            "check-logs: check-logs/agent:a: Found 1 logs: level=error msg=jam",
        ];
        assert_eq!(failed(log), expected);
        assert_eq!(failures(log).iter().map(|failure| failure.partial).collect::<Vec<_>>(), [true, true, false]);
    }

    #[test]
    fn a_test_that_runs_and_other_programs_lines_are_no_failures() {
        assert_eq!(failed("[=] [shop] Test [to-till] [1/9]\n..\nTest [1]:\nok\nTest [parser]:\n  passed\n"), [""; 0]);
    }
}
