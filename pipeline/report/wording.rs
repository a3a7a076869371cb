//! What the text and Markdown reports both say. Nothing here is escaped yet.

use std::borrow::Cow;

use flakewatch_rules::{Alert, Outcome, Report, Severity, Status, shortened};
use indicatif::DecimalBytes;

use super::Coverage;

pub const INCOMPLETE: &str =
    "incomplete: its container's lines are scattered over partitions, so this is what one record shows";

/// "1 file", "2 files".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The severity of a firing alert, and what became of any other.
pub fn state(alert: &Alert) -> String {
    match (alert.status, alert.outcome) {
        (Status::Firing, _) => alert.severity.to_string(),
        (Status::Resolved, Some(outcome @ (Outcome::Flaked | Outcome::Skipped))) => outcome.to_string(),
        (status, _) => status.to_string(),
    }
}

/// The file and line, or the record.
pub fn position(alert: &Alert) -> Option<String> {
    let source = &alert.source;
    match (&source.file, source.line, &source.topic, source.partition.zip(source.offset)) {
        (Some(file), Some(line), ..) => Some(format!("{file}:{line}")),
        (Some(file), ..) => Some(file.clone()),
        (_, _, Some(topic), Some((partition, offset))) => {
            Some(format!("topic {topic}, partition {partition}, offset {offset}"))
        }
        _ => None,
    }
}

/// `namespace/workload`, outside CI.
pub fn workload(alert: &Alert) -> Option<String> {
    let labels = &alert.source.labels;
    let name = labels.workload.as_ref().filter(|_| !alert.source.is_ci())?;
    Some(labels.namespace.as_ref().map_or_else(|| name.clone(), |namespace| format!("{namespace}/{name}")))
}

/// Who wrote the log.
pub fn origin(alert: &Alert) -> Option<String> {
    // With --each the run is the path, which the position already shows.
    let is_path = |name: &str, value: &str| name == "run" && alert.source.file.as_deref() == Some(value);
    // A CI system's pod belongs to its job, and a lone pod to nothing.
    let is_shown = |name: &str| match name {
        "origin" | "url" => false,
        "workload" => workload(alert).is_some() && alert.source.labels.workload != alert.source.labels.pod,
        "commit" => alert.source.is_ci(),
        "image" => !alert.source.is_ci(),
        _ => true,
    };
    let known = alert.source.labels.iter();
    let parts: Vec<String> = known
        .filter(|(name, value)| is_shown(name) && !is_path(name, value))
        .map(|(name, value)| format!("{} {value}", name.replace('_', " ")))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// When, and how often.
pub fn occurrence(alert: &Alert) -> Option<String> {
    let [first, last] = [alert.first_seen, alert.last_seen].map(|time| time.map(|time| format!("{time:.0}")));
    let period = match (first, last) {
        (Some(first), Some(last)) if first != last => Some(format!("{first} to {last}")),
        (first, _) => first,
    };
    let times = (alert.count > 1).then(|| counted(alert.count, "time"));
    let attempts = alert.attempts.filter(|&attempts| attempts > 1).map(|attempts| counted(attempts.into(), "attempt"));
    let parts: Vec<String> = [period, times, attempts].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// A test's own message, unless the summary has said it.
pub fn message(alert: &Alert) -> Option<&str> {
    let message = alert.test.as_ref().and(alert.fields.get("message"))?;
    (!alert.summary.contains(&message[..message.floor_char_boundary(100)])).then_some(message)
}

/// At most about `limit` lines of evidence. The matching line is last, and a block says most at its start.
pub fn excerpt(alert: &Alert, limit: usize) -> Vec<Cow<'_, str>> {
    const TAIL_LINES: usize = 3;
    const LINE_BYTES: usize = 400;
    let lines: Vec<&String> = alert.evidence.iter().filter(|line| !line.trim().is_empty()).collect();
    let show =
        |index: usize| shortened(lines[index], if index + 1 == lines.len() { 4 * LINE_BYTES } else { LINE_BYTES });
    if lines.len() <= limit + 1 {
        return (0..lines.len()).map(show).collect();
    }
    let gap = format!("… {} more lines …", lines.len() - limit);
    (0..limit - TAIL_LINES)
        .map(show)
        .chain([gap.into()])
        .chain((lines.len() - TAIL_LINES..lines.len()).map(show))
        .collect()
}

/// "2 errors (1 failed test), 1 warning". A log with no error may still be that of a job that failed.
pub fn totals<'a>(reports: impl Iterator<Item = &'a Report> + Clone) -> String {
    let count = |fits: &dyn Fn(&Alert) -> bool| {
        reports.clone().flat_map(|report| &report.alerts).filter(|alert| fits(alert)).count() as u64
    };
    let firing = |severity| count(&|alert| alert.status == Status::Firing && alert.severity == severity);
    let is_flake = |alert: &Alert| alert.outcome == Some(Outcome::Flaked);
    let dropped: u64 = reports.clone().map(|report| report.losses.possible_errors).sum();
    let has_passed = reports.clone().all(|report| report.job_passed);
    let mut parts =
        vec![match (firing(Severity::Error), count(&|alert| alert.is_firing_error() && alert.test.is_some())) {
            (0, _) if has_passed => "The job passed, with no errors".to_owned(),
            (0, _) => "No failure recognised".to_owned(),
            (errors, 0) => counted(errors, "error"),
            (errors, tests) => format!("{} ({})", counted(errors, "error"), counted(tests, "failed test")),
        }];
    let others = [
        (firing(Severity::Warning), "warning"),
        (count(&|alert| alert.status == Status::Resolved && is_flake(alert)), "flaked test"),
        (count(&|alert| alert.status == Status::Resolved && !is_flake(alert)), "resolved alert"),
        (firing(Severity::Info), "info alert"),
        (count(&|alert| alert.status == Status::Superseded), "superseded alert"),
    ];
    parts.extend(others.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
    parts.extend((dropped > 0).then(|| format!("{} dropped for lack of memory", counted(dropped, "possible error"))));
    parts.join(", ")
}

/// "in 3 files (1.2 MB); 1 file skipped".
pub fn extent(coverage: &Coverage) -> String {
    let (read, missed) = if coverage.is_of_topics { ("partition", "topic") } else { ("file", "file") };
    let mut text = format!("in {} ({})", counted(coverage.files, read), DecimalBytes(coverage.bytes));
    for (count, fate) in [(coverage.skipped, "skipped"), (coverage.unread, "not read to the end")] {
        if count > 0 {
            text += &format!("; {} {fate}", counted(count, missed));
        }
    }
    text
}
