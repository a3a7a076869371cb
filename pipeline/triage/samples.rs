//! Alerts and run records for this module's tests.

use flakewatch_rules::{Alert, RunRecord};
use jiff::Timestamp;
use serde_json::json;

pub fn hour(number: u64) -> Timestamp {
    Timestamp::from_second(1_750_000_000 + 3600 * number as i64).unwrap()
}

/// A failed test in run `number` of `job`, an hour after the run before.
pub fn alert(job: &str, number: u64, fingerprint: u64) -> Alert {
    let alert = json!({
        "schema": 1, "id": format!("{:04x}{fingerprint:04x}{number:08x}", job.len()), "revision": 1,
        "status": "firing", "rule": "ginkgo.spec-failed", "severity": "error", "retry": false,
        "summary": "Spec failed: no gears", "fields": {}, "test": "Cart adds up", "outcome": "failed",
        "fingerprint": format!("{fingerprint:016x}"), "count": 1, "first_seen": hour(number), "last_seen": hour(number),
        "source": {"job": job, "run": number.to_string()}, "evidence": ["no gears"], "related": [], "links": [],
    });
    serde_json::from_value(alert).unwrap()
}

pub fn record(job: &str, number: u64) -> RunRecord {
    let record = json!({
        "schema": 1, "id": format!("{:08x}{number:08x}", job.len()), "revision": 1, "result": "passed",
        "source": {"job": job, "run": number.to_string()}, "started": hour(number), "ended": hour(number),
        "passed": 9, "failed": 0, "flaked": 0, "skipped": 0, "unseen_failures": 0, "rules": [],
    });
    serde_json::from_value(record).unwrap()
}
