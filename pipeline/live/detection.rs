//! The first stage as a live mode runs it: one scanner, lent to the detector of each file or partition in turn.

use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::{Detector, DetectorSettings, Event, Record, RuleSet, Scanner, Setup, Tally};

use super::guard::survives;
use crate::config::Config;
use crate::service::{Matches, Service, now_ms};

pub struct Detection {
    rules: Arc<RuleSet>,
    settings: DetectorSettings,
    scanner: Scanner,
    service: Service,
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
    pub fn new(config: &Config, service: &Service, setup: &Setup) -> Result<Detection> {
        let settings = config.detector_settings()?;
        let scanner = Scanner::new(setup.rules.clone(), settings.clone());
        Ok(Detection { rules: setup.rules.clone(), settings, scanner, service: service.clone() })
    }

    /// Returns false if `work` panicked. What it had left in the scanner is then thrown away.
    #[inline]
    fn scan(&mut self, work: impl FnOnce(&mut Scanner)) -> bool {
        let has_survived = survives(&self.service, || work(&mut self.scanner));
        if !has_survived {
            self.scanner = Scanner::new(self.rules.clone(), self.settings.clone());
        }
        has_survived
    }

    pub fn set_setup(&mut self, setup: &Setup) {
        self.rules = setup.rules.clone();
        self.scanner.set_rules(setup.rules.clone());
    }

    /// `skipped_bytes` were cut from the last line, which was too long. With no lines they are a hole.
    pub fn push_lines(&mut self, detector: &mut Detector, lines: &[u8], skipped_bytes: u64) {
        if lines.is_empty() {
            return detector.step_over(skipped_bytes);
        }
        let end = detector.next_offset() + lines.len() as u64;
        if !self.scan(|scanner| detector.push_lines(scanner, lines)) {
            detector.step_over(end - detector.next_offset());
        }
        if skipped_bytes > 0 {
            detector.skip_bytes(skipped_bytes);
        }
    }

    #[inline]
    pub fn push_record(&mut self, detector: &mut Detector, record: &Record<'_>) {
        self.scan(|scanner| detector.push_record(scanner, record));
    }

    pub fn tick(&mut self, detector: &mut Detector, is_caught_up: bool) {
        self.scan(|scanner| detector.tick(scanner, now_ms(), is_caught_up));
    }

    /// Returns how many bytes that freed.
    pub fn end_oldest_block(&mut self, detector: &mut Detector) -> usize {
        let before = detector.open_bytes();
        self.scan(|scanner| detector.end_oldest_block(scanner));
        before.saturating_sub(detector.open_bytes())
    }

    /// The detector's input has ended, so its open blocks are closed.
    pub fn finish(&mut self, detector: &mut Detector) {
        self.scan(|scanner| detector.finish(scanner));
    }

    /// Also adds to `counts` what the detector has read and matched since the last call.
    pub fn take_events(&mut self, detector: &mut Detector, counts: &mut Counts) -> Vec<Event> {
        self.scan(|scanner| detector.decode_steps(scanner));
        let events = detector.take_events();
        for event in &events {
            counts.matches.add(&self.rules, event);
        }
        counts.tally.add(&detector.take_tally());
        events
    }
}
