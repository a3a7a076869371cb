//! `run --follow`: the sidecar, with followed files or a pipe as its input, and stdout and Kafka as its sinks.

mod checkpoint;
mod discovery;
mod edges;
mod file_reader;
mod file_state;
mod listing;
mod log;
mod log_files;
mod logs;
mod outbox;
mod pipe;
mod printer;
mod reasons;
mod sidecar;
mod stern;

use anyhow::Result;

use self::checkpoint::StateDir;
use self::discovery::Discovery;
use self::edges::{Input, Sink};
use self::logs::FollowedLogs;
use self::outbox::Outbox;
use self::pipe::Pipe;
use self::printer::Printer;
use self::sidecar::Sidecar;
use crate::config::Config;
use crate::live::{Driver, Engine};
use crate::report::AlertFormat;
use crate::service::Service;

pub fn run(config: &Config, format: AlertFormat, service: &Service) -> Result<()> {
    reasons::start_at_zero(service);
    let driver = Driver::new(service, "follow");
    // Every pod pays for its own sidecar, so it takes a small part of what a replica would.
    let share = config.memory_bytes() / 32;
    let engine = Engine::new(config, service, driver.setup(), share / 2)?;

    let state_dir = config.state_dir.as_deref().map(StateDir::open).transpose()?;
    let (pipes, globs): (Vec<String>, Vec<String>) = config.follow.iter().cloned().partition(|glob| glob == "-");
    let mut inputs: Vec<Box<dyn Input>> = Vec::new();
    if !globs.is_empty() {
        let discovery = Discovery::new(&globs, state_dir.iter().flat_map(StateDir::files).collect())?;
        inputs.push(Box::new(FollowedLogs::new(discovery, config.source_labels()?, share, service)));
    }
    if !pipes.is_empty() {
        inputs.push(Box::new(Pipe::new(config.source_labels()?, share, service)?));
    }

    let mut sinks: Vec<Box<dyn Sink>> = vec![Box::new(Printer::new(format, service, share / 2))];
    if config.kafka.brokers.is_some() {
        sinks.push(Box::new(Outbox::new(&config.kafka, service, share / 4)?));
    }

    let mut sidecar = Sidecar::start(inputs, engine, sinks, state_dir, service)?;
    driver.heartbeat().set_ready(true);
    driver.run(&mut sidecar)
}
