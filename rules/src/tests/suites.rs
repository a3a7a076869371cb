use super::*;

static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
    with_rules("{id: t.jam, severity: error, retry: true, summary: '{name}', match: ['the widget {name} jammed']}")
});

fn scanned(parts: &[&str]) -> Report {
    scan(&RULES, &[&parts.concat()])
}

fn v1_failure(name: &str) -> String {
    format!(
        "• Failure [1.000 seconds]\nShop\n/src/shop_test.go:5\n  {name} [It]\n  /src/shop_test.go:10\n\n  no stock\n\n  /src/shop_test.go:12\n{RULE}"
    )
}

#[test]
fn a_match_in_a_test_that_passes_is_routine() {
    let report = scanned(&[SUITE_START, "the widget a jammed\n•\n", RULE, &suite_end(0, 0)]);
    assert!(report.alerts.is_empty());
    assert_eq!(report.runs[0].result, RunResult::Passed);
    assert!(scanned(&["=== RUN   TestA\nthe widget a jammed\n--- PASS: TestA (0.10s)\n"]).alerts.is_empty());
}

#[test]
fn a_command_that_quotes_a_failure_is_none() {
    let echoed = [
        "+ echo the widget a jammed",
        "cat log | grep 'the widget a jammed'",
        "\x1b[36;1m# if the widget a jammed\x1b[0m",
    ];
    assert!(echoed.iter().all(|line| scanned(&[&at(0, line)]).alerts.is_empty()));
}

#[test]
fn a_failure_printed_three_times_counts_once_and_its_wrapper_not_at_all() {
    let summary = "Summarizing 1 Failure:\n  [FAIL] Shop [It] sells\n  /src/shop_test.go:12\n";
    let wrapper = "--- FAIL: TestShop (1.00s)\nFAIL\nFAIL\texample.com/shop\t1.000s\n";
    let failure = failed_spec("sells", "the widget a jammed", 0);
    let report = scanned(&[
        "=== RUN   TestShop\n",
        SUITE_START,
        "the widget a jammed\n",
        &failure,
        summary,
        &suite_end(1, 0),
        wrapper,
    ]);
    assert_eq!(brief(&report.alerts), ["t.jam firing error x1"]);
    assert_eq!(report.alerts[0].test.as_deref(), Some("Shop sells"));
    assert!(report.is_worth_retrying());
}

#[test]
fn an_unexplained_or_unseen_failure_means_no_retry() {
    let jam = failed_spec("sells", "the widget a jammed", 0);
    assert!(!scanned(&[SUITE_START, &jam, &failed_spec("buys", "no stock", 1), &suite_end(2, 0)]).is_worth_retrying());
    let unseen = scanned(&[SUITE_START, &jam, &suite_end(2, 0)]);
    assert_eq!((unseen.unseen_failures, unseen.is_worth_retrying()), (1, false));
    assert!(!scanned(&[SUITE_START, &jam]).is_worth_retrying());
}

#[test]
fn v1_flakes_are_told_from_failures_by_the_counts() {
    let (flaky, broken) = (v1_failure("sells"), v1_failure("buys"));
    let report = scanned(&[SUITE_START, "the widget a jammed\n", &flaky, &broken, &broken, &suite_end(1, 1)]);
    let outcomes: Vec<_> =
        report.alerts.iter().map(|alert| (alert.test.as_deref(), alert.outcome, alert.attempts)).collect();
    assert_eq!(
        outcomes,
        [(Some("Shop sells"), Some(Outcome::Flaked), Some(2)), (Some("Shop buys"), Some(Outcome::Failed), Some(2))]
    );
}

#[test]
fn a_verbose_suites_last_step_survives_other_pods_traffic_and_a_restart() {
    let passed = ["STEP: an earlier spec's step\n•\n", RULE].concat();
    let steps = "STEP: opening\nSTEP: selling\n[AfterEach] Shop\nSTEP: closing\n";
    let noise = shipped(&["STEP: another pod's\n", RULE, &"polling\n".repeat(300)].concat(), "e2e-01", None);
    let parts = [
        shipped(&[SUITE_START, &passed, steps].concat(), "e2e-0", None),
        noise,
        shipped(&v1_failure("sells"), "e2e-0", None),
    ];
    let step = |alerts: Vec<&Alert>| {
        alerts.into_iter().find(|alert| alert.test.is_some()).unwrap().fields.get("step").cloned()
    };
    let mut live = Live::new(&RULES);
    for part in &parts {
        live.send(part);
        live.restart_correlator();
        live.detector = partition_detector();
    }
    assert_eq!(step(live.alerts()).as_deref(), Some("selling"));
    for log in [parts.concat(), [SUITE_START, &passed, steps, &"polling\n".repeat(300), &v1_failure("sells")].concat()]
    {
        assert_eq!(step(scanned(&[&log]).alerts.iter().collect()).as_deref(), Some("selling"));
    }
    assert_eq!(step(scanned(&[SUITE_START, &passed, &v1_failure("sells")]).alerts.iter().collect()), None);
}

#[test]
fn another_nodes_success_excuses_no_failure() {
    assert!(scanned(&[SUITE_START, &v1_failure("sells"), &suite_end(0, 0)]).has_errors());
}

#[test]
fn a_suite_that_fails_or_stops_with_no_failed_test_is_still_an_error() {
    assert_eq!(brief(&scanned(&[SUITE_START, &suite_end(1, 0)]).alerts), ["ginkgo.suite-failed firing error x1"]);
    let stopped = scanned(&[SUITE_START, "•\n", RULE]);
    assert_eq!(
        (brief(&stopped.alerts), stopped.runs[0].result),
        (vec!["ci.run-abandoned firing error x1".into()], RunResult::Abandoned)
    );
}

#[test]
fn a_verbose_subtest_fails_with_what_it_logged() {
    let log = "=== RUN   TestA\n=== RUN   TestA/sub\n    a_test.go:8: starting\n    a_test.go:9: the widget a jammed\n--- FAIL: TestA (0.10s)\n    --- FAIL: TestA/sub (0.10s)\nFAIL\n";
    let report = scanned(&[log]);
    assert_eq!(brief(&report.alerts), ["t.jam firing error x1"]);
    assert_eq!(
        (report.alerts[0].test.as_deref(), &*report.alerts[0].fields["location"]),
        (Some("TestA/sub"), "a_test.go:9")
    );
}

/// Each failed test as `name rule retry`.
fn tests(log: &str) -> Vec<String> {
    let describe = |alert: &Alert| format!("{} {} {}", alert.test.as_deref().unwrap_or("-"), alert.rule, alert.retry);
    let mut tests: Vec<_> = scanned(&[log]).alerts.iter().map(describe).collect();
    tests.sort();
    tests
}

#[test]
fn a_real_error_beside_a_transient_one_in_a_go_test_is_not_excused() {
    let (real, jam) = ("a_test.go:8: sum is 41, want 42\n", "a_test.go:9: the widget a jammed\n");
    for log in [
        format!("--- FAIL: TestA (0.1s)\n    {real}    {jam}FAIL\n"),
        format!("=== RUN   TestA\n    {real}    {jam}--- FAIL: TestA (0.1s)\nFAIL\n"),
    ] {
        let report = scanned(&[&log]);
        let test = report.alerts.iter().find(|alert| alert.test.is_some()).unwrap();
        assert_eq!((&*test.fields["message"], report.is_worth_retrying()), ("sum is 41, want 42", false));
    }
    let parent = format!("--- FAIL: TestA (0.1s)\n    --- FAIL: TestA/sub (0.1s)\n        {jam}    {real}FAIL\n");
    assert_eq!(tests(&parent), ["TestA go.test-failed false", "TestA/sub t.jam true"]);
    assert_eq!(tests(&parent.replace("sum is 41, want 42", "cleaning up")), ["TestA/sub t.jam true"]);
    assert_eq!(
        tests("--- FAIL: TestA (0.1s)\n    a_test.go:9: got nil, want the widget a jammed\n"),
        ["TestA t.jam false"]
    );
}

#[test]
fn go_test_json_keeps_parallel_tests_apart() {
    let output = [
        ("TestA/y", "=== RUN   TestA/y"),
        ("TestA/x", "    a_test.go:8: no stock"),
        ("TestA/z", "    a_test.go:8: the widget b jammed"),
        ("TestA/y", "    a_test.go:8: the widget a jammed"),
        ("TestA/z", "--- PASS: TestA/z (0.1s)"),
        ("TestA/x", "--- FAIL: TestA/x (0.1s)"),
        ("TestA/y", "--- FAIL: TestA/y (0.1s)"),
        ("TestA", "--- FAIL: TestA (0.1s)"),
    ];
    let record = |(test, line)| {
        format!(
            "{}\n",
            serde_json::json!({"Action": "output", "Package": "p", "Test": test, "Output": format!("{line}\n")})
        )
    };
    assert_eq!(tests(&output.map(record).concat()), ["TestA/x go.test-failed false", "TestA/y t.jam true"]);
}

#[test]
fn a_verbose_report_takes_its_text_or_name_from_the_lines_before() {
    let (name, text) =
        ("Shop sells\n/src/shop_test.go:10\n", "  [FAILED] the widget a jammed\n  In [It] at: /src/shop_test.go:12\n");
    assert_eq!(
        tests(&[SUITE_START, RULE, name, text, "• [FAILED] [1.000 seconds]\n", name, RULE, &suite_end(1, 0)].concat()),
        ["Shop sells t.jam true"]
    );
    let flake = scanned(&[
        SUITE_START,
        RULE,
        name,
        "↺ [FLAKEY TEST - TOOK 2 ATTEMPTS TO PASS] [1.000 seconds]\n",
        RULE,
        &suite_end(0, 1),
    ]);
    assert_eq!((flake.alerts[0].test.as_deref(), flake.alerts[0].outcome), (Some("Shop sells"), Some(Outcome::Flaked)));
}

#[test]
fn succinct_suites_pass_and_die_like_others() {
    let start = |name| format!("[1700000000] {name} - 2/3 specs \n");
    assert!(
        scanned(&[&start("Shop"), "the widget a jammed\n•• SUCCESS! 6.2ms PASS\nTest Suite Passed\n"])
            .alerts
            .is_empty()
    );
    let one_died = scanned(&[&start("Shop"), &start("Till"), "•• SUCCESS! 6.2ms PASS\nTest Suite Failed\n"]);
    assert_eq!(brief(&one_died.alerts), ["ci.run-abandoned firing error x1"]);
}

#[test]
fn a_v1_report_is_read_without_its_blank_lines() {
    let report = scanned(&[&v1_failure("sells").replace("\n\n", "\n")]);
    assert_eq!(
        (report.alerts[0].test.as_deref(), &*report.alerts[0].fields["message"]),
        (Some("Shop sells"), "no stock")
    );
}

#[test]
fn a_junit_report_that_shows_less_than_it_counts_is_not_retried() {
    let jam = r#"<failure message="the widget a jammed"/>"#;
    let go = "<failure>=== RUN TestA\n    a_test.go:8: the widget a jammed\n    a_test.go:9: no stock\n</failure>";
    for (failures, case, retry) in
        [(1, jam, true), (2, jam, false), (1, &format!("{jam}<error/>"), false), (1, go, false)]
    {
        let xml = format!(r#"<testsuite failures="{failures}"><testcase name="a">{case}</testcase></testsuite>"#);
        let mut detector = file_detector("junit.xml");
        detector.push_report(&mut scanner(&RULES), xml.as_bytes()).unwrap();
        assert_eq!(correlate(&RULES, detector.take_events(), false).is_worth_retrying(), retry, "{xml}");
    }
}

#[test]
fn a_junit_report_and_its_log_are_one_account() {
    let xml = r#"<testsuite name="Shop"><testcase name="[It] Shop sells"><failure message="the widget a jammed"/></testcase><testcase name="buys"/></testsuite>"#;
    let (mut scanner, mut detector) = (scanner(&RULES), file_detector("junit.xml"));
    detector.push_report(&mut scanner, xml.as_bytes()).unwrap();
    let log = [SUITE_START, &failed_spec("sells", "the widget a jammed", 0), &suite_end(1, 0)].concat();
    let report = correlate(&RULES, [detector.take_events(), events(&RULES, "build.log", &log)].concat(), false);
    assert_eq!((brief(&report.alerts), report.runs[0].failed), (vec!["t.jam firing error x1".into()], 1));
}

#[test]
fn only_the_crashing_goroutine_makes_a_cel_panic() {
    assert_eq!(brief(&scanned(&[CRASH_START, CEL_FRAMES]).alerts), ["apiserver.cel-panic firing error x1"]);
    assert_eq!(
        brief(&scanned(&[CRASH_START, "\ngoroutine 8 [select]:\n", CEL_FRAMES]).alerts),
        ["go.panic firing error x1"]
    );
}
