//! `scan --trends --by test`, and which runs count for a test.

use serde_json::{Value, json};

use crate::support::{Folder, suite};

const BEFORE_SUITE: &str = include_str!("../data/tools/ginkgo-beforesuite.log");
const NO_CHECKOUT: &str = "fatal: unable to access 'https://forge.test/shop.git/': Could not resolve host: forge.test\n\
    ##[error]Process completed with exit code 128.\n";

/// The trends of these logs, which are a job's runs in order.
fn trends(by: &str, logs: &[String]) -> Vec<Value> {
    let folder = Folder::with(&[]);
    let names: Vec<String> = (0..logs.len()).map(|at| format!("run-{at}")).collect();
    names.iter().zip(logs).for_each(|(name, log)| folder.write(name, log));
    folder.json(&format!("--each --trends --by {by} {}", names.join(" ")))
}

/// The verdict on `test`, then the runs in which it failed, flaked and ran.
fn figures(logs: &[String], test: &str) -> Value {
    let rows = trends("test", logs);
    let row =
        rows.iter().find(|row| row["test"].as_str().unwrap().ends_with(test)).unwrap_or_else(|| panic!("{rows:?}"));
    json!([row["verdict"], row["runs_failed"], row["runs_flaked"], row["runs_seen"]])
}

fn ginkgo(fails: bool) -> String {
    suite(1, if fails { &[("pays", "the wallet is upside down")] } else { &[] })
}

/// `go test -v` of one package, with each test's verdict.
fn go(package: &str, tests: &[(&str, &str)]) -> String {
    let test = |(name, verdict): &(&str, &str)| format!("=== RUN   {name}\n--- {verdict}: {name} (0.00s)\n");
    let has_failed = tests.iter().any(|(_, verdict)| *verdict == "FAIL");
    let end = if has_failed { "FAIL\nFAIL" } else { "PASS\nok  " };
    format!("{}{end}\t{package}\t0.01s\n", tests.iter().map(test).collect::<String>())
}

/// `log` as Fluent Bit ships it from the pod of a GitLab job.
fn of_gitlab(job: &str, run: usize, commit: &str, log: &str) -> String {
    let annotations = json!({
        "job.runner.gitlab.com/name": job, "job.runner.gitlab.com/id": run.to_string(), "job.runner.gitlab.com/sha": commit,
    });
    let kubernetes = json!({"pod_name": format!("runner-{run}"), "annotations": annotations});
    log.lines().map(|line| format!("{}\n", json!({"log": line, "_p": "F", "kubernetes": kubernetes}))).collect()
}

/// For each run, its commit and whether the test failed.
fn on_commits(runs: &[(&str, bool)]) -> Value {
    let log = |(run, (commit, fails)): (usize, &(&str, bool))| of_gitlab("e2e", run, commit, &ginkgo(*fails));
    let row = trends("test", &runs.iter().enumerate().map(log).collect::<Vec<_>>()).remove(0);
    json!([
        row["verdict"],
        row["last_good_commit"],
        row["first_bad_commit"],
        row["flaked_on_commit"],
        row["proven_flake"]
    ])
}

#[test]
fn a_test_whose_message_varies_is_one_row() {
    let log = |day: usize| match day % 6 {
        0 => suite(day + 1, &[("balances", &format!("shard east has {} widgets", 5 + day / 6))]),
        _ => suite(day + 1, &[]),
    };
    let logs: Vec<String> = (0..15).map(log).collect();
    assert_eq!(trends("failure", &logs).len(), 3);
    let [row] = <[Value; 1]>::try_from(trends("test", &logs)).unwrap();
    assert_eq!(
        json!([row["suite"], row["verdict"], row["runs_failed"], row["runs_seen"]]),
        json!(["Shop", "flaky", 3, 15])
    );
    assert_eq!((row["fingerprints"].as_array().unwrap().len(), &row["failure_rate"]["value"]), (3, &json!(0.2)));
}

#[test]
fn a_run_that_did_not_reach_a_test_says_nothing_of_it() {
    let stopped_at_first_failure = suite(1, &[("ships", "no parcel")]).replace("8 Passed", "2 Passed");
    let other_suite = suite(1, &[]).replace("Suite: Shop", "Suite: Depot");
    let cut = suite(1, &[]).split("Ran 9").next().unwrap().to_owned();
    let no_set_up = BEFORE_SUITE.replace(BEFORE_SUITE.lines().next().unwrap(), "Running Suite: Shop - /src");
    let no_set_up = no_set_up.lines().map(|line| format!("{}\n", line.split(" @ ").next().unwrap())).collect();
    for unreached in [NO_CHECKOUT.into(), no_set_up, cut, stopped_at_first_failure, other_suite, "\n".into()] {
        let logs = [ginkgo(false), ginkgo(true), ginkgo(true), unreached.clone(), ginkgo(true)];
        assert_eq!(figures(&logs, "pays"), json!(["persistent", 3, 0, 4]), "{unreached}");
        let group = trends("failure", &logs).remove(0);
        assert_eq!(json!([group["verdict"], group["since"], group["runs_seen"]]), json!(["persistent", "run-1", 4]));
    }
}

#[test]
fn a_go_test_counts_where_it_ran_and_in_its_own_package() {
    let run = |verdict| {
        go("shop/till", &[("TestPays", verdict), ("TestAdds", "PASS")]) + &go("shop/cart", &[("TestPays", "PASS")])
    };
    let unbuilt = "FAIL\tshop/till [build failed]\nok  \tshop/cart\t0.01s\nFAIL\n".to_owned();
    let quiet = "ok  \tshop/till\t0.01s\n".to_owned();
    let logs = [run("PASS"), quiet, run("FAIL"), run("SKIP"), run("FAIL"), unbuilt, run("FAIL"), run("SKIP")];
    assert_eq!(figures(&logs, "TestPays"), json!(["persistent", 3, 0, 5]));
}

#[test]
fn a_test_that_a_report_skips_did_not_run() {
    let report = |result: &str| {
        let cases = format!(
            r#"<testcase classname="shop.Till" name="pays">{result}</testcase><testcase classname="shop.Cart" name="pays"/>"#
        );
        format!(r#"<?xml version="1.0"?><testsuite name="all">{cases}</testsuite>"#)
    };
    let failure = r#"<failure message="no change"/>"#;
    assert_eq!(
        figures(&["", failure, failure, "<skipped/>", failure].map(report), "pays"),
        json!(["persistent", 3, 0, 4])
    );
}

#[test]
fn the_passes_of_runners_that_name_no_suite_count() {
    for (failing, passing) in [
        (include_str!("../data/tools/pytest-default.log"), include_str!("../data/tools/pytest-pass.log")),
        (include_str!("../data/tools/cargo-test.log"), include_str!("../data/tools/cargo-pass.log")),
        (include_str!("../data/tools/helm-test.log"), include_str!("../data/tools/helm-pass.log")),
    ] {
        let rows = trends("test", &[failing, passing, NO_CHECKOUT, passing].map(String::from));
        assert!(!rows.is_empty() && rows.iter().all(|row| row["runs_seen"] == 3), "{rows:?}");
    }
}

#[test]
fn a_test_that_always_passes_on_a_retry_is_a_proven_flake_and_no_break() {
    let logs = vec![include_str!("../data/tools/pytest-rerun-pass.log").to_owned(); 7];
    let row = trends("test", &logs).remove(0);
    assert_eq!(
        json!([row["verdict"], row["runs_failed"], row["runs_flaked"], row["proven_flake"]]),
        json!(["flaky", 0, 7, true])
    );
}

#[test]
fn commits_show_where_a_break_began_and_prove_a_flake() {
    let broken = [("a1", false), ("b2", false), ("c3", true), ("d4", true), ("d4", true)];
    assert_eq!(on_commits(&broken), json!(["persistent", "b2", "c3", null, false]));
    assert_eq!(on_commits(&[("a1", false), ("b2", true), ("b2", false)]), json!(["flaky", null, null, "b2", true]));
    assert_eq!(on_commits(&[("a1", false), ("b2", true), ("c3", false)]), json!(["new", null, null, null, false]));
    let twice = [("a1", true), ("a1", false), ("b2", true)];
    assert_eq!(on_commits(&twice), json!(["flaky", null, null, "a1", true]));
    let broken_from_outside = [("a1", false), ("a1", true), ("a1", true), ("a1", true)];
    assert_eq!(on_commits(&broken_from_outside), json!(["persistent", "a1", "a1", null, false]));
}

#[test]
fn a_test_is_seen_in_every_job_that_runs_its_suite_and_judged_where_it_fails() {
    let other_suite = suite(1, &[]).replace("Suite: Shop", "Suite: Depot");
    let jobs = [("arm", ginkgo(true)), ("amd64", ginkgo(false)), ("depot", other_suite)];
    let logs: Vec<String> = (0..9).map(|run| of_gitlab(jobs[run % 3].0, run, "a1", &jobs[run % 3].1)).collect();
    assert_eq!(figures(&logs, "pays"), json!(["persistent", 3, 0, 6]));
}

#[test]
fn the_text_gives_each_rate_with_its_interval() {
    let folder = Folder::with(&[("1", &ginkgo(true)), ("2", &ginkgo(false)), ("3", NO_CHECKOUT)]);
    let text = folder.run("scan --each --trends --by test 1 2 3").stdout;
    for piece in [
        "Shop pays\n",
        "runs  x.-  1 of 2\n",
        "failed  1 run, 50% (likely 9% to 91%)\n",
        "1 test failed or flaked in 3 runs. --by failure",
    ] {
        assert!(text.contains(piece), "{piece} is not in {text}");
    }
}
