//! What triage needs to know of a scan's runs, and their logs may not say: a name, and a time.

use std::path::{Path, PathBuf};

use flakewatch_rules::{Alert, Policy, RunRecord};
use jiff::{SignedDuration, Timestamp};

use super::inputs;
use super::notices::say;
use crate::report::Findings;

/// When a log with no time in it was last written, which is the best guess at when it ran.
fn written(file: Option<&str>, now: Timestamp) -> Timestamp {
    let path = file.map(|file| file.split_once("!/").map_or(file, |(archive, _)| archive));
    let modified = path.and_then(|path| Path::new(path).metadata().ok()?.modified().ok());
    modified.and_then(|time| time.try_into().ok()).unwrap_or(now)
}

fn last_seen(alert: &Alert, now: Timestamp) -> Timestamp {
    alert.last_seen.unwrap_or_else(|| written(alert.source.file.as_deref(), now))
}

/// The engine takes an alert with no time for one of today, which would make an old log's failure a regression.
pub fn date_regressions(findings: &mut Findings, policy: &Policy) {
    let now = Timestamp::now();
    let alerts = findings.analyses.iter_mut().flat_map(|analysis| &mut analysis.report.alerts);
    for alert in alerts.filter(|alert| alert.regression && alert.last_seen.is_none()) {
        let mut dated = Alert { last_seen: Some(last_seen(alert, now)), ..alert.clone() };
        policy.apply(&mut dated, now);
        alert.regression = dated.regression;
    }
}

/// `--each logs` is a likely slip for `--each logs/*`.
pub fn note_lone_folder(paths: &[PathBuf], findings: &Findings) {
    let runs: usize = findings.reports().map(|report| report.runs.len()).sum();
    if let [folder] = paths
        && folder.is_dir()
        && runs <= 1
        && findings.coverage.files > 1
    {
        let name = inputs::name_of(folder);
        let entries = format!("{}/*", name.trim_end_matches('/'));
        say(&format!("note: --each takes the folder {name} as one run; for a run of each entry in it, give {entries}"));
    }
}

/// Each record with the index of its analysis, in the order in which their logs were written.
pub fn oldest_first(findings: &Findings, now: Timestamp) -> Vec<(usize, RunRecord)> {
    let mut records = Vec::new();
    for (index, report) in findings.reports().enumerate() {
        for record in &report.runs {
            // Files that were written at once stay in the order in which they were named.
            let time =
                written(record.source.file.as_deref(), now).checked_add(SignedDuration::from_nanos(index as i64));
            records.push((index, RunRecord { published: time.ok(), ..record.clone() }));
        }
    }
    records.sort_by_key(|(_, record)| record.published);
    records
}

/// The alerts and records as triage takes them. A lone run that nothing names is named after its `paths`.
pub fn for_triage(findings: &Findings, paths: &[PathBuf]) -> (Vec<Alert>, Vec<RunRecord>) {
    let now = Timestamp::now();
    let mut records: Vec<RunRecord> = oldest_first(findings, now).into_iter().map(|(_, record)| record).collect();
    let alerts = findings.reports().flat_map(|report| &report.alerts);
    let mut alerts: Vec<Alert> =
        alerts.map(|alert| Alert { last_seen: Some(last_seen(alert, now)), ..alert.clone() }).collect();
    if let ([record], Some(name)) = (&mut *records, name_of_all(paths))
        && record.source.labels.run.is_none()
    {
        for source in alerts.iter_mut().map(|alert| &mut alert.source).chain([&mut record.source]) {
            source.labels.run.get_or_insert_with(|| name.clone());
        }
    }
    (alerts, records)
}

fn name_of_all(paths: &[PathBuf]) -> Option<String> {
    let (first, others) = paths.split_first()?;
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    Some(inputs::name_of(first) + &more)
}
