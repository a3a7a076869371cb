//! What the threads of the Kafka pipeline share, and what must exist before they start.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::RDKafkaErrorCode;

use super::client::{Connection, Context, Settings};
use super::cluster::{self, Partition};
use super::progress::Progress;
use super::topics::{self, Topics};
use super::{bookmark, trouble};
use crate::config::Config;
use crate::service::Service;

pub struct Pipeline {
    pub config: Config,
    pub service: Service,
    pub connection: Connection,
    pub topics: Topics,
    pub budget: Budget,
    /// Outside the group and `read_uncommitted`, so it sees true ends and never waits for a transaction.
    pub observer: BaseConsumer<Context>,
    pub progress: Arc<Progress>,
}

/// Shares of the memory budget, in bytes. Correlators take a quarter. The rest is left for what librdkafka keeps beside
/// each queued record, for fetches being unpacked, and for the batch being committed.
pub struct Budget {
    pub detectors: usize,
    pub log_queue: usize,
    pub matches_queue: usize,
    pub output_queue: usize,
    /// What a stage asks of all brokers at once. A fetch is unpacked whole, and one of repeated lines then takes 300
    /// times its size.
    pub fetches: usize,
}

impl Budget {
    fn new(bytes: usize) -> Budget {
        Budget {
            detectors: bytes / 8,
            log_queue: bytes / 16,
            matches_queue: bytes / 128,
            output_queue: bytes / 32,
            fetches: bytes / 512,
        }
    }
}

impl Pipeline {
    pub fn new(config: &Config, service: &Service, progress: Arc<Progress>) -> Result<Pipeline> {
        let (connection, topics) = (Connection::new(&config.kafka)?, Topics::new(&config.kafka));
        ensure!(!config.kafka.topics.is_empty(), "no log topic is set; give --topic NAME");
        let own = topics.all().map(|topic| &topic.name);
        for (index, name) in own.iter().enumerate() {
            topics::check_name(name)?;
            ensure!(
                !config.kafka.topics.contains(name),
                "flakewatch writes topic {name}, so it cannot also be a log topic"
            );
            ensure!(
                !own[..index].contains(name),
                "topic {name} would hold both results and state; choose another --alerts-topic"
            );
        }
        for name in &config.kafka.topics {
            topics::check_name(name)?;
            service.add_source(name);
        }
        let observer = connection
            .consumer(&Settings::consumer(&config.kafka.group, 0).fix("isolation.level", "read_uncommitted"))?;
        let budget = Budget::new(config.memory_bytes());
        Ok(Pipeline {
            config: config.clone(),
            service: service.clone(),
            connection,
            topics,
            budget,
            observer,
            progress,
        })
    }

    /// Checks and creates what the stages need. Returns the number of brokers.
    pub fn prepare(&self) -> Result<usize> {
        let kafka = &self.config.kafka;
        let brokers = cluster::connect(&self.observer, &kafka.topics[0], cluster::CONNECT_TIMEOUT)?;
        let mut partitions = Vec::new();
        for topic in &kafka.topics {
            let Some(count) = cluster::partition_count(&self.observer, topic)? else {
                bail!(
                    "the log topic {topic} does not exist at {}; create it, or check --topic",
                    self.connection.brokers
                );
            };
            partitions.extend(Partition::all(topic, count));
        }
        topics::ensure(&self.connection, &self.observer, &self.topics.all())?;
        // A new cluster takes a while to set up its group coordinator.
        let started = Instant::now();
        while let Err(error) = bookmark::start_new_group(&self.observer, &partitions, kafka.start_from) {
            // A user without the right is not told the group's coordinator. The call then only times out, and the
            // refusal comes with the next poll.
            let mut codes = cluster::serve(&self.observer, Duration::from_millis(200));
            codes.extend(trouble::code_of(&error));
            let is_refused = codes.contains(&RDKafkaErrorCode::GroupAuthorizationFailed);
            ensure!(!is_refused, "this Kafka user lacks Read on group {}", kafka.group);
            if started.elapsed() >= 2 * cluster::CONNECT_TIMEOUT {
                return Err(error.context(format!("cannot read the offsets of group {}", kafka.group)));
            }
        }
        Ok(brokers)
    }
}
