//! Bounds the tree of one record.
//!
//! A value of one byte takes over fifty in the tree, so a record of millions would take hundreds of MiB. Refusing
//! such a record would lose its log text and its pod. Instead it loses short values from its crowded lists and
//! maps, and its tree stays within 6 MiB and a few times the length of its text.

use super::value::Value;

/// Up to this many values, all are kept.
const MAX_VALUES: usize = 50_000;
/// The first members of a list or map are kept even past that, since a record's text and labels are among them.
const FIRST_MEMBERS: usize = 128;
/// Room for first members below the top two levels, where they could multiply without end.
const RESERVE: usize = 5_000;
/// Any other member is kept if it brings this much text for each value in it.
const TEXT_BYTES_PER_VALUE: usize = 16;
/// In a tree of more values than this, spare capacity is worth the time of giving it back.
const LARGE_TREE: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Used {
    values: usize,
    text_bytes: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    used: Used,
    has_lost_values: bool,
}

impl Room {
    pub fn used(&self) -> Used {
        self.used
    }

    pub fn is_full(&self) -> bool {
        self.used.values >= MAX_VALUES
    }

    pub fn is_whole(&self) -> bool {
        !self.has_lost_values
    }

    pub fn note_loss(&mut self) {
        self.has_lost_values = true;
    }

    /// Whether to keep `member`, the one at `index` in a list or map at `depth`.
    /// `before` is what had been used when the reading of the member began.
    #[inline(always)]
    pub fn admits(&mut self, member: &Value<'_>, before: Used, index: usize, depth: usize) -> bool {
        self.used.values += 1;
        self.used.text_bytes += match member {
            Value::Text(text) => text.len(),
            Value::UnreadList(text) => text.len(),
            _ => 0,
        };
        if before.values < MAX_VALUES {
            return true;
        }
        let is_among_first = index < FIRST_MEMBERS && (depth < 2 || before.values < MAX_VALUES + RESERVE);
        let (values, text_bytes) = (self.used.values - before.values, self.used.text_bytes - before.text_bytes);
        if is_among_first || text_bytes >= values * TEXT_BYTES_PER_VALUE {
            return true;
        }
        self.used = before;
        self.note_loss();
        false
    }

    /// The members of a finished list or map.
    #[inline(always)]
    pub fn fitted<T>(&self, mut members: Vec<T>) -> Vec<T> {
        if self.used.values > LARGE_TREE {
            members.shrink_to_fit();
        }
        members
    }
}
