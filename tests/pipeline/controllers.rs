//! Controllers that fail without crashing, through two replicas and a kill.

use std::collections::BTreeMap;

use crate::support::logs::{Stream, lines};
use crate::support::pipeline::{Logs, PARTITIONS};

const RECORDED: [&str; 6] =
    ["reconcile-zap-json", "reconcile-klog", "reconcile-slog-text", "queue-klog", "start-zap-json", "fatal-logrus"];

/// Two hours of one routine error, then a rollout that brings another.
fn rollout() -> Vec<String> {
    let record =
        |pod, minute: i64, text| Stream::of_pod(pod).record_at(minute * 60_000, &format!("level=error msg={text:?}"));
    let before = (0..120).step_by(10).map(|minute| record("till-7d9f8b6c5d-x2k9p", minute, "the drawer is slow"));
    let after = (120..130).flat_map(|minute| {
        ["the drawer is slow", "unknown currency"].map(|text| record("till-5c8d7f9b4c-m4q7z", minute, text))
    });
    before.chain(after).collect()
}

#[test]
#[ignore = "needs a broker"]
fn two_replicas_agree_with_scan_though_one_is_killed_before_anything_is_stuck_or_new() {
    let of_recording = |name: &str| {
        let stream = Stream::of_pod(format!("{name}-0"));
        lines(&format!("controllers/{name}.log")).iter().map(|line| stream.record(line)).collect()
    };
    let streams: Vec<Vec<String>> = RECORDED.map(of_recording).into_iter().chain([rollout()]).collect();
    let logs = Logs::new();
    let group = logs.group();
    let [mut killed, survivor] = [group.start(), group.start()];
    group.wait_for_replicas(2);
    let send = |part: fn(&[String]) -> &[String]| {
        streams.iter().zip(0..).for_each(|(records, at)| logs.sender.send_all(at % PARTITIONS, part(records)));
    };
    send(|records| &records[..records.len() / 3]);
    group.drain();
    killed.kill();
    send(|records| &records[records.len() / 3..]);

    let alerts = group.assert_ends_with(&logs.scan(&streams.concat()), &mut [survivor, group.start()]).live();
    let mut rules = BTreeMap::new();
    alerts.iter().for_each(|alert| *rules.entry(alert["rule"].as_str().unwrap()).or_insert(0) += 1);
    for (rule, count) in
        [("controller.reconcile-stuck", 4), ("controller.start-failed", 1), ("process.fatal", 1), ("log.new-error", 1)]
    {
        assert_eq!(rules.get(rule), Some(&count), "{rules:?}");
    }
}
