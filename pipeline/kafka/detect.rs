//! The first stage: log records in, one detector a partition, events out to the partition of their scope.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::{CorrelatorSettings, Cursor, Detector, FormatError, Origin, Setup};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::BaseRecord;

use super::bookmark::Bookmark;
use super::fetcher::Fetched;
use super::pipeline::Pipeline;
use super::stage::{Slot, Stage};
use super::topics;
use super::transaction::Transactions;
use crate::config::TopicLabels;
use crate::live::{Counts, Detection};

/// The Kafka timestamp of the log record behind an event, in decimal milliseconds.
pub const PRODUCED_HEADER: &str = "produced_ms";
const MAX_PENDING_EVENTS: usize = 2000;

pub struct Detect {
    pipeline: Arc<Pipeline>,
    detection: Detection,
    labels: TopicLabels,
    scopes: CorrelatorSettings,
    inputs: Vec<PartitionDetector>,
    /// What the open blocks of all partitions hold. They share one budget, since most partitions need none of it.
    open_bytes: usize,
    pending_events: usize,
    /// By topic: what the transaction being written will add to the counters.
    uncounted: BTreeMap<String, Counts>,
}

struct PartitionDetector {
    detector: Detector,
    last_produced_ms: Option<i64>,
    /// For each pending event, the timestamp of the record that completed it.
    produced_ms: Vec<Option<i64>>,
}

impl PartitionDetector {
    /// Gives each new event the timestamp of the last record. Returns how many there are.
    fn note_produced_times(&mut self) -> usize {
        let added = self.detector.pending_events().saturating_sub(self.produced_ms.len());
        if added > 0 {
            self.produced_ms.extend(std::iter::repeat_n(self.last_produced_ms, added));
        }
        added
    }
}

impl Detect {
    pub fn new(pipeline: Arc<Pipeline>, setup: &Setup) -> Result<Detect> {
        let config = &pipeline.config;
        Ok(Detect {
            detection: Detection::new(config, &pipeline.service, setup)?,
            labels: config.topic_labels()?,
            scopes: config.correlator_settings()?,
            inputs: Vec::new(),
            open_bytes: 0,
            pending_events: 0,
            uncounted: BTreeMap::new(),
            pipeline,
        })
    }
}

impl Stage for Detect {
    const NAME: &'static str = "detect";

    fn topics(&self) -> Arc<BTreeSet<String>> {
        self.pipeline.subscription()
    }

    fn set_setup(&mut self, setup: &Arc<Setup>) {
        self.detection.set_setup(setup);
    }

    fn resume(&mut self, slots: &[Slot]) -> Result<()> {
        for Slot { partition, bookmark, .. } in slots {
            let origin = Origin::Partition { topic: partition.topic.clone(), partition: partition.number };
            let labels = self.labels.of(&partition.topic);
            let mut detector = Detector::new(origin, labels, self.pipeline.budget.detectors / slots.len());
            detector.set_budget(self.pipeline.budget.detectors);
            match Cursor::decode(&bookmark.cursor) {
                _ if bookmark.cursor.is_empty() => {}
                Ok(cursor) => detector.resume(cursor),
                Err(error @ FormatError::Newer { .. }) => return Err(error.into()),
                Err(error) => {
                    tracing::warn!("{partition}: {error}; matches after offset {} may count twice", bookmark.offset);
                    self.pipeline.service.input_problem("undecodable_record", 1);
                }
            }
            self.inputs.push(PartitionDetector { detector, last_produced_ms: None, produced_ms: Vec::new() });
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, slot: usize, record: &Fetched) -> Result<()> {
        let input = &mut self.inputs[slot];
        let open_bytes = input.detector.open_bytes();
        record.as_record(|record| {
            input.last_produced_ms = record.timestamp_ms;
            self.detection.push_record(&mut input.detector, record);
        });
        self.pending_events += input.note_produced_times();
        self.open_bytes = self.open_bytes + input.detector.open_bytes() - open_bytes;
        while self.open_bytes > self.pipeline.budget.detectors
            && let Some(fullest) = self.inputs.iter_mut().max_by_key(|input| input.detector.open_bytes())
        {
            self.open_bytes -= self.detection.end_oldest_block(&mut fullest.detector);
            self.pending_events += fullest.note_produced_times();
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.pending_events >= MAX_PENDING_EVENTS
    }

    fn pass_time(&mut self, slots: &[Slot]) {
        for (input, slot) in self.inputs.iter_mut().zip(slots) {
            self.detection.tick(&mut input.detector, self.pipeline.progress.is_at_end(slot));
            self.pending_events += input.note_produced_times();
        }
        self.open_bytes = self.inputs.iter().map(|input| input.detector.open_bytes()).sum();
    }

    fn is_awaited(&mut self) -> bool {
        self.pending_events > 0
    }

    fn write(&mut self, slots: &[Slot], transaction: &mut Transactions, _: bool) -> Result<Vec<Bookmark>> {
        let mut bookmarks = Vec::with_capacity(slots.len());
        for (input, slot) in self.inputs.iter_mut().zip(slots) {
            let counts = self.uncounted.entry(slot.partition.topic.clone()).or_default();
            let mut produced_times = input.produced_ms.drain(..);
            for event in self.detection.take_events(&mut input.detector, counts) {
                let (scope, value) = (self.scopes.scope_key(&event), event.encode());
                let mut record = BaseRecord::to(&self.pipeline.topics.matches.name)
                    .partition(topics::scope_partition(&scope))
                    .key(scope.as_str())
                    .payload(value.as_slice());
                if let Some(produced_ms) = produced_times.next().unwrap_or(input.last_produced_ms) {
                    let header = Header { key: PRODUCED_HEADER, value: Some(&produced_ms.to_string()) };
                    record = record.headers(OwnedHeaders::new_with_capacity(1).insert(header));
                }
                transaction.send(record)?;
            }
            bookmarks.push(bookmark(slot, input.detector.cursor()));
        }
        self.pending_events = 0;
        Ok(bookmarks)
    }

    fn committed(&mut self) {
        for (topic, counts) in std::mem::take(&mut self.uncounted) {
            counts.add_to_metrics(&topic, &self.pipeline.service);
        }
    }

    fn may_have_committed(&mut self) {
        self.committed();
    }

    fn unload(&mut self) {
        self.inputs.clear();
        self.uncounted.clear();
        (self.pending_events, self.open_bytes) = (0, 0);
    }
}

fn bookmark(slot: &Slot, cursor: Option<Cursor>) -> Bookmark {
    let read_to = slot.position.max(slot.bookmark.read_to);
    let Some(cursor) = cursor else { return Bookmark { offset: slot.position, read_to, cursor: String::new() } };
    let has_open_block = cursor.resume_offset() < cursor.next_offset();
    let offset = if has_open_block { slot.bookmark.offset.max(cursor.resume_offset() as i64) } else { slot.position };
    Bookmark { offset, read_to, cursor: cursor.encode() }
}
