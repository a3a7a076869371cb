//! The first stage as a live mode runs it: one scanner, lent to the detector of each file or partition in turn.

use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::{Detector, Event, Record, RuleSet, Scanner, Setup, Tally};

use crate::config::Config;
use crate::service::{Matches, Service, now_ms};

pub struct Detection {
    rules: Arc<RuleSet>,
    scanner: Scanner,
}

/// What detectors have read and matched, until it is added to the metrics.
#[derive(Default)]
pub struct Counts {
    pub tally: Tally,
    matches: Matches,
}

impl Counts {
    pub fn add_to_metrics(&self, source: &str, service: &Service) {
        service.detected(source, &self.tally, &self.matches);
    }
}

impl Detection {
    pub fn new(config: &Config, setup: &Setup) -> Result<Detection> {
        let scanner = Scanner::new(setup.rules.clone(), config.detector_settings()?);
        Ok(Detection { rules: setup.rules.clone(), scanner })
    }

    pub fn set_setup(&mut self, setup: &Setup) {
        self.rules = setup.rules.clone();
        self.scanner.set_rules(setup.rules.clone());
    }

    /// `skipped_bytes` were cut from the last line, which was too long.
    pub fn push_lines(&mut self, detector: &mut Detector, lines: &[u8], skipped_bytes: u64) {
        detector.push_lines(&mut self.scanner, lines);
        if skipped_bytes > 0 {
            detector.skip_bytes(skipped_bytes);
        }
    }

    #[inline]
    pub fn push_record(&mut self, detector: &mut Detector, record: &Record<'_>) {
        detector.push_record(&mut self.scanner, record);
    }

    pub fn tick(&mut self, detector: &mut Detector, is_caught_up: bool) {
        detector.tick(&mut self.scanner, now_ms(), is_caught_up);
    }

    /// The detector's input has ended, so its open blocks are closed.
    pub fn finish(&mut self, detector: &mut Detector) {
        detector.finish(&mut self.scanner);
    }

    /// Also adds to `counts` what the detector has read and matched since the last call.
    pub fn take_events(&self, detector: &mut Detector, counts: &mut Counts) -> Vec<Event> {
        let events = detector.take_events();
        for event in &events {
            counts.matches.add(&self.rules, event);
        }
        counts.tally.add(&detector.take_tally());
        events
    }
}
