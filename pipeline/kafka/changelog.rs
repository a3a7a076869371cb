//! Reads correlator state and bookmarks back from their compacted topics.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{Message, Offset};

use super::client::Settings;
use super::cluster::{self, Partition};
use super::pipeline::Pipeline;
use super::pulse::{PATIENCE, Pulse};

/// Takes the index of a partition, a key, and its value unless it was deleted.
pub type Restore<'a> = dyn FnMut(usize, &str, Option<&[u8]>) -> Result<()> + 'a;

/// Passes on every committed entry of the numbered partitions, oldest first. Waits for the transactions that are open now.
pub fn read(pipeline: &Pipeline, topic: &str, numbers: &[i32], pulse: &Pulse, restore: &mut Restore<'_>) -> Result<()> {
    let partitions: Vec<_> = numbers.iter().map(|&number| Partition { topic: topic.into(), number }).collect();
    let written = pulse.retry(|_| true, || cluster::offsets_at(&pipeline.observer, &partitions, Offset::End))?;
    if written.iter().all(|end| *end == 0) {
        return Ok(());
    }
    let settings = Settings::consumer(&pipeline.config.kafka.group, pipeline.budget.matches_queue)
        .fetching(pipeline.budget.fetches);
    let consumer = pipeline.connection.consumer(&settings.fix("enable.partition.eof", true))?;

    let mut unfinished: Vec<(Partition, i64)> =
        partitions.into_iter().zip(written).filter(|(_, end)| *end > 0).collect();
    consumer.assign(&cluster::list(unfinished.iter().map(|(partition, _)| (partition, Offset::Beginning)))?)?;
    let mut heard_at = Instant::now();
    while !unfinished.is_empty() {
        pulse.heartbeat.beat();
        ensure!(!pulse.service.is_stopping(), "stopped while loading state");
        ensure!(
            heard_at.elapsed() < PATIENCE,
            "cannot read topic {topic} to its end, on which a transaction may be open{}",
            consumer.context().reason()
        );
        match consumer.poll(Duration::from_millis(100)) {
            Some(Ok(message)) => {
                heard_at = Instant::now();
                if let Some(slot) = numbers.iter().position(|&number| number == message.partition()) {
                    restore(slot, &String::from_utf8_lossy(message.key().unwrap_or_default()), message.payload())?;
                }
                // Other replicas may keep writing, so a pause need never come.
                unfinished
                    .retain(|(awaited, end)| awaited.number != message.partition() || message.offset() + 1 < *end);
            }
            Some(Err(KafkaError::MessageConsumption(RDKafkaErrorCode::TopicAuthorizationFailed))) => {
                bail!("this Kafka user lacks Read on topic {topic}")
            }
            // The end of a partition proves nothing: an open transaction makes it early, and so does a new leader.
            Some(Err(_)) | None => {
                for (partition, position) in cluster::positions(&consumer)? {
                    unfinished.retain(|(awaited, end)| *awaited != partition || position < *end);
                }
            }
        }
    }
    Ok(())
}
