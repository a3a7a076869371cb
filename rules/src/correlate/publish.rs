//! Turns changed entries into revisions, at a bounded rate.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::entry::{Entry, Shown};
use super::forgotten::Forgotten;
use super::ledger::Ledger;
use super::losses::Losses;
use super::relink::Relinker;
use super::runs::RunUpdate;
use super::table::{Row, Table};
use crate::{Alert, Id, Severity, Status};

/// A changed count is published once its matches pause for this long,
const QUIET_MS: i64 = 1000;
/// but no sooner than this after the last revision,
const MIN_INTERVAL_MS: i64 = 2000;
/// and no later than this.
const MAX_INTERVAL_MS: i64 = 30_000;
/// The floor is a table of one row, so that it is stored like the rest.
const FLOOR_ROW: Id = Id(0);

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub alerts: Vec<Published>,
    pub runs: Vec<RunUpdate>,
    /// Alerts that fired when they were forgotten, and are now due to expire. They get no further revision.
    pub released: Vec<Id>,
    pub losses: Losses,
    /// Events that came on another partition than their stream's last.
    pub scattered: u64,
}

impl Output {
    pub fn append(&mut self, other: Output) {
        let Output { alerts, runs, released, losses, scattered } = other;
        self.released.retain(|id| alerts.iter().all(|published| published.alert.id != *id));
        self.alerts.extend(alerts);
        self.runs.extend(runs);
        self.released.extend(released);
        self.losses.add(losses);
        self.scattered += scattered;
    }
}

#[derive(Clone, Debug)]
pub struct Published {
    pub alert: Alert,
    /// It was not firing before.
    pub opened: bool,
    /// When the event that brought this revision about was pushed.
    pub arrived_ms: i64,
}

/// The highest revision of any alert or run that has been forgotten. One that recurs starts above it.
#[derive(Serialize, Deserialize)]
pub(super) struct RevisionFloor(u64);

impl Row for RevisionFloor {
    const KIND: &str = "floor";

    fn bytes(&self) -> usize {
        0
    }
}

pub(super) struct Publisher {
    pub floor: Table<RevisionFloor>,
    /// Alerts whose count may have changed since it was published.
    pub recounted: BTreeSet<Id>,
    pub output: Output,
    relinker: Relinker,
}

pub(super) fn timestamp(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

/// Equal for two revisions that differ only in what changes too often to publish, or in what policy adds.
fn digest(alert: &Alert) -> Id {
    let steady = Alert { revision: 0, count: 0, last_seen: None, ..alert.clone() }.without_policy();
    Id(xxh3_64(&serde_json::to_vec(&steady).unwrap_or_default()))
}

fn is_count_due(entry: &Entry, now_ms: i64) -> bool {
    let since_shown = entry.shown.map_or(i64::MAX, |shown| now_ms.saturating_sub(shown.at_ms).saturating_abs());
    since_shown >= MAX_INTERVAL_MS || (since_shown >= MIN_INTERVAL_MS && now_ms - entry.touched_ms >= QUIET_MS)
}

impl Publisher {
    pub fn new() -> Publisher {
        let (recounted, output, relinker) = Default::default();
        Publisher { floor: Table::new(true), recounted, output, relinker }
    }

    /// Adds the revisions that are due to the output. With `flush`, also those that only change a count.
    pub fn publish_due(&mut self, ledger: &mut Ledger, flush: bool) {
        self.relinker.relink_changed(ledger);
        let (mut due, now_ms) = (std::mem::take(&mut ledger.changed), ledger.now_ms);
        let is_due = |entry: &Entry| flush || is_count_due(entry, now_ms);
        for id in self.recounted.extract_if(.., |id| ledger.entries.get(*id).is_none_or(is_due)) {
            due.entry(id).or_insert(now_ms);
        }
        let earlier = self.output.alerts.len();
        for (id, arrived_ms) in due {
            self.publish(ledger, id, arrived_ms, flush);
        }
        // A reader should meet a cause before the alert that names it.
        self.output.alerts[earlier..]
            .sort_by_key(|published| published.alert.caused_by.is_some() || !published.alert.related.is_empty());
    }

    pub fn take_output(&mut self, ledger: &mut Ledger, flush: bool) -> Output {
        self.publish_due(ledger, flush);
        for id in std::mem::take(&mut ledger.changed_runs) {
            if ledger.runs.get(id).is_some_and(|run| run.source.labels.run.is_some()) {
                let floor = self.revision_floor();
                self.output.runs.extend(ledger.runs.edit(id, |run| run.publish(id, floor)).flatten());
            }
        }
        let mut released = std::mem::take(&mut ledger.released);
        let is_back = |id| ledger.entries.get(id).is_some_and(|entry| entry.shown.is_some());
        released.retain(|&id| !is_back(id) && ledger.forgotten.get(id).is_none());
        let (losses, scattered) = (std::mem::take(&mut ledger.losses), std::mem::take(&mut ledger.scattered));
        Output { released, losses, scattered, ..std::mem::take(&mut self.output) }
    }

    fn publish(&mut self, ledger: &mut Ledger, id: Id, arrived_ms: i64, flush: bool) {
        let now_ms = ledger.now_ms;
        let Some(entry) = ledger.entries.get(id) else { return };
        let Some(state) = entry.state(&ledger.rules, false) else { return };
        let Some(mut alert) = ledger.alert(id, entry, state, timestamp(now_ms)) else { return };
        let (before, digest) = (entry.shown, digest(&alert));
        let is_held_back = !flush && !is_count_due(entry, now_ms);
        if alert.severity == Severity::Error && entry.provisional.is_empty() && entry.stands_alone(&ledger.rules) {
            note_in_run(ledger, &alert);
        }
        if let Some(before) = before.filter(|before| before.digest == digest) {
            if before.count == alert.count {
                return;
            } else if is_held_back {
                self.recounted.insert(id);
                return;
            }
        }
        let forgotten = ledger.forgotten.take(id);
        let earlier_count = forgotten.as_ref().map_or(0, |forgotten| forgotten.count);
        alert.count += earlier_count;
        alert.revision = before.map_or(self.revision_floor(), |before| before.revision) + 1;
        let Alert { revision, status, severity, count, .. } = alert;
        let shown = Shown { revision, status, severity, digest, count, at_ms: now_ms };
        ledger
            .entries
            .edit(id, |entry| (entry.shown, entry.earlier_count) = (Some(shown), entry.earlier_count + earlier_count));
        let was_firing = forgotten.is_some() || before.is_some_and(|before| before.status == Status::Firing);
        let opened = status == Status::Firing && !was_firing;
        self.output.alerts.push(Published { alert, opened, arrived_ms });
    }

    /// An entry that must make room has not ended, so a trace of it is kept.
    pub fn forget_entry(&mut self, ledger: &mut Ledger, id: Id) {
        self.retire_entry(ledger, id);
        let forgotten = ledger.entries.get(id).and_then(|entry| Forgotten::of(entry, &ledger.rules, ledger.now_ms));
        if let Some(forgotten) = forgotten {
            ledger.forgotten.put(id, Box::new(forgotten));
        }
    }

    /// The entry's readers have its evidence already, so the loss of that is not worth a revision.
    pub fn overlook_change(&self, ledger: &mut Ledger, id: Id) {
        let rules = ledger.rules.clone();
        ledger.entries.edit(id, |entry| {
            let alert = entry.shown.and_then(|shown| entry.alert(id, &rules, (shown.status, shown.severity)));
            if let Some((shown, alert)) = entry.shown.as_mut().zip(alert) {
                shown.digest = digest(&alert);
            }
        });
    }

    /// Before an entry is dropped, its readers get its last word.
    pub fn retire_entry(&mut self, ledger: &mut Ledger, id: Id) {
        let arrived_ms = ledger.changed.remove(&id).unwrap_or(ledger.now_ms);
        self.publish(ledger, id, arrived_ms, true);
        self.recounted.remove(&id);
        if let Some(shown) = ledger.entries.get(id).and_then(|entry| entry.shown) {
            self.raise_floor(shown.revision);
        }
    }

    pub fn retire_run(&mut self, ledger: &mut Ledger, id: Id) {
        ledger.changed_runs.remove(&id);
        if let Some(run) = ledger.runs.get(id) {
            self.raise_floor(run.revision);
        }
    }

    fn revision_floor(&self) -> u64 {
        self.floor.get(FLOOR_ROW).map_or(0, |floor| floor.0)
    }

    fn raise_floor(&mut self, revision: u64) {
        if revision > self.revision_floor() {
            self.floor.put(FLOOR_ROW, Box::new(RevisionFloor(revision)));
        }
    }
}

/// A run lists the rules of its errors.
fn note_in_run(ledger: &mut Ledger, alert: &Alert) {
    let run = ledger.runs.get(ledger.run_id(&alert.source));
    if alert.source.labels.run.is_some() && run.is_none_or(|run| !run.rules.contains(&alert.rule)) {
        ledger.touch_run(&alert.source, |run| run.rules.extend([alert.rule.clone()]));
    }
}
