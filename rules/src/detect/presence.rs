//! Shows the correlator that a workload runs even if it logs nothing wrong, so that its first error can be called new.
//!
//! Decoding every record would cost healthy logs their speed, so only a sample is. Which records those are depends
//! only on their place, so a restart or another size of chunk picks the same.

use flakewatch_parsers::{Envelope, Line, Position};

use super::flow::Flow;
use crate::Event;
use crate::event::Kind;

const FIRST_RECORDS: u64 = 32;
const EVERY_RECORDS: u64 = 1024;
const EVERY_BYTES: u64 = 256 << 10;

/// How many bytes after `offset` the next sampled byte of a file is.
pub(super) fn bytes_to_sample(offset: u64) -> usize {
    ((EVERY_BYTES - offset % EVERY_BYTES) % EVERY_BYTES) as usize
}

/// Whether the record of `length` bytes at `position` is in the sample.
pub(super) fn is_sampled(position: Position, length: usize) -> bool {
    match position.line {
        Some(line) => line.get() <= FIRST_RECORDS || bytes_to_sample(position.offset) <= length,
        None => position.offset < FIRST_RECORDS || position.offset.is_multiple_of(EVERY_RECORDS),
    }
}

impl Flow<'_> {
    pub(super) fn note_presence(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        if (line.stamp().is_none() && envelope.time.is_none()) || self.is_replay() {
            return;
        }
        let source = self.record.source(envelope);
        if !source.is_ci() {
            let time = self.surroundings().place(line.stamp(), envelope.time);
            let event = Event::new(self.record.stream_id(envelope), source, Kind::Presence);
            self.stages.events.push_presence(Event { time, unkeyed: self.may_be_scattered(), ..event });
        }
    }
}
