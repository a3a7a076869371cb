//! Looking back: `tail` with its filters, and `scan --from-topic`.

use serde_json::{Value, json};

use crate::support::alerts::agree;
use crate::support::broker::REQUEST_TIMEOUT;
use crate::support::logs::{CEL_CRASH, CEL_RULE, Stream, cel_refusal, lines};
use crate::support::pipeline::Logs;
use crate::support::process::{Process, flakewatch, json_lines};
use crate::support::sender::Sender;
use crate::support::wait_until;

fn hours_ago(hours: i64) -> i64 {
    jiff::Timestamp::now().as_millisecond() - hours * 3_600_000
}

#[test]
#[ignore = "needs a broker"]
fn tail_filters_by_age_severity_rule_and_namespace() {
    let logs = Logs::new();
    let group = logs.group();
    logs.broker.create_topic(&group.alerts_topic, 1);
    let (sender, sample) =
        (Sender::new(&logs.broker, &group.alerts_topic, "none"), logs.scan(&[cel_refusal()]).remove(0));
    let publish = |hours, name: &str, rule: &str, severity: &str, namespace: &str| {
        let mut alert = sample.clone();
        alert["source"]["namespace"] = namespace.into();
        for (key, value) in [("id", &name[..1]), ("summary", name), ("rule", rule), ("severity", severity)] {
            alert[key] = value.into();
        }
        sender.send_record(sender.record(0).payload(alert.to_string().as_bytes()).timestamp(hours_ago(hours)));
        sender.flush();
    };
    publish(30, "a1", "go.panic", "error", "shop");
    publish(30, "b1", "etcd.slow-disk", "warning", "kube-system");
    publish(5, "c1", "go.panic", "error", "shop-eu");
    publish(2, "a2", "go.data-race", "warning", "shop");

    let names =
        |alerts: Vec<Value>| Vec::from_iter(alerts.iter().map(|alert| alert["summary"].as_str().unwrap())).join(" ");
    for (arguments, expected) in [
        ("--from-beginning --no-follow", "a1 b1 c1 a2"),
        ("--since 6h --no-follow", "c1 a2"),
        ("--since 1h --no-follow", ""),
        ("--from-beginning --no-follow --severity error", "a1 c1"),
        ("--from-beginning --no-follow --severity WARNING --rule etcd.*", "b1"),
        ("--from-beginning --no-follow --namespace shop", "a1 a2"),
        ("--from-beginning --no-follow --namespace shop-*,kube-system", "b1 c1"),
        ("--latest", "b1 c1 a2"),
        ("--latest --severity error", "c1"),
        ("--latest --since 3h --rule go.*", "a2"),
    ] {
        assert_eq!(names(group.tail(&Vec::from_iter(arguments.split(' ')))), expected, "{arguments}");
    }

    let follower = Process::spawn(group.tail_command().args(["--since", "6h", "--severity", "error"]));
    wait_until("it has printed the past", || follower.stdout().ends_with('\n'));
    publish(0, "d1", "go.panic", "warning", "shop");
    publish(0, "e1", "go.panic", "error", "shop");
    wait_until("it follows", || follower.stdout().contains("\"e1\"") && follower.stdout().ends_with('\n'));
    assert_eq!(names(json_lines(&follower.stdout())), "c1 e1");
}

fn scan_topic(logs: &Logs, topic: &str, arguments: &[&str]) -> Process {
    Process::spawn(
        flakewatch().args(["scan", "--brokers", logs.broker.address(), "--from-topic", topic]).args(arguments),
    )
}

#[test]
#[ignore = "needs a broker"]
fn scan_tries_a_rule_on_a_topics_past_and_leaves_no_trace() {
    use rdkafka::consumer::Consumer;
    let logs = Logs::new();
    for (partition, hours) in [(0, 50), (0, 20), (4, 1)] {
        let record = Stream::of_pod("web-0").record("failed to sync widget blue");
        logs.sender.send_record(logs.sender.record(partition).payload(record.as_bytes()).timestamp(hours_ago(hours)));
    }
    logs.sender.flush();
    let rule = "{id: widgets.sync-failed, severity: error, summary: No sync, match: [failed to sync widget]}";
    let name = format!("{}-scan", logs.topic);
    let config = json!({
        "rules": {"paths": [logs.write("rule.yaml", rule)]},
        "kafka": {"group": name, "alerts_topic": name, "topic_labels": {"logs-*": {"cluster": "east"}}},
    });
    let config = logs.write("config.yaml", &config.to_string());
    let scan = |topic: &str, since: &[&str]| {
        let mut scan =
            scan_topic(&logs, topic, &[&["--format", "json", "--config", config.to_str().unwrap()], since].concat());
        let status = scan.wait().code().unwrap();
        let alerts = json_lines(&scan.stdout());
        json!([status, Vec::from_iter(alerts.iter().map(|alert| [&alert["count"], &alert["source"]["cluster"]]))])
    };
    assert_eq!(scan(&logs.topic, &[]), json!([1, [[3, "east"]]]));
    assert_eq!(scan(&format!("{}*", logs.topic), &["--since", "1d"]), json!([1, [[2, "east"]]]));
    assert_eq!(scan(&logs.topic, &["--since", "10m"]), json!([0, []]));
    assert!(scan_topic(&logs, &name, &[]).refusal().contains(&format!("{name} does not exist")));
    assert!(scan_topic(&logs, &format!("{name}*"), &[]).refusal().contains("no log topic fits"));

    let consumer = logs.broker.consumer("read_committed");
    let groups = consumer.fetch_group_list(None, REQUEST_TIMEOUT).unwrap();
    assert!(groups.groups().iter().all(|group| !group.name().starts_with(&name)));
    let topics = consumer.fetch_metadata(None, REQUEST_TIMEOUT).unwrap();
    assert!(topics.topics().iter().all(|topic| !topic.name().starts_with(&name)));
}

#[test]
#[ignore = "needs a broker"]
fn scan_of_a_topic_says_what_run_does_and_abandons_no_suite_that_may_be_running() {
    let logs = Logs::new();
    let send = |partition, pod: &str, hours, lines: &[&str]| {
        for line in lines {
            let mut record = Stream::of_pod(pod).envelope(line);
            record["time"] = jiff::Timestamp::from_millisecond(hours_ago(hours)).unwrap().to_string().into();
            logs.sender.send(partition, record.to_string());
        }
        logs.sender.flush();
    };
    let suite = lines("scenarios/cel-retry/logs/test.log");
    let unfinished = ["Running Suite: shop - /src", "=====", "Will run 9 of 9 specs"];
    send(0, "e2e", 0, &Vec::from_iter(suite.iter().map(String::as_str)));
    send(1, "web-0", 0, CEL_CRASH);
    send(2, "running", 0, &unfinished);
    let mut scan = scan_topic(&logs, &logs.topic, &["--format", "json", "--retry-gate"]);
    assert_eq!(scan.wait().code(), Some(1));
    assert!(scan.stderr().contains("tests may still be running in 1 log"), "{}", scan.stderr());
    let alerts = json_lines(&scan.stdout());
    assert_eq!(Vec::from_iter(alerts.iter().map(|alert| &alert["rule"])), [CEL_RULE, CEL_RULE]);
    let group = logs.group();
    agree(&alerts, &group.finish(&alerts, &mut [group.start()]).live()).unwrap();

    send(3, "dead", 3, &unfinished);
    let mut scan = scan_topic(&logs, &logs.topic, &[]);
    scan.wait();
    let report = scan.stdout();
    assert!(report.contains("3 errors") && report.contains("in 6 partitions"), "{report}");
    assert!(report.contains("ci.run-abandoned") && !report.contains("pod running"), "{report}");
}
