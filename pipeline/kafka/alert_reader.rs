//! Reads published alerts and run results, for `tail`, `ui` and `demo`. It joins no group and commits nothing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use flakewatch_rules::{Alert, RunRecord};
use jiff::Timestamp;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset};
use serde::Deserialize;

use super::client::{Connection, Context, Settings};
use super::cluster::{self, Partition};
use super::topic_id;
use super::topics::{self, Topics};
use super::trouble::{self, Failure};
use crate::config::{KafkaConfig, StartFrom};

const SCHEMA: u32 = 1;
const QUEUE_BYTES: usize = 4 << 20;
const LOOK_FOR_PARTITIONS_EVERY: Duration = Duration::from_secs(3);

pub enum Item {
    Alert(Box<Alert>),
    Run(Box<RunRecord>),
}

pub struct AlertReader {
    consumer: BaseConsumer<Context>,
    /// The alerts topic first, each with the number of its partitions that are being read.
    topics: Vec<(String, usize)>,
    /// As of the last look. A topic that is made anew has another.
    topic_ids: HashMap<String, u128>,
    /// The ends that are still to be reached.
    behind: HashMap<Partition, i64>,
    looked_at: Instant,
    outage: Option<String>,
    written_at: Option<Timestamp>,
}

impl AlertReader {
    /// Fails if no broker answers. A topic that is missing is waited for.
    pub fn new(config: &KafkaConfig, from: StartFrom, with_runs: bool) -> Result<AlertReader> {
        let Topics { alerts, runs, .. } = Topics::new(config);
        topics::check_name(&alerts.name)?;
        // librdkafka wants a group's name even where it joins none.
        let consumer = Connection::new(config)?.consumer(&Settings::consumer(&config.group, QUEUE_BYTES))?;
        cluster::connect(&consumer, &alerts.name, cluster::CONNECT_TIMEOUT)?;
        let topics =
            [Some(alerts), with_runs.then_some(runs)].into_iter().flatten().map(|topic| (topic.name, 0)).collect();
        let mut reader = AlertReader {
            consumer,
            topics,
            topic_ids: HashMap::new(),
            behind: HashMap::new(),
            looked_at: Instant::now(),
            outage: None,
            written_at: None,
        };
        let starts = reader.add_partitions(from)?;
        if let (name, 0) = &reader.topics[0] {
            tracing::warn!("topic {name} does not exist yet; `flakewatch run` creates it");
        }
        if from != StartFrom::Now {
            reader.mark_end()?;
            reader.behind.retain(|partition, end| starts.get(partition).is_none_or(|start| start < end));
        }
        Ok(reader)
    }

    /// `None` if nothing came in time. An error will not pass: a right is missing, or a record is of a newer format.
    pub fn next(&mut self, timeout: Duration) -> Result<Option<Item>> {
        let started = Instant::now();
        while let Some(polled) = self.consumer.poll(timeout.saturating_sub(started.elapsed())) {
            match polled.map_err(Failure::from) {
                Ok(message) => {
                    let (topic, number, next) = (message.topic(), message.partition(), message.offset() + 1);
                    self.behind.retain(|at, end| at.number != number || at.topic != topic || next < *end);
                    if let Some(item) = decode(&message, topic == self.topics[0].0)? {
                        let written_ms = message.timestamp().to_millis();
                        self.written_at = written_ms.and_then(|ms| Timestamp::from_millisecond(ms).ok());
                        return Ok(Some(item));
                    }
                }
                Err(Failure { code: Some(RDKafkaErrorCode::TopicAuthorizationFailed), .. }) => {
                    let names: Vec<&str> = self.topics.iter().map(|(name, _)| name.as_str()).collect();
                    bail!("this Kafka user lacks Read on topic {}", names.join(" or "));
                }
                // librdkafka mends the rest by itself. An outage is reported below.
                Err(_) => {}
            }
        }
        for (partition, position) in cluster::positions(&self.consumer)? {
            if self.behind.get(&partition).is_some_and(|end| position >= *end) {
                self.behind.remove(&partition);
            }
        }
        if self.looked_at.elapsed() >= LOOK_FOR_PARTITIONS_EVERY {
            self.outage = self.add_partitions(StartFrom::Oldest).err().map(|error| {
                let context = self.consumer.context();
                format!("cannot read Kafka at {}, still trying: {error:#}{}", context.brokers(), context.reason())
            });
            if let Some(outage) = &self.outage {
                trouble::warn_rarely("read", outage);
            }
            self.looked_at = Instant::now();
        }
        Ok(None)
    }

    /// When the last item that `next` gave was written to its topic.
    pub fn written_at(&self) -> Option<Timestamp> {
        self.written_at
    }

    /// Whether all was read that the topics held at the start, or at the last `mark_end`.
    pub fn is_caught_up(&self) -> bool {
        self.behind.is_empty()
    }

    /// Why Kafka could not be read at the last look.
    pub fn outage(&self) -> Option<&str> {
        self.outage.as_deref()
    }

    pub fn mark_end(&mut self) -> Result<()> {
        let partitions: Vec<_> = self.topics.iter().flat_map(|(name, count)| Partition::all(name, *count)).collect();
        let firsts = cluster::offsets_at(&self.consumer, &partitions, Offset::Beginning)?;
        let ends = cluster::offsets_at(&self.consumer, &partitions, Offset::End)?;
        let filled = partitions.into_iter().zip(ends).zip(firsts).filter(|((_, end), first)| first < end);
        self.behind = filled.map(|(end, _)| end).collect();
        Ok(())
    }

    /// Returns where the new ones start.
    fn add_partitions(&mut self, from: StartFrom) -> Result<HashMap<Partition, i64>> {
        let mut starts = HashMap::new();
        for (name, known) in &mut self.topics {
            let count = cluster::partition_count(&self.consumer, name)?.unwrap_or(0);
            // librdkafka does not always notice, and would wait at the old topic's offsets.
            if count > 0
                && let Ok(id) = topic_id::of(&self.consumer, name)
                && self.topic_ids.insert(name.clone(), id).is_some_and(|old| old != id)
            {
                let old: Vec<_> = Partition::all(name, *known).collect();
                self.consumer.incremental_unassign(&cluster::list(old.iter().map(|at| (at, Offset::Invalid)))?)?;
                self.behind.retain(|at, _| at.topic != *name);
                *known = 0;
            }
            if count > *known {
                let added: Vec<_> = Partition::all(name, count).skip(*known).collect();
                let offsets = cluster::starts(&self.consumer, &added, from)?;
                let list = cluster::list(added.iter().zip(offsets.iter().copied().map(Offset::Offset)))?;
                self.consumer.incremental_assign(&list)?;
                starts.extend(added.into_iter().zip(offsets));
                *known = count;
            }
        }
        Ok(starts)
    }
}

fn decode(message: &BorrowedMessage<'_>, is_alert: bool) -> Result<Option<Item>> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }
    let Some(json) = message.payload() else { return Ok(None) };
    let place = || format!("topic {} partition {} offset {}", message.topic(), message.partition(), message.offset());
    if let Ok(Version { schema }) = serde_json::from_slice(json)
        && schema > SCHEMA
    {
        bail!("{} has schema {schema}, and this flakewatch reads up to {SCHEMA}; upgrade it", place());
    }
    let item = if is_alert {
        serde_json::from_slice(json).map(Item::Alert)
    } else {
        serde_json::from_slice(json).map(Item::Run)
    };
    if item.is_err() {
        trouble::warn_rarely(
            "decode",
            format_args!("skipping records that flakewatch did not write, such as {}", place()),
        );
    }
    Ok(item.ok())
}
