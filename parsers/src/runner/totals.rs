//! Lines that are a whole block: a suite's totals, or a line that names a failed test.

use crate::block::text::{Excerpt, Row, one_line};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, RunnerName, SuiteResult, Use};

/// A block that its first line ends.
#[derive(Clone)]
pub(super) struct OneLine(Vec<Content>, Use);

impl OneLine {
    pub fn of_failure(failure: Failure) -> Box<dyn BlockParser> {
        Box::new(OneLine(vec![Content::Failure(Box::new(failure))], Use::Claimed))
    }

    pub fn of_totals(runner: RunnerName, result: SuiteResult, line: &str) -> Box<dyn BlockParser> {
        Box::new(OneLine(suite_end(runner, result, line), Use::Shared))
    }
}

impl BlockParser for OneLine {
    fn first_line(&self) -> Progress {
        Progress::End(self.1)
    }

    fn push(&mut self, _row: &Row<'_>, _excerpt: &mut Excerpt) -> Progress {
        Progress::EndedBefore
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        self.0
    }
}

/// What a suite's totals say. If it failed, their `line` stands in for the tests where the log names none.
pub(super) fn suite_end(runner: RunnerName, result: SuiteResult, line: &str) -> Vec<Content> {
    let mut contents = Vec::new();
    if !result.success {
        contents.push(Content::Failure(Box::new(Failure {
            mention: Mention::Unconfirmed,
            message: Some(one_line(line, 1)),
            partial: true,
            ..Failure::new(runner.clone(), BlockKind::TestFailure)
        })));
    }
    contents.push(Content::Mark(runner, Mark::SuiteEnded(result)));
    contents
}

/// The sum of the numbers before any of `words`, in a list such as `2 failed, 3 passed`.
pub(super) fn count(list: &str, words: &[&str]) -> u32 {
    let items = list.split([',', ';']).filter_map(|item| item.trim_ascii().split_once(' '));
    let numbers = items.filter(|(_, word)| words.contains(word)).filter_map(|(number, _)| number.parse().ok());
    numbers.fold(0, u32::saturating_add)
}
