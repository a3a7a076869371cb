//! Sends results to Kafka outside any transaction, for the sidecar and `scan --publish`.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use flakewatch_rules::{Alert, RunRecord};
use rdkafka::producer::{Producer, ThreadedProducer};

use super::client::{Connection, Context, Settings};
use super::result_record::ResultRecord;
use super::topics::{self, Topics};
use super::{cluster, trouble};
use crate::config::KafkaConfig;

const QUEUE_BYTES: usize = 8 << 20;

pub struct Publisher {
    connection: Connection,
    topics: Topics,
    producer: ThreadedProducer<Context>,
}

impl Publisher {
    /// Does not wait for a broker.
    pub fn new(config: &KafkaConfig) -> Result<Publisher> {
        let (connection, topics) = (Connection::new(config)?, Topics::new(config));
        topics::check_name(&topics.alerts.name)?;
        topics::check_name(&topics.runs.name)?;
        // A record waits for as long as the brokers are away.
        let settings = Settings::producer(QUEUE_BYTES).prefer("message.timeout.ms", 0);
        let producer = connection.create(&settings, connection.context())?;
        Ok(Publisher { connection, topics, producer })
    }

    /// Waits up to `timeout` for a broker, then creates the alerts and runs topics if they are missing.
    pub fn ensure_topics(&self, timeout: Duration) -> Result<()> {
        let consumer = self.connection.consumer(&Settings::default())?;
        cluster::connect(&consumer, &self.topics.alerts.name, timeout)?;
        topics::ensure(&self.connection, &consumer, &[&self.topics.alerts, &self.topics.runs])
    }

    /// Fails at once when the queue is full.
    pub fn send_alert(&self, alert: &Alert) -> Result<()> {
        self.send(&ResultRecord::of_alert(alert, &self.topics)?)
    }

    pub fn send_run(&self, run: &RunRecord) -> Result<()> {
        self.send(&ResultRecord::of_run(run, &self.topics)?)
    }

    pub fn in_flight(&self) -> usize {
        self.producer.in_flight_count().max(0) as usize
    }

    /// How many records the brokers refused since the last call.
    pub fn take_failures(&self) -> u64 {
        let failures = self.producer.context().take_failed_deliveries();
        if failures > 0 {
            trouble::warn_rarely("publish", format_args!("Kafka refused a record{}", self.producer.context().reason()));
        }
        failures
    }

    /// Waits until every record is either delivered or counted in `take_failures`.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        let (context, started) = (self.producer.context(), Instant::now());
        while self.in_flight() > 0 && started.elapsed() < timeout {
            std::thread::sleep(Duration::from_millis(2));
        }
        let waiting = self.in_flight();
        ensure!(waiting == 0, "{waiting} records did not reach Kafka at {}{}", context.brokers(), context.reason());
        Ok(())
    }

    fn send(&self, record: &ResultRecord<'_>) -> Result<()> {
        let sent = self.producer.send(record.to_send());
        sent.map_err(|(error, _)| anyhow!("cannot write to topic {}: {}", record.topic, trouble::Failure::from(error)))
    }
}
