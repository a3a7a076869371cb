//! The long runs behind the figures of docs/guarantees.md. `tests/long` runs them on a release build.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use crate::faults::workload::{self, Workload};
use crate::faults::{self, Plan};
use crate::support::logs::{Stream, cel_refusal, healthy_records, lines};
use crate::support::pipeline::{Group, Logs, PARTITIONS};
use crate::support::process::Process;
use crate::support::sender::Sender;

const MEMORY_LIMIT_MIB: f64 = 150.0;

#[test]
#[ignore = "takes a quarter of an hour"]
fn faults() {
    faults::run(&Plan { default_seed: fastrand::u64(..), rounds: 8, brokers: 1, healthy_a_fault: 100_000 });
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn cluster() {
    faults::run(&Plan { default_seed: fastrand::u64(..), rounds: 4, brokers: 3, healthy_a_fault: 20_000 });
}

/// The time from a kill until new lines on every partition and in every scope have become alerts.
#[test]
#[ignore = "takes minutes"]
fn takeover() {
    let mut logs = Logs::new();
    logs.clusters = workload::clusters().collect();
    let group = logs.group();
    let mut workload = Workload::new(&logs, 1);
    let mut replicas = vec![group.start()];
    for _ in 0..6 {
        replicas.push(group.start());
        group.wait_for_replicas(2);
        let written = state_changes(&group);
        let took = workload.send_during(20_000, || {
            group.drain();
            replicas.remove(0).kill();
            let killed = Instant::now();
            group.drain();
            killed.elapsed()
        });
        println!("after {written} changes of state, a replica took over in {took:.1?}");
        assert!(took < Duration::from_secs(30));
        while state_changes(&group) < written + 400_000 {
            touch_many_alerts(&group);
        }
    }
}

/// Ages a group as days of traffic would: its state stays the same size, and its changelog grows.
fn touch_many_alerts(group: &Group<'_>) {
    let refusal = cel_refusal();
    for (number, cluster) in (0..4000).zip(group.logs.clusters.iter().cycle()) {
        let stream = Stream { cluster: cluster.clone(), run: Some(number.to_string()), pod: format!("aged-{number}") };
        group.logs.sender.send(number % PARTITIONS, stream.record(&refusal));
    }
    group.drain();
}

fn state_changes(group: &Group<'_>) -> u64 {
    group.logs.broker.offsets_used(&format!("{}.state", group.name), 8)
}

/// Reads the topic from its start with default settings.
fn peak_memory_mib(logs: &Logs, what: &str, records: u64) -> f64 {
    logs.sender.flush();
    let group = logs.group();
    let mut replica = group.start();
    replica.wait_until_read(records);
    group.drain();
    let peak = replica.peak_memory_mib();
    println!("{what}: {records} records, {} evictions, {peak:.0} MiB", replica.metric("evictions_total", ""));
    replica.stop();
    assert!(peak <= MEMORY_LIMIT_MIB);
    peak
}

#[test]
#[ignore = "takes minutes"]
fn memory_on_a_backlog() {
    let mut logs = Logs::new();
    logs.clusters = workload::clusters().collect();
    let mut workload = Workload::new(&logs, 1);
    let [small, large] = [1_000_000, 10_000_000].map(|records| {
        while workload.records < records {
            workload.step(800);
        }
        peak_memory_mib(&logs, "backlog", workload.records)
    });
    // The larger one also has ten times the alerts to remember.
    assert!(large <= 1.5 * small, "memory grows with the backlog");
}

/// Every failed commit makes new Kafka clients, so this also shows that they leak nothing.
#[test]
#[ignore = "takes minutes"]
fn memory_while_the_alerts_topic_refuses_writes() {
    let mut logs = Logs::new();
    logs.clusters = workload::clusters().collect();
    let (group, mut workload) = (logs.group(), Workload::new(&logs, 1));
    let mut replica = Process::spawn(&mut group.command_with_least_rights());
    replica.wait_until_ready();
    let user = logs.broker.setting("LIMITED_USER");
    let ban = format!("--deny-principal User:{user} --operation Write --topic {}", group.alerts_topic);
    logs.broker.change_rights(&format!("--add {ban}"));
    let [early, late] = [20.0, 60.0].map(|failures| {
        while replica.metric("delivery_errors_total", "kafka") < failures {
            workload.send_during(30_000, || {});
        }
        replica.peak_memory_mib()
    });
    println!("refused: {} records, {early:.0} MiB after 20 failed commits, {late:.0} after 60", workload.records);
    logs.broker.change_rights(&format!("--remove --force {ban}"));
    workload.finish();
    group.drain();
    assert!(replica.peak_memory_mib() <= MEMORY_LIMIT_MIB && late <= 1.25 * early);
    group.assert_ends_with(&logs.scan(&workload.notable), std::slice::from_mut(&mut replica));
}

/// A fetch is held unpacked, and one repeated line packs best.
#[test]
#[ignore = "takes minutes"]
fn memory_on_a_backlog_that_packs_well() {
    let logs = Logs::new();
    let (sender, record) = (Sender::new(&logs.broker, &logs.topic, "zstd"), &healthy_records()[0]);
    (0..PARTITIONS).for_each(|partition| sender.send_all(partition, std::iter::repeat_n(record, 500_000)));
    peak_memory_mib(&logs, "one line, with zstd", 500_000 * PARTITIONS as u64);
}

/// The worst case: every pod opens a block that never ends, or raises an alert of its own.
#[test]
#[ignore = "takes minutes"]
fn memory_under_a_million_pods() {
    let logs = Logs::new();
    let refusal = cel_refusal();
    for pod in 0..1_000_000 {
        let line = if pod % 10 == 0 { &refusal } else { "panic: runtime error: invalid memory address" };
        let stream = Stream { run: (pod % 10 == 0).then(|| pod.to_string()), ..Stream::of_pod(format!("pod-{pod}")) };
        logs.sender.send(pod % PARTITIONS, stream.record(line));
    }
    peak_memory_mib(&logs, "a million pods", 1_000_000);
}

/// FLAKEWATCH_TEST_STORM_LOG names a whole recording to use in place of the repeated excerpt.
#[test]
#[ignore = "takes minutes"]
fn memory_under_a_storm() {
    let logs = Logs::new();
    let storm: Vec<String> = match std::env::var_os("FLAKEWATCH_TEST_STORM_LOG") {
        Some(path) => BufReader::new(std::fs::File::open(path).unwrap()).lines().map(Result::unwrap).collect(),
        None => lines("storm.log").into_iter().cycle().take(500_000).collect(),
    };
    let server = Stream::of_pod("kube-apiserver");
    logs.sender.send_all(0, storm.iter().map(|line| server.record(line)));
    peak_memory_mib(&logs, "storm", storm.len() as u64);
}
