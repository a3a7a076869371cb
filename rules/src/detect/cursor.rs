//! Where a detector stands, in few enough bytes for the metadata of a Kafka offset.

use flakewatch_parsers::Position;
use serde::{Deserialize, Serialize};

use crate::{FormatError, Id, StoredFormat};

const FORMAT: StoredFormat = StoredFormat::new("cursor", 1);
/// A listed stream takes at most 24 bytes, and a broker takes 4096.
const MAX_LISTED_STREAMS: usize = 150;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    /// The first record of the oldest open block, or else the next record.
    pub(super) resume: Position,
    /// Everything before this offset has been emitted.
    next: u64,
    /// The streams with open blocks: part of the id, and how far after `resume` each starts. `None` if too many.
    open: Option<Vec<(u32, u32)>>,
}

impl Cursor {
    /// `open` is oldest first.
    pub(super) fn new(next: Position, open: impl ExactSizeIterator<Item = (Position, Id)> + Clone) -> Cursor {
        let resume = open.clone().next().map_or(next, |(since, _)| since);
        let listed = |(since, stream): (Position, Id)| {
            Some((stream.0 as u32, u32::try_from(since.offset - resume.offset).ok()?))
        };
        let open = if open.len() <= MAX_LISTED_STREAMS { open.map(listed).collect() } else { None };
        Cursor { resume, next: next.offset, open }
    }

    /// Where reading must start again.
    pub fn resume_offset(&self) -> u64 {
        self.resume.offset
    }

    pub fn next_offset(&self) -> u64 {
        self.next
    }

    pub fn encode(&self) -> String {
        String::from_utf8_lossy(&FORMAT.encode(self)).into_owned()
    }

    pub fn decode(text: &str) -> Result<Cursor, FormatError> {
        FORMAT.decode(text.as_bytes())
    }

    /// Whether a line of `stream` at `offset`, which was emitted before, is part of a block that was still open.
    pub(super) fn must_replay(&self, stream: Id, offset: u64) -> bool {
        let is_open = |&(id, after): &(u32, u32)| {
            id == stream.0 as u32 && offset >= self.resume.offset.saturating_add(after.into())
        };
        self.open.as_ref().is_none_or(|open| open.iter().any(is_open))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_open_streams_fits_in_offset_metadata() {
        let at = |offset| Position::in_file(offset, u64::MAX);
        for count in [MAX_LISTED_STREAMS, 100_000] {
            let open =
                (0..count).map(|index| (at(u64::MAX / 2 + if index > 0 { u32::MAX.into() } else { 0 }), Id(u64::MAX)));
            assert!(Cursor::new(at(u64::MAX), open).encode().len() < 4000);
        }
    }
}
