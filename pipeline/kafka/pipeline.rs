//! What the threads of the Kafka pipeline share, and what must exist before they start.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::RDKafkaErrorCode;

use super::client::{Connection, Context, Settings};
use super::cluster;
use super::log_topics::LogTopics;
use super::progress::Progress;
use super::topics::{self, Topics};
use super::{bookmark, trouble};
use crate::config::Config;
use crate::service::{Service, lock};

pub struct Pipeline {
    pub config: Config,
    pub service: Service,
    pub connection: Connection,
    pub topics: Topics,
    pub log_topics: LogTopics,
    /// The log topics as they were last found.
    subscription: Mutex<Arc<BTreeSet<String>>>,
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
                !own[..index].contains(name),
                "topic {name} would hold both results and state; choose another --alerts-topic"
            );
        }
        let log_topics = LogTopics::new(&config.kafka.topics, &topics)?;
        config.kafka.topics.iter().filter(|name| !name.contains('*')).for_each(|name| service.add_source(name));
        let observer = connection
            .consumer(&Settings::consumer(&config.kafka.group, 0).fix("isolation.level", "read_uncommitted"))?;
        let budget = Budget::new(config.memory_bytes());
        Ok(Pipeline {
            config: config.clone(),
            service: service.clone(),
            connection,
            topics,
            log_topics,
            subscription: Mutex::default(),
            budget,
            observer,
            progress,
        })
    }

    pub fn subscription(&self) -> Arc<BTreeSet<String>> {
        lock(&self.subscription).clone()
    }

    pub fn set_subscription(&self, topics: BTreeSet<String>) {
        *lock(&self.subscription) = Arc::new(topics);
    }

    /// Checks and creates what the stages need. Returns the number of brokers.
    pub fn prepare(&self) -> Result<usize> {
        let kafka = &self.config.kafka;
        let brokers = cluster::connect(&self.observer, &self.topics.alerts.name, cluster::CONNECT_TIMEOUT)?;
        let found = self.log_topics.find(&self.observer)?;
        found.require_named(&self.connection.brokers)?;
        self.set_subscription(found.subscription());
        let partitions = found.partitions();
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
