//! `scan --publish`: adds a scan's runs to the topics that `run` writes.
//!
//! The revision of all that it sends is the time, so a later publication wins without reading what is there.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use flakewatch_rules::{Alert, Id, RunRecord, Severity, Status, stable_hash};
use jiff::{SignedDuration, Timestamp};

use super::notices::say;
use super::{inputs, runs};
use crate::config::KafkaConfig;
use crate::kafka::Publisher;
use crate::report::{Findings, counted};

/// For each step. A CI job should not hang on a broker that is down.
const TIMEOUT: Duration = Duration::from_secs(15);
/// Keeps a record within a Kafka message. What came from further paths is added to, and not replaced.
const MAX_PATHS: usize = 64;

pub fn publish(config: &KafkaConfig, findings: &Findings, paths: &[PathBuf], replaces_all: bool) -> Result<()> {
    let now = Timestamp::now();
    let revision = now.as_millisecond() as u64;
    // What `--all` adds is for the reader of this scan. `run` would not have published it.
    let is_published = |alert: &&Alert| alert.severity != Severity::Info && alert.status != Status::Superseded;
    let alerts = findings.reports().flat_map(|report| &report.alerts).filter(is_published);
    let alerts: Vec<Alert> = alerts.map(|alert| Alert { revision, ..alert.clone() }).collect();
    let mut runs = Vec::new();
    for ((analysis, record), rank) in runs::oldest_first(findings, now).into_iter().zip(0..) {
        let is_apart = findings.analyses[analysis].name.is_some();
        let own_paths = if is_apart { &paths[analysis..=analysis] } else { paths };
        let record = as_part_of_its_run(record, own_paths, replaces_all);
        runs.push(RunRecord { revision, published: Some(now + SignedDuration::from_millis(rank)), ..record });
    }
    if runs.iter().all(|run| run.source.labels.run.is_none()) {
        say("note: nothing names this run, so trends cannot tell it from others; add --label run=NAME");
    }

    let publisher = Publisher::new(config)?;
    publisher.ensure_topics(TIMEOUT)?;
    // Sending fails when the queue is full, so it is emptied and tried again.
    let send = |send: &dyn Fn() -> Result<()>| send().or_else(|_| publisher.flush(TIMEOUT).and_then(|()| send()));
    loop {
        alerts.iter().try_for_each(|alert| send(&|| publisher.send_alert(alert)))?;
        runs.iter().try_for_each(|run| send(&|| publisher.send_run(run)))?;
        publisher.flush(TIMEOUT).context("the broker did not confirm every record")?;
        match publisher.take_failures() {
            0 => break,
            _ if publisher.learn_size_limit()? => say("note: sending them again, cut to the topic's size limit"),
            failures => bail!("the broker refused {}", counted(failures, "record")),
        }
    }
    let (alerts, runs) = (counted(alerts.len() as u64, "alert"), counted(runs.len() as u64, "run"));
    say(&format!("Published {alerts} and {runs} to {}.", config.alerts_topic));
    Ok(())
}

/// Gives `record` an id of its own among those that other logs of its run may have, and says what it replaces.
fn as_part_of_its_run(record: RunRecord, paths: &[PathBuf], replaces_all: bool) -> RunRecord {
    if record.source.labels.run.is_none() {
        return record;
    }
    if replaces_all {
        return RunRecord { paths: vec![String::new()], ..record };
    }
    let mut names: Vec<String> = paths.iter().map(|path| inputs::name_of(path)).collect();
    names.sort();
    let mut identity = names.join("\n");
    // Two pipes need not hold one log, so a pipe is told from others by its result and replaces none.
    if paths.iter().any(|path| inputs::is_stdin(path)) {
        let RunRecord { result, started, passed, failed, rules, .. } = &record;
        identity += &format!("\n{result} {} {passed} {failed} {}", started.unwrap_or_default(), rules.join(" "));
        names.clear();
    }
    names.truncate(MAX_PATHS);
    RunRecord { id: Id(record.id.0 ^ stable_hash([identity.as_str()])), paths: names, ..record }
}
