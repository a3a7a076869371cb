//! Questions to the brokers: which partitions there are, where they end, and what a group has committed.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{Offset, TopicPartitionList};

use super::client::Context;
use super::trouble::{self, Failure};
use crate::config::StartFrom;
use crate::service::now_ms;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Partition {
    pub topic: String,
    pub number: i32,
}

impl Partition {
    pub fn all(topic: &str, count: usize) -> impl Iterator<Item = Partition> {
        (0..count as i32).map(move |number| Partition { topic: topic.to_owned(), number })
    }
}

impl std::fmt::Display for Partition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "topic {} partition {}", self.topic, self.number)
    }
}

pub fn list<'a>(offsets: impl IntoIterator<Item = (&'a Partition, Offset)>) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition(&partition.topic, partition.number).set_offset(offset)?;
    }
    Ok(list)
}

/// Serves the callbacks of a consumer that reads nothing, for as long as given. Returns the distinct errors that came.
pub fn serve(consumer: &BaseConsumer<Context>, duration: Duration) -> Vec<RDKafkaErrorCode> {
    let (started, mut codes) = (Instant::now(), Vec::new());
    while let Some(left) = duration.checked_sub(started.elapsed())
        && let Some(polled) = consumer.poll(left)
    {
        let code = polled.err().and_then(|error| error.rdkafka_error_code());
        codes.extend(code.filter(|code| !codes.contains(code)));
    }
    codes
}

/// Waits until a broker answers, or says why none does. Returns the number of brokers.
pub fn connect(consumer: &BaseConsumer<Context>, topic: &str, timeout: Duration) -> Result<usize> {
    let (context, started) = (consumer.context(), Instant::now());
    let mut patience = Duration::from_millis(500);
    loop {
        if let Ok(metadata) =
            consumer.fetch_metadata(Some(topic), patience.min(timeout.saturating_sub(started.elapsed())))
        {
            return Ok(metadata.brokers().len().max(1));
        }
        serve(consumer, Duration::from_millis(20));
        if context.was_refused_entry() {
            bail!("Kafka at {} refused the credentials{}", context.brokers(), context.reason());
        }
        if started.elapsed() >= timeout {
            let help = "help: check --brokers, and for TLS or SASL the settings security.protocol and ssl.*";
            bail!("cannot reach Kafka at {}{}\n  {help}", context.brokers(), context.reason());
        }
        patience = REQUEST_TIMEOUT.min(patience * 2);
    }
}

/// `None` if there is no such topic.
pub fn partition_count<C: ConsumerContext>(consumer: &BaseConsumer<C>, topic: &str) -> Result<Option<usize>> {
    let metadata = consumer.fetch_metadata(Some(topic), REQUEST_TIMEOUT).map_err(Failure::from)?;
    let Some(found) = metadata.topics().first() else { return Ok(None) };
    match found.error().map(RDKafkaErrorCode::from) {
        None => Ok(Some(found.partitions().len())),
        Some(RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::LeaderNotAvailable) => Ok(None),
        Some(RDKafkaErrorCode::TopicAuthorizationFailed) => bail!("this Kafka user lacks Describe on topic {topic}"),
        Some(code) => bail!("cannot use topic {topic}: {}", trouble::words(code)),
    }
}

/// Each partition's offset at `Beginning`, at `End`, or at a time given as `Offset(ms)`; -1 if that is past the end.
/// For a `read_committed` consumer the end is the start of the oldest open transaction.
pub fn offsets_at<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    partitions: &[Partition],
    at: Offset,
) -> Result<Vec<i64>> {
    if partitions.is_empty() {
        return Ok(Vec::new());
    }
    let question = list(partitions.iter().map(|partition| (partition, at)))?;
    let answer = consumer.offsets_for_times(question, REQUEST_TIMEOUT).map_err(Failure::from)?;
    let offsets = answers(&answer, partitions)?;
    let is_unanswered = |offset: &Option<_>| offset.is_none() && !matches!(at, Offset::Offset(_));
    if let Some(index) = offsets.iter().position(is_unanswered) {
        bail!("{} has no leader", partitions[index]);
    }
    Ok(offsets.into_iter().map(|offset| offset.map_or(-1, |(offset, _)| offset)).collect())
}

/// The offset in each partition at which reading begins.
pub fn starts(consumer: &BaseConsumer<Context>, partitions: &[Partition], from: StartFrom) -> Result<Vec<i64>> {
    let time_ms = match from {
        StartFrom::Oldest => return offsets_at(consumer, partitions, Offset::Beginning),
        StartFrom::Now => return offsets_at(consumer, partitions, Offset::End),
        StartFrom::Ago(span) => now_ms().saturating_sub(span.ms).max(0),
    };
    let ends = offsets_at(consumer, partitions, Offset::End)?;
    let found = offsets_at(consumer, partitions, Offset::Offset(time_ms))?;
    Ok(found.into_iter().zip(ends).map(|(found, end)| if found < 0 { end } else { found }).collect())
}

/// Each partition's committed offset and its metadata. A `read_committed` consumer waits for open transactions.
pub fn committed<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    partitions: &[Partition],
) -> Result<Vec<Option<(i64, String)>>> {
    if partitions.is_empty() {
        return Ok(Vec::new());
    }
    let question = list(partitions.iter().map(|partition| (partition, Offset::Invalid)))?;
    answers(&consumer.committed_offsets(question, REQUEST_TIMEOUT).map_err(Failure::from)?, partitions)
}

/// How far the consumer has read, transaction markers included. Partitions that gave nothing yet are left out.
pub fn positions<C: ConsumerContext>(consumer: &BaseConsumer<C>) -> Result<Vec<(Partition, i64)>> {
    let positions = consumer.position().map_err(Failure::from)?;
    let known = positions.elements().into_iter().filter_map(|entry| match entry.offset() {
        Offset::Offset(offset) => {
            Some((Partition { topic: entry.topic().to_owned(), number: entry.partition() }, offset))
        }
        _ => None,
    });
    Ok(known.collect())
}

fn answers(list: &TopicPartitionList, partitions: &[Partition]) -> Result<Vec<Option<(i64, String)>>> {
    let answer = |partition: &Partition| {
        let entry = list.find_partition(&partition.topic, partition.number);
        let entry = entry.ok_or(KafkaError::OffsetFetch(RDKafkaErrorCode::UnknownPartition))?;
        entry.error()?;
        Ok(match entry.offset() {
            Offset::Offset(offset) => Some((offset, entry.metadata().to_owned())),
            _ => None,
        })
    };
    Ok(partitions.iter().map(answer).collect::<Result<_, KafkaError>>().map_err(Failure::from)?)
}
