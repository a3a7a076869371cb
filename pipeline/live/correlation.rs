//! The second stage as a live mode runs it: a correlator on the wall clock, whose alerts come out with policy applied.

use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::{Alert, Correlator, CorrelatorSettings, Event, FormatError, Mode, Output};
use jiff::Timestamp;

use crate::config::{Config, Setup};
use crate::service::now_ms;

/// How a correlator's state is kept.
#[derive(Clone, Copy)]
pub enum Storage {
    /// Change by change, in a compacted topic.
    Changelog,
    /// Whole, in a checkpoint.
    Snapshot,
}

/// [`Correlation::new`] replaces the mode with that of its storage.
pub fn correlator_settings(config: &Config) -> Result<CorrelatorSettings> {
    config.correlator_settings(Mode::Kafka)
}

pub struct Correlation {
    correlator: Correlator,
    setup: Arc<Setup>,
}

impl Correlation {
    pub fn new(setup: Arc<Setup>, settings: CorrelatorSettings, storage: Storage) -> Correlation {
        let mode = match storage {
            Storage::Changelog => Mode::Kafka,
            Storage::Snapshot => Mode::Sidecar,
        };
        Correlation { correlator: Correlator::new(setup.rules.clone(), CorrelatorSettings { mode, ..settings }), setup }
    }

    pub fn set_setup(&mut self, setup: Arc<Setup>) {
        self.correlator.set_rules(setup.rules.clone());
        self.setup = setup;
    }

    pub fn set_budget(&mut self, bytes: usize) {
        self.correlator.set_budget(bytes);
    }

    /// `arrived_ms` comes back with the revisions that the event brings about.
    pub fn push(&mut self, event: Event, arrived_ms: i64) {
        self.correlator.push(event, arrived_ms);
    }

    /// All that was logged by `caught_up_to_ms` has been pushed.
    pub fn tick(&mut self, caught_up_to_ms: Option<i64>) {
        self.correlator.tick(now_ms(), caught_up_to_ms);
    }

    pub fn end_input(&mut self) {
        self.correlator.end_input(now_ms());
    }

    /// The revisions that are due. With `flush`, also those that only change a count.
    pub fn take_output(&mut self, flush: bool) -> Output {
        let mut output = self.correlator.take_output(now_ms(), flush);
        self.apply_policy(output.alerts.iter_mut().map(|published| &mut published.alert));
        output
    }

    pub fn firing(&self) -> Vec<Alert> {
        let mut alerts = self.correlator.firing();
        self.apply_policy(alerts.iter_mut());
        alerts
    }

    fn apply_policy<'a>(&self, alerts: impl Iterator<Item = &'a mut Alert>) {
        for alert in alerts {
            self.setup.policy.apply(alert, Timestamp::now());
        }
    }

    /// The keys of the state that have changed since the last call, each with its value unless it was deleted.
    pub fn take_changes(&mut self) -> Vec<(String, Option<Vec<u8>>)> {
        self.correlator.take_changes()
    }

    pub fn snapshot(&self) -> Vec<(String, Vec<u8>)> {
        self.correlator.snapshot()
    }

    pub fn restore(&mut self, key: &str, value: Option<&[u8]>) -> Result<(), FormatError> {
        self.correlator.restore(key, value)
    }
}
