//! Prints alerts on stdout.
//!
//! A thread does the writing, so that a reader that has stopped holds up neither detection nor SIGTERM.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use flakewatch_rules::{Alert, Output, Severity};
use tracing::warn;

use super::checkpoint::Checkpoint;
use super::edges::Sink;
use super::reasons::STDOUT_BACKLOG;
use crate::report::AlertFormat;
use crate::service::Service;

/// A reader that has taken nothing for this long no longer slows the reading down.
const BLOCKED_AFTER: Duration = Duration::from_secs(3);
const FLUSH_POLL: Duration = Duration::from_millis(5);

pub struct Printer {
    to_writer: Sender<Arc<Alert>>,
    /// One for each alert that the writer has finished with.
    receipts: Receiver<io::Result<()>>,
    being_written: VecDeque<Arc<Alert>>,
    waiting: Vec<Arc<Alert>>,
    /// Whether `waiting` has grown since it was last cut to its budget.
    has_grown: bool,
    budget_bytes: usize,
    last_progress: Instant,
    service: Service,
}

impl Printer {
    pub fn new(format: AlertFormat, service: &Service, budget_bytes: usize) -> Printer {
        let print = move |alert: &Alert| io::stdout().write_all(&format.render(alert)?);
        let (to_writer, alerts) = mpsc::channel::<Arc<Alert>>();
        let (from_writer, receipts) = mpsc::channel();
        thread::spawn(move || alerts.iter().try_for_each(|alert| from_writer.send(print(&alert))));
        let (being_written, waiting, has_grown) = Default::default();
        let (last_progress, service) = (Instant::now(), service.clone());
        Printer { to_writer, receipts, being_written, waiting, has_grown, budget_bytes, last_progress, service }
    }

    fn is_blocked(&self) -> bool {
        !self.being_written.is_empty() && self.last_progress.elapsed() > BLOCKED_AFTER
    }

    /// Keeps the newest revision of as many alerts as fit: errors before warnings, and newer before older.
    fn cut_to_budget(&mut self) {
        let mut ids = HashSet::new();
        self.waiting.reverse();
        self.waiting.retain(|alert| ids.insert(alert.id));
        let (mut room, mut dropped) = (self.budget_bytes, 0);
        for severity in [Severity::Error, Severity::Warning] {
            self.waiting.retain(|alert| {
                let bytes = || serde_json::to_vec(alert).map_or(0, |json| json.len());
                let fits = alert.severity != severity || room.checked_sub(bytes()).map(|left| room = left).is_some();
                dropped += u64::from(!fits);
                fits
            });
        }
        self.waiting.reverse();
        self.service.eviction(STDOUT_BACKLOG, dropped);
    }
}

impl Sink for Printer {
    fn queue(&mut self, output: &Output) {
        self.waiting.extend(output.alerts.iter().map(|published| published.alert.clone().into()));
        self.has_grown |= !output.alerts.is_empty();
    }

    fn send(&mut self) -> Result<bool> {
        let count = self.being_written.len();
        for receipt in self.receipts.try_iter() {
            receipt?;
            self.being_written.pop_front();
            self.last_progress = Instant::now();
        }
        let has_printed = self.being_written.len() < count;
        if self.being_written.is_empty() {
            self.being_written.extend(self.waiting.drain(..));
            self.being_written.iter().try_for_each(|alert| self.to_writer.send(alert.clone()))?;
            self.last_progress = Instant::now();
        } else if self.is_blocked() && std::mem::take(&mut self.has_grown) {
            self.cut_to_budget();
        }
        Ok(has_printed)
    }

    fn asks_for_pause(&self) -> bool {
        !self.waiting.is_empty() && !self.is_blocked()
    }

    fn flush(&mut self, deadline: Instant) -> Result<bool> {
        let mut has_printed = self.send()?;
        while !self.being_written.is_empty() && !self.is_blocked() && Instant::now() < deadline {
            thread::sleep(FLUSH_POLL);
            has_printed |= self.send()?;
        }
        let left = self.being_written.len() + self.waiting.len();
        if left > 0 {
            warn!("{left} alerts have not reached stdout; with --state-dir the next start prints them");
        }
        Ok(has_printed)
    }

    fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.unprinted = self.being_written.iter().chain(&self.waiting).cloned().collect();
    }

    fn resume(&mut self, checkpoint: &mut Checkpoint) {
        self.waiting = std::mem::take(&mut checkpoint.unprinted);
    }
}
