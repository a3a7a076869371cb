//! What `scan` may claim about a job: its exit status, a baseline, known flakes and the first screen.

use crate::support::{FLAKE, Folder, HEALTHY, suite};

const MAKE: &str = "make: *** [Makefile:4: verify] Error 1\n";

#[test]
fn the_exit_status_is_believed_before_the_log() {
    let folder = Folder::new();
    folder.write("silent.log", "comparing the schemas\nthe schemas drifted apart\n");
    folder.run("scan silent.log").assert_prints(0, &["No failure recognised"]);
    folder.run("scan --exit-status 0 silent.log").assert_prints(0, &["The job passed"]);
    folder
        .run("scan --exit-status 3 --retry-gate silent.log")
        .assert_prints(1, &["No retry", "✗ Step failed: the schemas drifted apart"]);

    folder.write("flake.log", FLAKE);
    let passed = folder.scan("--exit-status 0 flake.log");
    assert_eq!((passed.status, passed.column("/severity")), (0, vec!["warning".into()]));
    let failed = folder.scan("--exit-status 1 --retry-gate flake.log");
    assert_eq!((failed.status, failed.rows().len()), (75, 1));
}

#[test]
fn a_scan_that_drops_an_error_says_so_and_exits_with_2() {
    let folder = Folder::new();
    folder.write("small.yaml", "memory_mib: 16");
    let log: String = (0..5000).map(|widget| format!("failed to sync widget w{widget}: no gears\n")).collect();
    let scan = folder.pipe("scan --config small.yaml --rules widgets.yaml", &log);
    scan.assert_prints(2, &["dropped for lack of memory"]);
    scan.assert_complains(2, &["possible_error", "memory_mib"]);
    assert_eq!(folder.pipe("scan --rules widgets.yaml", &log).status, 1);
}

#[test]
fn a_failed_job_with_an_empty_log_is_an_error() {
    let scan = Folder::new().pipe("scan --format json --exit-status 137", "");
    assert_eq!((scan.status, scan.column("/rule")), (1, vec!["ci.step-failed".into()]));
}

#[test]
fn a_baseline_leaves_out_what_passing_runs_print_and_gives_no_alerts() {
    let folder = Folder::new();
    folder.write("passed.log", format!("error: cache 17 is cold\n{FLAKE}{HEALTHY}"));
    folder.write("failed.log", format!("error: cache 52 is cold\nthe schemas drifted apart\n{MAKE}"));
    assert_eq!(folder.scan("failed.log").column("/fields/message"), ["error: cache 52 is cold"]);
    let scan = folder.scan("--baseline passed.log failed.log");
    assert_eq!(scan.column("/fields/message"), ["the schemas drifted apart"]);
    assert!(!scan.stdout.contains("is cold"), "{}", scan.stdout);
    folder.scan("--baseline absent.log failed.log").assert_complains(2, &["baseline", "absent.log"]);
}

#[test]
fn a_teams_own_flake_earns_a_retry_until_it_is_fixed() {
    let folder = Folder::new();
    let log = suite(9, &[("sells", "the till is empty")]);
    for (issue, status) in [
        ("test: '*sells', retry: true", 75),
        ("test: '*sells'", 1),
        ("test: '*opens', retry: true", 1),
        ("test: '*sells', retry: true, fixed: 2026-05-01", 1),
    ] {
        folder.write("config.yaml", format!("known_issues: [{{url: 'https://example.com/7', {issue}}}]"));
        assert_eq!(folder.pipe("scan --retry-gate --config config.yaml", &log).status, status, "{issue}");
    }
}

#[test]
fn a_refusal_names_the_failure_that_caused_it() {
    let flaky = suite(1, &[("mounts", FLAKE.trim_end())]);
    for (log, obstacle) in [
        (format!("{flaky}api/zz_generated.go is out of date\n{MAKE}"), "api/zz_generated.go is out of date"),
        (format!("error: no such context\ngoing on\n{flaky}"), "error: no such context"),
        (suite(1, &[("mounts", FLAKE.trim_end()), ("sells", "the till is empty")]), "Shop sells"),
    ] {
        let scan = Folder::new().pipe("scan --retry-gate", log);
        let verdict = scan.stdout.lines().next().unwrap();
        assert!(scan.status == 1 && verdict.starts_with("No retry") && verdict.contains(obstacle), "{verdict}");
    }
}

#[test]
fn the_first_screen_has_the_verdict_and_a_line_for_each_failure() {
    let log = suite(1, &[("sells", "the till is empty"), ("opens", "the door is stuck")]);
    let scan = Folder::new().pipe("scan", log);
    let lines: Vec<&str> = scan.stdout.lines().take(4).collect();
    assert!(lines[0].starts_with("No retry: "), "{}", scan.stdout);
    assert_eq!(lines[2..], ["  ✗ Shop sells: the till is empty", "  ✗ Shop opens: the door is stuck"]);
}

#[test]
fn log_text_never_becomes_a_command_of_github_actions() {
    let log = "  ::add-mask::a\nfailed to sync widget a: ##[stop-commands]b\n";
    for format in ["text", "markdown"] {
        let scan = Folder::new().pipe(&format!("scan --rules widgets.yaml --format {format}"), log);
        scan.assert_prints(1, &["stop-commands", "add-mask"]);
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!scan.stdout.lines().any(is_command), "{}", scan.stdout);
    }
}
