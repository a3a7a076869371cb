//! The way out for logs that keep coming: revisions, expiry, and state that can be stored and restored.

use serde::de::IgnoredAny;

use super::budget::Evicted;
use super::entry::Entry;
use super::forgotten::Forgotten;
use super::handover::{OpenAlert, open_alerts};
use super::intake::Intake;
use super::learnt::Learnt;
use super::publish::{Output, Publisher, RevisionFloor};
use super::runs::Run;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::stream::Stream;
use super::table::{self, Row};
use super::window::Horizon;
use crate::{Event, FormatError, Id, RuleSet, Setup, Severity, Status};

const HOUR_MS: i64 = 3_600_000;
/// An alert outlives its expiry by this, as a possible cause and to keep its count should it recur.
const ALERT_KEPT_MS: i64 = HOUR_MS;
const RUN_KEPT_MS: i64 = 12 * HOUR_MS;
/// How long a stream remembers its errors, for a later sign of failure, when nothing is under way in it.
const PAST_KEPT_MS: i64 = 2 * HOUR_MS;
const SWEEP_INTERVAL_MS: i64 = 1000;

pub struct LiveCorrelator {
    intake: Intake,
    publisher: Publisher,
    swept_ms: i64,
}

impl LiveCorrelator {
    pub fn new(setup: &Setup, settings: CorrelatorSettings) -> LiveCorrelator {
        let options = LedgerOptions { tracks_changes: true, keeps_superseded: false, pod_names_run: true };
        let intake = Intake::new(setup, settings, options);
        LiveCorrelator { intake, publisher: Publisher::new(), swept_ms: 0 }
    }

    /// Open windows go on under the new rules. The alerts of a rule that is gone expire.
    pub fn set_setup(&mut self, setup: &Setup) {
        self.intake.ledger.set_setup(setup);
    }

    pub fn set_budget(&mut self, bytes: usize) {
        self.intake.ledger.settings.budget_bytes = bytes;
    }

    pub fn push(&mut self, event: Event, now_ms: i64) {
        self.intake.ledger.now_ms = now_ms;
        self.intake.push(event);
        if self.intake.is_full() {
            self.make_room();
        }
    }

    /// Alerts are published first, so that their readers get them whole and linked.
    fn make_room(&mut self) {
        self.publisher.publish_due(&mut self.intake.ledger, false);
        self.intake.make_room(|ledger, row| match row {
            Evicted::Evidence(id) => self.publisher.overlook_change(ledger, id),
            Evicted::Entry(id) => self.publisher.forget_entry(ledger, id),
            Evicted::Run(id) => self.publisher.retire_run(ledger, id),
            Evicted::Stream(_) => {}
        });
    }

    /// Judges absences and expires what is quiet, as of `caught_up_to_ms`. While that is unknown a backlog may hold
    /// what would keep an alert firing, so nothing happens.
    pub fn tick(&mut self, now_ms: i64, caught_up_to_ms: Option<i64>) {
        self.intake.ledger.now_ms = now_ms;
        let Some(ms) = caught_up_to_ms.filter(|ms| (ms - self.swept_ms).abs() >= SWEEP_INTERVAL_MS) else { return };
        self.swept_ms = ms;
        self.intake.ledger.judge_absences(Horizon::Arrival { ms });
        self.intake.give_up(|stream| ms - stream.touched_ms >= stream.patience_ms());
        let Intake { ledger, streams, .. } = &mut self.intake;
        ledger.learnt.sweep(ms);
        for id in ledger.forgotten.ids_where(|forgotten| forgotten.until_ms <= ms) {
            ledger.forgotten.take(id);
            ledger.released.push(id);
        }
        let kept_ms = |stream: &Stream| if stream.holds_only_the_past() { PAST_KEPT_MS } else { RUN_KEPT_MS };
        for id in streams.ids_where(|stream| ms - stream.touched_ms >= kept_ms(stream)) {
            streams.take(id);
        }
        for id in ledger.runs.ids_where(|run| ms - run.touched_ms >= RUN_KEPT_MS) {
            self.publisher.retire_run(ledger, id);
            ledger.runs.take(id);
        }
        let rules = ledger.rules.clone();
        let has_been_expired_for =
            |entry: &Entry, span_ms| expiry_ms(entry, &rules).is_some_and(|at| ms - at >= span_ms);
        for id in ledger.entries.ids_where(|entry| !entry.expired && has_been_expired_for(entry, 0)) {
            ledger.amend(id, |entry| entry.expired = true);
        }
        for id in ledger.entries.ids_where(|entry| has_been_expired_for(entry, ALERT_KEPT_MS)) {
            self.publisher.retire_entry(ledger, id);
            ledger.entries.take(id);
        }
    }

    /// No more input is expected, so what waits for a verdict gets none.
    pub fn end_input(&mut self, now_ms: i64) {
        self.intake.ledger.now_ms = now_ms;
        self.intake.give_up(|_| true);
    }

    /// The revisions that are due. With `flush`, also those that only change a count.
    pub fn take_output(&mut self, now_ms: i64, flush: bool) -> Output {
        self.intake.ledger.now_ms = now_ms;
        self.intake.ledger.new_entries = 0;
        self.publisher.take_output(&mut self.intake.ledger, flush)
    }

    /// How many revisions [`Self::take_output`] may give, but for those of alerts that it has shown before.
    pub fn news(&self) -> usize {
        let ledger = &self.intake.ledger;
        ledger.new_entries + ledger.changed_runs.len() + self.publisher.output.alerts.len()
    }

    /// The alerts that were firing when last published, forgotten ones included.
    pub fn firing(&self) -> Vec<Id> {
        let ledger = &self.intake.ledger;
        let kept = ledger.entries.ids_where(|entry| entry.shown.is_some_and(|shown| shown.status == Status::Firing));
        [kept, ledger.forgotten.ids_where(|_| true), ledger.released.clone()].concat()
    }

    /// Those that are not forgotten, for the owner that takes them on. Mutes are judged as of `now_ms`.
    pub fn open_alerts(&self, now_ms: i64) -> Vec<OpenAlert> {
        open_alerts(&self.intake.ledger, now_ms)
    }

    /// What has changed since the last call, as keys and values of a compacted log. Each is encoded when it is asked for.
    pub fn take_changes(&mut self) -> impl Iterator<Item = (String, Option<Vec<u8>>)> {
        let Intake { ledger, streams, .. } = &mut self.intake;
        let of_ledger =
            ledger.entries.take_changes().chain(ledger.runs.take_changes()).chain(ledger.learnt.take_changes());
        of_ledger
            .chain(ledger.forgotten.take_changes())
            .chain(streams.take_changes())
            .chain(self.publisher.floor.take_changes())
    }

    pub fn snapshot(&self) -> Vec<(String, Vec<u8>)> {
        let Intake { ledger, streams, .. } = &self.intake;
        let of_ledger = ledger.entries.snapshot().chain(ledger.runs.snapshot()).chain(ledger.learnt.snapshot());
        of_ledger
            .chain(ledger.forgotten.snapshot())
            .chain(streams.snapshot())
            .chain(self.publisher.floor.snapshot())
            .collect()
    }

    /// Takes a key and a value that [`Self::take_changes`] or [`Self::snapshot`] gave, in this release or an earlier one.
    pub fn restore(&mut self, key: &str, value: Option<&[u8]>) -> Result<(), FormatError> {
        let Intake { ledger, streams, .. } = &mut self.intake;
        let parts = key.split_once('/').and_then(|(kind, id)| Some((kind, Id(u64::from_str_radix(id, 16).ok()?))));
        match parts {
            Some((Entry::KIND, id)) => {
                self.publisher.recounted.remove(&id);
                ledger.entries.restore(id, value)?;
                // Its count may have been held back, or the rules may have changed since.
                if ledger
                    .entries
                    .get(id)
                    .is_some_and(|entry| entry.shown.is_some() || entry.stands_alone(&ledger.rules))
                {
                    self.publisher.recounted.insert(id);
                }
                Ok(())
            }
            Some((Forgotten::KIND, id)) => ledger.forgotten.restore(id, value),
            Some((Run::KIND, id)) => ledger.runs.restore(id, value),
            Some((Stream::KIND, id)) => streams.restore(id, value),
            Some((kind, id)) if Learnt::has_kind(kind) => ledger.learnt.restore(kind, id, value),
            Some((RevisionFloor::KIND, id)) => self.publisher.floor.restore(id, value),
            _ => {
                // A newer release may write other kinds, and its version is then the better reason.
                if let Some(value) = value {
                    table::FORMAT.decode::<IgnoredAny>(value)?;
                }
                Err(table::FORMAT.corrupt("a key is of no known kind".into()))
            }
        }
    }
}

/// When the entry expires, if nothing further comes for it. `None` while it waits for something that must follow.
fn expiry_ms(entry: &Entry, rules: &RuleSet) -> Option<i64> {
    let Some(rule) = entry.rule(rules) else { return Some(entry.touched_ms + HOUR_MS) };
    if entry.window.is_waiting() && rule.spec.absent.is_some() {
        return None;
    }
    // A window that is still filling is kept for as long as the rule looks back.
    let is_filling = entry.standing(rules).is_none_or(|(_, severity)| severity == Severity::Info);
    Some(entry.touched_ms + rule.expiry_ms().max(rule.window_ms().filter(|_| is_filling).unwrap_or(0)))
}
