//! How a runner, a language's crashes or another tool's output plugs into the assembler.

use dyn_clone::DynClone;

use super::content::Content;
use super::text::{Excerpt, Row};

/// Whether the anchor at this place in raw text may be in a line that its grammar knows.
pub type AnchorCheck = fn(&[u8], usize) -> bool;

/// Recognises the first lines of one tool's blocks.
pub(crate) trait Grammar: Sync {
    /// Literals of which every line that opens a block or is a mark holds one. No other line is shown to the grammar.
    /// They must be rare in healthy logs, and free of characters that JSON escapes.
    fn anchors(&self) -> &'static [&'static str];

    /// For an anchor that healthy logs do hold: a test of where it stands, which spares decoding most such lines.
    fn check_for(&self, _anchor: &str) -> Option<AnchorCheck> {
        None
    }

    /// For a parser that is more lenient than its anchors. Readers skip the lines that have none.
    fn has_anchor_in(&self, text: &str) -> bool {
        self.anchors().iter().any(|anchor| text.contains(anchor))
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>>;
}

/// Reads one open block.
pub(crate) trait BlockParser: DynClone + Send + Sync {
    /// What the block makes of the line that opened it.
    fn first_line(&self) -> Progress;

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress;

    /// `terminated` is false when the input, a limit or a silence cut the block short.
    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content>;

    /// What is known as soon as the block opens.
    fn announcement(&self) -> Option<Content> {
        None
    }

    /// False for a running test's ordinary log entry, which needs no lines before it as evidence.
    fn is_report(&self) -> bool {
        true
    }
}

dyn_clone::clone_trait_object!(BlockParser);

/// What an open block made of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Progress {
    Continue(Use),
    /// The line is the block's last.
    End(Use),
    /// The block ended before this line.
    EndedBefore,
}

/// Who else may use a line of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Use {
    /// Nobody: it is a test's name, a failure's own text or a stack frame, and the block accounts for it.
    Claimed,
    /// Rules are tried on it as on any line.
    Shared,
    /// It is output that a report quotes. Rules are tried on it, and a crash may begin in it.
    Captured,
}
