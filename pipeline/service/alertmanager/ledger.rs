//! What every Alertmanager should believe. Time is an argument, and nothing is sent from here.
//!
//! Alertmanager knows an alert by its whole label set, so one of ours is a series of label sets,
//! of which at most one is open. Each change gets a rising number, and all that an instance's
//! courier must remember is the last number that it delivered.

use flakewatch_rules::{Alert, Id, OpenAlert, Policy, Severity, Status};
use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::payload::{self, Pairs, Root};

pub const MAX_ALERTS: usize = 1000;
pub const BATCH_ALERTS: usize = 64;
const ROOTS_PER_GENERATION: usize = 2000;
const MAX_SETS_PER_ALERT: usize = 8;
/// How long an alert fires with no resend. It outlasts the default `group_interval` of five minutes,
/// because a sidecar's last alert is sent only once.
pub const LIFETIME_MS: i64 = 10 * 60_000;
/// An end that is still ahead of Alertmanager's clock would count as firing.
const CLOCK_SKEW_MS: i64 = 5000;

pub struct Ledger {
    max_age_ms: i64,
    policy: Policy,
    entries: HashMap<Id, Entry>,
    roots: RecentRoots,
    changes: u64,
}

/// Of recent alerts, sent or not, since any of them may turn out to be a cause.
#[derive(Default)]
struct RecentRoots {
    newer: HashMap<Id, Root>,
    older: HashMap<Id, Root>,
}

impl RecentRoots {
    fn note(&mut self, alert: &Alert) {
        if self.newer.len() >= ROOTS_PER_GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(alert.id, Root::of(alert));
    }

    fn get(&self, id: Id) -> Option<Root> {
        self.newer.get(&id).or(self.older.get(&id)).cloned()
    }
}

struct Entry {
    alert: Box<Alert>,
    /// Kept here, because a consequence often outlives its cause.
    cause: Option<Root>,
    /// Oldest first. Only the last may be open.
    sets: Vec<LabelSet>,
}

struct LabelSet {
    labels: Pairs,
    started_ms: i64,
    ended_ms: Option<i64>,
    change: u64,
}

pub struct Batch {
    /// The body of a request.
    pub alerts: Value,
    /// The last change in it.
    pub through: u64,
}

impl Ledger {
    pub fn new(max_age_ms: i64, policy: Policy) -> Ledger {
        Ledger { max_age_ms, policy, entries: HashMap::default(), roots: RecentRoots::default(), changes: 0 }
    }

    /// Takes revisions, and returns how many firing alerts were dropped to make room for them.
    pub fn update<'a>(&mut self, alerts: impl Iterator<Item = &'a Alert> + Clone, now_ms: i64) -> u64 {
        // A consequence may come before its cause.
        alerts.clone().for_each(|alert| self.roots.note(alert));
        alerts.map(|alert| self.revise(alert, now_ms, now_ms)).sum()
    }

    /// Like [`Ledger::update`], for another owner's alerts. That owner sent those that were recent when they arrived.
    pub fn adopt(&mut self, alerts: &[OpenAlert], now_ms: i64) -> u64 {
        let adopt = |open: &OpenAlert| {
            open.cause.iter().chain([&open.alert]).for_each(|alert| self.roots.note(alert));
            self.revise(&open.alert, open.arrived_ms.unwrap_or(now_ms), now_ms)
        };
        alerts.iter().map(adopt).sum()
    }

    fn revise(&mut self, alert: &Alert, arrived_ms: i64, now_ms: i64) -> u64 {
        // Age is judged when an alert begins to fire. One that has paged is kept up until it ends.
        let was_firing = self.entries.get(&alert.id).is_some_and(|entry| entry.alert.status == Status::Firing);
        let is_recent = alert.last_seen.is_none_or(|time| arrived_ms - time.as_millisecond() <= self.max_age_ms);
        if !(was_firing || (alert.status == Status::Firing && is_recent)) {
            return 0;
        }
        let earlier = self
            .entries
            .remove(&alert.id)
            .map(|entry| (entry.cause.filter(|_| entry.alert.caused_by == alert.caused_by), entry.sets));
        let (cause, sets) = earlier.unwrap_or_default();
        let dropped = self.make_room();
        let mut entry = Entry { alert: payload::essentials(alert).into(), cause, sets };
        entry.settle(&self.policy, &self.roots, now_ms, &mut self.changes);
        if let Some(open) = entry.open_set() {
            self.changes += 1;
            open.change = self.changes;
        }
        self.entries.insert(alert.id, entry);
        dropped
    }

    /// Forgets an alert without ending it.
    pub fn release(&mut self, id: Id) {
        self.entries.remove(&id);
    }

    pub fn set_policy(&mut self, policy: Policy, now_ms: i64) {
        self.policy = policy;
        self.review(now_ms);
    }

    /// Applies the policy again, since mutes end with time, and forgets what has lapsed by itself.
    pub fn review(&mut self, now_ms: i64) {
        self.entries.retain(|_, entry| {
            entry.settle(&self.policy, &self.roots, now_ms, &mut self.changes);
            entry.sets.retain(|set| set.ended_ms.is_none_or(|ended| now_ms - ended < LIFETIME_MS));
            entry.alert.status == Status::Firing || !entry.sets.is_empty()
        });
    }

    /// The oldest changes that came after `change`, if there are any.
    pub fn batch_after(&self, change: u64, now_ms: i64) -> Option<Batch> {
        let sets = self.entries.values().flat_map(|entry| entry.sets.iter().map(|set| (set, &entry.alert)));
        let mut due: Vec<_> = sets.filter(|(set, _)| set.change > change).collect();
        due.sort_unstable_by_key(|(set, _)| set.change);
        due.truncate(BATCH_ALERTS);
        let through = due.last()?.0.change;
        let alerts = due.into_iter().map(|(set, alert)| {
            let mut body = json!({
                "labels": set.labels,
                "annotations": payload::annotations(alert),
                "startsAt": timestamp(set.started_ms),
                "endsAt": timestamp(set.ended_ms.unwrap_or(now_ms + LIFETIME_MS)),
            });
            if let Some(url) = &alert.url {
                body["generatorURL"] = url.as_str().into();
            }
            body
        });
        Some(Batch { alerts: alerts.collect(), through })
    }

    /// When full, drops a tenth: ended alerts first, then muted ones, then warnings, the stalest of each first.
    fn make_room(&mut self) -> u64 {
        if self.entries.len() < MAX_ALERTS {
            return 0;
        }
        let worth = |Entry { alert, sets, .. }: &Entry| {
            let change = sets.last().map(|set| set.change);
            (alert.status == Status::Firing, !alert.muted, alert.severity == Severity::Error, change, alert.id)
        };
        let mut ranked: Vec<_> = self.entries.values().map(worth).collect();
        ranked.sort_unstable();
        let dropped = ranked[..MAX_ALERTS / 10].iter().filter_map(|(.., id)| self.entries.remove(id));
        dropped.filter(|entry| entry.alert.status == Status::Firing).count() as u64
    }
}

impl Entry {
    fn open_set(&mut self) -> Option<&mut LabelSet> {
        self.sets.last_mut().filter(|set| set.ended_ms.is_none())
    }

    /// Ends and opens label sets until they say what the alert says.
    fn settle(&mut self, policy: &Policy, roots: &RecentRoots, now_ms: i64, changes: &mut u64) {
        self.cause = self.alert.caused_by.and_then(|id| roots.get(id)).or(self.cause.take());
        policy.apply(&mut self.alert, timestamp(now_ms));
        let wanted = (self.alert.status == Status::Firing && !self.alert.muted)
            .then(|| payload::labels(&self.alert, self.cause.as_ref()));
        if self.open_set().map(|set| &set.labels) == wanted.as_ref() {
            return;
        }
        let past_ms = now_ms - CLOCK_SKEW_MS;
        if let Some(open) = self.open_set() {
            *changes += 1;
            (open.ended_ms, open.change) = (Some(past_ms.max(open.started_ms)), *changes);
        }
        if let Some(labels) = wanted {
            // Sending the same labels' earlier end again would end them anew.
            self.sets.retain(|set| set.labels != labels);
            self.sets.drain(..(self.sets.len() + 1).saturating_sub(MAX_SETS_PER_ALERT));
            let started_ms =
                self.alert.first_seen.map_or(past_ms, |time| time.as_millisecond().clamp(0, past_ms.max(0)));
            *changes += 1;
            self.sets.reserve_exact(1);
            self.sets.push(LabelSet { labels, started_ms, ended_ms: None, change: *changes });
        }
    }
}

fn timestamp(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}
