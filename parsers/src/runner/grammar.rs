//! What a test runner's grammar has beside its blocks.

use crate::block::text::Row;
use crate::block::{Failure, Grammar, Mark, RunnerName, StepLine};

pub(crate) trait Runner: Grammar {
    fn name(&self) -> RunnerName;

    /// What a line says that needs no block.
    fn mark(&self, row: &Row<'_>) -> Option<Mark>;

    /// Literals of which every line that [`Runner::step`] knows holds one.
    fn step_anchors(&self) -> &'static [&'static str] {
        &[]
    }

    fn step<'a>(&self, _text: &'a str) -> Option<StepLine<'a>> {
        None
    }

    /// The name of the running test, given the lines before a report that lacks one, newest first.
    fn running_test(&self, _earlier: &[&str]) -> Option<String> {
        None
    }

    /// The failure of a test that began and has no verdict, and its evidence, given the last lines of its program, newest first.
    fn unfinished_test(&self, _earlier: &[&str]) -> Option<(Failure, Vec<String>)> {
        None
    }

    /// Whether what is before this line belongs to another test.
    fn separates_tests(&self, _text: &str) -> bool {
        false
    }

    /// Whether this line is a test's name, which may quote an error without being one.
    fn names_a_test(&self, _text: &str) -> bool {
        false
    }
}
