//! The last step of each stream's running test, which its failure will name.
//!
//! Steps are common and nearly all belong to tests that pass. So a step's line is only noted: in a file by its
//! position, on Kafka by a copy. The end of its test discards it, and only a failure or the end of the chunk or batch
//! makes it worth decoding.

use std::collections::BTreeMap;

use flakewatch_parsers::{Decoder, Envelope, Line, Position, Sink, StepLine, step_in};
use memchr::memmem::Finder;

use super::origin::{Key, RecordFacts, labels_of_key};
use super::step_records::StepRecords;
use crate::event::{Kind, Steps};
use crate::{Event, Id, Redactor, Source};

const MAX_STEP_BYTES: usize = 2048;
const STREAMS_AT_LEISURE: usize = 64;

#[derive(Default)]
pub(super) struct PendingSteps {
    /// Where the chunk's lines that may be steps are, in order.
    pub hits: Vec<usize>,
    /// How many of those have been decoded or discarded.
    done: usize,
    pub records: StepRecords,
    /// What has been decoded and not sent on yet.
    unsent: BTreeMap<Id, (Source, Steps)>,
    /// The file holds the records of pods, and so perhaps of several.
    pub has_pods: bool,
    /// Steps before this offset were sent before a restart.
    pub first_new_offset: u64,
    /// Most steps are replaced before they are sent, so their secrets are removed only then.
    redactor: Redactor,
}

/// What decoding a noted step needs.
pub(super) struct StepReading<'a> {
    pub steps: &'a mut PendingSteps,
    pub record: &'a RecordFacts<'a>,
    pub decoder: &'a mut Decoder,
    pub redactor: &'a Redactor,
}

fn event_of(id: Id, source: Source, steps: Steps, redactor: &Redactor) -> Event {
    let last = steps.last.map(|step| redactor.clean(&step, MAX_STEP_BYTES));
    Event::new(id, source, Kind::Steps(Steps { last, ..steps }))
}

impl PendingSteps {
    pub fn take_events(&mut self) -> impl Iterator<Item = Event> {
        let redactor = &self.redactor;
        std::mem::take(&mut self.unsent).into_iter().map(|(id, (source, steps))| event_of(id, source, steps, redactor))
    }

    /// Nobody waits for steps, so they count only once they are many.
    pub fn pending_events(&self) -> usize {
        self.unsent.len().saturating_sub(STREAMS_AT_LEISURE)
    }

    pub fn forget_hits(&mut self) {
        self.hits.clear();
        self.done = 0;
    }

    fn next_hit_before(&self, end: usize) -> Option<usize> {
        self.hits.get(self.done).copied().filter(|&hit| hit < end)
    }

    fn discard_hits_before(&mut self, end: usize) {
        self.done += self.hits[self.done..].partition_point(|&hit| hit < end);
    }
}

/// Whether `name` is in `record`, and not as part of a longer name.
fn names(record: &[u8], name: &Finder<'_>) -> bool {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    let is_whole = |at: usize| {
        !record[..at].last().is_some_and(is_name_byte)
            && !record.get(at + name.needle().len()).is_some_and(is_name_byte)
    };
    name.find_iter(record).any(is_whole)
}

impl StepReading<'_> {
    /// Takes a line that is decoded anyway and whose raw bytes may not show it to be a step.
    pub fn take_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        let step = step_in(line.printed).filter(|_| self.record.position.offset >= self.steps.first_new_offset);
        let record_end = self.record.before.len() + self.record.length;
        if step.is_some() || self.steps.next_hit_before(record_end).is_some() {
            self.decode_noted(None);
            self.steps.discard_hits_before(record_end);
        }
        if let Some(step) = step {
            StepSink { steps: self.steps, record: self.record, redactor: self.redactor }.add(envelope, step);
        }
    }

    /// The stream's test is over.
    pub fn discard(&mut self, id: Id, envelope: &Envelope<'_>) {
        if self.record.key.is_some() {
            let names = [envelope.labels.pod, envelope.labels.container].into_iter().flatten().map(Finder::new);
            let is_of_pod = envelope.labels.pod.is_some() && envelope.substream.is_none();
            self.decode_records(self.record.key, &Vec::from_iter(names.filter(|_| is_of_pod)));
        } else if envelope.labels.pod.is_some() || envelope.substream.is_some() || self.steps.has_pods {
            self.decode_noted(envelope.labels.pod.filter(|_| envelope.substream.is_none()));
        } else {
            self.steps.discard_hits_before(self.record.before.len());
        }
        self.steps.unsent.remove(&id);
    }

    /// The stream's test has failed, so the steps up to here are its own.
    pub fn conclude(&mut self, id: Id, envelope: &Envelope<'_>) -> Event {
        self.decode_noted(None);
        let (source, steps) =
            self.steps.unsent.remove(&id).unwrap_or_else(|| (self.record.source(envelope), Steps::default()));
        event_of(id, source, Steps { is_over: true, ..steps }, self.redactor)
    }

    /// Decodes the steps that were noted before the record at hand, but for those of `unwanted_pod`.
    pub fn decode_noted(&mut self, unwanted_pod: Option<&str>) {
        if self.record.key.is_some() {
            return self.decode_records(self.record.key, &[]);
        }
        let (chunk, mut decoded_to, unwanted_pod) = (self.record.before, 0, unwanted_pod.map(Finder::new));
        while let Some(hit) = self.steps.next_hit_before(chunk.len()) {
            self.steps.done += 1;
            let offset = self.record.position.offset - (chunk.len() - hit) as u64;
            if hit < decoded_to || offset < self.steps.first_new_offset {
                continue;
            }
            decoded_to = memchr::memchr(b'\n', &chunk[hit..]).map_or(chunk.len(), |end| hit + end);
            let noted = &chunk[memchr::memrchr(b'\n', &chunk[..hit]).map_or(0, |end| end + 1)..decoded_to];
            if !unwanted_pod.as_ref().is_some_and(|pod| names(noted, pod)) {
                let mut sink = StepSink { steps: self.steps, record: self.record, redactor: self.redactor };
                self.decoder.decode(noted, &Envelope::default(), &mut sink);
            }
        }
    }

    /// Decodes the records that were kept of `key`, or else all, but for those that hold every one of some `unwanted` names.
    pub fn decode_records(&mut self, key: Option<Key>, unwanted: &[Finder<'_>]) {
        for kept in self.steps.records.take(key) {
            if unwanted.is_empty() || !unwanted.iter().all(|name| names(kept.value(), name)) {
                let (facts, labels) = (
                    RecordFacts::at(self.record.input, Position::in_partition(kept.offset)),
                    labels_of_key(kept.key_bytes()),
                );
                let record = &RecordFacts { key: Some(kept.key), outer_labels: Some(&labels), ..facts };
                let mut sink = StepSink { steps: self.steps, record, redactor: self.redactor };
                self.decoder.decode(kept.value(), &Envelope::default(), &mut sink);
            }
        }
    }
}

struct StepSink<'a> {
    steps: &'a mut PendingSteps,
    record: &'a RecordFacts<'a>,
    redactor: &'a Redactor,
}

impl StepSink<'_> {
    fn add(&mut self, envelope: &Envelope<'_>, step: StepLine<'_>) {
        if self.steps.unsent.is_empty() {
            self.steps.redactor = self.redactor.clone();
        }
        let unsent = self.steps.unsent.entry(self.record.stream_id(envelope));
        let (_, steps) = unsent.or_insert_with(|| (self.record.source(envelope), Steps::default()));
        steps.extend(match step {
            StepLine::Step(text) => Steps { last: Some(text.to_owned()), is_over: false },
            StepLine::CleanUp => Steps { last: None, is_over: true },
        });
    }
}

impl Sink for StepSink<'_> {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        if let Some(step) = step_in(line.printed) {
            self.add(envelope, step);
        }
    }
}
