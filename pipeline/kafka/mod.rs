//! The pipeline on Kafka: two transactional stages joined by a topic, each on a thread of its own.

mod admin_token;
mod bookmark;
mod bookmark_topic;
mod changelog;
mod client;
mod cluster;
mod correlate;
mod detect;
mod fetcher;
mod gaps;
mod membership;
mod monitor;
mod progress;
mod publisher;
mod reader;
mod reading;
mod route;
mod stage;
mod topic_id;
mod topics;
mod transaction;
mod trouble;
mod worker;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::RDKafkaErrorCode;

pub use progress::Progress;
pub use publisher::Publisher;
pub use reader::{AlertReader, Item};
pub use topics::Topics;

use crate::config::Config;
use crate::service::{Service, lock};
use client::{Connection, Context, Settings};
use cluster::Partition;
use correlate::Correlate;
use detect::Detect;
use route::Route;
use stage::{Pulse, Stage};
use worker::Worker;

/// With the brokers away, a commit or leaving the group can take far longer. What is not committed is read again.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(6);
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// What the threads share.
struct Pipeline {
    config: Config,
    service: Service,
    connection: Connection,
    topics: Topics,
    budget: Budget,
    /// Outside the group and `read_uncommitted`, so it sees true ends and never waits for a transaction.
    observer: BaseConsumer<Context>,
    progress: Arc<Progress>,
}

/// Shares of the memory budget, in bytes. Correlators take a quarter. The rest is left for what librdkafka keeps beside
/// each queued record, for fetches being unpacked, and for the batch being committed.
struct Budget {
    detectors: usize,
    log_queue: usize,
    matches_queue: usize,
    output_queue: usize,
    /// What a stage asks of all brokers at once. A fetch is unpacked whole, and one of repeated lines then takes 300
    /// times its size.
    fetches: usize,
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

/// Runs both stages until the service is stopping.
pub fn run(config: &Config, service: &Service) -> Result<()> {
    run_with_progress(config, service, Arc::default())
}

pub fn run_with_progress(config: &Config, service: &Service, progress: Arc<Progress>) -> Result<()> {
    let pipeline = Arc::new(Pipeline::new(config, service, progress)?);
    let pulse = |name| Pulse { service: service.clone(), heartbeat: service.heartbeat(name) };

    let (detect, correlate) = (Detect::new(pipeline.clone())?, Correlate::new(pipeline.clone())?);
    let (detect_pulse, correlate_pulse, monitor_pulse) =
        (pulse(Detect::NAME), pulse(Correlate::NAME), pulse("monitor"));

    // On a thread, so that a signal need not wait for a broker.
    let preparing = spawn("prepare", &pipeline, |pipeline| pipeline.prepare())?;
    while !preparing.is_finished() {
        if service.is_stopping() {
            return Ok(());
        }
        thread::sleep(WATCH_INTERVAL);
    }
    let brokers = join(preparing)?;
    let (detect_route, correlate_route) = (Route::detect(&pipeline, brokers), Route::correlate(&pipeline, brokers));

    let threads = vec![
        spawn(Detect::NAME, &pipeline, |pipeline| Worker::new(detect, pipeline, detect_route, detect_pulse)?.run())?,
        spawn(Correlate::NAME, &pipeline, |pipeline| {
            Worker::new(correlate, pipeline, correlate_route, correlate_pulse)?.run()
        })?,
        spawn("monitor", &pipeline, move |pipeline| monitor::run(&pipeline, &monitor_pulse))?,
    ];
    // Each client is then closed by the last thread that uses it, within the deadline.
    drop(pipeline);
    supervise(threads, service)
}

impl Pipeline {
    fn new(config: &Config, service: &Service, progress: Arc<Progress>) -> Result<Pipeline> {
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
    fn prepare(&self) -> Result<usize> {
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
            // When the coordinator is kept secret, the call only times out, and the refusal comes with a poll.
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

type Thread<T = ()> = JoinHandle<Result<T>>;

fn spawn<T: Send + 'static>(
    name: &str,
    pipeline: &Arc<Pipeline>,
    work: impl FnOnce(Arc<Pipeline>) -> Result<T> + Send + 'static,
) -> Result<Thread<T>> {
    let pipeline = pipeline.clone();
    Ok(thread::Builder::new().name(name.into()).spawn(move || work(pipeline))?)
}

fn join<T>(thread: Thread<T>) -> Result<T> {
    let name = thread.thread().name().unwrap_or_default().to_owned();
    thread.join().unwrap_or_else(|_| Err(anyhow!("the {name} thread crashed")))
}

/// Waits for a signal or for any thread to end, then gives them all until the deadline.
fn supervise(threads: Vec<Thread>, service: &Service) -> Result<()> {
    while !service.is_stopping() && !threads.iter().any(Thread::is_finished) {
        thread::sleep(WATCH_INTERVAL);
    }
    service.stop();
    let stopped_at = Instant::now();
    while !threads.iter().all(Thread::is_finished) {
        if stopped_at.elapsed() >= DRAIN_TIMEOUT {
            tracing::warn!("stopping without an answer from Kafka; what is not committed will be read again");
            break;
        }
        thread::sleep(WATCH_INTERVAL);
    }
    threads.into_iter().filter(Thread::is_finished).try_for_each(join)
}
