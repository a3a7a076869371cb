//! A stage's place in its consumer group.
//!
//! rdkafka calls back from inside `poll`, where a stage's state is out of reach. The callback here only notes the
//! change. librdkafka holds the rebalance until the stage's loop has dealt with it and assigned or unassigned.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rdkafka::client::OAuthToken;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, ConsumerGroupMetadata};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, TopicPartitionList};

use super::client::Context;
use super::cluster::Partition;
use crate::service::lock;

pub struct Assignment {
    pub partitions: Vec<Partition>,
    /// Taken when the partitions were given. A consumer that has dropped out of its group reports no generation at
    /// all, and brokers do not fence a commit that names none.
    pub generation: Arc<ConsumerGroupMetadata>,
}

pub enum Change {
    Assigned(Assignment),
    Revoked,
}

pub struct Membership {
    pub client: Context,
    change: Mutex<Option<Change>>,
    is_leaving: AtomicBool,
    has_served: AtomicBool,
}

impl Membership {
    pub fn new(client: Context) -> Membership {
        Membership {
            client,
            change: Mutex::new(None),
            is_leaving: AtomicBool::new(false),
            has_served: AtomicBool::new(false),
        }
    }

    pub fn take_change(&self) -> Option<Change> {
        lock(&self.change).take()
    }

    /// Whether a poll has served a notice since the last call. It then returns nothing, as on an empty queue.
    pub fn take_served(&self) -> bool {
        self.has_served.swap(false, Ordering::Relaxed)
    }

    /// From now on rebalances are answered at once, as closing the consumer needs.
    pub fn leave(&self) {
        self.is_leaving.store(true, Ordering::Relaxed);
    }
}

impl ConsumerContext for Membership {
    fn rebalance(&self, consumer: &BaseConsumer<Self>, event: RDKafkaRespErr, list: &mut TopicPartitionList) {
        if self.is_leaving.load(Ordering::Relaxed) {
            // If this fails, the group lets go of the member when its session ends.
            let _ = consumer.unassign();
            return;
        }
        let change = match (event, consumer.group_metadata()) {
            (RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS, Some(generation)) => {
                let entries = list.elements().into_iter();
                let partitions =
                    entries.map(|entry| Partition { topic: entry.topic().into(), number: entry.partition() });
                Change::Assigned(Assignment { partitions: partitions.collect(), generation: Arc::new(generation) })
            }
            _ => Change::Revoked,
        };
        *lock(&self.change) = Some(change);
    }
}

impl ClientContext for Membership {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.has_served.store(true, Ordering::Relaxed);
        self.client.log(level, facility, message);
    }

    fn stats_raw(&self, _: &[u8]) {}

    fn error(&self, error: KafkaError, reason: &str) {
        self.has_served.store(true, Ordering::Relaxed);
        self.client.error(error, reason);
    }

    fn generate_oauth_token(&self, config: Option<&str>) -> Result<OAuthToken, Box<dyn Error>> {
        self.client.generate_oauth_token(config)
    }
}
