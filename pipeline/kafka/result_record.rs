//! Alerts and run results as Kafka records, the same inside a transaction and outside one.

use anyhow::Result;
use flakewatch_rules::{Alert, RunRecord};
use rdkafka::producer::BaseRecord;

use super::topics::Topics;

/// Under the brokers' default limit, for an alerts topic that someone else created.
const MAX_ALERT_BYTES: usize = 900_000;

pub struct ResultRecord<'a> {
    pub topic: &'a str,
    key: String,
    json: Vec<u8>,
}

impl<'a> ResultRecord<'a> {
    /// An alert too large for the topic would be refused on every replay, so it gives up its oldest evidence.
    pub fn of_alert(alert: &Alert, topics: &'a Topics) -> Result<ResultRecord<'a>> {
        let mut json = serde_json::to_vec(alert)?;
        let mut evidence = alert.evidence.as_slice();
        while json.len() > MAX_ALERT_BYTES && !evidence.is_empty() {
            evidence = &evidence[evidence.len().div_ceil(2)..];
            json = serde_json::to_vec(&Alert { evidence: evidence.to_vec(), ..alert.clone() })?;
        }
        Ok(ResultRecord { topic: &topics.alerts.name, key: alert.id.to_string(), json })
    }

    pub fn of_run(run: &RunRecord, topics: &'a Topics) -> Result<ResultRecord<'a>> {
        Ok(ResultRecord { topic: &topics.runs.name, key: run.id.to_string(), json: serde_json::to_vec(run)? })
    }

    pub fn to_send(&self) -> BaseRecord<'_, str, [u8]> {
        BaseRecord::to(self.topic).key(self.key.as_str()).payload(self.json.as_slice())
    }
}
