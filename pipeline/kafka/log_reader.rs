//! Reads log topics once, up to where they end now, for `scan --from-topic`. It joins no group and writes nothing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use flakewatch_rules::Record;
use foldhash::HashMap;
use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;

use super::client::{Connection, Context, Settings};
use super::cluster::{self, Partition};
use super::fetcher::Fetcher;
use super::log_topics::LogTopics;
use super::pulse::PATIENCE;
use super::topics::Topics;
use super::trouble::Failure;
use crate::config::{Config, StartFrom};

const WAIT: Duration = Duration::from_millis(50);

pub struct LogReader {
    /// Those that hold something to read.
    pub partitions: Vec<Partition>,
    /// Where each of them ended at the start, until it is read that far.
    ends: Vec<Option<i64>>,
    fetcher: Fetcher<Context>,
    consumer: Arc<BaseConsumer<Context>>,
}

impl LogReader {
    /// `wanted` are names and globs.
    pub fn new(config: &Config, wanted: &[String], from: StartFrom) -> Result<LogReader> {
        let (connection, own) = (Connection::new(&config.kafka)?, Topics::new(&config.kafka));
        let log_topics = LogTopics::new(wanted, &own)?;
        // librdkafka wants a group's name even where it joins none.
        let settings = Settings::consumer(&config.kafka.group, config.memory_bytes() / 16)
            .fetching(config.memory_bytes() / 512)
            .fix("auto.offset.reset", "error");
        let consumer = Arc::new(connection.consumer(&settings)?);
        cluster::connect(&consumer, &own.alerts.name, cluster::CONNECT_TIMEOUT)?;
        let found = log_topics.find(&consumer)?;
        found.require_named(&connection.brokers)?;
        ensure!(found.unmatched.is_empty(), "no log topic fits {}", found.unmatched.join(" or "));

        let all = found.partitions();
        let starts = cluster::starts(&consumer, &all, from)?;
        let ends = cluster::offsets_at(&consumer, &all, Offset::End)?;
        let filled: Vec<_> = all.into_iter().zip(starts).zip(ends).filter(|((_, start), end)| start < end).collect();
        let fetcher = Fetcher::new(consumer.clone())?;
        filled.iter().try_for_each(|((partition, _), _)| fetcher.divert(partition))?;
        consumer.assign(&cluster::list(
            filled.iter().map(|((partition, start), _)| (partition, Offset::Offset(*start))),
        )?)?;
        let (partitions, ends) = filled.into_iter().map(|((partition, _), end)| (partition, Some(end))).unzip();
        Ok(LogReader { partitions, ends, fetcher, consumer })
    }

    /// Passes on each record, with the index of its partition.
    pub fn read(&mut self, each: &mut dyn FnMut(usize, &Record<'_>)) -> Result<()> {
        let index_of: HashMap<Partition, usize> = self.partitions.iter().cloned().zip(0..).collect();
        // So that no topic's name is compared for each record.
        let mut index_by_id = HashMap::default();
        let (mut heard_at, mut looked_at) = (Instant::now(), Instant::now());
        while self.ends.iter().any(Option::is_some) {
            let batch = self.fetcher.next(WAIT);
            for fetched in batch {
                if let Some(code) = fetched.error() {
                    check(&Failure::new(code, String::new()))?;
                    continue;
                }
                let look_up = || index_of.get(&fetched.partition()?).copied();
                let index = *index_by_id.entry(fetched.partition_id()).or_insert_with(look_up);
                if let Some(index) = index.filter(|&index| Some(fetched.offset()) < self.ends[index]) {
                    fetched.as_record(|record| each(index, record));
                }
            }
            if !batch.is_empty() {
                heard_at = Instant::now();
            }
            let context = self.consumer.context();
            ensure!(heard_at.elapsed() < PATIENCE, "Kafka at {} sends no more{}", context.brokers(), context.reason());
            if looked_at.elapsed() >= WAIT {
                self.drop_finished(&index_of)?;
                looked_at = Instant::now();
            }
        }
        Ok(())
    }

    /// Goes by the consumer's positions, since only they pass transaction markers.
    fn drop_finished(&mut self, index_of: &HashMap<Partition, usize>) -> Result<()> {
        while let Some(Err(error)) = self.consumer.poll(Duration::ZERO) {
            check(&error.into())?;
        }
        for (partition, position) in cluster::positions(&self.consumer)? {
            if index_of.get(&partition).and_then(|&index| self.ends[index].take_if(|end| position >= *end)).is_some() {
                self.consumer.pause(&cluster::list([(&partition, Offset::Invalid)])?)?;
            }
        }
        Ok(())
    }
}

/// librdkafka mends other failures by itself.
fn check(failure: &Failure) -> Result<()> {
    match failure.code {
        Some(RDKafkaErrorCode::TopicAuthorizationFailed) => bail!("this Kafka user lacks Read on it"),
        _ if failure.is_offset_gone() => bail!("records were deleted before they were read; begin later, with --since"),
        _ => Ok(()),
    }
}
