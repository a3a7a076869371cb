//! The way out for saved logs: nothing expires, and the alerts are given once, at the end.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::intake::Intake;
use super::ledger::Ledger;
use super::relink::relink;
use super::report::Report;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::window::{self, Horizon};
use crate::event::Kind;
use crate::{Alert, Event, Id, RunRecord, RunResult, Setup, Severity, Status};

pub struct BatchCorrelator(Intake);

impl BatchCorrelator {
    pub fn new(setup: &Setup, settings: CorrelatorSettings) -> BatchCorrelator {
        let options = LedgerOptions { tracks_changes: false, keeps_superseded: true, pod_names_run: false };
        BatchCorrelator(Intake::new(setup, settings, options))
    }

    pub fn push_all(&mut self, events: Vec<Event>) {
        for event in events {
            let ledger = &mut self.0.ledger;
            // No clock runs, so age is the order of arrival.
            ledger.now_ms += 1;
            if event.kind == Kind::InputEnded {
                end_file(ledger, &event);
            } else if event.source.labels.run.is_some() && ledger.runs.get(ledger.run_id(&event.source)).is_none() {
                ledger.touch_run(&event.source, |_| {});
            }
            self.0.push(event);
            self.0.make_room(|_, _| {});
        }
    }

    /// With `all`, the report also has routine and superseded matches. Mutes are judged as of `now`.
    pub fn finish(mut self, all: bool, now: Timestamp) -> Report {
        self.0.give_up(|_| true);
        let mut ledger = self.0.ledger;
        relink(&mut ledger, |_, _| true);
        let shown = ledger.entries.iter().filter_map(|(id, entry)| Some((id, entry, entry.state(&ledger.rules, all)?)));
        let mut alerts: Vec<Alert> =
            shown.filter_map(|(id, entry, state)| ledger.alert(id, entry, state, now)).collect();
        alerts.sort_by(|left, right| place_in_report(left).cmp(&place_in_report(right)));
        let runs = final_runs(&mut ledger, &alerts);
        let unseen_failures = runs.iter().map(|run| run.unseen_failures).fold(0, u32::saturating_add);
        Report { alerts, runs, unseen_failures, evictions: ledger.evictions }
    }
}

fn end_file(ledger: &mut Ledger, event: &Event) {
    if event.source.labels.run.is_some() {
        ledger.touch_run(&event.source, |run| run.ended = run.ended.or(event.time));
    }
    if let Some(time) = event.time
        && ledger.rules.iter().any(|rule| rule.spec.absent.is_some())
    {
        ledger.judge_absences(Horizon::EndOfFile { file: window::file_id(event.source.file.as_deref()), time });
    }
}

fn final_runs(ledger: &mut Ledger, alerts: &[Alert]) -> Vec<RunRecord> {
    let mut failed_tests = BTreeMap::<Id, u32>::new();
    for alert in alerts.iter().filter(|alert| alert.severity == Severity::Error && alert.status != Status::Superseded) {
        if alert.is_firing_error() && alert.test.is_some() {
            *failed_tests.entry(ledger.run_id(&alert.source)).or_default() += 1;
        }
        ledger.touch_run(&alert.source, |run| {
            run.rules.insert(alert.rule.clone());
            if alert.is_firing_error() && run.abandoned == 0 {
                run.result = Some(RunResult::Failed);
            }
        });
    }
    let mut records = Vec::new();
    for id in ledger.runs.ids_where(|_| true) {
        let Some(mut run) = ledger.runs.take(id) else { continue };
        run.result = run.result.or(run.source.labels.run.is_some().then_some(RunResult::Passed));
        let Some(mut record) = run.record(id) else { continue };
        if run.has_both_accounts() {
            // A report may show what the log does not, and the other way round.
            let in_neither = record.failed.saturating_sub(failed_tests.get(&id).copied().unwrap_or(0));
            record.unseen_failures = record.unseen_failures.min(in_neither);
        }
        records.push(record);
    }
    records
}

fn place_in_report(alert: &Alert) -> impl Ord {
    (alert.first_seen, &alert.source.file, alert.source.line, alert.status == Status::Superseded, alert.id)
}
