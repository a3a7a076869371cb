//! Topics whose records have no key, so that each container's lines are dealt out over the partitions.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::logs::{Stream, lines};
use crate::support::pipeline::{Logs, PARTITIONS};
use crate::support::process::{Process, flakewatch, json_lines};

/// Each is a pod's log, and a run of its own.
const RECORDED: &[&str] = &[
    "ginkgo-flake-fail",
    "ginkgo-github",
    "ginkgo-pass",
    "ginkgo-vv",
    "gotest-choice-v",
    "gotest-pass",
    "gotest-v",
    "gotestsum-flake-standard-verbose",
    "maven-3",
    "maven-rerun-pass",
    "pytest-native",
    "cargo-test",
];
/// They come between the pods' lines, so that even a short log spans many turns.
const HEALTHY_PER_LINE: usize = 4;

fn records() -> Vec<String> {
    let (healthy, mut records) = (lines("healthy.log"), Vec::new());
    let mut healthy = healthy.iter().cycle().map(|line| Stream::of_pod("controller").record(line));
    for name in RECORDED {
        let stream = Stream { run: Some(name.to_string()), ..Stream::of_pod(*name) };
        for line in lines(&format!("tools/{name}.log")) {
            records.push(stream.record_at(records.len() as i64, &line));
            records.extend(healthy.by_ref().take(HEALTHY_PER_LINE));
        }
    }
    records
}

fn is_error(alert: &Value) -> bool {
    alert["status"] == "firing" && alert["severity"] == "error"
}

/// Each as its pod and its name.
fn tests(alerts: &[Value], is_wanted: fn(&Value) -> bool) -> BTreeSet<String> {
    let of_tests = alerts.iter().filter(|alert| alert["test"].is_string() && is_wanted(alert));
    of_tests.map(|alert| format!("{} {}", alert["source"]["pod"], alert["test"])).collect()
}

fn failed_pods(alerts: &[Value]) -> BTreeSet<String> {
    alerts.iter().filter(|alert| is_error(alert)).map(|alert| alert["source"]["pod"].to_string()).collect()
}

/// Prints its figures before it judges them.
#[track_caller]
fn assert_claims_only_what_is_so(deal: &str, whole: &[Value], found: &[Value]) {
    let (failed, named, errors) = (tests(whole, is_error), tests(found, |_| true), tests(found, is_error));
    let (failed_pods, found_pods) = (failed_pods(whole), failed_pods(found));
    let invented = &named - &tests(whole, |_| true);
    let count = |is_wanted: fn(&Value) -> bool| found.iter().filter(|alert| is_wanted(alert)).count();
    let faults = [
        ("failed tests not named", (&failed - &named).len()),
        ("invented tests", invented.len()),
        ("failed flakes", (&(&errors - &failed) - &invented).len()),
        ("failed runs with no error", (&failed_pods - &found_pods).len()),
        ("passed runs with an error", (&found_pods - &failed_pods).len()),
        ("abandoned runs", count(|alert| alert["rule"] == "ci.run-abandoned" && is_error(alert))),
        ("tests offered a retry", count(|alert| alert["retry"] == true && alert["test"].is_string())),
        ("alerts not marked", count(|alert| alert["incomplete"] != true)),
    ];
    let as_errors = (&errors & &failed).len();
    println!("{deal}: {as_errors} of {} failed tests are errors; {faults:?}", failed.len());
    assert!(faults.iter().all(|(_, count)| *count == 0), "{faults:?}");
    // The others are in a run with a flake that no one line tells from them.
    assert!(as_errors * 4 >= failed.len() * 3, "{:#?}", &failed - &errors);
}

fn deal_in_turns_of(count: usize) {
    let (logs, records) = (Logs::new(), records());
    let whole = logs.scan(&records);
    for (index, record) in records.iter().enumerate() {
        logs.sender.send((index / count) as i32 % PARTITIONS, record);
    }
    logs.sender.flush();
    let group = logs.group();
    let mut replicas = [group.start(), group.start()];
    group.drain();
    replicas.iter_mut().for_each(Process::stop);
    assert_claims_only_what_is_so(&format!("turns of {count}"), &whole, &group.whole_log().live());

    let arguments = ["scan", "--format", "json", "--from-topic", &logs.topic, "--brokers", logs.broker.address()];
    let mut scan = Process::spawn(flakewatch().args(arguments));
    assert_eq!(scan.wait().code(), Some(1), "{}", scan.stderr());
    assert!(scan.stderr().contains("scattered_stream"), "{}", scan.stderr());
    assert_claims_only_what_is_so(&format!("turns of {count}, scanned"), &whole, &json_lines(&scan.stdout()));
}

#[test]
#[ignore = "needs a broker"]
fn round_robin_gives_no_false_claim() {
    deal_in_turns_of(1);
}

#[test]
#[ignore = "needs a broker"]
fn turns_of_10_records_give_no_false_claim() {
    deal_in_turns_of(10);
}

#[test]
#[ignore = "needs a broker"]
fn turns_of_50_records_give_no_false_claim() {
    deal_in_turns_of(50);
}
