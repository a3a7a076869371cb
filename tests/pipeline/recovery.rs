//! One fault at a time, at a chosen moment.

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::json;

use crate::support::logs::{CEL_CRASH, CEL_RULE, Stream, cel_refusal, lines};
use crate::support::pipeline::Logs;
use crate::support::process::Process;
use crate::support::sender::Sender;
use crate::support::wait_until;

/// Sends the first part of a crash, a failed spec, a stuck state and a rate, none of which is enough for its alert.
/// `disturb` comes next, and then the rest.
fn assert_open_state_survives(disturb: impl FnOnce(&Logs, &mut Process, &dyn Fn() -> Process)) {
    let logs = Logs::new();
    let stream = |pod: &str| Stream { run: Some(pod.into()), ..Stream::of_pod(pod) };
    let pending = "Release kiln is still pending-upgrade";
    let spec = lines("scenarios/cel-retry/logs/test.log");
    let stories: [(Vec<String>, usize); 4] = [
        (CEL_CRASH.iter().map(|line| stream("crash").record(line)).collect(), 3),
        (spec.iter().map(|line| stream("spec").record(line)).collect(), 17),
        ((0..4).map(|step| stream("stuck").record_at(step * 240_000, pending)).collect(), 2),
        ((0..60).map(|step| stream("rate").record_at(step * 500, "etcdserver: no leader")).collect(), 30),
    ];
    let group = logs.group();
    let rules = logs.write("own.yaml", "{id: own.first, severity: error, summary: First, match: [the first own rule]}");
    let start = || group.start_with(&["--rules", rules.to_str().unwrap()]);
    let mut replica = start();
    for (partition, (records, first_part)) in (0..).zip(&stories) {
        logs.sender.send_all(partition, &records[..*first_part]);
    }
    group.drain();
    // Silence publishes the crash as far as it goes.
    group.wait_for(json!({"rule": "go.panic"}));

    disturb(&logs, &mut replica, &start);
    for (partition, (records, first_part)) in (0..).zip(&stories) {
        logs.sender.send_all(partition, &records[*first_part..]);
    }
    let expected = logs.scan(&stories.map(|(records, _)| records).concat());
    let mut rules: Vec<&str> = expected.iter().map(|alert| alert["rule"].as_str().unwrap()).collect();
    rules.sort();
    assert_eq!(rules, [CEL_RULE, CEL_RULE, "etcd.leader-changed", "helm.stuck-pending"]);
    group.assert_ends_with(&expected, &mut [replica]);
}

const CHANGED_RULES: &str = "
- {id: a.sorts-first, severity: error, summary: Added, match: [an added rule of ours]}
- {id: own.first, severity: warning, summary: Changed, match: [the first own rule]}";

#[test]
#[ignore = "needs a broker"]
fn open_blocks_and_windows_survive_a_kill() {
    assert_open_state_survives(|_, replica, start| {
        replica.kill();
        *replica = start();
    });
}

#[test]
#[ignore = "needs a broker"]
fn open_blocks_and_windows_survive_a_rolling_upgrade() {
    assert_open_state_survives(|logs, replica, start| {
        logs.write("own.yaml", CHANGED_RULES);
        std::mem::replace(replica, start()).stop();
    });
}

#[test]
#[ignore = "needs a broker"]
fn open_blocks_and_windows_survive_a_rule_reload() {
    assert_open_state_survives(|logs, replica, _| {
        let loaded = replica.metric("rules_loaded", "") as usize;
        logs.write("own.yaml", CHANGED_RULES);
        replica.signal("HUP");
        replica.wait_for_metric("rules_loaded", "", loaded + 1);
    });
}

#[test]
#[ignore = "needs a broker"]
fn offsets_gone_by_retention_are_reported_with_their_number() {
    let logs = Logs::new();
    let (group, line) = (logs.group(), cel_refusal());
    logs.sender.send_all(3, [&line; 10]);
    let mut replica = group.start();
    group.wait_for(json!({"count": 10}));
    replica.stop();

    logs.sender.send_all(3, [&line; 1000]);
    logs.broker.delete_records_before(&logs.topic, 3, 10 + 737);
    let replica = group.start();
    group.wait_for(json!({"count": 10 + 1000 - 737}));
    replica.wait_for_metric("input_problems_total", "offsets_gone", 737);
    let log = replica.stderr();
    let is_report = |line: &&str| ["ERROR", &logs.topic, " 737 "].iter().all(|part| line.contains(part));
    assert_eq!(log.lines().filter(is_report).count(), 1, "{log}");
}

#[test]
#[ignore = "needs a broker"]
fn an_alerts_topic_that_refuses_writes_is_reported_and_loses_nothing() {
    let logs = Logs::new();
    let (group, line) = (logs.group(), cel_refusal());
    let mut replica = group.start();
    logs.broker.set_refusing(&group.alerts_topic, true);
    let mut sent = Vec::new();
    wait_until("the refusal is counted", || {
        let record = Stream { run: Some(sent.len().to_string()), ..Stream::of_pod("e2e") }.record(&line);
        logs.sender.send_all(0, [&record]);
        sent.push(record);
        replica.metric("delivery_errors_total", "kafka") >= 3.0
    });
    replica.assert_running();
    let log = replica.stderr();
    let complaints = log.lines().filter(|line| !line.contains(" INFO ") && line.contains(&group.alerts_topic)).count();
    assert!((1..=3).contains(&complaints), "{log}");

    logs.broker.set_refusing(&group.alerts_topic, false);
    group.assert_ends_with(&logs.scan(&sent), &mut [replica]);
}

#[test]
#[ignore = "needs a broker"]
fn data_of_a_newer_release_is_refused_by_its_version() {
    let logs = Logs::new();
    let json = r#"{"version":99,"data":{}}"#;
    for (suffix, value) in [("matches", json), ("state", json), ("bookmarks", "0;flakewatch;99;")] {
        let group = logs.group();
        group.start().stop();
        let sender = Sender::new(&logs.broker, &format!("{}.{suffix}", group.name), "none");
        sender.send_record(sender.record(0).key(&b"new"[..]).payload(value.as_bytes()));
        sender.flush();
        let message = Process::spawn(&mut group.command()).refusal();
        assert!(message.contains("version 99"), "{suffix}: {message}");
    }

    let group = logs.group();
    let consumer: BaseConsumer = logs.broker.client_config().set("group.id", &group.name).create().unwrap();
    let mut offsets = TopicPartitionList::new();
    let mut entry = offsets.add_partition(&logs.topic, 0);
    entry.set_offset(Offset::Offset(0)).unwrap();
    entry.set_metadata("flakewatch;99;");
    wait_until("the offset is committed", || consumer.commit(&offsets, CommitMode::Sync).is_ok());
    let message = Process::spawn(&mut group.command()).refusal();
    assert!(message.contains("version 99"), "{message}");
}
