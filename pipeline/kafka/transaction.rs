//! A producer whose records and consumed offsets are committed together.
//!
//! There is no abort. After any failure the producer is replaced by one with the same transactional id, and starting
//! that one settles whatever was left open, either way. This also covers a fenced producer and a commit whose outcome
//! is unknown, and its new epoch keeps a delayed request from ending the next transaction.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use rdkafka::TopicPartitionList;
use rdkafka::consumer::ConsumerGroupMetadata;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::producer::{BaseRecord, Producer, ThreadedProducer};

use super::client::{Connection, Context, Settings};
use super::size_limit::{SizeLimits, TooLarge};
use super::trouble::Failure;

/// A crashed replica's open transaction holds up readers until this has passed.
const TIMEOUT: Duration = Duration::from_secs(10);
const STEP: Duration = Duration::from_micros(500);
/// A call that has not returned by now never may.
const DEADLINE: Duration = TIMEOUT.saturating_add(Duration::from_secs(2));
/// Each holds a thread and a producer, which only ending the process gives back.
const MAX_STUCK_CALLS: usize = 16;

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);

pub struct Transactions {
    producer: Arc<ThreadedProducer<Context>>,
    is_started: bool,
    is_open: bool,
    pub limits: SizeLimits,
}

impl Transactions {
    pub fn new(connection: &Connection, id: &str, queue_bytes: usize, limits: SizeLimits) -> Result<Transactions> {
        let settings = limits
            .applied_to(Settings::producer(queue_bytes))
            .fix("transactional.id", id)
            // A new producer starts from the bootstrap servers anyway. One that goes back to them by itself keeps
            // waiting for the group coordinator that it has just let go of.
            .prefer("metadata.recovery.strategy", "none")
            .prefer("transaction.timeout.ms", TIMEOUT.as_millis());
        Ok(Transactions {
            producer: Arc::new(connection.create(&settings, connection.context())?),
            is_started: false,
            is_open: false,
            limits,
        })
    }

    /// Settles the last transaction of this id. Only after that do the bookmarks say where to go on.
    pub fn start(&mut self) -> Result<()> {
        if !self.is_started {
            self.call(|producer| producer.init_transactions(TIMEOUT))?;
            self.is_started = true;
        }
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn take_too_large(&self) -> Option<TooLarge> {
        self.producer.context().take_too_large()
    }

    /// Waits while the queue is full.
    pub fn send(&mut self, mut record: BaseRecord<'_, str, [u8]>) -> Result<()> {
        self.open()?;
        let started = Instant::now();
        loop {
            match self.producer.send(record) {
                Ok(()) => return Ok(()),
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), back))
                    if started.elapsed() < TIMEOUT =>
                {
                    record = back;
                    std::thread::sleep(STEP);
                }
                Err((error, back)) => {
                    if let Some(code) = error.rdkafka_error_code() {
                        self.producer.context().note_refusal(code, back.topic, back.payload.map_or(0, <[u8]>::len));
                    }
                    return self.check(Err(error));
                }
            }
        }
    }

    /// Delivers the records, and then adds the offsets. Some go with every transaction, moved or not: only their
    /// generation lets the brokers stop a replica that has lost its partitions. In this order, a transaction that gets
    /// past that check is already open on every partition that the next owner waits for.
    pub fn prepare(&mut self, offsets: TopicPartitionList, generation: Arc<ConsumerGroupMetadata>) -> Result<()> {
        // rdkafka's own flush waits in steps of 100 ms.
        let started = Instant::now();
        while self.producer.in_flight_count() > 0 {
            if started.elapsed() >= TIMEOUT {
                return self.check(Err(KafkaError::Flush(RDKafkaErrorCode::MessageTimedOut)));
            }
            std::thread::sleep(STEP);
        }
        self.call(move |producer| producer.send_offsets_to_transaction(&offsets, &generation, TIMEOUT))
    }

    /// After an error it is unknown whether the transaction was committed.
    pub fn commit(&mut self) -> Result<()> {
        self.call(|producer| producer.commit_transaction(TIMEOUT))?;
        self.is_open = false;
        Ok(())
    }

    fn open(&mut self) -> Result<()> {
        if !self.is_open {
            self.check(self.producer.begin_transaction())?;
            self.is_open = true;
        }
        Ok(())
    }

    /// After a cut connection, librdkafka can wait for its coordinator for ever, whatever timeout it was given. So the
    /// call runs on a thread that can be left behind. The next producer's epoch fences anything it may still do.
    fn call(&self, call: impl FnOnce(&ThreadedProducer<Context>) -> KafkaResult<()> + Send + 'static) -> Result<()> {
        if RUNNING_CALLS.load(Ordering::Relaxed) > MAX_STUCK_CALLS {
            return Err(KafkaError::Global(RDKafkaErrorCode::Fatal)).context("too many Kafka calls are stuck");
        }
        let (producer, (sender, receiver)) = (self.producer.clone(), mpsc::channel());
        std::thread::Builder::new().name("transaction".into()).spawn(move || {
            RUNNING_CALLS.fetch_add(1, Ordering::Relaxed);
            // Nobody listens if the deadline has passed.
            let _ = sender.send(call(&producer));
            RUNNING_CALLS.fetch_sub(1, Ordering::Relaxed);
        })?;
        self.check(
            receiver.recv_timeout(DEADLINE).unwrap_or(Err(KafkaError::Global(RDKafkaErrorCode::OperationTimedOut))),
        )
    }

    fn check(&self, result: KafkaResult<()>) -> Result<()> {
        result.map_err(|error| Failure::from(error).because(&self.producer.context().reason()).into())
    }
}
