//! What a report opens with: whether a retry will help, and one line for each failure. Nothing here is escaped yet.

use std::collections::{HashMap, HashSet};

use flakewatch_rules::{Alert, Id, Report};

use super::outline::outline;
use super::wording::{counted, workload};

/// Whether a retry is likely to pass, and why.
pub struct Verdict<'a> {
    pub answer: &'static str,
    /// It holds rule ids and no log text.
    pub reason: String,
    /// The failure that forbids a retry, in the log's words. It follows the reason.
    pub obstacle: Option<&'a str>,
}

/// A firing error in one line.
pub struct Failure<'a> {
    /// The test or the workload that failed.
    pub subject: Option<String>,
    pub why: &'a str,
    pub is_transient: bool,
}

pub fn is_worth_retrying<'a>(reports: impl Iterator<Item = &'a Report>) -> bool {
    reports.filter(|report| report.has_errors()).all(Report::is_worth_retrying)
}

/// In the order of the detail that follows.
pub fn failures(report: &Report) -> Vec<Failure<'_>> {
    let transient = transient_alerts(report);
    let entries = outline(&report.alerts);
    let alerts = entries.into_iter().flat_map(|entry| [entry.alert].into_iter().chain(entry.alike));
    let errors = alerts.filter(|alert| alert.is_firing_error());
    errors
        .map(|alert| Failure {
            subject: alert.test.clone().or_else(|| workload(alert)),
            why: why(alert),
            is_transient: excuse(alert, &transient).is_some(),
        })
        .collect()
}

/// A catch-all rule's summary only wraps the test's name or its message, so the message alone is better.
fn why(alert: &Alert) -> &str {
    let Some((test, message)) = alert.test.as_ref().zip(alert.fields.get("message")) else { return &alert.summary };
    if alert.summary.contains(test) || alert.summary.ends_with(message) { message } else { &alert.summary }
}

fn transient_alerts(report: &Report) -> HashMap<Id, &Alert> {
    report.alerts.iter().filter(|alert| alert.retry).map(|alert| (alert.id, alert)).collect()
}

/// The transient alert that `alert` is, or is caused by.
fn excuse<'a>(alert: &Alert, transient: &HashMap<Id, &'a Alert>) -> Option<&'a Alert> {
    alert.caused_by.into_iter().chain([alert.id]).find_map(|id| transient.get(&id).copied())
}

/// `None` if nothing failed.
pub fn verdict<'a>(reports: impl Iterator<Item = &'a Report> + Clone, is_input_whole: bool) -> Option<Verdict<'a>> {
    let failed = reports.filter(|report| report.has_errors());
    failed.clone().next()?;
    let (mut excuses, mut lasting) = (Vec::new(), Vec::new());
    for report in failed.clone() {
        let transient = transient_alerts(report);
        for alert in report.alerts.iter().filter(|alert| alert.is_firing_error()) {
            match excuse(alert, &transient) {
                Some(cause) => excuses.push(cause),
                None => lasting.push(alert),
            }
        }
    }
    if is_input_whole && is_worth_retrying(failed.clone()) {
        let reason = format!("every error has a cause that is known to be transient ({})", rule_list(&excuses));
        return Some(Verdict { answer: "Worth a retry", reason, obstacle: None });
    }
    let unseen: u64 = failed.clone().map(|report| u64::from(report.unseen_failures)).sum();
    let (reason, obstacle) = if let Some(first) = lasting.first() {
        let which = if lasting.len() > 1 { ", the first being" } else { "," };
        let reason = format!("no transient cause is known for {}{which}", counted(lasting.len() as u64, "error"));
        (reason, Some(first.test.as_deref().unwrap_or(&first.summary)))
    } else if unseen > 0 {
        (format!("the suites counted {} that the logs do not show", counted(unseen, "failure")), None)
    } else if failed.clone().any(|report| report.scattered > 0) {
        ("a container's lines are scattered over partitions, and may hold other failures".to_owned(), None)
    } else if let Some(doubt) = failed.flat_map(|report| &report.doubts).next() {
        let words = doubt.fields.get("message").filter(|message| !message.is_empty());
        let reason = "the errors are transient, but they do not account for another sign of failure,";
        (reason.to_owned(), Some(words.unwrap_or(&doubt.summary).as_str()))
    } else {
        ("part of the input could not be read or kept, and it may hold other failures".to_owned(), None)
    };
    Some(Verdict { answer: "No retry", reason, obstacle })
}

fn rule_list(alerts: &[&Alert]) -> String {
    const MAX_RULES: usize = 5;
    let mut seen = HashSet::new();
    let mut rules: Vec<&str> =
        alerts.iter().map(|alert| &*alert.rule).filter(|rule| seen.insert(*rule)).take(MAX_RULES + 1).collect();
    if let Some(surplus) = rules.get_mut(MAX_RULES) {
        *surplus = "…";
    }
    rules.join(", ")
}
