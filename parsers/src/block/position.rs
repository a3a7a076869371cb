//! Where a record is in its file or partition.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Position {
    /// The Kafka offset, or the offset in bytes.
    pub offset: u64,
    /// The line of a file.
    pub line: Option<NonZeroU64>,
}

impl Position {
    pub fn in_file(offset: u64, line: u64) -> Position {
        Position { offset, line: NonZeroU64::new(line) }
    }

    pub fn in_partition(offset: u64) -> Position {
        Position { offset, line: None }
    }

    /// How many lines or records this is after `earlier`. `None` if it is before.
    pub fn records_since(self, earlier: Position) -> Option<u64> {
        match self.line.zip(earlier.line) {
            Some((line, earlier_line)) => line.get().checked_sub(earlier_line.get()),
            None => self.offset.checked_sub(earlier.offset),
        }
    }
}

/// A cursor writes 0 where there is no line.
#[derive(Serialize, Deserialize)]
struct Stored {
    offset: u64,
    line: u64,
}

impl From<Stored> for Position {
    fn from(Stored { offset, line }: Stored) -> Position {
        Position { offset, line: NonZeroU64::new(line) }
    }
}

impl From<Position> for Stored {
    fn from(Position { offset, line }: Position) -> Stored {
        Stored { offset, line: line.map_or(0, NonZeroU64::get) }
    }
}
