//! The state of the assemble stage: the streams that have a block or a cut line open. Any other costs no memory.

use std::collections::{BTreeMap, BTreeSet};

use flakewatch_parsers::{Blocks, Envelope, MAX_LINE_BYTES, Moment, OwnedLabels, Position};
use memchr::memmem::Finder;

use super::last_error::LastError;
use super::origin::{Key, MAX_LABEL_BYTES, RecordFacts};
use crate::{Event, Id};

/// With more open streams than this, decoding a record is cheaper than asking each whether it is theirs.
const MAX_STREAMS_ASKED: usize = 8;

pub(super) struct OpenStream {
    pub labels: OwnedLabels,
    pub key: Option<Key>,
    /// The pod that its records name, by which they are recognised without decoding. Otherwise the key must do.
    pod: Option<Finder<'static>>,
    /// The record since which something has been open.
    pub since: Position,
    pub assembly: Assembly,
    /// The starts of lines that a runtime cut, by slot.
    pub pieces: Vec<(usize, Vec<u8>)>,
    pub silence: Silence,
    /// What was published of the open blocks must be taken back when they end.
    pub has_provisional: bool,
    bytes: usize,
}

/// Open blocks, and what was known when they opened.
#[derive(Clone, Default)]
pub(super) struct Assembly {
    pub blocks: Blocks,
    pub time: Option<Moment>,
    /// The lines before them.
    pub context: Vec<String>,
    /// The matches in a crash's first line, which count with the crash if it is one.
    pub crash_line: Option<Box<Event>>,
    /// Signs that came while a report was open, and must follow it.
    pub signs: Vec<Event>,
    pub last_error: Option<Box<LastError>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Silence {
    /// A line has come since the last tick.
    Broken,
    Since {
        ms: i64,
        reported: bool,
    },
}

impl OpenStream {
    pub fn new(record: &RecordFacts<'_>, envelope: &Envelope<'_>) -> Box<OpenStream> {
        Box::new(OpenStream {
            labels: record.shown_labels(envelope),
            key: record.key,
            pod: envelope
                .labels
                .pod
                .map(|pod| Finder::new(&pod[..pod.floor_char_boundary(MAX_LABEL_BYTES)]).into_owned()),
            since: record.position,
            assembly: Assembly::default(),
            pieces: Vec::new(),
            silence: Silence::Broken,
            has_provisional: false,
            bytes: 0,
        })
    }

    pub fn is_idle(&self) -> bool {
        self.assembly.blocks.is_idle() && self.pieces.is_empty() && self.assembly.last_error.is_none()
    }

    pub fn piece_index(&self, slot: usize) -> Option<usize> {
        self.pieces.iter().position(|(own, _)| *own == slot)
    }

    pub fn keep_piece(&mut self, slot: usize, piece: &[u8]) {
        let at = self.piece_index(slot).unwrap_or_else(|| {
            self.pieces.push((slot, Vec::new()));
            self.pieces.len() - 1
        });
        // One byte too many is kept, so that the decoder reports the cut.
        let kept = &mut self.pieces[at].1;
        kept.extend_from_slice(&piece[..piece.len().min(MAX_LINE_BYTES + 1 - kept.len())]);
    }

    fn measure(&self) -> usize {
        let Assembly { blocks, context, crash_line, signs, last_error, .. } = &self.assembly;
        let pieces: usize = self.pieces.iter().map(|(_, piece)| piece.len()).sum();
        let labels: usize = self.labels.iter().map(|(_, value)| value.len() + 16).sum();
        let context: usize = context.iter().map(String::len).sum();
        let events: usize = signs.iter().chain(crash_line.as_deref()).map(Event::bytes).sum();
        let last_error = last_error.as_deref().map_or(0, LastError::bytes);
        size_of::<OpenStream>() + labels + blocks.bytes() + pieces + context + events + last_error
    }
}

#[derive(Default)]
pub(super) struct OpenStreams {
    by_id: BTreeMap<Id, Box<OpenStream>>,
    by_age: BTreeSet<(Position, Id)>,
    pub bytes: usize,
}

impl OpenStreams {
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn may_own(&self, record: &[u8], key: Option<Key>) -> bool {
        self.by_id.len() > MAX_STREAMS_ASKED
            || self.by_id.values().any(|stream| match &stream.pod {
                Some(name) => name.find(record).is_some(),
                None => stream.key == key,
            })
    }

    pub fn take(&mut self, id: Id) -> Option<Box<OpenStream>> {
        let stream = self.by_id.remove(&id)?;
        self.by_age.remove(&(stream.since, id));
        self.bytes -= stream.bytes;
        Some(stream)
    }

    pub fn put(&mut self, id: Id, mut stream: Box<OpenStream>) {
        stream.bytes = stream.measure();
        self.bytes += stream.bytes;
        self.by_age.insert((stream.since, id));
        self.by_id.insert(id, stream);
    }

    pub fn get(&self, id: Id) -> Option<&OpenStream> {
        self.by_id.get(&id).map(|stream| &**stream)
    }

    pub fn oldest_first(&self) -> impl ExactSizeIterator<Item = (Position, Id)> + Clone {
        self.by_age.iter().copied()
    }

    pub fn oldest(&self) -> Option<(Position, Id)> {
        self.by_age.first().copied()
    }

    /// Each stream's silence, to be read and advanced.
    pub fn silences(&mut self) -> impl Iterator<Item = (Id, &mut Silence)> {
        self.by_id.iter_mut().map(|(id, stream)| (*id, &mut stream.silence))
    }
}
