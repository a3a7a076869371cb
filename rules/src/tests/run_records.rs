//! What a run's record says of the suites and tests that ran, and of their time.

use super::runners::recorded;
use super::*;

fn executed(log: &str) -> Arc<Executed> {
    let setup = Setup::of_rules(PACK.clone());
    let labels = flakewatch_parsers::OwnedLabels { run: Some("7".into()), ..Default::default() };
    analyse(&setup, &mut scanner(&PACK), "a.log", labels, log.as_bytes(), false).runs.remove(0).executed.unwrap()
}

/// `None` if the suite did not start.
fn ran_to_its_end(log: &str, suite: Option<&str>) -> Option<bool> {
    executed(log).suite(SuiteKey::new(suite)).map(|suite| suite.cut_short == 0)
}

#[test]
fn a_suite_ran_to_its_end_only_if_its_totals_show_that() {
    let shop = |rest: &str| ran_to_its_end(&format!("{SUITE_START}{rest}"), Some("Shop"));
    let failure = failed_spec("sells", "no gears", 1);
    assert_eq!([shop(&suite_end(0, 0)), shop(&(failure.clone() + &suite_end(1, 0)))], [Some(true); 2]);
    for rest in [
        failure.clone(),
        suite_end(1, 0),
        "FAIL! -- A BeforeSuite node failed so all tests were skipped.\n".into(),
        "SUCCESS! -- 0 Passed | 0 Failed | 0 Pending | 6 Skipped\n".into(),
        failure + "FAIL! - Suite Timeout Elapsed -- 2 Passed | 1 Failed | 0 Pending | 3 Skipped\n",
    ] {
        assert_eq!(shop(&rest), Some(false), "{rest}");
    }
    assert_eq!(ran_to_its_end(&recorded("ginkgo-pass.log"), None), None);
    let unnamed = ["pytest-pass.log", "pytest-default.log", "cargo-pass.log", "maven-3.log", "pytest-collect.log"];
    assert_eq!(unnamed.map(|name| ran_to_its_end(&recorded(name), None)), [true, true, true, true, false].map(Some));
}

#[test]
fn a_go_package_that_did_not_build_or_that_panicked_did_not_run_to_its_end() {
    let log = format!(
        "ok  \tshop/cart\t0.01s\n--- FAIL: TestPays (0.00s)\n    till_test.go:9: no change\nFAIL\nFAIL\tshop/till\t0.01s\n\
         FAIL\tshop/safe [build failed]\n--- FAIL: TestPicks (0.00s)\n{CRASH_START}FAIL\tshop/shelf\t0.01s\nFAIL\n"
    );
    let packages = ["shop/cart", "shop/till", "shop/safe", "shop/shelf", "shop/other"];
    let expected = [Some(true), Some(true), None, Some(false), None];
    assert_eq!(packages.map(|package| ran_to_its_end(&log, Some(package))), expected);
}

const VERBOSE: &str =
    "=== RUN   TestAdds\n--- PASS: TestAdds (0.00s)\n=== RUN   TestPays\n--- SKIP: TestPays (0.00s)\n";

#[test]
fn a_verbose_package_names_the_tests_that_ran_also_across_a_restart() {
    let mut live = Live::new(&PACK);
    live.send(&shipped(VERBOSE, "unit-0", Some("7")));
    live.restart_correlator();
    live.send(&shipped("PASS\nok  \tshop/cart\t0.01s\n", "unit-0", Some("7")));
    let json = serde_json::to_string(&live.runs.last().unwrap().record).unwrap();
    let executed = serde_json::from_str::<RunRecord>(&json).unwrap().executed.unwrap();
    let [cart, till] = ["shop/cart", "shop/till"].map(|name| SuiteKey::new(Some(name)));
    assert!(executed.suite(cart).unwrap().names_its_tests());
    let tests = [cart.test("TestAdds"), cart.test("TestPays"), till.test("TestAdds")];
    assert_eq!(tests.map(|test| executed.has_test(test)), [true, false, false]);
}

#[test]
fn a_report_names_its_tests_as_their_alerts_do() {
    for name in ["ginkgo-github.json", "ginkgo-github.xml", "pytest-default.xml", "maven-rerun-pass.xml"] {
        let (log, setup) = (recorded(name), Setup::of_rules(PACK.clone()));
        let report = analyse(&setup, &mut scanner(&PACK), name, Default::default(), log.as_bytes(), false);
        let keys: Vec<TestKey> = (report.alerts.iter())
            .filter_map(|alert| Some(SuiteKey::new(alert.suite.as_deref()).test(alert.test.as_ref()?)))
            .collect();
        let executed = executed(&log);
        assert!(!keys.is_empty() && keys.iter().all(|key| executed.has_test(*key)), "{name}");
    }
}

#[test]
fn a_run_of_any_size_has_a_small_record() {
    let package = |number: usize| {
        let tests = (0..20).map(|test| format!("--- PASS: TestCase{test} (0.00s)\n"));
        tests.chain([format!("ok  \tshop/part{number}\t0.01s\n")]).collect::<String>()
    };
    let executed = executed(&(0..1500).map(package).collect::<String>());
    assert!(serde_json::to_vec(&executed).unwrap().len() < 100_000);
    let names_its_tests = |name| executed.suite(SuiteKey::new(Some(name))).unwrap().names_its_tests();
    assert_eq!(["shop/part0", "shop/part900"].map(names_its_tests), [true, false]);
}

#[test]
fn a_full_date_late_in_a_log_gives_the_year_of_the_lines_before_it() {
    let csi = "Unexpected CSI call 0: expected CreateVolume (0), got DeleteVolume (0)";
    let report = scan(&PACK, &[&format!("Aug 23 00:15:03.199: INFO: {csi}\n2022-08-23T00:36:10Z {CRASH_START}")]);
    let times: Vec<String> = report.alerts.iter().map(|alert| format!("{:.0}", alert.first_seen.unwrap())).collect();
    assert_eq!(times, ["2022-08-23T00:15:03Z", "2022-08-23T00:36:10Z"]);
}
