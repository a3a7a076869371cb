//! Bytes to lines, and lines to blocks.
//!
//! [`Decoder`] peels shipper records, container formats and CI prefixes off a
//! record and hands each [`Line`] to a [`Sink`]. [`Blocks`] assembles one
//! stream's lines into crashes and test results. Nothing here does I/O, reads a
//! clock or knows about rules.
//!
//! This crate serves the `flakewatch` program, whose commands and formats are the
//! stable interface. Its items are public for that program alone.
#![doc(hidden)]

mod assemble;
mod block;
mod crash;
mod helm;
mod labels;
mod line;
mod record;
mod runner;
#[cfg(test)]
mod tests;
mod time;
mod workload;

pub use assemble::{Blocks, Grammars, LineFate, anchor_check, block_anchors};
pub use block::{
    AnchorCheck, Block, BlockKind, Content, Crash, Failure, Frame, Mark, Mention, Position, RunnerName, StepLine,
    SuiteResult, Verdict,
};
pub use crash::was_logged;
pub use labels::{LABEL_NAMES, LabelSet, Labels, ORIGIN_CI, ORIGIN_WORKLOAD, OwnedLabels};
pub use line::level::{LEVEL_MARKS, Level, marks_level};
pub use line::{Line, is_echo};
pub use record::{
    Decoder, Envelope, FieldMapping, Format, Problem, Sink, hides_text, is_binary_record, is_record_array,
};
pub use runner::{
    Memories, News, Report, is_report_file, names_a_test, read_report_file, running_test, separates_tests,
    step_anchors, step_in, unfinished_test,
};
pub use time::{Moment, Stamp};
pub use workload::{template_hash, workload_of};

/// The longest line that is matched whole. The rest of a longer one is dropped.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// Literals that mark a record whose decoded text may not be in its raw bytes. See [`hides_text`].
pub const ENCODING_MARKS: &[&[u8]] = record::ENCODING_MARKS;
