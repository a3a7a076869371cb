//! A stream that is scattered over partitions claims nothing that the whole of it would not.

use std::collections::BTreeSet;
use std::fs;

use super::*;

const PARTITIONS: usize = 6;
const POD: &str = "e2e-0";

/// How a log is dealt out.
#[derive(Clone, Copy, Debug)]
struct Deal {
    lines_per_record: usize,
    records_per_turn: usize,
    /// One partition is read to its end before the next, as in a backlog, starting with the last.
    is_backlog: bool,
}

const ROUND_ROBIN: Deal = Deal { lines_per_record: 1, records_per_turn: 1, is_backlog: true };

fn deals() -> impl Iterator<Item = Deal> {
    let sizes = [(1, 1), (1, 3), (1, 10), (1, 50), (7, 1), (25, 1)];
    sizes.into_iter().flat_map(|(lines_per_record, records_per_turn)| {
        [true, false].map(|is_backlog| Deal { lines_per_record, records_per_turn, is_backlog })
    })
}

/// The events of each turn in which a partition is read.
fn turns(log: &str, deal: Deal) -> Vec<Vec<Event>> {
    let lines: Vec<String> = shipped(log, POD, Some("7")).lines().map(str::to_owned).collect();
    let records = lines.chunks(deal.lines_per_record).map(|lines| lines.join("\n")).enumerate();
    let mut records: Vec<_> = records.map(|(at, record)| (at / deal.records_per_turn % PARTITIONS, record)).collect();
    if deal.is_backlog {
        records.sort_by_key(|(partition, _)| std::cmp::Reverse(*partition));
    }
    let detector =
        |partition| Detector::new(Origin::Partition { topic: "logs".into(), partition }, Default::default(), BUDGET);
    let (mut scanner, mut detectors) = (scanner(&PACK), Vec::from_iter((0..PARTITIONS as i32).map(detector)));
    let mut turns = Vec::new();
    for turn in records.chunk_by(|left, right| left.0 == right.0) {
        let detector = &mut detectors[turn[0].0];
        for (_, record) in turn {
            push_record(detector, &mut scanner, record, None, detector.next_offset());
        }
        // Open blocks are published provisionally.
        [0, 1000].into_iter().for_each(|ms| detector.tick(&mut scanner, ms, true));
        turns.push(detector.take_events());
    }
    for detector in &mut detectors {
        detector.tick(&mut scanner, 10 * MINUTE, true);
        turns.push(detector.take_events());
    }
    turns
}

/// Its correlator restarts after every turn, and waits long enough at the end to abandon a suite.
fn dealt(log: &str, deal: Deal) -> Live {
    let mut live = Live::new(&PACK);
    for events in turns(log, deal) {
        live.correlate(events, None);
        if live.changelog.keys().any(|key| key.starts_with("stream/")) {
            live.restart_correlator();
        }
    }
    live.correlator.end_input(live.now_ms);
    live.now_ms += MINUTE;
    live.correlate(Vec::new(), None);
    live
}

fn standing(live: &Live) -> Vec<&Alert> {
    live.alerts().into_iter().filter(|alert| alert.status != Status::Superseded).collect()
}

fn tests<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> BTreeSet<&'a str> {
    alerts.into_iter().filter_map(|alert| alert.test.as_deref()).collect()
}

/// What is wrong with the alerts of a scattered log, given those of the whole.
fn false_claims(whole: &Report, live: &Live) -> Vec<String> {
    let (named, failed) = (tests(&whole.alerts), tests(whole.alerts.iter().filter(|alert| alert.is_firing_error())));
    let (alerts, mut wrongs) = (standing(live), Vec::new());
    for alert in &alerts {
        // TAP says `not ok` of a group too, and only the lines below that show it to be one.
        let test = alert.test.as_deref().filter(|test| *test != "Cart");
        let checks = [
            ("is not marked", !alert.incomplete),
            ("names no test of the log", test.is_some_and(|test| !named.contains(test))),
            ("did not fail", alert.is_firing_error() && test.is_some_and(|test| !failed.contains(test))),
            ("is an error of a log that has none", alert.is_firing_error() && !whole.has_errors()),
            ("offers a retry", alert.retry && (test.is_some() || alert.rule == "ci.step-failed")),
            ("abandons a run", alert.rule == "ci.run-abandoned"),
        ];
        let failing = checks.into_iter().filter(|(_, is_wrong)| *is_wrong);
        wrongs.extend(failing.map(|(wrong, _)| format!("{} {test:?} {:?} {wrong}", alert.rule, alert.summary)));
    }
    let result = live.runs.last().map(|run| run.record.result);
    if result == Some(RunResult::Abandoned) || (result == Some(RunResult::Failed) && !whole.has_errors()) {
        wrongs.push(format!("the run is {result:?}"));
    }
    if whole.runs.iter().any(|run| run.result == RunResult::Failed && run.failed > 0) && alerts.is_empty() {
        wrongs.push("its failure is untold".into());
    }
    wrongs
}

fn is_scattered(log: &str, deal: Deal) -> bool {
    let events = turns(log, deal).into_iter().flatten().filter(|event| event.unkeyed);
    events.map(|event| (event.stream, event.source.partition)).collect::<BTreeSet<_>>().len() > 1
}

#[test]
fn no_recorded_log_gives_a_false_claim_however_it_is_dealt() {
    let (mut wrongs, mut scattered) = (BTreeMap::new(), 0);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/tools");
    for file in fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "log") {
            continue;
        }
        let log = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let whole = scan(&PACK, &[&shipped(&log, POD, Some("7"))]);
        for deal in deals().filter(|deal| is_scattered(&log, *deal)) {
            scattered += 1;
            for wrong in false_claims(&whole, &dealt(&log, deal)) {
                wrongs.entry(format!("{}: {wrong}", path.file_name().unwrap().display())).or_insert(deal);
            }
        }
    }
    assert!(scattered > 500, "{scattered}");
    assert!(
        wrongs.is_empty(),
        "{}",
        wrongs.iter().map(|(wrong, deal)| format!("{wrong} in {deal:?}\n")).collect::<String>()
    );
}

fn recorded(name: &str) -> String {
    fs::read_to_string(format!("{}/../tests/data/tools/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_failed_tests_that_one_line_names_are_all_found() {
    for name in ["ginkgo-flake-fail.log", "ginkgo-plain.log", "gotest-v.log", "pytest-default.log", "cargo-test.log"] {
        let log = recorded(name);
        let whole = scan(&PACK, &[&log]);
        let failed = tests(whole.alerts.iter().filter(|alert| alert.is_firing_error()));
        assert!(!failed.is_empty());
        for deal in deals().filter(|deal| is_scattered(&log, *deal)) {
            let live = dealt(&log, deal);
            assert_eq!(
                tests(standing(&live).into_iter().filter(|alert| alert.is_firing_error())),
                failed,
                "{name} {deal:?}"
            );
            assert_eq!(live.runs.last().unwrap().record.result, RunResult::Failed);
        }
    }
}

#[test]
fn a_test_that_was_run_again_is_a_warning_with_no_outcome() {
    let live = dealt(&recorded("gotestsum-flake-standard-verbose.log"), ROUND_ROBIN);
    let of_tests: Vec<_> = standing(&live).into_iter().filter(|alert| alert.test.is_some()).collect();
    assert_eq!(
        of_tests.iter().map(|alert| (alert.severity, alert.outcome)).collect::<Vec<_>>(),
        [(Severity::Warning, None)]
    );
    assert_eq!(live.runs.last().unwrap().record.result, RunResult::Unknown);
}

#[test]
fn openshifts_totals_tell_its_flakes_from_its_failures() {
    let attempt = "started: 0/1/2 \"pays\"\nFAIL! -- 0 Passed | 1 Failed | 0 Pending | 0 Skipped\nfailed: (1s) 2025-03-01T10:00:00 \"pays\"\n";
    let of = |rest: &str| brief(standing(&dealt(&[attempt, rest].concat(), ROUND_ROBIN)));
    assert_eq!(of("error: 1 fail, 1 pass, 0 skip (6s)\n"), ["test.failed firing error x1"]);
    let flaked = of("passed: (1s) 2025-03-01T10:00:02 \"pays\"\n2 pass, 0 skip (6s)\n");
    assert_eq!(flaked, ["ci.step-failed firing warning x1", "test.failed firing warning x1"]);
}

#[test]
fn a_failure_that_no_line_names_is_told_by_its_totals() {
    let live = dealt(&[SUITE_START, &failed_spec("pays", "no funds", 1), &suite_end(1, 0)].concat(), ROUND_ROBIN);
    assert_eq!(brief(standing(&live)), ["ci.step-failed firing error x1"]);
    assert_eq!(standing(&live)[0].evidence, [suite_end(1, 0).trim_end()]);
}

#[test]
fn an_error_among_tests_is_a_warning_and_in_a_workload_an_error() {
    let error = "etcdserver: mvcc: database space exceeded\n";
    let of = |log: &str| brief(standing(&dealt(log, ROUND_ROBIN)));
    assert_eq!(of(&error.repeat(3)), ["etcd.space-exceeded firing error x3"]);
    let provoked = "Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress\n";
    assert_eq!(of(&provoked.repeat(2)), ["helm.operation-in-progress firing error x2"]);
    assert_eq!(
        of(&[SUITE_START, provoked, &suite_end(0, 0)].concat()),
        ["helm.operation-in-progress firing warning x1"]
    );
}

#[test]
fn a_report_that_never_ends_on_its_partition_hides_no_line() {
    let open_report = "• [FAILED] [1.000 seconds]\n".to_owned() + &RULE.repeat(PARTITIONS - 1);
    let live = dealt(&(open_report + "panic: kiln cracked\n"), ROUND_ROBIN);
    let crashes: Vec<_> = standing(&live).into_iter().map(|alert| alert.summary.as_str()).collect();
    assert_eq!(crashes, ["Go panic: kiln cracked"]);
}

#[test]
fn a_crash_that_is_whole_in_one_record_keeps_its_trace() {
    let log = [RULE.repeat(9).as_str(), CRASH_START, CEL_FRAMES, "exit status 2\n"].concat();
    let live = dealt(&log, Deal { lines_per_record: 9, ..ROUND_ROBIN });
    let fingerprints = |alerts: Vec<&Alert>| Vec::from_iter(alerts.iter().map(|alert| alert.fingerprint));
    assert_eq!(fingerprints(standing(&live)), fingerprints(scan(&PACK, &[&log]).alerts.iter().collect()));
    assert!(standing(&live)[0].incomplete);
}

#[test]
fn a_stream_that_stays_on_one_partition_loses_nothing_for_having_no_key() {
    for name in ["ginkgo-flake-fail.log", "gotest-panic.log", "gotestsum-flake-standard-verbose.log"] {
        let log = recorded(name);
        let live = dealt(&log, Deal { records_per_turn: usize::MAX, ..ROUND_ROBIN });
        assert_eq!(brief(standing(&live)), brief(&scan(&PACK, &[&log]).alerts), "{name}");
        assert!(standing(&live).iter().all(|alert| !alert.incomplete));
    }
}

#[test]
fn events_need_no_order_and_so_are_never_scattered() {
    let event = r#"{"involvedObject":{"kind":"Pod","name":"a"},"reason":"Evicted","message":"The node was low on resource: memory."}"#;
    let mut live = Live::new(&PACK);
    for partition in 0..2 {
        let mut detector =
            Detector::new(Origin::Partition { topic: "logs".into(), partition }, Default::default(), BUDGET);
        push_record(&mut detector, &mut live.scanner, event, None, 0);
        live.correlate(detector.take_events(), None);
    }
    assert_eq!(live.alerts().iter().map(|alert| alert.incomplete).collect::<Vec<_>>(), [false]);
}

#[test]
fn a_scattered_stream_fails_the_retry_gate() {
    let refusal = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/cel-race.log")).unwrap();
    let gate = |deal| correlate(&PACK, turns(&refusal, deal).concat(), false).is_worth_retrying();
    assert!(gate(Deal { records_per_turn: usize::MAX, ..ROUND_ROBIN }));
    assert!(!gate(ROUND_ROBIN));
}
