//! Reads correlator state and bookmarks back from their compacted topics.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{Message, Offset};

use super::Pipeline;
use super::client::Settings;
use super::cluster::{self, Partition};
use super::stage::Pulse;

const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// Takes the index of a partition, a key, and its value unless it was deleted.
pub type Restore<'a> = dyn FnMut(usize, &str, Option<&[u8]>) -> Result<()> + 'a;

/// Passes on every committed entry of the numbered partitions, oldest first.
pub fn read(pipeline: &Pipeline, topic: &str, numbers: &[i32], pulse: &Pulse, restore: &mut Restore<'_>) -> Result<()> {
    let partitions: Vec<_> = numbers.iter().map(|&number| Partition { topic: topic.into(), number }).collect();
    let written = pulse.retry(|_| true, || cluster::offsets_at(&pipeline.observer, &partitions, Offset::End))?;
    if written.iter().all(|end| *end == 0) {
        return Ok(());
    }
    let settings = Settings::consumer(&pipeline.config.kafka.group, pipeline.budget.matches_queue)
        .fetching(pipeline.budget.fetches);
    let consumer = pipeline.connection.consumer(&settings.fix("enable.partition.eof", true))?;

    // An open transaction hides all that follows it, committed or not, so those of earlier owners must end first.
    pulse.retry(
        |_| true,
        || {
            let stable = cluster::offsets_at(&consumer, &partitions, Offset::End)?;
            let is_settled = stable.iter().zip(&written).all(|(stable, written)| stable >= written);
            ensure!(is_settled, "another replica's transaction on topic {topic} is still open");
            Ok(())
        },
    )?;

    let filled = partitions.iter().zip(&written).filter(|(_, end)| **end > 0).map(|(partition, _)| partition);
    let mut unfinished: Vec<i32> = filled.clone().map(|partition| partition.number).collect();
    consumer.assign(&cluster::list(filled.map(|partition| (partition, Offset::Beginning)))?)?;
    let mut heard_at = Instant::now();
    while !unfinished.is_empty() {
        pulse.heartbeat.beat();
        ensure!(!pulse.service.is_stopping(), "stopped while loading state");
        ensure!(heard_at.elapsed() < LONGEST_SILENCE, "cannot read topic {topic}{}", consumer.context().reason());
        match consumer.poll(Duration::from_millis(100)) {
            Some(Ok(message)) => {
                heard_at = Instant::now();
                if let Some(slot) = numbers.iter().position(|&number| number == message.partition()) {
                    restore(slot, &String::from_utf8_lossy(message.key().unwrap_or_default()), message.payload())?;
                }
            }
            Some(Err(KafkaError::PartitionEOF(finished))) => unfinished.retain(|&number| number != finished),
            Some(Err(KafkaError::MessageConsumption(RDKafkaErrorCode::TopicAuthorizationFailed))) => {
                bail!("this Kafka user lacks Read on topic {topic}")
            }
            Some(Err(_)) | None => {}
        }
    }
    Ok(())
}
