//! Which failures are one test's, and what a rule's captures may not change.

use super::*;

static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
    with_rules(
        "
- {id: t.jam, severity: error, retry: true, summary: '{name}', match: ['the widget {name} jammed']}
- {id: t.signed, severity: error, summary: '{name}', match: ['image {name} has the signature {signature}']}
- {id: t.said, severity: error, summary: s, match: ['the till said {message} today']}
",
    )
});

fn failure(message: &str) -> String {
    format!("--- FAIL: TestReconcile (0.10s)\n    a_test.go:9: {message}\nFAIL\n")
}

fn package_end(package: &str) -> String {
    format!("FAIL\t{package}\t0.200s\n")
}

/// Each firing alert as `suite rule xCOUNT`, in order.
fn by_suite<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> Vec<String> {
    let firing = alerts.into_iter().filter(|alert| alert.status == Status::Firing);
    let describe = |alert: &Alert| format!("{} {} x{}", alert.suite.as_deref().unwrap_or("-"), alert.rule, alert.count);
    let mut lines: Vec<String> = firing.map(describe).collect();
    lines.sort();
    lines
}

fn junit_events(class: &str, message: &str) -> Vec<Event> {
    let case =
        format!(r#"<testcase classname="{class}" name="TestReconcile"><failure message="{message}"/></testcase>"#);
    let mut detector = file_detector("junit.xml");
    detector.push_report(&mut scanner(&RULES), format!("<testsuite>{case}</testsuite>").as_bytes()).unwrap();
    detector.take_events()
}

#[test]
fn two_packages_tests_of_one_name_are_two_and_neither_earns_the_other_a_retry() {
    let flaky = failure("the widget a jammed") + &package_end("shop/api");
    let broken = failure("no stock") + &package_end("shop/internal/api");
    for logs in [&[&*(flaky.clone() + &broken)][..], &[&(broken.clone() + &flaky)], &[&flaky, &broken]] {
        let report = scan(&RULES, logs);
        assert_eq!(by_suite(&report.alerts), ["shop/api t.jam x1", "shop/internal/api go.test-failed x1"]);
        assert_eq!((report.alerts.len(), report.is_worth_retrying()), (2, false));
    }
}

#[test]
fn a_package_that_is_run_again_has_the_same_test() {
    let run = failure("no stock") + &package_end("shop/api");
    assert_eq!(by_suite(&scan(&RULES, &[&run.repeat(3)]).alerts), ["shop/api go.test-failed x3"]);
    assert_eq!(by_suite(&scan(&RULES, &[&failure("no stock"), &failure("no stock")]).alerts), ["- go.test-failed x2"]);
}

#[test]
fn a_failure_is_published_before_its_package_is_named_and_keeps_its_id() {
    let mut live = Live::new(&RULES);
    live.send(&failure("no stock"));
    assert_eq!(by_suite(&live.published), ["- go.test-failed x1"]);
    live.restart_correlator();
    live.send(&package_end("shop/api"));
    assert_eq!((by_suite(live.alerts()), live.alerts().len()), (vec!["shop/api go.test-failed x1".into()], 1));

    live.send(&failure("the widget a jammed"));
    assert_eq!(by_suite(live.alerts()), ["- t.jam x1", "shop/api go.test-failed x1"]);
    live.restart_correlator();
    live.send(&package_end("shop/till"));
    assert_eq!(by_suite(live.alerts()), ["shop/api go.test-failed x1", "shop/till t.jam x1"]);
}

#[test]
fn suites_and_classes_keep_their_tests_apart() {
    let suite =
        |name: &str| SUITE_START.replace("Shop", name) + &failed_spec("sells", "no stock", 0) + &suite_end(1, 0);
    let report = scan(&RULES, &[&(suite("Front") + &suite("Back"))]);
    assert_eq!(by_suite(&report.alerts), ["Back ginkgo.spec-failed x1", "Front ginkgo.spec-failed x1"]);
    let events = [junit_events("shop/api", "the widget a jammed"), junit_events("shop/till", "no stock")];
    let report = correlate(&RULES, events.concat(), false);
    assert_eq!(by_suite(&report.alerts), ["shop/api t.jam x1", "shop/till test.failed x1"]);
}

#[test]
fn a_report_or_a_summary_that_shortens_the_package_is_about_the_same_test() {
    let summary = "=== FAIL: api TestReconcile (0.10s)\n    a_test.go:9: no stock\n";
    let log = events(&RULES, "build.log", &(failure("no stock") + &package_end("shop/api") + summary));
    let report = junit_events("api", "no stock");
    for events in [[log.clone(), report.clone()], [report, log]] {
        assert_eq!(by_suite(&correlate(&RULES, events.concat(), false).alerts), ["shop/api go.test-failed x1"]);
    }
}

#[test]
fn a_skipped_test_is_not_counted_as_passed() {
    let report = scan(&RULES, &["--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tshop/api\t0.100s\n"]);
    assert_eq!((report.runs[0].passed, report.runs[0].skipped), (1, 1));
}

#[test]
fn a_captured_signature_or_message_is_only_a_field() {
    let signed =
        scan(&RULES, &["image a has the signature 00000000000000ff\nimage b has the signature 00000000000000ff\n"]);
    assert_ne!(signed.alerts[0].fingerprint, signed.alerts[1].fingerprint);

    let log = failure("the till said no today");
    let (explained, unexplained) = (scan(&RULES, &[&log]).alerts.remove(0), scan(&PACK, &[&log]).alerts.remove(0));
    assert_eq!((&*explained.fields["message"], explained.fingerprint), ("no", unexplained.fingerprint));
}
