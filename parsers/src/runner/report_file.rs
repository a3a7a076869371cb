//! The files in which runners report on their tests, as opposed to their logs.

use std::io::{self, BufRead};

use super::junit;
use crate::block::Block;

/// Whether a file that starts with `head` is a runner's report on its tests, and not a log.
pub fn is_report_file(head: &[u8]) -> bool {
    junit::is_junit(head)
}

/// Calls `emit` with the blocks that the tests' log would give. `line` gives the line that reading has reached.
pub fn read_report_file<R: BufRead>(input: R, line: impl Fn(&R) -> u64, emit: impl FnMut(Block)) -> io::Result<()> {
    junit::read(input, line, emit)
}
