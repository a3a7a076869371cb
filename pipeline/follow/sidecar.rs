//! The sidecar as a worker: any inputs, the whole engine, any sinks, and a checkpoint of them all.
//!
//! Alerts are written to the checkpoint before they are published. A crash can then repeat a
//! revision word for word, but can neither lose one nor give its number to other content. The
//! price is a write to disk on the way of every batch of alerts.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use flakewatch_rules::{FormatError, Setup};
use tracing::warn;

use super::checkpoint::{Checkpoint, StateDir};
use super::edges::{Input, Sink};
use super::reasons::CORRUPT_CHECKPOINT;
use crate::live::{Engine, InputState, Worker};
use crate::service::{Service, now_ms};

const PAUSE: Duration = Duration::from_millis(10);
const CHECKPOINT_PERIOD: Duration = Duration::from_secs(1);
/// While reading a backlog, alerts are published at least this often.
const PUBLISH_PERIOD: Duration = Duration::from_millis(200);
/// With the last flushes to Kafka and Alertmanager, this fits in a pod's default grace period of 30 s.
const LAST_READ: Duration = Duration::from_secs(20);
const LAST_FLUSH: Duration = Duration::from_secs(5);

pub struct Sidecar {
    inputs: Vec<Box<dyn Input>>,
    engine: Engine,
    sinks: Vec<Box<dyn Sink>>,
    state_dir: Option<StateDir>,
    service: Service,
    /// `None` unless the last read caught up.
    caught_up_to_ms: Option<i64>,
    last_publication: Instant,
    next_checkpoint: Instant,
    is_unsaved: bool,
    cannot_save: bool,
}

impl Sidecar {
    /// Goes on from the checkpoint, if there is one.
    pub fn start(
        inputs: Vec<Box<dyn Input>>,
        engine: Engine,
        sinks: Vec<Box<dyn Sink>>,
        state_dir: Option<StateDir>,
        service: &Service,
    ) -> Result<Sidecar> {
        let mut sidecar = Sidecar {
            inputs,
            engine,
            sinks,
            state_dir,
            service: service.clone(),
            caught_up_to_ms: None,
            last_publication: Instant::now(),
            next_checkpoint: Instant::now(),
            is_unsaved: false,
            cannot_save: false,
        };
        if let Some(state_dir) = &sidecar.state_dir {
            let path = state_dir.path();
            match state_dir.load()? {
                Some(checkpoint) => {
                    sidecar.resume(checkpoint).with_context(|| format!("cannot resume from {}", path.display()))?
                }
                None => service.input_problem(CORRUPT_CHECKPOINT, 1),
            }
        }
        Ok(sidecar)
    }

    fn resume(&mut self, mut checkpoint: Checkpoint) -> Result<()> {
        for (key, value) in std::mem::take(&mut checkpoint.correlator) {
            match self.engine.correlator.restore(&key, Some(value.as_bytes())) {
                Err(corrupt @ FormatError::Corrupt { .. }) => {
                    warn!("skipping a part of the checkpoint: {corrupt}");
                    self.service.input_problem(CORRUPT_CHECKPOINT, 1);
                }
                restored => restored?,
            }
        }
        self.inputs.iter_mut().try_for_each(|input| input.resume(&mut checkpoint))?;
        for sink in &mut self.sinks {
            sink.resume(&mut checkpoint);
        }
        self.service.adopt(self.engine.correlator.open_alerts(now_ms()));
        self.send()
    }

    fn publish(&mut self, flush: bool) -> Result<()> {
        self.last_publication = Instant::now();
        let output = self.engine.take_output(flush);
        self.is_unsaved |= self.engine.take_has_changed();
        for sink in &mut self.sinks {
            sink.queue(&output);
        }
        let has_results = !(output.alerts.is_empty() && output.runs.is_empty());
        if has_results || (self.is_unsaved && Instant::now() >= self.next_checkpoint) {
            self.save();
        }
        self.service.published(&output);
        self.send()?;
        for published in output.alerts.iter().filter(|published| published.opened) {
            self.service.observe_latency((now_ms() - published.arrived_ms) as f64 / 1000.0);
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        for sink in &mut self.sinks {
            self.is_unsaved |= sink.send()?;
        }
        Ok(())
    }

    /// A full disk costs the checkpoint, not the alerts.
    fn save(&mut self) {
        let Some(state_dir) = &self.state_dir else { return };
        let mut checkpoint = Checkpoint::default();
        for (key, value) in self.engine.correlator.snapshot() {
            if let Ok(json) = String::from_utf8(value) {
                checkpoint.correlator.insert(key, json);
            }
        }
        self.inputs.iter().for_each(|input| input.save(&mut checkpoint));
        for sink in &self.sinks {
            sink.save(&mut checkpoint);
        }
        let saved = state_dir.save(&checkpoint);
        if let Err(error) = &saved {
            self.service.delivery_error("checkpoint");
            if !self.cannot_save {
                warn!("cannot write {}, so a restart would repeat alerts: {error}", state_dir.path().display());
            }
        }
        self.cannot_save = saved.is_err();
        self.is_unsaved = self.cannot_save;
        self.next_checkpoint = Instant::now() + CHECKPOINT_PERIOD;
    }
}

impl Worker for Sidecar {
    const IDLE_WAIT: Duration = Duration::from_millis(200);

    fn set_setup(&mut self, setup: &Arc<Setup>) {
        self.engine.set_setup(setup);
    }

    fn read(&mut self) -> Result<InputState> {
        self.send()?;
        if self.sinks.iter().any(|sink| sink.asks_for_pause()) {
            thread::sleep(PAUSE);
            return Ok(InputState::Paused);
        }
        let times: Result<Vec<_>> = self.inputs.iter_mut().map(|input| input.read(&mut self.engine)).collect();
        // `None` is the least.
        self.caught_up_to_ms = times?.into_iter().min().flatten();
        if self.inputs.iter().all(|input| input.has_ended()) {
            self.service.stop();
        }
        Ok(if self.caught_up_to_ms.is_some() { InputState::CaughtUp } else { InputState::Behind })
    }

    fn pass_time(&mut self) -> Result<()> {
        self.engine.correlator.tick(now_ms(), self.caught_up_to_ms);
        Ok(())
    }

    fn is_due(&mut self, input: InputState) -> bool {
        input == InputState::CaughtUp || self.engine.is_full() || self.last_publication.elapsed() >= PUBLISH_PERIOD
    }

    fn deliver(&mut self) -> Result<()> {
        self.publish(false)
    }

    /// A test's failure is in its last lines, so those are read before anything is closed.
    fn begin_stop(&mut self) -> Duration {
        self.inputs.iter_mut().for_each(|input| input.hurry());
        LAST_READ
    }

    fn finish(&mut self, input: InputState) -> Result<()> {
        if input == InputState::CaughtUp {
            let ends: Vec<bool> = self.inputs.iter_mut().map(|input| input.finish(&mut self.engine)).collect();
            if !ends.contains(&false) {
                self.engine.correlator.end_input(now_ms());
            }
        } else {
            warn!("stopping before the end of the files; with --state-dir the next start reads the rest");
        }
        self.publish(true)?;
        // SIGKILL may come during the flush.
        self.save();
        let deadline = Instant::now() + LAST_FLUSH;
        for sink in &mut self.sinks {
            self.is_unsaved |= sink.flush(deadline)?;
        }
        if self.is_unsaved {
            self.save();
        }
        Ok(())
    }
}
