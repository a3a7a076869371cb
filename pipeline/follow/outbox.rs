//! Holds alerts and run results until Kafka has acknowledged them.
//!
//! Only the newest revision of each is kept, so an outage costs memory by the problem and not by
//! the line. One batch is in flight at a time, and if any of it fails, all of it is sent again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use flakewatch_rules::{Id, Output};
use tracing::{info, warn};

use super::checkpoint::{Checkpoint, Unsent};
use super::edges::Sink;
use super::reasons::KAFKA_OUTBOX;
use crate::config::KafkaConfig;
use crate::kafka::Publisher;
use crate::service::Service;

const BATCH_RESULTS: usize = 100;
const TOPICS_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(2);
/// A broker that has acknowledged nothing for this long no longer slows the reading down.
const OUTAGE_AFTER: Duration = Duration::from_secs(5);
const FLUSH_POLL: Duration = Duration::from_millis(10);

/// Equal for all revisions of one result.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Alert(Id),
    Run(Id),
}

impl Key {
    fn of(result: &Unsent) -> Key {
        match result {
            Unsent::Alert(alert) => Key::Alert(alert.id),
            Unsent::Run(run) => Key::Run(run.id),
        }
    }
}

struct Queued {
    result: Unsent,
    bytes: usize,
}

pub struct Outbox {
    publisher: Arc<Publisher>,
    service: Service,
    /// A running attempt to create the topics, or to learn why they refused a record.
    creating_topics: Option<JoinHandle<Result<()>>>,
    /// By place, which counts arrivals.
    queue: BTreeMap<u64, Queued>,
    places: BTreeMap<Key, u64>,
    arrivals: u64,
    bytes: usize,
    budget_bytes: usize,
    /// The last place in the batch that is in flight.
    sent_through: Option<u64>,
    has_topics: bool,
    retry_at: Instant,
    last_progress: Instant,
    is_in_outage: bool,
}

impl Outbox {
    pub fn new(config: &KafkaConfig, service: &Service, budget_bytes: usize) -> Result<Outbox> {
        let mut outbox = Outbox {
            publisher: Arc::new(Publisher::new(config)?),
            service: service.clone(),
            creating_topics: None,
            queue: BTreeMap::new(),
            places: BTreeMap::new(),
            arrivals: 0,
            bytes: 0,
            budget_bytes,
            sent_through: None,
            has_topics: false,
            retry_at: Instant::now(),
            last_progress: Instant::now(),
            is_in_outage: false,
        };
        outbox.create_topics();
        Ok(outbox)
    }

    fn create_topics(&mut self) {
        let publisher = self.publisher.clone();
        self.creating_topics = Some(thread::spawn(move || {
            publisher.ensure_topics(TOPICS_TIMEOUT)?;
            publisher.learn_size_limit().map(drop)
        }));
    }

    fn add(&mut self, result: Unsent) {
        if self.queue.is_empty() {
            self.last_progress = Instant::now();
        }
        self.arrivals += 1;
        if let Some(older) = self.places.get(&Key::of(&result)).copied() {
            self.remove(older);
        }
        let bytes = serde_json::to_vec(&result).map_or(0, |json| json.len());
        self.bytes += bytes;
        self.places.insert(Key::of(&result), self.arrivals);
        self.queue.insert(self.arrivals, Queued { result, bytes });
    }

    fn remove(&mut self, place: u64) {
        if let Some(Queued { result, bytes }) = self.queue.remove(&place) {
            self.places.remove(&Key::of(&result));
            self.bytes -= bytes;
        }
    }

    /// Takes the next step of sending, and never blocks. Tells whether anything has left the outbox.
    fn pump(&mut self) -> bool {
        let count = self.queue.len();
        if let Some(attempt) = self.creating_topics.take_if(|attempt| attempt.is_finished()) {
            match attempt.join() {
                Ok(Err(error)) => self.fail(&format!("{error:#}")),
                _ => self.has_topics = true,
            }
        }
        if self.publisher.in_flight() == 0 {
            self.settle_batch();
            if self.creating_topics.is_none() && Instant::now() >= self.retry_at && !self.queue.is_empty() {
                if self.has_topics { self.send_batch() } else { self.create_topics() }
            }
        }
        if !self.queue.is_empty() && self.last_progress.elapsed() > OUTAGE_AFTER && !self.is_in_outage {
            self.fail("the broker does not answer");
        }
        while self.bytes > self.budget_bytes
            && self.is_in_outage
            && let Some(&oldest) = self.queue.keys().next()
        {
            self.remove(oldest);
            self.service.eviction(KAFKA_OUTBOX, 1);
        }
        self.queue.len() < count
    }

    fn settle_batch(&mut self) {
        let Some(through) = self.sent_through.take() else { return };
        if self.publisher.take_failures() > 0 {
            // The first may be one that the broker will never take, and must not hold up the others.
            if let Some(first) = self.queue.values().next().map(|queued| queued.result.clone()) {
                self.add(first);
            }
            self.has_topics = false;
            return self.fail("the broker did not take them");
        }
        while let Some(&place) = self.queue.keys().next().filter(|&&place| place <= through) {
            self.remove(place);
        }
        self.last_progress = Instant::now();
        if std::mem::take(&mut self.is_in_outage) {
            info!("Kafka takes alerts again");
        }
    }

    fn send_batch(&mut self) {
        let count = if self.is_in_outage { 1 } else { BATCH_RESULTS };
        for (&place, Queued { result, .. }) in self.queue.iter().take(count) {
            let sent = match result {
                Unsent::Alert(alert) => self.publisher.send_alert(alert),
                Unsent::Run(run) => self.publisher.send_run(run),
            };
            match sent {
                Ok(()) => self.sent_through = Some(place),
                // The publisher's queue is full; the rest goes in the next batch.
                Err(_) if self.sent_through.is_some() => return,
                Err(error) => {
                    // An empty queue refuses only what can never be sent, and that must not hold up the rest.
                    warn!("a result cannot be sent to Kafka: {error:#}");
                    self.service.delivery_error("kafka");
                    return self.remove(place);
                }
            }
        }
    }

    fn fail(&mut self, reason: &str) {
        self.service.delivery_error("kafka");
        self.retry_at = Instant::now() + RETRY;
        if !std::mem::replace(&mut self.is_in_outage, true) {
            warn!("alerts wait for Kafka, and still go to stdout: {reason}");
        }
    }
}

impl Sink for Outbox {
    fn queue(&mut self, output: &Output) {
        for published in &output.alerts {
            self.add(Unsent::Alert(published.alert.clone().into()));
        }
        for run in &output.runs {
            self.add(Unsent::Run(run.record.clone().into()));
        }
    }

    fn send(&mut self) -> Result<bool> {
        Ok(self.pump())
    }

    /// Only a broker that is taking results is waited for.
    fn asks_for_pause(&self) -> bool {
        (self.queue.len() > BATCH_RESULTS || self.bytes > self.budget_bytes) && !self.is_in_outage
    }

    fn flush(&mut self, deadline: Instant) -> Result<bool> {
        let count = self.queue.len();
        self.retry_at = Instant::now();
        while !self.queue.is_empty() && Instant::now() < deadline {
            self.pump();
            thread::sleep(FLUSH_POLL);
        }
        if !self.queue.is_empty() {
            warn!("{} results have not reached Kafka; with --state-dir the next start sends them", self.queue.len());
        }
        Ok(self.queue.len() < count)
    }

    fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.unsent = self.queue.values().map(|queued| queued.result.clone()).collect();
    }

    fn resume(&mut self, checkpoint: &mut Checkpoint) {
        for result in std::mem::take(&mut checkpoint.unsent) {
            self.add(result);
        }
    }
}
