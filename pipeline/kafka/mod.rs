//! The pipeline on Kafka: two transactional stages joined by a topic, each on a thread of its own.

mod admin_token;
mod alert_reader;
mod bookmark;
mod bookmark_topic;
mod changelog;
mod client;
mod cluster;
mod correlate;
mod detect;
mod fetcher;
mod gaps;
mod loaded;
mod log_reader;
mod log_topics;
mod membership;
mod monitor;
mod pipeline;
mod progress;
mod publisher;
mod pulse;
mod result_record;
mod route;
mod size_limit;
mod stage;
mod topic_id;
mod topic_watch;
mod topics;
mod transaction;
mod trouble;
mod worker;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

pub use alert_reader::{AlertReader, Item};
pub use log_reader::LogReader;
pub use progress::Progress;
pub use publisher::Publisher;
pub use topics::Topics;

use crate::config::Config;
use crate::live::Driver;
use crate::service::Service;
use correlate::Correlate;
use detect::Detect;
use pipeline::Pipeline;
use pulse::Pulse;
use route::Route;
use stage::Stage;

/// With the brokers away, a commit or leaving the group can take far longer. What is not committed is read again.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(6);
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// Runs both stages until the service is stopping.
pub fn run(config: &Config, service: &Service) -> Result<()> {
    run_with_progress(config, service, Arc::default())
}

pub fn run_with_progress(config: &Config, service: &Service, progress: Arc<Progress>) -> Result<()> {
    let pipeline = Arc::new(Pipeline::new(config, service, progress)?);
    let (detect_driver, correlate_driver) = (Driver::new(service, Detect::NAME), Driver::new(service, Correlate::NAME));
    let detect = Detect::new(pipeline.clone(), detect_driver.setup())?;
    let correlate = Correlate::new(pipeline.clone(), correlate_driver.setup())?;
    let monitor_pulse = Pulse { service: service.clone(), heartbeat: service.heartbeat("monitor") };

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
        spawn(Detect::NAME, &pipeline, |pipeline| worker::run(detect, pipeline, detect_route, detect_driver))?,
        spawn(Correlate::NAME, &pipeline, |pipeline| {
            worker::run(correlate, pipeline, correlate_route, correlate_driver)
        })?,
        spawn("monitor", &pipeline, move |pipeline| monitor::run(&pipeline, &monitor_pulse))?,
    ];
    // Each client is then closed by the last thread that uses it, within the deadline.
    drop(pipeline);
    supervise(threads, service)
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
