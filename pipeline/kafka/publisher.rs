//! Sends results to Kafka outside any transaction, for the sidecar and `scan --publish`.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use flakewatch_rules::{Alert, RunRecord};
use rdkafka::producer::{Producer, ThreadedProducer};

use super::client::{Connection, Context, Settings};
use super::result_record::ResultRecord;
use super::size_limit::SizeLimits;
use super::topics::{self, Topics};
use super::{cluster, trouble};
use crate::config::KafkaConfig;
use crate::service::lock;

const QUEUE_BYTES: usize = 8 << 20;

pub struct Publisher {
    connection: Connection,
    topics: Topics,
    producer: Mutex<ThreadedProducer<Context>>,
    limits: Mutex<SizeLimits>,
}

fn new_producer(connection: &Connection, limits: &SizeLimits) -> Result<ThreadedProducer<Context>> {
    // A record waits for as long as the brokers are away.
    let settings = Settings::producer(QUEUE_BYTES).prefer("message.timeout.ms", 0);
    connection.create(&limits.applied_to(settings), connection.context())
}

impl Publisher {
    /// Does not wait for a broker.
    pub fn new(config: &KafkaConfig) -> Result<Publisher> {
        let (connection, topics) = (Connection::new(config)?, Topics::new(config));
        topics::check_name(&topics.alerts.name)?;
        topics::check_name(&topics.runs.name)?;
        let limits = SizeLimits::new(&connection);
        let producer = Mutex::new(new_producer(&connection, &limits)?);
        Ok(Publisher { connection, topics, producer, limits: Mutex::new(limits) })
    }

    fn producer(&self) -> MutexGuard<'_, ThreadedProducer<Context>> {
        lock(&self.producer)
    }

    /// After a failure, with nothing in flight. Returns whether what was refused for its size will now be sent smaller.
    pub fn learn_size_limit(&self) -> Result<bool> {
        let Some(too_large) = self.producer().context().take_too_large() else { return Ok(false) };
        let mut limits = lock(&self.limits).clone();
        let is_lower = limits.learn(&self.connection, too_large);
        *self.producer() = new_producer(&self.connection, &limits)?;
        *lock(&self.limits) = limits;
        Ok(is_lower)
    }

    /// Waits up to `timeout` for a broker, then creates the alerts and runs topics if they are missing.
    pub fn ensure_topics(&self, timeout: Duration) -> Result<()> {
        let consumer = self.connection.consumer(&Settings::default())?;
        cluster::connect(&consumer, &self.topics.alerts.name, timeout)?;
        topics::ensure(&self.connection, &consumer, &[&self.topics.alerts, &self.topics.runs])
    }

    /// Fails at once when the queue is full.
    pub fn send_alert(&self, alert: &Alert) -> Result<()> {
        self.send(&ResultRecord::of_alert(alert, &self.topics, &lock(&self.limits))?)
    }

    pub fn send_run(&self, run: &RunRecord) -> Result<()> {
        self.send(&ResultRecord::of_run(run, &self.topics, &lock(&self.limits))?)
    }

    pub fn in_flight(&self) -> usize {
        self.producer().in_flight_count().max(0) as usize
    }

    /// How many records the brokers refused since the last call.
    pub fn take_failures(&self) -> u64 {
        let failures = self.producer().context().take_failed_deliveries();
        if failures > 0 {
            trouble::warn_rarely(
                "publish",
                format_args!("Kafka refused a record{}", self.producer().context().reason()),
            );
        }
        failures
    }

    /// Waits until every record is either delivered or counted in `take_failures`.
    pub fn flush(&self, timeout: Duration) -> Result<()> {
        let started = Instant::now();
        while self.in_flight() > 0 && started.elapsed() < timeout {
            std::thread::sleep(Duration::from_millis(2));
        }
        let waiting = self.in_flight();
        let reason = self.producer().context().reason();
        ensure!(waiting == 0, "{waiting} records did not reach Kafka at {}{reason}", self.connection.brokers);
        Ok(())
    }

    fn send(&self, record: &ResultRecord<'_>) -> Result<()> {
        let sent = self.producer().send(record.to_send());
        sent.map_err(|(error, _)| anyhow!("cannot write to topic {}: {}", record.topic, trouble::Failure::from(error)))
    }
}
