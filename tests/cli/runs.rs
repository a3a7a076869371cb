//! What `scan` makes of whole runs: exit statuses, `--each` and threads.

use std::io::Read;

use crate::support::{FLAKE, Folder, HEALTHY, suite};

#[test]
fn the_exit_status_tells_passed_failed_and_worth_a_retry() {
    let flaky = suite(1, &[("mounts", FLAKE.trim_end())]);
    let cases = [
        (HEALTHY.to_owned(), 0, 0, "No failure recognised in 1 file"),
        (suite(1, &[]), 0, 0, "No failure recognised in 1 file"),
        (
            flaky.clone(),
            1,
            75,
            "Worth a retry: every error has a cause that is known to be transient (csi.unexpected-call)",
        ),
        (
            suite(1, &[("mounts", FLAKE.trim_end()), ("sells", "the till is empty")]),
            1,
            1,
            "No retry: no transient cause is known for 1 error",
        ),
        (
            flaky.replace("1 Failed", "3 Failed"),
            1,
            1,
            "No retry: the suites counted 2 failures that the logs do not show",
        ),
    ];
    let folder = Folder::new();
    for (log, status, gated_status, verdict) in cases {
        folder.pipe("scan", &log).assert_prints(status, &[verdict]);
        folder.pipe("scan --retry-gate", &log).assert_prints(gated_status, &[verdict]);
    }
}

#[test]
fn all_adds_info_matches() {
    let folder = Folder::new();
    folder.write("a.log", "finished polishing widget blue\n");
    assert_eq!(folder.scan("--rules widgets.yaml a.log").stdout, "");
    let scan = folder.scan("--rules widgets.yaml --all a.log");
    assert_eq!((scan.status, scan.column("/severity")), (0, vec!["info".into()]));
}

#[test]
fn paths_are_one_run_unless_each_is_given() {
    let folder = Folder::new();
    folder.write("1.log", "2026-05-01T03:00:00Z supplier is late for widget blue\n");
    folder.write("2/test.log", "2026-05-01T03:00:09Z failed to sync widget blue: no gears\n");
    let together = folder.scan("--rules widgets.yaml --retry-gate 1.log 2");
    assert_eq!(together.column("/caused_by"), ["null", &together.column("/id")[0]]);
    assert_eq!(together.status, 75);

    let apart = folder.scan("--rules widgets.yaml --retry-gate --each --label job=nightly 1.log 2");
    assert_eq!(apart.column("/caused_by"), ["null", "null"]);
    assert_eq!(apart.column("/source/run"), ["1.log", "2"]);
    assert_eq!(apart.column("/source/job"), ["nightly", "nightly"]);
    assert_eq!(apart.status, 1);
}

#[test]
fn one_lasting_failure_in_any_run_means_no_retry() {
    let folder = Folder::new();
    folder.write("flaky", FLAKE);
    folder.write("passed", HEALTHY);
    folder.write("broken", suite(1, &[("sells", "the till is empty")]));
    assert_eq!(folder.scan("--each --retry-gate passed flaky").status, 75);
    assert_eq!(folder.scan("--each --retry-gate flaky broken passed").status, 1);
}

#[test]
fn the_result_does_not_depend_on_threads() {
    let folder = Folder::new();
    for file in 0..12 {
        let line = |number| format!("failed to sync widget w{}: no gears\n{}", number * file % 300, HEALTHY.repeat(5));
        folder.write(&format!("logs/{file}.log"), (0..(file % 4) * 400).map(line).collect::<String>());
    }
    for paths in ["logs", "--each logs/3.log logs/0.log logs/7.log logs/1.log"] {
        let scan = |threads| folder.scan(&format!("--rules widgets.yaml --threads {threads} {paths}"));
        let single = scan(1);
        assert!(single.rows().len() >= 300, "{}", single.stderr);
        assert!([2, 5].into_iter().all(|threads| scan(threads).stdout == single.stdout));
    }
}

#[test]
fn one_large_file_gives_the_same_result_on_any_number_of_threads() {
    let folder = Folder::new();
    let healthy = HEALTHY.repeat(10_000 / HEALTHY.len());
    let part = |widget: usize| format!("{healthy}failed to sync widget w{widget}: no gears\n");
    let [start, end] = [0..300, 300..400].map(|widgets| widgets.map(part).collect::<String>());
    folder.write("a.log", format!("{start}{}\n{}", "x".repeat(flakewatch_parsers::MAX_LINE_BYTES + 9), end.trim_end()));
    let scan = |threads| folder.scan(&format!("--rules widgets.yaml --threads {threads} a.log"));
    let single = scan(1);
    assert_eq!(single.rows().len(), 400, "{}", single.stderr);
    for scanned in [2, 5].map(scan) {
        assert_eq!((&scanned.stdout, &scanned.stderr), (&single.stdout, &single.stderr));
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly_with_the_verdict_intact() {
    let folder = Folder::new();
    folder.write(
        "a.log",
        (0..1000).map(|number| format!("failed to sync widget w{number}: no gears\n")).collect::<String>(),
    );
    for format in ["text", "json"] {
        let mut child = folder.command(&format!("scan --rules widgets.yaml --format {format} a.log")).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()), "{format}");
    }
}

#[test]
fn bad_usage_exits_with_2_and_says_what_to_change() {
    let folder = Folder::new();
    for (arguments, complaint) in [
        ("--trends a.log", "--each"),
        ("--threads 0 a.log", "--threads"),
        ("--publish a.log", "--publish needs --brokers"),
        ("--label clustr=a a.log", "did you mean `cluster`?"),
        ("--label cluster a.log", "KEY=VALUE"),
        ("--rules absent.yaml a.log", "absent.yaml"),
        ("- -", "only once"),
    ] {
        folder.scan(arguments).assert_complains(2, &[complaint]);
    }
}

#[test]
fn trends_and_the_page_count_passing_runs_too() {
    let folder = Folder::new();
    for day in 1..=6 {
        let failures: &[_] = if day % 3 == 2 { &[("sells", "the till is empty")] } else { &[] };
        folder.write(&day.to_string(), suite(day, failures));
    }
    let trends = folder.scan("--each --trends 1 2 3 4 5 6");
    assert_eq!([trends.column("/runs_hit"), trends.column("/runs_seen")].concat(), ["2", "6"]);
    for format in ["text --trends", "markdown --trends", "html"] {
        folder.run(&format!("scan --each --format {format} 1 2 3 4 5 6")).assert_prints(1, &["the till is empty"]);
    }
}
