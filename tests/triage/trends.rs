//! `scan --trends`, by failure.

use serde_json::{Value, json};

use crate::support::{Folder, suite};

/// Twenty runs, whose names run against their times. Returns the names.
fn history(folder: &Folder) -> String {
    let stories = [
        ("breaks", "..x............xxxxx"),
        ("flakes", "x.....x.....x...x..."),
        ("mends", "xxx................."),
        ("starts", "...................x"),
    ];
    let write = |at: usize| {
        let hit = stories.iter().filter(|(_, story)| story.as_bytes()[at] == b'x');
        let messages: Vec<_> =
            hit.map(|(test, _)| (*test, format!("till 10.0.{at}.7:80 {test} after {at}.5s"))).collect();
        let failures: Vec<_> = messages.iter().map(|(test, message)| (*test, message.as_str())).collect();
        let name = format!("run-{}.log", 20 - at);
        folder.write(&name, &suite(at + 1, &failures));
        name
    };
    (0..20).rev().map(write).collect::<Vec<_>>().join(" ")
}

#[test]
fn trends_tell_a_break_from_a_flake_by_log_time() {
    let folder = Folder::with(&[]);
    let trends = folder.json(&format!("--each --trends {}", history(&folder)));
    let row = |trend: &Value| {
        json!([trend["tests"][0], trend["verdict"], trend["runs_hit"], trend["runs_seen"], trend["since"]])
    };
    let expected = json!([
        ["Shop breaks", "persistent", 6, 20, "run-5.log"],
        ["Shop flakes", "flaky", 4, 20, null],
        ["Shop mends", "gone", 3, 20, null],
        ["Shop starts", "new", 1, 20, null],
    ]);
    assert_eq!(Value::from_iter(trends.iter().map(row)), expected);
}

#[test]
fn trends_as_text_draw_the_runs_and_name_the_known_issue() {
    let known = "known_issues: [{rule: 'ginkgo.*', url: 'https://tracker.test/7', owner: shop, fixed: 2026-03-18}]";
    let folder = Folder::with(&[("config.yaml", known)]);
    let text = folder.run(&format!("scan --config config.yaml --each --trends {}", history(&folder))).stdout;
    assert!(text.contains("runs  ..x............xxxxx  6 of 20\n      since  run-5.log\n"), "{text}");
    assert_eq!(
        text.matches("known  regression of https://tracker.test/7, owner shop, fixed 2026-03-18").count(),
        2,
        "{text}"
    );
    assert!(text.ends_with("4 failure groups in 20 runs. Unexplained: 0 of 14 failures.\n"), "{text}");
}

const GO_FAILURE: &str =
    "--- FAIL: TestTill (0.02s)\n    till_test.go:31: the drawer is stuck\nFAIL\nFAIL\tshop/till\t0.03s\n";
const GO_PASS: &str = "ok  \tshop/till\t0.03s\n";

#[test]
fn runs_with_no_time_and_no_number_are_in_the_order_of_their_files() {
    // By name the three failures would be the last runs, and by time they are the first.
    let names = ["f00ba12", "e1e1e1e", "d4d4d4d", "0a1b2c3", "4d5e6f7"];
    let folder = Folder::with(&[]);
    for (at, name) in names.iter().enumerate() {
        folder.write(name, if at < 3 { GO_FAILURE } else { GO_PASS });
        folder.age(name, 10 - at as u64);
    }
    let text = folder.run("scan --each --trends 0a1b2c3 4d5e6f7 d4d4d4d e1e1e1e f00ba12").stdout;
    assert!(text.starts_with("new ") && text.contains("runs  xxx..  3 of 5\n"), "{text}");
}

#[test]
fn an_old_log_with_no_time_is_no_regression() {
    let fixed = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(5 * 24);
    let known =
        format!("known_issues: [{{test: TestTill, url: 'https://tracker.test/7', fixed: {}}}]", fixed.strftime("%F"));
    let folder = Folder::with(&[("config.yaml", &known), ("old.log", GO_FAILURE), ("fresh.log", GO_FAILURE)]);
    folder.age("old.log", 10);
    let regression = |log| folder.json(&format!("--config config.yaml {log}"))[0]["regression"].clone();
    assert_eq!(["old.log", "fresh.log"].map(regression), [false, true]);
}

#[test]
fn a_warning_that_passing_runs_have_is_routine() {
    let warning = "2026-03-01T03:00:00Z Failed to pull image \"shop/cart:1.4\": toomanyrequests: Rate exceeded\n";
    let folder = Folder::with(&[]);
    (1..=4).for_each(|day| folder.write(&format!("{day}.log"), &(warning.to_owned() + &suite(day, &[]))));
    let trends = folder.json("--each --trends 1.log 2.log 3.log 4.log");
    let rows: Vec<Value> =
        trends.iter().map(|trend| json!([trend["severity"], trend["verdict"], trend["runs_hit"]])).collect();
    assert_eq!(rows, [json!(["warning", "routine", 4])]);
}

#[test]
fn each_says_when_it_takes_one_folder_for_one_run() {
    let folder = Folder::with(&[("logs/1.log", GO_FAILURE), ("logs/2.log", GO_PASS)]);
    assert!(
        folder
            .run("scan --each --trends logs/")
            .stderr
            .contains("as one run; for a run of each entry in it, give logs/*")
    );
    assert_eq!(folder.run("scan --each --trends logs/1.log logs/2.log").stderr, "");
}
