//! The runners beside Go's, from recorded output to alerts.

use super::*;

/// Each failing log, with its failed tests and its flakes.
const FAILING: &[(&str, usize, usize)] = &[
    ("pytest-default.log", 8, 0),
    ("pytest-v.log", 8, 0),
    ("pytest-native.log", 8, 0),
    ("pytest-line.log", 8, 0),
    ("pytest-no-summary.log", 8, 0),
    ("pytest-collect.log", 1, 0),
    ("pytest-rerun.log", 1, 1),
    ("pytest-xdist.log", 2, 1),
    ("maven-3.log", 6, 1),
    ("maven-2.log", 2, 1),
    ("maven-2-junit5.log", 7, 0),
    ("maven-2-12.log", 3, 0),
    ("cargo-test.log", 6, 0),
    ("cargo-q.log", 4, 0),
    ("cargo-nocapture.log", 4, 0),
    ("jest.log", 5, 0),
    ("bats.log", 2, 0),
    ("node-tap.log", 4, 0),
    ("node-spec.log", 4, 0),
];

pub(super) fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/tools/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn alerts(log: &str) -> Vec<Alert> {
    scan(&PACK, &[log]).alerts
}

fn with_outcome(alerts: &[Alert], outcome: Outcome) -> usize {
    alerts.iter().filter(|alert| alert.outcome == Some(outcome) && alert.test.is_some()).count()
}

fn of_test(log: &str, part: &str) -> Alert {
    alerts(log).into_iter().find(|alert| alert.test.as_ref().is_some_and(|test| test.contains(part))).unwrap()
}

#[test]
fn every_failed_test_is_one_short_alert_and_there_is_no_other() {
    for &(name, failed, flaked) in FAILING {
        let alerts = alerts(&recorded(name));
        let errors = alerts.iter().filter(|alert| alert.severity == Severity::Error).count();
        let found = (with_outcome(&alerts, Outcome::Failed), with_outcome(&alerts, Outcome::Flaked), errors);
        assert_eq!(found, (failed, flaked, failed + flaked), "{name}: {:?}", brief(&alerts));
        let has_reruns = name.starts_with("maven") && flaked > 0;
        let most_lines = if name.starts_with("maven") { 84 } else { 16 };
        let mut tests = alerts.iter().filter(|alert| alert.test.is_some());
        assert!(tests.all(|alert| (alert.count == 1 || has_reruns) && alert.evidence.len() <= most_lines), "{name}");
    }
}

#[test]
fn a_stream_gives_the_same_alerts_across_restarts_of_its_correlator() {
    for &(name, ..) in FAILING {
        let (log, mut live) = (recorded(name) + "end\n", Live::new(&PACK));
        for line in log.split_inclusive('\n') {
            live.send(line);
            live.restart_correlator();
        }
        live.wait(MINUTE);
        let tests = |alerts: Vec<&Alert>| {
            let of_tests = alerts.into_iter().filter(|alert| alert.outcome.is_some());
            let mut lines: Vec<_> = of_tests.map(|it| format!("{:?} {} {}", it.test, it.status, it.summary)).collect();
            lines.sort();
            lines
        };
        assert_eq!(tests(live.alerts()), tests(alerts(&log).iter().collect()), "{name}");
    }
}

#[test]
fn a_green_job_fires_nothing_and_names_its_flakes() {
    let logs = [
        ("pytest-pass.log", 0),
        ("pytest-rerun-pass.log", 1),
        ("pytest-rerun-q.log", 1),
        ("maven-rerun-pass.log", 1),
        ("cargo-pass.log", 0),
        ("jest-retry.log", 1),
        ("python-logged.log", 0),
    ];
    for (name, flaked) in logs {
        let alerts = alerts(&recorded(name));
        assert_eq!((alerts.len(), with_outcome(&alerts, Outcome::Flaked)), (flaked, flaked), "{name}");
        assert!(alerts.iter().all(|alert| alert.attempts == Some(2)), "{name}");
    }
}

#[test]
fn an_error_that_a_test_only_quotes_earns_no_retry() {
    for &(name, ..) in FAILING {
        for alert in alerts(&recorded(name)).iter().filter(|alert| alert.retry && alert.severity == Severity::Error) {
            assert!(alert.test.as_ref().is_some_and(|test| test.ends_with("test_transient")), "{name}: {alert:?}");
        }
    }
    assert!(of_test(&recorded("pytest-default.log"), "test_transient").retry);
}

#[test]
fn a_log_that_is_cut_after_a_failure_names_the_test_and_is_not_abandoned() {
    let cuts = [
        ("pytest-default.log", "Captured stdout", "tests.e2e.test_shop.TestCart.test_total"),
        ("pytest-v.log", "test_setup ERROR", "tests.e2e.test_shop.test_chained"),
        ("maven-3.log", "Results:", "com.example.CartTest.addsUp"),
        ("cargo-test.log", "failures:", "tests::adds_up"),
        ("jest.log", "Test Suites:", "Cart › loads"),
    ];
    for (name, end, test) in cuts {
        let log = recorded(name);
        let alerts = alerts(&log[..log.find(end).unwrap()]);
        assert!(alerts.iter().any(|alert| alert.test.as_deref() == Some(test)), "{name}");
        assert!(alerts.iter().all(|alert| alert.test.is_some()), "{name}: {:?}", brief(&alerts));
    }
}

#[test]
fn a_pytest_session_that_stops_with_no_word_is_abandoned() {
    let log = recorded("pytest-rerun-pass.log");
    assert_eq!(brief(&alerts(&log[..log.find("[ 50%]").unwrap()])), ["ci.run-abandoned firing error x1"]);
}

#[test]
fn a_report_that_comes_after_the_verdict_still_says_why() {
    let log = recorded("cargo-test.log");
    let messages = [
        ("adds_up", "assertion `left == right` failed left: 4 right: 5"),
        ("returns_error", "Error: \"no gears\""),
        ("rejects_zero", "test did not panic as expected at src/lib.rs:13:32"),
        ("port (line 5)", "error[E0425]: cannot find function `missing` in crate `shop`"),
    ];
    for (test, message) in messages {
        assert_eq!(of_test(&log, test).fields["message"], message);
    }
    assert_eq!(of_test(&recorded("pytest-xdist.log"), "test_broken").fields["message"], "assert 2 == 3");
}

#[test]
fn the_errors_that_a_failed_test_captured_are_evidence() {
    let evidence = of_test(&recorded("pytest-doctest.log"), "test_fetch").evidence.join("\n");
    assert!(evidence.contains("server closed the connection") && evidence.contains("no prices after 3 tries"));
    assert!(!evidence.contains("fetching the price list"), "{evidence}");
}

#[test]
fn a_crash_counts_after_a_suite_and_not_inside_it() {
    let (suite, crash) = (recorded("pytest-pass.log"), recorded("java-exception.log"));
    assert_eq!(brief(&alerts(&format!("{suite}{crash}"))), ["java.crash firing error x1"]);
    assert_eq!(alerts(&suite.replacen("collected ", &format!("{crash}collected "), 1)).len(), 0);
}
