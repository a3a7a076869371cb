//! Alerts and run results as Kafka records, the same inside a transaction and outside one.

use anyhow::Result;
use flakewatch_rules::{Alert, RunRecord, shortened};
use rdkafka::producer::BaseRecord;

use super::size_limit::SizeLimits;
use super::topics::Topics;

/// A name or a message is cut no shorter than this.
const SHORTEST_TEXT_BYTES: usize = 200;

pub struct ResultRecord<'a> {
    pub topic: &'a str,
    key: String,
    json: Vec<u8>,
}

impl<'a> ResultRecord<'a> {
    pub fn of_alert(alert: &Alert, topics: &'a Topics, limits: &SizeLimits) -> Result<ResultRecord<'a>> {
        let topic = &topics.alerts.name;
        Ok(ResultRecord { topic, key: alert.id.to_string(), json: fitted(alert, limits.room(topic))? })
    }

    pub fn of_run(run: &RunRecord, topics: &'a Topics, limits: &SizeLimits) -> Result<ResultRecord<'a>> {
        let topic = &topics.runs.name;
        Ok(ResultRecord { topic, key: run.id.to_string(), json: fitted_run(run, limits.room(topic))? })
    }

    pub fn to_send(&self) -> BaseRecord<'_, str, [u8]> {
        BaseRecord::to(self.topic).key(self.key.as_str()).payload(self.json.as_slice())
    }
}

/// Triage can do without the list of what ran, which is the only large part of a run's record.
fn fitted_run(run: &RunRecord, room: usize) -> Result<Vec<u8>> {
    let whole = serde_json::to_vec(run)?;
    Ok(if whole.len() <= room { whole } else { serde_json::to_vec(&RunRecord { executed: None, ..run.clone() })? })
}

/// An alert too large for its topic would be refused on every replay, so it gives up detail. Where even that does not
/// help it stays whole, for the time when the limit has been raised.
fn fitted(alert: &Alert, room: usize) -> Result<Vec<u8>> {
    let whole = serde_json::to_vec(alert)?;
    if whole.len() <= room {
        return Ok(whole);
    }
    for budget in std::iter::successors(Some(room), |budget| (*budget > 0).then_some(budget / 4 * 3)) {
        let json = serde_json::to_vec(&cut(alert, budget))?;
        if json.len() <= room {
            return Ok(json);
        }
    }
    Ok(whole)
}

/// With `budget` bytes of evidence, and long values shortened in step. With none, only what says what failed is left.
fn cut(alert: &Alert, budget: usize) -> Alert {
    let mut alert = Alert { evidence: ends_of(&alert.evidence, budget), ..alert.clone() };
    let shorten = |text: &mut String| *text = shortened(text, SHORTEST_TEXT_BYTES.max(budget / 4)).into_owned();
    alert.fields.values_mut().for_each(shorten);
    if budget == 0 {
        alert.test.iter_mut().chain(&mut alert.suite).for_each(shorten);
        alert.fields.retain(|name, _| name == "message" || name == "namespace");
        (alert.advice, alert.url, alert.links, alert.related, alert.spread) = Default::default();
    }
    alert
}

/// A block says most at its start, and a matching line comes last, so the middle goes.
fn ends_of(lines: &[String], budget: usize) -> Vec<String> {
    let (mut head, mut tail, mut left) = (Vec::new(), Vec::new(), budget);
    let mut rest = lines.iter().map(|line| shortened(line, SHORTEST_TEXT_BYTES.max(budget / 4)).into_owned());
    loop {
        let is_tails_turn = tail.len() <= head.len();
        let Some(line) = (if is_tails_turn { rest.next_back() } else { rest.next() }) else { break };
        let Some(after) = left.checked_sub(line.len() + 1) else {
            head.push(format!("… {} cut to fit the topic …", crate::report::counted(rest.len() as u64 + 1, "line")));
            break;
        };
        left = after;
        if is_tails_turn { tail.push(line) } else { head.push(line) }
    }
    head.into_iter().chain(tail.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn large_alert() -> Alert {
        let evidence: Vec<String> = (0..500).map(|number| format!("line {number} {}", "\"é".repeat(number))).collect();
        let alert = json!({
            "schema": 1, "id": "1", "revision": 3, "status": "firing", "rule": "a.b", "severity": "error", "retry": false,
            "summary": "It broke", "fields": {"message": "m".repeat(5000), "step": "s"}, "test": "TestKiln",
            "fingerprint": "2", "count": 1, "source": {"pod": "web-0"}, "evidence": evidence, "related": [], "links": [],
            "advice": "a".repeat(900),
        });
        serde_json::from_value(alert).unwrap()
    }

    #[test]
    fn an_alert_is_cut_to_any_room_and_still_says_what_failed() {
        let alert = large_alert();
        for room in [1200, 2000, 5000, 60_000, 400_000] {
            let json = fitted(&alert, room).unwrap();
            assert!((room / 2..=room).contains(&json.len()), "{} bytes in {room}", json.len());
            let cut: Alert = serde_json::from_slice(&json).unwrap();
            assert_eq!((cut.id, cut.revision, &cut.test, &cut.source), (alert.id, 3, &alert.test, &alert.source));
            assert!(cut.fields["message"].starts_with("mmm"));
            assert!(cut.evidence.iter().any(|line| line.contains("lines cut to fit the topic")));
            let [first, last] = [cut.evidence.first(), cut.evidence.last()].map(Option::unwrap);
            assert!(room < 5000 || (first == "line 0 " && last.starts_with("line 499 ")), "{room}");
        }
    }

    #[test]
    fn a_run_gives_up_its_list_of_tests_only_where_that_has_no_room() {
        let run = json!({
            "schema": 1, "id": "1", "revision": 1, "result": "passed", "source": {"run": "7"}, "passed": 9, "failed": 0,
            "flaked": 0, "skipped": 0, "unseen_failures": 0, "rules": [], "executed": {"tests": "A".repeat(16_000)},
        });
        let run: RunRecord = serde_json::from_value(run).unwrap();
        let sent = |room| serde_json::from_slice::<RunRecord>(&fitted_run(&run, room).unwrap()).unwrap();
        assert_eq!([sent(20_000), sent(2000)], [run.clone(), RunRecord { executed: None, ..run.clone() }]);
    }

    #[test]
    fn an_alert_that_fits_or_never_could_stays_whole() {
        let whole = serde_json::to_vec(&large_alert()).unwrap();
        for room in [0, 200, whole.len()] {
            assert!(fitted(&large_alert(), room).unwrap() == whole, "{room}");
        }
    }
}
