//! Signs of failure: which are errors, which only repeat one, and which forbid a retry.

use proptest::prelude::*;

use super::*;

const TRANSIENT: &str = "etcdserver: request timed out";
const MAKE: &str = "make: *** [Makefile:9: test] Error 1\n";
const ACTIONS_END: &str = "##[error]Process completed with exit code 2.\n";
const GITLAB_START: &str = "Running with gitlab-runner 17.0.0 (44feccdf)\n";
const GITLAB_SCRIPT: &str = "Executing \"step_script\" stage of the job script\n";
const GITLAB_END: &str = "ERROR: Job failed: exit code 1\n";
const STALE: &str = "api/zz_generated.go is out of date\nmake: *** [Makefile:4: verify] Error 1\n";

/// Failures that no retry mends, each as its tool prints it.
const REAL_FAILURES: &[&str] = &[
    STALE,
    "error: timed out waiting for the condition on pods/cart-0\n",
    "Error: INSTALLATION FAILED: chart requires kubeVersion: >=1.40\n",
    "cart.go:12:2: ineffectual assignment to total (ineffassign)\n1 issues:\n* ineffassign: 1\n",
    "deploy.sh: line 3: helm: command not found\n",
    "cart.c:4:1: error: expected declaration\n",
    "Traceback (most recent call last):\n  File \"gen.py\", line 3, in <module>\n    main()\nKeyError: 'tier'\n",
    "FAILED tests/test_cart.py::test_total - assert 4 == 5\n===== 1 failed, 3 passed in 0.37s =====\n",
    "[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n",
    "test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n",
    "not ok 2 rejects an unknown flag\n",
    "--- FAIL: TestTill (0.00s)\n    till_test.go:9: got 4, want 5\nFAIL\nFAIL\texample.com/till\t0.01s\n",
    "# example.com/till\n./till.go:4:2: undefined: drawer\nFAIL\texample.com/till [build failed]\n",
    "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:9 +0x2c\nexit status 2\n",
];

fn go_flake() -> String {
    format!("--- FAIL: TestCart (0.01s)\n    cart_test.go:7: {TRANSIENT}\nFAIL\nFAIL\texample.com/shop\t0.02s\nFAIL\n")
}

/// Logs that earn a retry, in the parts between which other output may come.
fn flaky_logs() -> Vec<Vec<String>> {
    // What a spec that passes prints is no failure, so the place inside the suite is in the spec that fails.
    let spec = failed_spec("sells", TRANSIENT, 0) + &suite_end(1, 0);
    vec![
        vec![go_flake()],
        vec![go_flake(), MAKE.into()],
        vec!["##[group]Run make test\n##[endgroup]\n".into(), go_flake(), MAKE.into(), ACTIONS_END.into()],
        vec![
            [GITLAB_START, GITLAB_SCRIPT].concat(),
            "$ make test\n".into(),
            go_flake(),
            MAKE.into(),
            GITLAB_END.into(),
        ],
        vec![[SUITE_START, RULE].concat(), spec, MAKE.into()],
    ]
}

fn report(log: &str) -> Report {
    scan(&PACK, &[log])
}

fn errors(report: &Report) -> Vec<&str> {
    report.alerts.iter().filter(|alert| alert.is_firing_error()).map(|alert| &*alert.summary).collect()
}

#[test]
fn a_sign_that_repeats_a_flake_adds_nothing_and_keeps_its_retry() {
    for log in flaky_logs().iter().map(|parts| parts.concat()) {
        let report = report(&log);
        assert!(report.alerts.len() == 1 && report.is_worth_retrying(), "{log}{report:?}");
    }
}

#[test]
fn every_closing_line_of_one_failure_is_one_error_that_says_why() {
    for end in ["", ACTIONS_END, GITLAB_END, "Finished: FAILURE\n"] {
        let report = report(&format!("checking generated files\n{STALE}{end}"));
        assert_eq!(errors(&report), ["Step failed: api/zz_generated.go is out of date"], "{end}");
    }
}

#[test]
fn each_real_failure_is_an_error_when_the_log_ends_with_it() {
    for failure in REAL_FAILURES {
        let report = report(failure);
        assert!(report.has_errors() && !report.is_worth_retrying(), "{failure}");
    }
}

#[test]
fn a_tolerated_error_is_no_failure_and_a_passed_job_takes_one_back() {
    for log in ["error: no such remote\nadding the remote\n".to_owned(), format!("{STALE}Job succeeded\n")] {
        assert_eq!(errors(&report(&log)), [""; 0], "{log}");
    }
}

#[test]
fn an_echoed_script_is_never_a_failure() {
    for echo in ["$ ", "+ ", "^[[36;1m"] {
        let log = format!("{echo}grep -q 'panic: runtime error' out.log || echo 'make: *** [a] Error 1'\n");
        assert_eq!(brief(&report(&log).alerts), [""; 0], "{echo}");
    }
}

#[test]
fn a_repeat_has_the_same_fingerprint_and_another_failure_has_its_own() {
    let fingerprint = |line: &str| report(&format!("{line}\n{MAKE}")).alerts[0].fingerprint;
    let first = fingerprint("error: port 41233 is taken");
    assert_eq!(first, fingerprint("error: port 50117 is taken"));
    assert_ne!(first, fingerprint("error: the disk is read-only"));
}

#[test]
fn a_rule_that_explains_the_step_becomes_its_cause() {
    let log = format!("dial tcp: lookup charts.example.test on 10.96.0.10:53: no such host\n{MAKE}");
    let alerts = report(&log).alerts;
    let of = |rule| alerts.iter().find(|alert| alert.rule == rule).unwrap();
    assert_eq!(of("ci.step-failed").caused_by, Some(of("net.dns-failure").id));
}

#[test]
fn the_runners_own_failure_is_transient_only_before_the_script() {
    let failure = "ERROR: Job failed (system failure): prepare environment: waiting for pod running: timed out\n";
    assert!(report(&[GITLAB_START, failure].concat()).is_worth_retrying());
    assert!(!report(&[GITLAB_START, GITLAB_SCRIPT, STALE, failure].concat()).is_worth_retrying());
}

#[test]
fn a_closing_line_with_no_reason_gives_way_to_another_logs_error_in_either_order() {
    let flake = go_flake();
    for logs in [[GITLAB_END, &flake], [&flake, GITLAB_END]] {
        let report = scan(&PACK, &logs);
        assert!(errors(&report).len() == 1 && report.is_worth_retrying(), "{report:?}");
    }
    assert_eq!(errors(&report(GITLAB_END)).len(), 1);
}

#[test]
fn a_stream_accounts_for_signs_as_a_scan_does() {
    let flaky = flaky_logs().into_iter().map(|parts| parts.concat());
    for log in flaky.chain(REAL_FAILURES.iter().map(|failure| [failure, ACTIONS_END].concat())) {
        let mut live = Live::new(&PACK);
        for line in log.split_inclusive('\n') {
            live.send(line);
            live.restart_correlator();
        }
        (0..2).for_each(|_| live.wait(MINUTE));
        let firing = live.alerts().into_iter().filter(|alert| alert.is_firing_error());
        assert_eq!(brief(firing), brief(report(&log).alerts.iter().filter(|alert| alert.is_firing_error())), "{log}");
    }
}

#[test]
fn a_rule_can_name_a_runners_failed_and_flaked_tests() {
    let rules = with_rules(
        "- {id: t.failed, severity: info, summary: s, sign: test-failed, match: ['BROKEN {suite}/{test}: {message:rest}']}\n\
         - {id: t.flaked, severity: info, summary: s, sign: test-flaked, match: ['WOBBLY {suite}/{test}']}",
    );
    let report = scan(&rules, &[&format!("WOBBLY till/opens\nBROKEN cart/adds: {TRANSIENT}\n{MAKE}")]);
    let mut tests: Vec<_> = report.alerts.iter().map(|it| (it.suite.as_deref(), it.outcome, it.retry)).collect();
    tests.sort_by_key(|(suite, ..)| *suite);
    assert_eq!(tests, [(Some("cart"), Some(Outcome::Failed), true), (Some("till"), Some(Outcome::Flaked), false)]);
    assert!(report.is_worth_retrying());
}

#[test]
fn a_rule_of_ones_own_names_a_test_by_what_it_wanted_and_earns_it_no_retry() {
    let rules = with_rules("{id: t.sticky, severity: warning, retry: true, summary: s, match: ['mode is sticky']}");
    let alerts = scan(&rules, &[&failed_spec("sells", "wanted \"mode is sticky\" in the output", 0)]).alerts;
    assert_eq!((brief(&alerts), alerts[0].retry), (vec!["t.sticky firing error x1".into()], false));
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_real_failure_anywhere_in_a_flaky_log_forbids_its_retry(
        mut parts in prop::sample::select(flaky_logs()),
        failure in prop::sample::select(REAL_FAILURES),
        place in any::<prop::sample::Index>(),
        quiet_lines in 0..3usize,
        is_shipped in any::<bool>(),
    ) {
        let quiet = "all is well\n".repeat(quiet_lines * quiet_lines * 10);
        parts.insert(place.index(parts.len() + 1), [&quiet, failure, &quiet].concat());
        let log = if is_shipped { shipped(&parts.concat(), "job-0", Some("7")) } else { parts.concat() };
        prop_assert!(!report(&log).is_worth_retrying(), "{}", parts.concat());
    }
}
