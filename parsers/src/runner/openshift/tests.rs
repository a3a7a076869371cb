use crate::tests::{failed, marks, recorded, told, totals};
use crate::{Mark, Mention, News, Verdict};

const SELLS: &str = "[sig-shop] Till sells [Suite:openshift/shop]";
const STARTED: &str =
    "started: 0/1/2 \"[sig-shop] Till opens\"\n\npassed: (1.5s) 2025-03-01T10:00:00 \"[sig-shop] Till opens\"\n\n";
const REASON: &str = "fail [example.com/shop/till.go:31]: Unexpected error:\n    <*errors.errorString | 0xc0>: \n    no coins\n    {\n        s: \"no coins\",\n    }\noccurred\nGinkgo exit error 1: exit with code 1\n\n";

fn verdict() -> String {
    format!("failed: (1m2s) 2025-03-01T10:01:02 \"{SELLS}\"\n\n")
}

#[test]
fn a_failed_test_has_the_reason_printed_before_its_verdict() {
    let log = format!("{STARTED}{REASON}{}error: 1 fail, 1 pass, 0 skip (1m4s)\n", verdict());
    assert_eq!((failed(&log), totals(&log)), (vec![format!("{SELLS}: no coins")], vec![[1, 1, 0, 0]]));
    let report = format!(
        "<testsuite><testcase name=\"{SELLS}\"><failure>{}</failure></testcase></testsuite>",
        REASON.replace('<', "&lt;")
    );
    assert_eq!(failed(&report), failed(&log));
}

#[test]
fn the_ginkgo_suite_inside_a_test_gives_only_its_reason() {
    let inner = recorded("ginkgo-beforesuite.log");
    let log = format!("{STARTED}{}{}", &inner[..inner.find("--- FAIL").unwrap()], verdict());
    assert_eq!(failed(&log), [format!("{SELLS}: failed to load CRDs from config/crd/bases: no such directory")]);
    assert_eq!(totals(&log), [[0; 4]; 0]);
}

#[test]
fn a_test_that_is_listed_as_flaky_is_excused() {
    let log = format!("{STARTED}{REASON}{}Flaky tests:\n\n{SELLS}\n\n1 pass, 0 skip (2m)\n", verdict());
    let excuse =
        Mark::TestExcused { test: SELLS.into(), suite: Some("openshift-tests".into()), verdict: Verdict::Passed };
    assert!(marks(&log).contains(&excuse));
    assert_eq!(totals(&log), [[1, 0, 1, 0]]);
}

#[test]
fn every_wording_of_the_totals_ends_the_run_once() {
    for (line, success) in [
        ("9 pass, 1 skip (2m)", true),
        ("1 informing fail, 9 pass, 0 flaky, 1 skip (2m): suite passes despite failures", true),
        ("error: 2 blocking fail, 1 informing fail, 9 pass, 0 flaky, 1 skip (2m)", false),
        ("error: failed because an invariant was violated, 9 pass, 1 skip (2m)", false),
        ("error: failed due to a MonitorTest failure", false),
    ] {
        let marks = marks(&format!("{STARTED}{line}\n{line}\n"));
        assert!(matches!(marks[2..], [Mark::SuiteEnded(result)] if result.success == success), "{line}");
    }
}

#[test]
fn only_its_own_list_of_failing_tests_counts() {
    let listed = |log: &str| {
        let is_entry =
            |news: &News<()>| matches!(news, News::Failure(report) if report.failure.mention == Mention::Summary);
        told(log).iter().filter(|news| is_entry(news)).count()
    };
    assert_eq!(listed(&format!("Failing tests:\n\n{SELLS}\n[sig-shop] Till rings\n\n[sig-shop] later\n")), 2);
    assert_eq!(listed(&format!("Blocking test failures:\n\n\t* {SELLS}\n\n")), 1);
    assert_eq!(told("Failing tests:\n\tTillTests.sells()\n\n3 pass, 0 skip (1s)\nstarted: 0 workers\n"), []);
}
