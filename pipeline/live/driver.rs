//! The loop of every live mode.
//!
//! One [`Worker`] stands for both the input and the sinks, because they are not independent: what has been read and
//! what has been delivered are saved together, in a transaction or a checkpoint, and are given up together.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use flakewatch_rules::Setup;

use crate::service::{Heartbeat, Service};

/// Where a read has left the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputState {
    /// More is waiting to be read.
    Behind,
    CaughtUp,
    /// Reading is held up, as by a rebalance or a slow sink. Meanwhile no time passes and nothing is delivered.
    Paused,
}

/// What a [`Driver`] drives. In each turn it calls `read`, `pass_time`, `is_due` and perhaps `deliver`.
pub trait Worker {
    /// How long to sleep once caught up. Zero if `read` itself waits for input.
    const IDLE_WAIT: Duration = Duration::ZERO;

    /// The rules or the policy have been reloaded.
    fn set_setup(&mut self, setup: &Arc<Setup>);

    /// Feeds the engine, and returns once it holds a batch or a short while has passed.
    fn read(&mut self) -> Result<InputState>;

    fn pass_time(&mut self) -> Result<()>;

    fn is_due(&mut self, input: InputState) -> bool;

    /// Hands the engine's output to the sinks, and saves how far the input has been read.
    fn deliver(&mut self) -> Result<()>;

    /// Is given the error of a failed turn. An error that it returns ends the loop, with no last delivery.
    fn recover(&mut self, error: anyhow::Error) -> Result<()> {
        Err(error)
    }

    /// The process is stopping. Returns how long turns may go on in order to catch up.
    fn begin_stop(&mut self) -> Duration {
        Duration::ZERO
    }

    /// Delivers for the last time, holding nothing back.
    fn finish(&mut self, input: InputState) -> Result<()>;
}

pub struct Driver {
    service: Service,
    heartbeat: Heartbeat,
    /// The one that the worker has.
    setup: Arc<Setup>,
}

impl Driver {
    /// `name` stands for this loop in the answers of /healthz and /readyz.
    pub fn new(service: &Service, name: &'static str) -> Driver {
        Driver { service: service.clone(), heartbeat: service.heartbeat(name), setup: service.setup() }
    }

    /// What the worker must start with.
    pub fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    pub fn heartbeat(&self) -> &Heartbeat {
        &self.heartbeat
    }

    /// Returns when the service has stopped, or with an error that the worker cannot recover from.
    pub fn run<W: Worker>(mut self, worker: &mut W) -> Result<()> {
        while !self.service.is_stopping() {
            if self.turn(worker)? == InputState::CaughtUp {
                thread::sleep(W::IDLE_WAIT);
            }
        }
        let deadline = Instant::now() + worker.begin_stop();
        let mut input = InputState::Behind;
        while input != InputState::CaughtUp && Instant::now() < deadline {
            input = self.turn(worker)?;
        }
        worker.finish(input)
    }

    fn turn(&mut self, worker: &mut impl Worker) -> Result<InputState> {
        self.heartbeat.beat();
        let setup = self.service.setup();
        if !Arc::ptr_eq(&setup, &self.setup) {
            worker.set_setup(&setup);
            self.setup = setup;
        }
        match read_and_deliver(worker) {
            Ok(input) => Ok(input),
            Err(error) => worker.recover(error).map(|()| InputState::Paused),
        }
    }
}

fn read_and_deliver(worker: &mut impl Worker) -> Result<InputState> {
    let input = worker.read()?;
    if input != InputState::Paused {
        worker.pass_time()?;
        if worker.is_due(input) {
            worker.deliver()?;
        }
    }
    Ok(input)
}
