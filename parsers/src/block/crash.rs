//! A crash, in any language.

use super::kind::BlockKind;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Without its arguments. Empty in a trace that lists only files.
    pub function: String,
    pub file: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Crash {
    pub kind: BlockKind,
    pub message: String,
    /// The crashing thread, innermost first.
    pub frames: Vec<Frame>,
    /// The names of the innermost frames that are the program's own, spelt so that edits and rebuilds change them little.
    pub own_frames: Vec<String>,
    /// The trace was read to its end.
    pub is_complete: bool,
}

impl Crash {
    /// This many of its own frames tell one crash from another.
    pub const OWN_FRAMES: usize = 3;
}
