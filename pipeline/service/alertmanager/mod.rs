//! Keeps every Alertmanager instance told of the firing alerts.
//!
//! Callers only update a [`Ledger`]. Each instance has a thread that works through it at that
//! instance's pace, so an outage queues nothing and delays nobody.

mod instance;
mod ledger;
mod payload;
#[cfg(test)]
pub mod tests;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use flakewatch_rules::{Alert, Id, OpenAlert, Policy};
use tracing::{info, warn};

use self::instance::{Failure, Instance};
use self::ledger::Ledger;
use super::metrics::{ALERTMANAGER_ALERTS, Metrics};
use super::{lock, now_ms};
use crate::config::AlertmanagerConfig;

/// Alertmanager keeps alerts only in memory, so all of them are sent again this often.
const RESEND: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

pub struct Alertmanager {
    ledger: Arc<Mutex<Ledger>>,
    metrics: Arc<Metrics>,
    couriers: Mutex<Vec<CourierHandle>>,
}

struct CourierHandle {
    /// Dropped to ask for a last delivery.
    wake: SyncSender<()>,
    /// Disconnects when the thread ends.
    ended: Receiver<()>,
}

impl Alertmanager {
    pub fn start(config: &AlertmanagerConfig, policy: &Policy, metrics: &Arc<Metrics>) -> Result<Alertmanager> {
        let ledger = Arc::new(Mutex::new(Ledger::new(config.max_age.ms, policy.clone())));
        let mut couriers = Vec::new();
        for url in config.urls.iter().filter(|url| !url.is_empty()) {
            let instance = Instance::new(url)?;
            let courier =
                Courier { instance, ledger: ledger.clone(), metrics: metrics.clone(), sent: 0, failing: false };
            let ((wake, woken), (running, ended)) = (mpsc::sync_channel(1), mpsc::channel());
            thread::Builder::new().name("alertmanager".into()).spawn(move || {
                courier.run(&woken);
                drop(running);
            })?;
            couriers.push(CourierHandle { wake, ended });
        }
        Ok(Alertmanager { ledger, metrics: metrics.clone(), couriers: Mutex::new(couriers) })
    }

    pub fn update<'a>(&self, alerts: impl ExactSizeIterator<Item = &'a Alert> + Clone) {
        if alerts.len() > 0 {
            self.change(|ledger| {
                let dropped = ledger.update(alerts, now_ms());
                self.metrics.evictions.with_label_values(&[ALERTMANAGER_ALERTS]).inc_by(dropped);
            });
        }
    }

    pub fn adopt(&self, alerts: &[OpenAlert]) {
        self.change(|ledger| {
            let dropped = ledger.adopt(alerts, now_ms());
            self.metrics.evictions.with_label_values(&[ALERTMANAGER_ALERTS]).inc_by(dropped);
        });
    }

    pub fn release(&self, ids: &[Id]) {
        self.change(|ledger| ids.iter().for_each(|&id| ledger.release(id)));
    }

    pub fn set_policy(&self, policy: &Policy) {
        self.change(|ledger| ledger.set_policy(policy.clone(), now_ms()));
    }

    fn change(&self, change: impl FnOnce(&mut Ledger)) {
        let couriers = lock(&self.couriers);
        if !couriers.is_empty() {
            change(&mut lock(&self.ledger));
        }
        for courier in couriers.iter() {
            // A full queue means that it will look anyway.
            let _ = courier.wake.try_send(());
        }
    }

    /// Firing alerts are not resolved: another replica may go on with them, and otherwise they lapse.
    pub fn close(&self, patience: Duration) {
        let deadline = Instant::now() + patience;
        let ends: Vec<_> = lock(&self.couriers).drain(..).map(|courier| courier.ended).collect();
        let is_late = |ended: &Receiver<()>| {
            ended.recv_timeout(deadline.saturating_duration_since(Instant::now())) == Err(RecvTimeoutError::Timeout)
        };
        if ends.iter().any(is_late) {
            warn!("an Alertmanager did not answer in time, and may lack the last alerts");
        }
    }
}

struct Courier {
    instance: Instance,
    ledger: Arc<Mutex<Ledger>>,
    metrics: Arc<Metrics>,
    /// The last of the ledger's changes that the instance has.
    sent: u64,
    failing: bool,
}

impl Courier {
    fn run(mut self, woken: &Receiver<()>) {
        let (mut resend_at, mut retry) = (Instant::now() + RESEND, FIRST_RETRY);
        loop {
            if Instant::now() >= resend_at {
                lock(&self.ledger).review(now_ms());
                (self.sent, resend_at) = (0, Instant::now() + RESEND);
            }
            let is_open = if self.deliver() {
                retry = FIRST_RETRY;
                woken.recv_timeout(resend_at.saturating_duration_since(Instant::now()))
                    != Err(RecvTimeoutError::Disconnected)
            } else {
                let retry_at = Instant::now() + retry;
                retry = (retry * 2).min(LONGEST_RETRY);
                sleep_while_open(woken, retry_at)
            };
            if !is_open {
                if !self.deliver() {
                    warn!("Alertmanager {} lacks the last alerts", self.instance);
                }
                return;
            }
        }
    }

    /// Whether the instance is now up to date.
    fn deliver(&mut self) -> bool {
        loop {
            let Some(batch) = lock(&self.ledger).batch_after(self.sent, now_ms()) else { return true };
            let result = self.instance.post(&batch.alerts);
            match &result {
                Ok(()) if self.failing => info!("Alertmanager {} takes alerts again", self.instance),
                Err(failure) if !self.failing => warn!("Alertmanager {}: {failure}", self.instance),
                _ => {}
            }
            self.failing = result.is_err();
            self.metrics.delivery_errors.with_label_values(&["alertmanager"]).inc_by(self.failing.into());
            if let Err(Failure::Unavailable(_)) = result {
                // It may come back with nothing in memory.
                self.sent = 0;
                return false;
            }
            self.sent = batch.through;
        }
    }
}

/// New alerts do not cut a pause short, but closing does, and gives false.
fn sleep_while_open(woken: &Receiver<()>, until: Instant) -> bool {
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        if woken.recv_timeout(left) == Err(RecvTimeoutError::Disconnected) {
            return false;
        }
    }
    true
}
