use flakewatch_rules::{Alert, Id, OpenAlert, Policy, Severity, Status};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::instance::Instance;
use super::ledger::{BATCH_ALERTS, LIFETIME_MS, Ledger, MAX_ALERTS};

const START: &str = "2026-03-01T23:00:00Z";
const MINUTE_MS: i64 = 60_000;

pub fn alert(id: u64) -> Alert {
    let alert = json!({
        "schema": 1, "id": Id(id), "revision": 1, "status": "firing", "rule": "a.b", "severity": "error",
        "retry": false, "summary": "It broke", "fields": {}, "fingerprint": "7", "count": 1,
        "first_seen": START, "last_seen": START, "source": {"cluster": "east", "namespace": "shop"},
        "evidence": ["it broke"], "related": [], "links": [],
    });
    serde_json::from_value(alert).unwrap()
}

fn policy(mutes: Value, known_issues: Value) -> Policy {
    Policy::new(serde_json::from_value(mutes).unwrap(), serde_json::from_value(known_issues).unwrap()).unwrap()
}

fn millisecond(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<Timestamp>().unwrap().as_millisecond()
}

/// A ledger, a clock, and one instance's place in the ledger.
struct Bench {
    ledger: Ledger,
    now_ms: i64,
    sent: u64,
}

impl Bench {
    fn new() -> Bench {
        Bench { ledger: Ledger::new(15 * MINUTE_MS, Policy::default()), now_ms: millisecond(&START.into()), sent: 0 }
    }

    fn posts(&mut self) -> Vec<Value> {
        let mut posts = Vec::new();
        while let Some(batch) = self.ledger.batch_after(self.sent, self.now_ms) {
            assert!(batch.alerts.as_array().unwrap().len() <= BATCH_ALERTS);
            posts.extend(batch.alerts.as_array().unwrap().iter().cloned());
            self.sent = batch.through;
        }
        posts
    }

    fn update(&mut self, alert: Alert) -> Vec<Value> {
        self.ledger.update([&alert].into_iter(), self.now_ms);
        self.posts()
    }

    fn reload(&mut self, policy: Policy) -> Vec<Value> {
        self.ledger.set_policy(policy, self.now_ms);
        self.posts()
    }

    fn resend_after(&mut self, minutes: i64) -> Vec<Value> {
        self.now_ms += minutes * MINUTE_MS;
        self.ledger.review(self.now_ms);
        self.sent = 0;
        self.posts()
    }
}

/// Each post as its state and one of its labels, such as `firing error`.
macro_rules! states {
    ($bench:ident.$call:ident($argument:expr), $label:expr) => {{
        let posts = $bench.$call($argument);
        let state = |post: &Value| {
            assert!(millisecond(&post["startsAt"]) <= millisecond(&post["endsAt"]));
            let state = if millisecond(&post["endsAt"]) > $bench.now_ms { "firing" } else { "ended" };
            format!("{state} {}", post["labels"][$label].as_str().unwrap_or("-"))
        };
        posts.iter().map(state).collect::<Vec<_>>().join(", ")
    }};
}

#[test]
fn labels_say_where_an_alert_is_from_and_what_part_it_plays() {
    let mut bench = Bench::new();
    let expected = json!({
        "alertname": "a.b", "severity": "error", "origin": "workload", "role": "cause",
        "cluster": "east", "namespace": "shop", "alert_id": "0000000000000001", "cause": "a.b",
        "incident": "shop",
    });
    assert_eq!(bench.update(alert(1))[0]["labels"], expected);
    let mut in_ci = Alert { caused_by: Some(Id(1)), ..alert(2) };
    (in_ci.source.labels.job, in_ci.source.labels.run) = (Some("e2e".into()), Some("7".into()));
    let labels = &bench.update(in_ci)[0]["labels"];
    assert_eq!([&labels["origin"], &labels["role"], &labels["ci_job"]], ["ci", "consequence", "e2e"]);
}

#[test]
fn a_consequence_names_its_causes_rule_in_any_order_and_after_the_cause_is_forgotten() {
    let (mut bench, consequence) = (Bench::new(), Alert { rule: "c.d".into(), caused_by: Some(Id(1)), ..alert(2) });
    bench.ledger.update([&consequence, &alert(1)].into_iter(), bench.now_ms);
    assert_eq!(states!(bench.resend_after(1), "cause"), "firing a.b, firing a.b");
    for id in (1..10_000).filter(|&id| id != 2) {
        bench.update(Alert { status: Status::Expired, ..alert(id) });
    }
    assert_eq!(states!(bench.update(consequence.clone()), "cause"), "firing a.b");
    assert_eq!(states!(bench.update(Alert { caused_by: None, ..consequence }), "cause"), "ended a.b, firing c.d");
}

#[test]
fn resends_keep_the_start_and_move_the_end_even_past_the_age_limit() {
    let mut bench = Bench::new();
    let (first, again) = (bench.update(alert(1)), bench.resend_after(40));
    assert_eq!(again[0]["startsAt"], first[0]["startsAt"]);
    assert_eq!(millisecond(&again[0]["endsAt"]), bench.now_ms + LIFETIME_MS);
}

#[test]
fn an_end_is_repeated_until_the_alert_would_have_lapsed() {
    for status in [Status::Resolved, Status::Expired, Status::Superseded] {
        let mut bench = Bench::new();
        bench.update(alert(1));
        assert_eq!(states!(bench.update(Alert { status, ..alert(1) }), "alertname"), "ended a.b");
        assert_eq!(states!(bench.resend_after(9), "alertname"), "ended a.b");
        assert_eq!(states!(bench.resend_after(2), "alertname"), "");
    }
}

#[test]
fn a_changed_label_ends_the_old_set_and_may_change_back() {
    let (mut bench, warning) = (Bench::new(), Alert { severity: Severity::Warning, ..alert(1) });
    bench.update(warning.clone());
    assert_eq!(states!(bench.update(alert(1)), "severity"), "ended warning, firing error");
    assert_eq!(states!(bench.update(warning), "severity"), "ended error, firing warning");
    assert_eq!(states!(bench.resend_after(1), "severity"), "ended error, firing warning");
}

#[test]
fn a_backlog_is_not_sent_until_it_recurs() {
    let mut bench = Bench::new();
    bench.resend_after(16);
    assert_eq!(states!(bench.update(alert(1)), "alertname"), "");
    assert_eq!(states!(bench.update(Alert { status: Status::Expired, ..alert(1) }), "alertname"), "");
    let recurred = Alert { last_seen: Timestamp::from_millisecond(bench.now_ms).ok(), ..alert(1) };
    assert_eq!(states!(bench.update(recurred), "alertname"), "firing a.b");
}

#[test]
fn a_source_whose_clock_is_ahead_can_still_be_resolved() {
    let mut bench = Bench::new();
    bench.resend_after(-60);
    assert_eq!(states!(bench.update(alert(1)), "alertname"), "firing a.b");
    assert_eq!(states!(bench.update(Alert { status: Status::Resolved, ..alert(1) }), "alertname"), "ended a.b");
}

#[test]
fn a_mute_ends_a_firing_alert_until_its_last_day_is_over() {
    let mut bench = Bench::new();
    bench.update(alert(1));
    let muted = policy(json!([{"rule": "a.*", "reason": "known", "until": "2026-03-01"}]), json!([]));
    assert_eq!(states!(bench.reload(muted), "alertname"), "ended a.b");
    assert_eq!(states!(bench.update(alert(2)), "alertname"), "");
    assert_eq!(states!(bench.resend_after(59), "alertname"), "");
    assert_eq!(states!(bench.resend_after(2), "alertname"), "firing a.b, firing a.b");
}

#[test]
fn a_mute_may_be_of_one_alert_and_end_at_a_time_of_day() {
    let mut bench = Bench::new();
    bench
        .reload(policy(json!([{"id": Id(1), "reason": "rolling back", "until": "2026-03-02T00:30+01:00"}]), json!([])));
    assert_eq!(states!(bench.update(alert(1)), "alertname"), "");
    assert_eq!(states!(bench.update(alert(2)), "alertname"), "firing a.b");
    assert_eq!(states!(bench.resend_after(29), "alertname"), "firing a.b");
    assert_eq!(states!(bench.resend_after(1), "alertname"), "firing a.b, firing a.b");
}

#[test]
fn a_new_owner_takes_over_a_firing_alert() {
    let mut bench = Bench::new();
    bench.update(alert(1));
    let owned = policy(json!([]), json!([{"rule": "a.b", "url": "https://example.com/1", "owner": "storage"}]));
    assert_eq!(states!(bench.reload(owned), "owner"), "ended -, firing storage");
}

#[test]
fn a_released_alert_is_neither_ended_nor_resent() {
    let mut bench = Bench::new();
    bench.update(alert(1));
    bench.ledger.release(Id(1));
    assert_eq!(states!(bench.resend_after(1), "alertname"), "");
}

#[test]
fn a_storm_of_warnings_is_bounded_and_spares_errors() {
    let mut bench = Bench::new();
    bench.update(alert(0));
    let storm = (1..3 * MAX_ALERTS as u64).map(|id| Alert { severity: Severity::Warning, ..alert(id) });
    let dropped: u64 = storm.map(|alert| bench.ledger.update([&alert].into_iter(), bench.now_ms)).sum();
    let kept = bench.resend_after(1);
    assert!(kept.len() <= MAX_ALERTS);
    assert_eq!(kept.len() + dropped as usize, 3 * MAX_ALERTS);
    assert_eq!(kept[0]["labels"]["severity"], "error");
}

#[test]
fn log_text_is_short_and_has_no_control_characters() {
    let mut noisy =
        Alert { summary: "\u{1b}[2Jgone\nnext".into(), evidence: vec!["é\u{7}".repeat(900); 50], ..alert(1) };
    noisy.source.labels.namespace = Some("é".repeat(900));
    let post = Bench::new().update(noisy).remove(0);
    assert_eq!(post["annotations"]["summary"], "\u{fffd}[2Jgone next");
    assert!(post["annotations"]["evidence"].as_str().unwrap().starts_with("é\u{fffd}é"));
    assert!(post.to_string().len() < 2500, "{post}");
}

#[test]
fn credentials_move_from_the_url_to_a_header() {
    let instance = Instance::new("https://me:p%40ss@localhost:9093/prefix/").unwrap();
    assert_eq!(instance.url, "https://localhost:9093/prefix/api/v2/alerts");
    assert_eq!(instance.authorization.as_deref(), Some("Basic bWU6cEBzcw=="));
    assert_eq!(Instance::new("localhost:9093/api/v2/alerts").unwrap().url, "http://localhost:9093/api/v2/alerts");
}

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    for url in ["ftp://me:secret@localhost", "http://me:secret@", "http://me:secret", "http://localhost/?token=secret"]
    {
        let error = Instance::new(url).err().expect(url).to_string();
        assert!(error.contains("cannot be read") && !error.contains("secret"), "{error}");
    }
}

#[test]
fn the_next_owner_carries_on_a_quiet_page_with_its_labels_and_sends_no_backlog() {
    let mut first = Bench::new();
    let cause = Alert { rule: "c.d".into(), status: Status::Resolved, ..alert(9) };
    let page = Alert { caused_by: Some(cause.id), ..alert(1) };
    first.update(cause.clone());
    let (sent, started_ms) = (first.update(page.clone()), first.now_ms);

    let mut next = Bench { now_ms: started_ms + 40 * MINUTE_MS, ..Bench::new() };
    let open = |alert, arrived_ms| OpenAlert { alert, arrived_ms, cause: Some(cause.clone()) };
    let backlog = open(alert(2), Some(started_ms + 30 * MINUTE_MS));
    next.ledger.adopt(&[open(page, Some(started_ms)), backlog, open(alert(3), None)], next.now_ms);
    let [carried] = &next.posts()[..] else { panic!("not one post") };
    assert_eq!(carried["labels"], sent[0]["labels"]);
    assert!(millisecond(&carried["endsAt"]) > next.now_ms);
}

#[test]
fn a_crash_is_one_incident_in_all_its_pods_and_with_its_consequences_and_no_other_crashs() {
    let crash = |id, workload: &str, signature: &str| {
        let mut alert = alert(id);
        alert.source.labels.workload = Some(workload.into());
        alert.fields.insert("signature".into(), signature.into());
        alert
    };
    let mut bench = Bench::new();
    let consequence = Alert { caused_by: Some(Id(1)), ..alert(5) };
    let alerts = [crash(1, "web", "a"), crash(2, "web", "a"), crash(3, "web", "b"), crash(4, "till", "a"), consequence];
    let incidents = alerts.map(|alert| bench.update(alert)[0]["labels"]["incident"].clone());
    assert_eq!(incidents, ["a/shop/web", "a/shop/web", "b/shop/web", "a/shop/till", "a/shop/web"]);
}
