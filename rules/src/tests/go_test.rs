//! How `go test` programs end, and what their reruns mean.

use super::*;

const FLAKE: &str = "--- FAIL: TestA (1.00s)\n    a_test.go:9: create: etcdserver: request timed out\n";

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/tools/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each firing error as `rule test: message`, in order.
fn errors<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> Vec<String> {
    let describe = |alert: &Alert| {
        let message = alert.fields.get("message").map_or("", String::as_str);
        format!("{} {}: {message}", alert.rule, alert.test.as_deref().unwrap_or("-"))
    };
    let mut errors: Vec<String> = alerts.into_iter().filter(|alert| alert.is_firing_error()).map(describe).collect();
    errors.sort();
    errors
}

/// The report of a scan, whose errors must be those of a stream.
fn scanned(log: &str) -> Report {
    let (report, mut live) = (scan(&PACK, &[log]), Live::new(&PACK));
    for line in log.lines() {
        live.send(line);
        live.restart_correlator();
    }
    live.wait(2 * MINUTE);
    assert_eq!(errors(live.alerts()), errors(&report.alerts), "{log}");
    report
}

#[test]
fn a_program_that_exits_has_one_error_with_its_running_test_and_its_last_words() {
    let fatal = "TestFatal/config: cannot parse kiln.yaml: unknown field heet";
    let cases = [
        ("gotest-fatal", fatal),
        ("gotest-fatal-json", fatal),
        ("gotestsum-fatal", fatal),
        ("gotest-killed", "TestKilled: signal: killed"),
        ("gotest-exit", "-: no clay left"),
        ("gotest-exit-local", "-: no clay left"),
        ("gotest-main-before", "-: could not start etcd: no such file"),
        ("gotest-main-after", "-: teardown: could not stop etcd"),
    ];
    for (name, error) in cases {
        assert_eq!(errors(&scanned(&recorded(name)).alerts), [format!("go.test-exited {error}")], "{name}");
    }
}

#[test]
fn an_earlier_flake_neither_hides_nor_excuses_an_exit() {
    let end = "FAIL\texample.com/a\t1.000s\n";
    assert!(scanned(&format!("{FLAKE}FAIL\ncoverage: 3.0% of statements\nexit status 1\n{end}")).is_worth_retrying());
    let with_margin: String = format!("{FLAKE}FAIL\n{end}").lines().map(|line| format!("unit-1  | {line}\n")).collect();
    assert!(
        scanned(&with_margin).is_worth_retrying() && scanned(&format!("{FLAKE}doneFAIL\n{end}")).is_worth_retrying()
    );
    let exits = ["gotest-fatal", "gotest-exit", "gotest-killed"].map(|name| FLAKE.to_owned() + &recorded(name));
    for log in exits.into_iter().chain([format!("{FLAKE}{end}"), recorded("gotest-main-after-failure")]) {
        let report = scanned(&log);
        assert_eq!((errors(&report.alerts).len(), report.is_worth_retrying()), (2, false), "{log}");
    }
}

#[test]
fn a_test_with_no_result_is_an_error_until_one_comes() {
    let start = "=== RUN   TestB\n    b_test.go:3: waiting\n";
    let report = scan(&PACK, &[&format!("{FLAKE}{start}")]);
    assert_eq!(errors(&report.alerts)[1], "go.test-exited TestB: its log stops while this test runs");
    assert!(!report.is_worth_retrying());

    let failed = "    b_test.go:4: no stock\n--- FAIL: TestB (9000.00s)\nFAIL\n";
    for (end, expected) in [("--- PASS: TestB (9000.00s)\n", &[][..]), (failed, &["go.test-failed TestB: no stock"])] {
        let mut live = Live::new(&PACK);
        live.send(start);
        live.wait(1000);
        live.wait(10 * MINUTE);
        live.wait(130 * MINUTE);
        assert_eq!(errors(live.alerts()).len(), 1);
        live.send(end);
        assert_eq!(errors(live.alerts()), expected);
    }
}

#[test]
fn a_race_or_a_crash_is_the_one_cause_of_its_test() {
    for (name, rule) in [("gotest-race", "go.data-race"), ("gotest-goroutine", "go.panic")] {
        let alerts = scanned(&recorded(name)).alerts;
        let test = alerts.iter().find(|alert| alert.test.is_some()).unwrap();
        let cause = alerts.iter().find(|alert| Some(alert.id) == test.caused_by).unwrap();
        assert_eq!((&*cause.rule, cause.caused_by), (rule, None));
    }
    let alerts = scanned(&(recorded("gotest-goroutine") + &recorded("gotest-main-before"))).alerts;
    assert_eq!(alerts.iter().filter(|alert| alert.caused_by.is_none()).count(), 2);
}

#[test]
fn a_test_that_passes_when_gotestsum_reruns_it_is_a_flake_and_its_run_passed() {
    for format in ["pkgname", "testname", "standard-verbose", "standard-quiet", "github-actions", "json"] {
        let report = scanned(&recorded(&format!("gotestsum-flake-{format}")));
        let alerts: Vec<_> =
            report.alerts.iter().map(|alert| (alert.test.as_deref(), alert.outcome, alert.attempts)).collect();
        assert_eq!(alerts, [(Some("TestFlaky/lid"), Some(Outcome::Flaked), Some(2))], "{format}");
        let run = &report.runs[0];
        assert_eq!((run.result, run.failed, run.flaked), (RunResult::Passed, 0, 1), "{format}");
    }
}

#[test]
fn a_test_that_fails_its_last_rerun_stays_failed_beside_a_flake() {
    for format in ["pkgname", "standard-verbose"] {
        let report = scanned(&recorded(&format!("gotestsum-mixed-{format}")));
        assert_eq!(errors(&report.alerts), ["go.test-failed TestBroken: want 3 pots, got 2"]);
        assert_eq!((report.runs[0].result, report.runs[0].flaked), (RunResult::Failed, 1));
    }
}

#[test]
fn a_pass_that_is_no_rerun_excuses_nothing() {
    let (flake, json) = (recorded("gotestsum-flake-pkgname"), recorded("gotestsum-flake-json"));
    let lasting = flake.replace("2 runs, ", "");
    let first_program = &json[..json.rfind(r#""Action":"start""#).unwrap()];
    let first_program = &first_program[..=first_program.rfind('\n').unwrap()];
    let logs = [
        recorded("gotest-count3"),
        recorded("gotestsum-flake-standard-verbose").replace("DONE", "done"),
        flake.replace("5 tests, 2 failures in", "5 tests, 2 failures, 1 error in"),
        flake.clone() + &lasting,
        lasting + &flake,
        // The whole package runs again, as in a job with two configurations.
        first_program.to_owned() + &first_program.replace("--- FAIL", "--- PASS").replace(r"FAIL\t", r"ok  \t"),
    ];
    for log in logs {
        assert_eq!(errors(&scanned(&log).alerts), ["go.test-failed TestFlaky/lid: want 3 lids, got 2"], "{log}");
    }
}

#[test]
fn fingerprints_tell_hangs_exits_and_compile_errors_apart_but_not_their_repeats() {
    let fingerprint = |log: &str| scan(&PACK, &[log]).alerts.remove(0).fingerprint;
    let cases = [
        ("gotest-hang", ("cooling", "glazing"), ("1s", "10m0s")),
        ("gotest-killed", ("TestKilled", "TestOther"), ("shelves", "pots")),
        ("gotest-main-before", ("no such file", "port in use"), ("0.0", "7.0")),
        ("gotest-main-before", ("/setup", "/other"), ("0.0", "7.0")),
        ("gotest-build", ("desired", "wanted"), (":3:23:", ":14:2:")),
    ];
    for (name, other, same) in cases {
        let log = recorded(name);
        assert_ne!(fingerprint(&log), fingerprint(&log.replace(other.0, other.1)), "{name}");
        assert_eq!(fingerprint(&log), fingerprint(&log.replace(same.0, same.1)), "{name}");
    }
}

#[test]
fn a_transient_error_that_a_test_only_quotes_earns_no_retry() {
    let entry = "    a_test.go:13: IsRetryable(\"etcdserver: request timed out\") = false, want true\n";
    let verdict = "--- FAIL: TestA (0.00s)\n";
    for log in [format!("{verdict}{entry}FAIL\n"), format!("=== RUN   TestA\n{entry}{verdict}FAIL\n")] {
        let report = scanned(&log);
        assert!(report.has_errors() && !report.is_worth_retrying(), "{log}");
    }
}
