//! The seeded fault run: two replicas are disturbed under load, and must end as an undisturbed one does.
//!
//! The seed fixes the faults, their order and the stories. Timing still varies from run to run.

mod fleet;
mod proxy;
pub mod workload;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::alerts::{agree, count_records};
use crate::support::broker::Broker;
use crate::support::logs::{CEL_RULE, cel_refusal};
use crate::support::pipeline::Logs;
use crate::support::process::Process;
use crate::support::wait_until;
use fleet::{Fault, Fleet};
use proxy::{Cut, Proxy, Request};
use workload::Workload;

/// Each round has these, shuffled.
const ROUND: &[Fault] = &[
    Fault::Kill,
    Fault::Kill,
    Fault::KillAll,
    Fault::Zombie,
    Fault::Scale,
    Fault::RestartBroker,
    Fault::CutCommit,
    Fault::CutCommit,
    Fault::CutAndOutage,
    Fault::RefuseAlerts,
    Fault::AddPartition,
    Fault::ReloadRules,
    Fault::Upgrade,
];

/// These let the broker accept the fleet's short timeouts, and act on them promptly. The last gives a
/// restarted broker its partitions back soon.
const BROKER_PROPERTIES: &[&str] = &[
    "group.min.session.timeout.ms=1000",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms=1000",
    "leader.imbalance.check.interval.seconds=10",
];

pub struct Plan {
    pub default_seed: u64,
    pub rounds: usize,
    pub brokers: usize,
    /// A fixed number, not a rate, so that a slow machine is not given more to do.
    pub healthy_a_fault: usize,
}

#[test]
#[ignore = "starts a broker"]
fn a_round_of_faults_changes_nothing() {
    run(&Plan { default_seed: 1, rounds: 1, brokers: 1, healthy_a_fault: 5000 });
}

#[test]
#[ignore = "starts a broker"]
fn with_the_broker_gone_a_replica_is_alive_but_not_ready_and_obeys_sigterm() {
    let logs = Logs::on(Broker::start(&[]));
    let mut replica = logs.group().start();
    logs.broker.script(&["down"]);
    wait_until("/readyz fails", || replica.get("/readyz").unwrap().0 == 503);
    assert_eq!(replica.get("/healthz").unwrap().0, 200);
    replica.stop();
    assert!(replica.stderr().lines().count() < 30, "a flood:\n{}", replica.stderr());
}

#[test]
#[ignore = "starts a broker"]
fn a_commit_whose_answer_is_lost_is_counted_at_least_once_and_published_once() {
    let logs = Logs::on(Broker::start(BROKER_PROPERTIES));
    let proxy = Proxy::start(&logs.broker);
    let group = logs.group();
    let mut replica = Process::spawn(&mut group.command_at(&proxy.addresses()));
    replica.wait_until_ready();
    // Each stage commits once after loading. From then on, the next commit is that of the records.
    wait_until("both stages have committed", || proxy.ended_transactions() >= 2);
    let records = vec![cel_refusal(); 10];
    // The outage is longer than a replica waits for the answer.
    let cut = Cut { at: Request::EndTransaction, is_delivered: true, outage: Duration::from_secs(13) };
    proxy.cut_after(cut, || logs.sender.send_all(0, &records));
    group.drain();
    assert!(replica.metric("delivery_errors_total", "kafka") > 0.0, "the commit got its answer");
    assert!(replica.metric("matches_total", CEL_RULE) >= 10.0);
    group.assert_ends_with(&logs.scan(&records), &mut [replica]);
}

/// FLAKEWATCH_TEST_FAULTS replaces the round, to bring a rare failure back sooner.
fn round() -> Vec<Fault> {
    let Ok(names) = std::env::var("FLAKEWATCH_TEST_FAULTS") else { return ROUND.to_vec() };
    let named = |name| ROUND.iter().find(|fault| format!("{fault:?}") == name).copied();
    names.split(',').map(|name| named(name).unwrap_or_else(|| panic!("{name} is not among {ROUND:?}"))).collect()
}

pub fn run(plan: &Plan) {
    let seed = std::env::var("FLAKEWATCH_TEST_SEED").map_or(plan.default_seed, |seed| seed.parse().unwrap());
    println!("FLAKEWATCH_TEST_SEED={seed}");
    let mut random = Rng::with_seed(seed);
    let mut logs = Logs::on(Broker::start_cluster(plan.brokers, BROKER_PROPERTIES));
    logs.clusters = workload::clusters().collect();
    let proxy = Proxy::start(&logs.broker);
    let (disturbed, undisturbed) = (logs.group(), logs.group());
    let mut workload = Workload::new(&logs, random.u64(..));
    let mut fleet = Fleet::start(&disturbed, &proxy, 2, random.fork());

    let (started, mut tally) = (Instant::now(), BTreeMap::<Fault, usize>::new());
    for _ in 0..plan.rounds {
        let mut faults = round();
        faults.extend(std::iter::repeat_n(Fault::RestartBroker, plan.brokers - 1));
        random.shuffle(&mut faults);

        for fault in faults {
            // One fault in four strikes while the fleet is still getting over the last. Refused writes never do, since
            // they are known by the delivery errors that they add.
            if random.u8(..4) > 0 || fault == Fault::RefuseAlerts {
                workload.send_during(0, || fleet.wait_until_working());
            }
            println!("{:6.1} s  {fault:?}", started.elapsed().as_secs_f64());
            workload.send_during(plan.healthy_a_fault, || fleet.inflict(fault));
            *tally.entry(fault).or_default() += 1;
        }
    }
    workload.finish();
    disturbed.drain();
    assert_eq!(logs.stored_records(), workload.records, "the test's own producer lost or doubled records");
    assert_eq!(fleet.total("evictions_total"), 0.0);

    // `scan` says when the undisturbed run is complete, and keeps the two from being wrong in the same way.
    println!("{:6.1} s  the undisturbed run", started.elapsed().as_secs_f64());
    let mut calm = Fleet::start(&undisturbed, &proxy, 1, random.fork());
    calm.replicas[0].wait_until_read(workload.records);
    let scanned = logs.scan(&workload.notable);
    let expected = undisturbed.finish(&scanned, &mut calm.replicas).live();
    println!("{:6.1} s  the comparison", started.elapsed().as_secs_f64());
    let log = disturbed.finish(&expected, &mut fleet.replicas);

    let caused = expected.iter().filter(|alert| !alert["caused_by"].is_null()).count();
    let counted: u64 = expected.iter().map(|alert| alert["count"].as_u64().unwrap()).sum();
    assert!(caused > 0 && expected.len() as u64 > workload.stories, "the stories gave too little to compare");
    let [all, committed] = ["read_uncommitted", "read_committed"]
        .map(|isolation| count_records(&logs.broker, &disturbed.alerts_topic, isolation));
    println!("{} aborted records on the alerts topic", all - committed);
    println!("{} faults: {tally:?}", tally.values().sum::<usize>());
    println!("{} records and {} stories in {:.0?}", workload.records, workload.stories, started.elapsed());
    println!(
        "{} alerts, {caused} with a cause, counting {counted} matches, in {} revisions",
        expected.len(),
        log.revisions
    );
    let comparisons = [
        ("undisturbed, against scan", agree(&scanned, &expected)),
        ("disturbed, against undisturbed", agree(&expected, &log.live())),
    ];
    for (name, result) in &comparisons {
        println!("{name}: {}", result.as_ref().err().map_or("no difference", String::as_str));
    }
    assert!(comparisons.iter().all(|(_, result)| result.is_ok()));
}
