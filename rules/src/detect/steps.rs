//! The last step of each stream's running test, which its failure will name.
//!
//! Steps are common and nearly all belong to tests that pass. So in a file a step's line is only noted by its position.
//! The end of its test discards it, and only a failure or the end of the chunk makes it worth decoding.

use std::collections::BTreeMap;

use flakewatch_parsers::{Decoder, Envelope, Line, Sink, StepLine, step_in};

use super::origin::RecordFacts;
use crate::event::{Kind, Steps};
use crate::{Event, Id, Redactor, Source};

const MAX_STEP_BYTES: usize = 2048;

#[derive(Default)]
pub(super) struct PendingSteps {
    /// Where the chunk's lines that may be steps are, in order.
    pub hits: Vec<usize>,
    /// How many of those have been decoded or discarded.
    done: usize,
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

    pub fn pending_events(&self) -> usize {
        self.unsent.len()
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
fn names(record: &[u8], name: &str) -> bool {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    let is_whole = |at: usize| {
        !record[..at].last().is_some_and(is_name_byte) && !record.get(at + name.len()).is_some_and(is_name_byte)
    };
    memchr::memmem::find_iter(record, name.as_bytes()).any(is_whole)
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
        let may_be_of_others = envelope.labels.pod.is_some() || envelope.substream.is_some() || self.steps.has_pods;
        if may_be_of_others {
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
        let (chunk, mut decoded_to) = (self.record.before, 0);
        while let Some(hit) = self.steps.next_hit_before(chunk.len()) {
            self.steps.done += 1;
            let offset = self.record.position.offset - (chunk.len() - hit) as u64;
            if hit < decoded_to || offset < self.steps.first_new_offset {
                continue;
            }
            decoded_to = memchr::memchr(b'\n', &chunk[hit..]).map_or(chunk.len(), |end| hit + end);
            let noted = &chunk[memchr::memrchr(b'\n', &chunk[..hit]).map_or(0, |end| end + 1)..decoded_to];
            if !unwanted_pod.is_some_and(|pod| names(noted, pod)) {
                let mut sink = StepSink { steps: self.steps, record: self.record, redactor: self.redactor };
                self.decoder.decode(noted, &Envelope::default(), &mut sink);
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
