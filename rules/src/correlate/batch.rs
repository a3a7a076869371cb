//! The way out for saved logs: nothing expires, and the alerts are given once, at the end.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::intake::Intake;
use super::ledger::Ledger;
use super::relink::relink;
use super::report::Report;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::step_alert;
use super::stream::Stream;
use super::window::{self, Horizon};
use super::years::settle_years;
use crate::event::Kind;
use crate::sign::{Sign, SignKind, Teller};
use crate::{Alert, Event, Id, RunRecord, RunResult, Setup, Severity, Source, Status};

pub struct BatchCorrelator {
    intake: Intake,
    /// Of the files' endings, the one that says most about why the job failed.
    best_ending: Option<Event>,
    /// The logs are still being written, so their end is only where reading stopped.
    is_open_ended: bool,
}

/// How the job ended, by its exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum JobEnd {
    #[default]
    Unknown,
    Passed,
    Failed,
}

impl BatchCorrelator {
    pub fn new(setup: &Setup, settings: CorrelatorSettings) -> BatchCorrelator {
        let options = LedgerOptions { tracks_changes: false, keeps_superseded: true, pod_names_run: false };
        BatchCorrelator { intake: Intake::new(setup, settings, options), best_ending: None, is_open_ended: false }
    }

    /// For the logs that Kafka holds now. Its alerts have the ids that a [`crate::LiveCorrelator`] gives them.
    pub fn of_topics(setup: &Setup, settings: CorrelatorSettings) -> BatchCorrelator {
        let options = LedgerOptions { tracks_changes: false, keeps_superseded: true, pod_names_run: true };
        BatchCorrelator { intake: Intake::new(setup, settings, options), best_ending: None, is_open_ended: true }
    }

    pub fn push_all(&mut self, events: Vec<Event>) {
        for event in events {
            let ledger = &mut self.intake.ledger;
            // No clock runs, so age is the order of arrival.
            ledger.now_ms += 1;
            if event.kind == Kind::InputEnded {
                end_file(ledger, &event);
            } else if event.source.labels.run.is_some() && ledger.runs.get(ledger.run_id(&event.source)).is_none() {
                ledger.touch_run(&event.source, |_| {});
            }
            if ending_weight(&event)
                .is_some_and(|weight| Some(weight) >= self.best_ending.as_ref().and_then(ending_weight))
            {
                self.best_ending = Some(event.clone());
            }
            self.intake.push(event);
            if self.intake.is_full() {
                self.intake.make_room(|_, _| {});
            }
        }
    }

    /// With `all`, the report also has routine and superseded matches. Mutes are judged as of `now`.
    pub fn finish(mut self, job_end: JobEnd, all: bool, now: Timestamp) -> Report {
        let is_open_ended = self.is_open_ended && job_end == JobEnd::Unknown;
        let is_running = |stream: &Stream| is_open_ended && stream.may_go_on_at(now.as_millisecond());
        self.intake.give_up(|stream| !is_running(stream));
        let running = self.intake.streams.iter().filter(|(_, stream)| stream.awaits_verdict() && is_running(stream));
        let still_running = running.count() as u64;
        let mut ledger = self.intake.ledger;
        end_job(&mut ledger, job_end, self.best_ending);
        relink(&mut ledger, |_, _| true);
        settle_years(&mut ledger);
        let shown = ledger.entries.iter().filter_map(|(id, entry)| Some((id, entry, entry.state(&ledger.rules, all)?)));
        let mut alerts: Vec<Alert> =
            shown.filter_map(|(id, entry, state)| ledger.alert(id, entry, state, now)).collect();
        alerts.sort_by(|left, right| place_in_report(left).cmp(&place_in_report(right)));
        let doubts = ledger.entries.iter().filter(|(_, entry)| entry.is_doubt(&ledger.rules));
        let mut doubts: Vec<Alert> =
            doubts.filter_map(|(id, entry)| ledger.alert(id, entry, (Status::Firing, Severity::Info), now)).collect();
        doubts.sort_by(|left, right| place_in_report(left).cmp(&place_in_report(right)));
        let job_passed = job_end == JobEnd::Passed || ledger.runs.iter().any(|(_, run)| run.job_passed);
        let runs = final_runs(&mut ledger, &alerts);
        let unseen_failures = runs.iter().map(|run| run.unseen_failures).fold(0, u32::saturating_add);
        Report {
            alerts,
            doubts,
            job_passed,
            runs,
            unseen_failures,
            still_running,
            scattered: ledger.scattered,
            losses: ledger.losses,
        }
    }
}

fn ending_weight(event: &Event) -> Option<u8> {
    let Kind::Sign(sign) = &event.kind else { return None };
    (sign.teller == Teller::ExitStatus).then(|| sign.of_step.as_ref().map_or(0, |reason| reason.weight + 1))
}

/// The exit status is believed before the logs.
fn end_job(ledger: &mut Ledger, job_end: JobEnd, ending: Option<Event>) {
    let runs = ledger.runs.ids_where(|_| true);
    match job_end {
        JobEnd::Unknown => {}
        JobEnd::Passed => {
            for id in ledger.entries.ids_where(|_| true) {
                ledger.amend(id, |entry| entry.job_passed = true);
            }
            for id in runs {
                ledger.runs.edit(id, |run| run.pass_job(None));
            }
        }
        JobEnd::Failed => {
            for id in ledger.entries.ids_where(|entry| entry.job_passed) {
                ledger.amend(id, |entry| entry.job_passed = false);
            }
            if !ledger.entries.iter().any(|(_, entry)| entry.is_firing_error(&ledger.rules)) {
                let bare = Sign::new(SignKind::JobFailed, Teller::ExitStatus, String::new());
                let event = ending.unwrap_or_else(|| Event::new(Id(0), Source::default(), Kind::Sign(Box::new(bare))));
                step_alert::add_ending(ledger, &event);
            }
            for id in runs {
                ledger.runs.edit(id, |run| run.end_with(RunResult::Failed, None));
            }
        }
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
        run.result = run.result.or(run.source.labels.run.is_some().then_some(RunResult::Unknown));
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
