//! Kafka as others run it: topics that come and go, a policy on their settings, and limits on a record's size.

use serde_json::{Value, json};

use crate::support::alerts::AlertLog;
use crate::support::broker::Broker;
use crate::support::logs::{CEL_RULE, Stream, cel_refusal};
use crate::support::pipeline::{Group, Logs};
use crate::support::process::{Process, flakewatch};
use crate::support::sender::Sender;
use crate::support::{eventually, wait_until};

/// The `source` labels of its series.
fn sources(replica: &Process) -> Vec<String> {
    let page = replica.metrics();
    let series = page.lines().filter_map(|line| line.strip_prefix("flakewatch_records_total{source=\""));
    series.map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs a broker"]
fn a_glob_follows_topics_as_they_come_and_go_and_each_has_its_labels() {
    let logs = Logs::new();
    let (broker, group) = (&logs.broker, logs.group());
    // The glob also fits the topics of both groups.
    let (name, other) = (&group.name, logs.group_named(&group.name));
    other.start().stop();
    let (glob, [east, west]) = (format!("{name}*"), ["east", "west"].map(|cluster| format!("{name}.logs-{cluster}")));
    let config = json!({"kafka": {"topic_labels": {format!("{name}.logs-*"): {"cluster": "*"}}}});
    let mut command = flakewatch();
    command.args(["run", "--brokers", broker.address(), "--topic", &glob, "--group", name, "--start-from", "now"]);
    command.args(["--alerts-topic", &group.alerts_topic, "--listen", "127.0.0.1:0", "--config"]);
    let mut replica = Process::spawn(command.arg(logs.write("config.yaml", &config.to_string())));
    replica.wait_until_ready();
    assert!(replica.stderr().contains(&format!("fits {glob} yet")), "{}", replica.stderr());
    assert_eq!(sources(&replica), [glob.as_str()]);

    let send = |topic: &str| Sender::new(broker, topic, "none").send_all(1, [cel_refusal()]);
    let await_counts = |wanted: Value| {
        eventually(|| {
            let alerts = group.alerts();
            let count =
                |alert: &Value| (alert["source"]["cluster"].as_str().unwrap().to_owned(), alert["count"].clone());
            let counts = Value::Object(alerts.iter().map(count).collect());
            if counts == wanted { Ok(()) } else { Err(format!("{counts}, not {wanted}")) }
        })
    };
    for topic in [&east, &west] {
        broker.create_topic(topic, 2);
        send(topic);
    }
    await_counts(json!({"east": 1, "west": 1}));
    assert_eq!(sources(&replica), [east.as_str(), west.as_str()]);

    broker.delete_topic(&east);
    send(&west);
    await_counts(json!({"east": 1, "west": 2}));
    wait_until("the deleted topic's series end", || sources(&replica) == [west.as_str()]);

    broker.create_topic(&east, 2);
    send(&east);
    await_counts(json!({"east": 2, "west": 2}));

    broker.delete_topics(&[&east, &west]);
    wait_until("no topic is left", || sources(&replica) == [glob.as_str()]);
    replica.wait_until_ready();
    replica.stop();
}

#[test]
#[ignore = "starts a broker"]
fn settings_that_a_policy_refuses_are_done_without_unless_they_are_required() {
    let logs = Logs::on(Broker::start(&["create.topic.policy.class.name=ManagedPolicy"]));
    logs.sender.send_all(0, [cel_refusal()]);
    for (vendor, kept) in [
        ("confluent", "cleanup.policy delete.retention.ms max.message.bytes min.cleanable.dirty.ratio segment.ms"),
        ("msk", "cleanup.policy max.message.bytes"),
    ] {
        let group = logs.group_named(vendor);
        let mut replica = group.start();
        group.wait_for(json!({"rule": CEL_RULE}));
        replica.stop();
        assert!(replica.stderr().contains(".state without segment.bytes=4194304"), "{}", replica.stderr());
        for suffix in ["state", "bookmarks"] {
            let settings = logs.broker.own_settings(&format!("{}.{suffix}", group.name));
            assert_eq!(Vec::from_iter(settings.keys().cloned()).join(" "), kept);
            assert_eq!(settings["cleanup.policy"], "compact");
        }
    }
    let message = Process::spawn(&mut logs.group_named("locked").command()).refusal();
    assert!(message.contains("Policy violation") && message.contains("8 and cleanup.policy=delete"), "{message}");
}

fn record_of_run(run: &str, line: &str) -> String {
    Stream { run: Some(run.into()), ..Stream::of_pod(run) }.record(line)
}

/// Reads the topic anew each time, since it may have been made anew.
fn await_alert_of_run(group: &Group<'_>, run: &str) -> Value {
    eventually(|| {
        let alerts = if group.logs.broker.has_topic(&group.alerts_topic) { group.whole_log().live() } else { vec![] };
        alerts.into_iter().find(|alert| alert["source"]["run"] == run).ok_or(format!("no alert is of run {run}"))
    })
}

#[test]
#[ignore = "needs a broker"]
fn deleted_topics_of_results_are_made_anew_and_tail_goes_on() {
    let logs = Logs::new();
    let group = logs.group();
    let mut replica = group.start();
    let tail = ["tail", "--from-beginning", "--brokers", logs.broker.address(), "--alerts-topic", &group.alerts_topic];
    let tail = Process::spawn(flakewatch().args(tail));
    logs.sender.send_all(0, [record_of_run("before", &cel_refusal())]);
    wait_until("tail prints the first alert", || tail.stdout().contains("run before"));

    let runs = format!("{}.runs", group.alerts_topic);
    logs.broker.delete_topics(&[&group.alerts_topic, &runs]);
    logs.sender.send_all(0, [record_of_run("after", &cel_refusal())]);
    assert_eq!(await_alert_of_run(&group, "after")["count"], 1);
    wait_until("the runs topic is back", || logs.broker.has_topic(&runs));
    wait_until("tail prints the second alert", || tail.stdout().contains("run after"));
    replica.wait_until_ready();
    assert!(replica.stderr().contains(&format!("topic {} was deleted", group.alerts_topic)));
    replica.stop();
}

#[test]
#[ignore = "needs a broker"]
fn a_deleted_internal_topic_is_named_and_the_next_start_goes_on() {
    let logs = Logs::new();
    let group = logs.group();
    let mut replica = group.start();
    for suffix in ["matches", "bookmarks", "state"] {
        logs.sender.send_all(0, [record_of_run(suffix, &cel_refusal())]);
        await_alert_of_run(&group, suffix);
        let topic = format!("{}.{suffix}", group.name);
        logs.broker.delete_topic(&topic);
        assert_eq!(replica.wait().code(), Some(2));
        assert!(replica.stderr().contains(&format!("error: topic {topic} was deleted")), "{}", replica.stderr());
        replica = group.start();
    }
    logs.sender.send_all(0, [record_of_run("last", &cel_refusal())]);
    await_alert_of_run(&group, "last");
    replica.stop();
    let counts: Vec<Value> = group.whole_log().live().iter().map(|alert| alert["count"].clone()).collect();
    assert_eq!(counts, [1, 1, 1, 1]);
}

const SIZE_LIMIT: usize = 4000;
const SMALL_ALERTS: usize = 40;

/// A crash that is far over the limit even when compressed, and then alerts that are over it only together.
fn records_over_the_limit() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || std::iter::repeat_with(|| random.lowercase()).take(150).collect::<String>();
    let mut crash = ["panic: the kiln cracked", "", "goroutine 1 [running]:"].map(str::to_owned).to_vec();
    for _ in 0..40 {
        crash.extend([format!("main.{}()", word()), format!("\t/src/{}.go:9 +0x2c", word())]);
    }
    crash.push("exit status 2".into());
    let small = (0..SMALL_ALERTS).map(|run| record_of_run(&format!("{run}-{}", word()), &cel_refusal()));
    crash.iter().map(|line| record_of_run("crash", line)).chain(small).collect()
}

fn limit_alerts(group: &Group<'_>, bytes: usize) {
    group.logs.broker.create_topic(&group.alerts_topic, 1);
    group.logs.broker.set_size_limit(&group.alerts_topic, bytes);
}

/// Readers of the sidecar and of `scan` may get a revision twice, so this reads with `tail`.
fn await_cut_crash_and_the_rest(group: &Group<'_>) {
    let alerts = eventually(|| {
        let alerts = group.tail(&["--latest"]);
        if alerts.len() == 1 + SMALL_ALERTS { Ok(alerts) } else { Err(format!("{} alerts have come", alerts.len())) }
    });
    let crash = alerts.iter().find(|alert| alert["rule"] == "go.panic").unwrap();
    assert!(crash["summary"].as_str().unwrap().contains("the kiln cracked"), "{crash}");
    assert!(crash["evidence"].to_string().contains("cut to fit the topic"), "{crash}");
}

#[test]
#[ignore = "needs a broker"]
fn alerts_are_cut_to_a_topics_limit_whether_or_not_it_may_be_asked() {
    let logs = Logs::new();
    logs.sender.send_all(0, records_over_the_limit());
    for may_ask in [true, false] {
        let group = logs.group();
        limit_alerts(&group, SIZE_LIMIT);
        let mut replica =
            Process::spawn(&mut if may_ask { group.command() } else { group.command_with_least_rights() });
        await_cut_crash_and_the_rest(&group);
        replica.stop();
        assert_eq!(AlertLog::whole(&logs.broker, &group.alerts_topic).live().len(), 1 + SMALL_ALERTS);
    }
}

#[test]
#[ignore = "needs a broker"]
fn the_sidecar_and_scan_cut_alerts_too() {
    let logs = Logs::new();
    let file = logs.write("large.jsonl", &(records_over_the_limit().join("\n") + "\n"));
    for arguments in [&["scan", "--publish"][..], &["run", "--listen", "127.0.0.1:0", "--follow"]] {
        let group = logs.group();
        limit_alerts(&group, SIZE_LIMIT);
        let mut command = flakewatch();
        command.args(arguments).arg(&file).args(["--brokers", logs.broker.address()]);
        let mut process = Process::spawn(command.args(["--alerts-topic", &group.alerts_topic]));
        await_cut_crash_and_the_rest(&group);
        if arguments[0] == "scan" {
            assert_eq!(process.wait().code(), Some(1));
        }
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_limit_that_no_alert_fits_ends_the_replica_with_nothing_lost() {
    let logs = Logs::new();
    let (group, record) = (logs.group(), record_of_run("7", &cel_refusal()));
    limit_alerts(&group, 200);
    logs.sender.send_all(0, [&record]);
    let mut replica = Process::spawn(&mut group.command());
    assert_eq!(replica.wait().code(), Some(2));
    let reason = format!("error: topic {} refuses a record", group.alerts_topic);
    assert!([&reason, "max.message.bytes"].iter().all(|part| replica.stderr().contains(part)), "{}", replica.stderr());

    logs.broker.set_refusing(&group.alerts_topic, false);
    group.assert_ends_with(&logs.scan(&[record]), &mut [group.start()]);
}
