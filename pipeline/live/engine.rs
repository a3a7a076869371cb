//! Both stages on one thread, with events passed in memory.

use anyhow::Result;
use flakewatch_rules::{Detector, LiveCorrelator, Output, Setup};

use super::detection::{Counts, Detection};
use super::guard::survives;
use crate::config::Config;
use crate::service::{Service, now_ms};

/// The `source` label of what is read.
const SOURCE: &str = "file";
/// Output is taken after this many events. Each batch costs a whole checkpoint, and its alerts are all in memory.
const BATCH_EVENTS: usize = 1000;

pub struct Engine {
    pub detection: Detection,
    pub correlator: LiveCorrelator,
    service: Service,
    pending_events: usize,
    has_changed: bool,
}

impl Engine {
    pub fn new(config: &Config, service: &Service, setup: &Setup, correlator_bytes: usize) -> Result<Engine> {
        service.add_source(SOURCE);
        let mut settings = config.correlator_settings()?;
        settings.budget_bytes = correlator_bytes;
        Ok(Engine {
            detection: Detection::new(config, service, setup)?,
            correlator: LiveCorrelator::new(setup, settings),
            service: service.clone(),
            pending_events: 0,
            has_changed: false,
        })
    }

    pub fn set_setup(&mut self, setup: &Setup) {
        self.detection.set_setup(setup);
        self.correlator.set_setup(setup);
    }

    /// Passes a detector's events to the correlator, and counts what it has read.
    pub fn correlate(&mut self, detector: &mut Detector) {
        let mut counts = Counts::default();
        let events = self.detection.take_events(detector, &mut counts);
        let has_input = !events.is_empty() || counts.tally.bytes > 0;
        self.has_changed |= has_input;
        self.pending_events += events.len();
        let arrived_ms = now_ms();
        for event in events {
            survives(&self.service, || self.correlator.push(event, arrived_ms));
        }
        if has_input || !counts.tally.evictions.is_empty() {
            counts.add_to_metrics(SOURCE, &self.service);
        }
    }

    /// Whether output should be taken before more is read.
    pub fn is_full(&self) -> bool {
        self.pending_events >= BATCH_EVENTS
    }

    pub fn take_output(&mut self, flush: bool) -> Output {
        self.pending_events = 0;
        self.correlator.take_output(now_ms(), flush)
    }

    /// A detector is gone, and with it a part of what was saved.
    pub fn mark_changed(&mut self) {
        self.has_changed = true;
    }

    /// Whether a detector or the correlator has changed since the last call.
    pub fn take_has_changed(&mut self) -> bool {
        let has_correlator_changed = self.correlator.take_changes().next().is_some();
        std::mem::take(&mut self.has_changed) || has_correlator_changed
    }
}
