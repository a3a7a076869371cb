//! `scan --publish`: adds a scan's runs to the topics that `run` writes.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use flakewatch_rules::{Alert, Severity, Status};

use super::notices::say;
use crate::config::KafkaConfig;
use crate::kafka::Publisher;
use crate::report::{Findings, counted};

/// For each step. A CI job should not hang on a broker that is down.
const TIMEOUT: Duration = Duration::from_secs(15);

pub fn publish(config: &KafkaConfig, findings: &Findings) -> Result<()> {
    // What `--all` adds is for the reader of this scan. `run` would not have published it.
    let is_published = |alert: &&Alert| alert.severity != Severity::Info && alert.status != Status::Superseded;
    let alerts: Vec<_> = findings.reports().flat_map(|report| &report.alerts).filter(is_published).collect();
    let runs: Vec<_> = findings.reports().flat_map(|report| &report.runs).collect();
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
