//! The last raw records, decoded only when a match needs the lines before it.

use std::collections::VecDeque;

use flakewatch_parsers::{Decoder, Envelope, Line, Sink, Stamp};

use super::origin::Key;
use super::retrospect::STEP_REACH;

/// Enough for a match's context, its time and its test's name.
pub(super) const NEAR: Reach = Reach { lines: 128, bytes: 32 << 10 };
/// A longer record ends every look back.
const MAX_BYTES: usize = STEP_REACH.bytes;
/// Streams share a partition, so more is kept of it than one of them looks back.
const MAX_GENERATION_BYTES: usize = 512 << 10;
const MAX_GENERATION_RECORDS: usize = 4096;
/// Long enough that a secret which starts in the part shown is still whole when it is redacted.
pub(super) const MAX_LINE_BYTES: usize = 8 << 10;

/// A line as evidence shows it. A JSON line's message alone would leave out its fields.
pub(crate) fn shown<'a>(line: &Line<'a>) -> &'a str {
    let text = if line.text.starts_with('"') && !line.printed.starts_with('"') { line.text } else { line.printed };
    &text[..text.floor_char_boundary(MAX_LINE_BYTES)]
}

/// How many of a stream's lines a look back takes, and how many bytes it decodes for them.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub lines: usize,
    pub bytes: usize,
}

/// A line before the one at hand.
#[derive(Clone)]
pub(super) struct Earlier {
    pub text: String,
    pub stamp: Option<Stamp>,
    pub envelope_time: Option<Stamp>,
    pub is_flagged: bool,
}

/// Two generations of records, so that keeping one is an append and forgetting many is a swap.
#[derive(Default)]
pub(super) struct History {
    old: Generation,
    new: Generation,
    /// The end of a file's earlier chunks. Its first line may be cut, and is then out of reach.
    tail: Vec<u8>,
    /// The lines so far of a record that holds many.
    of_record: VecDeque<(u64, Earlier)>,
}

#[derive(Default)]
struct Generation {
    bytes: Vec<u8>,
    /// Each record's start in `bytes`, and its key.
    records: Vec<(usize, Option<Key>)>,
}

impl Generation {
    fn newest_first(&self) -> impl Iterator<Item = (&[u8], Option<Key>)> {
        self.records
            .iter()
            .rev()
            .scan(self.bytes.len(), |end, &(start, key)| Some((&self.bytes[start..std::mem::replace(end, start)], key)))
    }
}

/// The lines of `text`, which ends with a line end, from the last to the first.
fn lines_backwards(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let starts = memchr::memrchr_iter(b'\n', text).map(|at| at + 1).chain((!text.is_empty()).then_some(0));
    starts.scan(text.len(), move |end, start| Some(&text[start..std::mem::replace(end, start.saturating_sub(1))]))
}

/// Tells the streams of one key apart, by what their records say.
pub(super) fn identity(envelope: &Envelope<'_>) -> u64 {
    let labels = &envelope.labels;
    match [labels.namespace, labels.pod, labels.container, envelope.substream] {
        [None, None, None, None] => 0,
        names => crate::stable_hash(names.map(Option::unwrap_or_default)),
    }
}

/// Whose earlier lines are wanted.
pub(super) struct Query<'a> {
    /// The part of the current chunk before the record at hand.
    pub chunk: &'a [u8],
    pub key: Option<Key>,
    /// `None` takes the lines of every stream.
    pub identity: Option<u64>,
    /// A record without this pod's name need not be decoded.
    pub pod: Option<&'a str>,
    /// Earlier records cannot be told apart, so only the lines of the record at hand will do.
    pub only_in_record: bool,
}

impl History {
    /// Takes a small part of `budget_bytes`.
    pub fn keep(&mut self, record: &[u8], key: Option<Key>, budget_bytes: usize) {
        let most_bytes = (budget_bytes / 16).clamp(NEAR.bytes, MAX_GENERATION_BYTES);
        if self.new.records.len() >= MAX_GENERATION_RECORDS || self.new.bytes.len() >= most_bytes {
            std::mem::swap(&mut self.old, &mut self.new);
            self.new.bytes.clear();
            self.new.records.clear();
        }
        self.new.records.push((self.new.bytes.len(), key));
        self.new.bytes.extend_from_slice(&record[..record.len().min(MAX_BYTES + 1)]);
    }

    /// The last `bytes` of the newest record, if it was kept whole.
    pub fn end_of_newest(&self, bytes: usize) -> &[u8] {
        let newest = self.new.records.last().map_or(&[][..], |(start, _)| &self.new.bytes[*start..]);
        if newest.len() > MAX_BYTES { &[] } else { &newest[newest.len().saturating_sub(bytes)..] }
    }

    pub fn keep_end_of(&mut self, chunk: &[u8]) {
        let end = &chunk[chunk.len().saturating_sub(MAX_BYTES + 1)..];
        if end.len() > MAX_BYTES {
            self.tail.clear();
        } else if self.tail.len() + end.len() > 2 * MAX_BYTES {
            self.tail.drain(..self.tail.len() + end.len() - (MAX_BYTES + 1));
        }
        self.tail.extend_from_slice(end);
    }

    /// Keeps only the whole lines in the last `bytes` of a file.
    pub fn shrink(&mut self, bytes: usize) {
        if let Some(cut) = self.tail.len().checked_sub(bytes) {
            self.tail.drain(..memchr::memchr(b'\n', &self.tail[cut..]).map_or(self.tail.len(), |at| cut + at + 1));
            self.tail.shrink_to_fit();
        }
    }

    pub fn end_record(&mut self) {
        self.of_record.clear();
    }

    pub fn keep_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        if self.of_record.len() == NEAR.lines {
            self.of_record.pop_front();
        }
        self.of_record.push_back((identity(envelope), Earlier::new(envelope, line)));
    }

    /// The stream's lines before the one at hand, newest first, up to the one at which they are `enough`.
    pub fn look_back(
        &self,
        query: &Query<'_>,
        decoder: &mut Decoder,
        reach: Reach,
        mut enough: impl FnMut(&[Earlier]) -> bool,
    ) -> Vec<Earlier> {
        let mut found = Vec::new();
        let mut take = |identity: u64, line: Earlier| {
            query.identity.is_none_or(|wanted| wanted == identity) && {
                found.push(line);
                enough(&found) || found.len() >= reach.lines
            }
        };
        if self.of_record.iter().rev().any(|(identity, line)| take(*identity, line.clone())) || query.only_in_record {
            return found;
        }
        let records = lines_backwards(query.chunk)
            .chain(lines_backwards(&self.tail))
            .map(|line| (line, None))
            .chain(self.new.newest_first())
            .chain(self.old.newest_first());
        let (mut bytes, mut lines) = (0, Collector(Vec::new()));
        let most_records = if reach.lines > NEAR.lines { 2 * MAX_GENERATION_RECORDS } else { reach.lines };
        for (record, key) in records.take(most_records) {
            if key == query.key && query.pod.is_none_or(|pod| memchr::memmem::find(record, pod.as_bytes()).is_some()) {
                bytes += record.len() + 1;
                if bytes > reach.bytes {
                    break;
                }
                decoder.decode(record, &Envelope::default(), &mut lines);
                if lines.0.drain(..).rev().any(|(identity, line)| take(identity, line)) {
                    break;
                }
            }
        }
        found
    }
}

impl Earlier {
    fn new(envelope: &Envelope<'_>, line: &Line<'_>) -> Earlier {
        Earlier {
            text: shown(line).to_owned(),
            stamp: line.stamp(),
            envelope_time: envelope.time,
            is_flagged: envelope.is_flagged,
        }
    }

    pub fn has_time(&self) -> bool {
        self.stamp.is_some() || self.envelope_time.is_some()
    }
}

struct Collector(Vec<(u64, Earlier)>);

impl Sink for Collector {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        self.0.push((identity(envelope), Earlier::new(envelope, line)));
    }
}
