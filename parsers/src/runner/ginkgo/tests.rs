use crate::tests::{crashes, failed, failures, marks, recorded, totals};
use crate::{BlockKind, Mark, Mention, StepLine, read_report_file, running_test, step_in};

const NOT_READY: &str =
    "Widget when reconciling sets the Ready condition [smoke]: Expected <string>: Degraded to equal <string>: Ready";
const FINALIZER: &str =
    "Widget when reconciling removes its finalizer: finalizer widgets.example.com/cleanup still present";

#[test]
fn every_verbosity_gives_the_same_failures() {
    for name in ["ginkgo-plain.log", "ginkgo-v.log", "ginkgo-vv.log"] {
        let log = recorded(name);
        assert_eq!(failed(&log)[..2], [NOT_READY, FINALIZER], "{name}");
        let first = &failures(&log)[0];
        assert_eq!(
            first.location.as_deref(),
            Some("/src/widget-operator/suites/controller/suite_test.go:39"),
            "{name}"
        );
        assert_eq!(first.phase.as_deref(), Some("It"), "{name}");
    }
}

#[test]
fn a_suite_tells_its_name_and_its_totals() {
    let log = recorded("ginkgo-pass.log");
    assert_eq!(marks(&log)[0], Mark::SuiteStarted("Widget Controller Suite".into()));
    assert_eq!((totals(&log), failed(&log)), (vec![[3, 0, 0, 1]], vec![]));
    assert_eq!(totals(&recorded("ginkgo-multi.log")), [[3, 1, 0, 1], [3, 1, 0, 1]]);
}

#[test]
fn retries_are_counted_and_one_that_passes_is_a_flake() {
    let attempts: Vec<_> =
        failures(&recorded("ginkgo-flake-fail.log")).iter().map(|it| (it.attempts, it.flaked)).collect();
    assert_eq!(attempts, [(2, false), (2, false), (2, true)]);
}

#[test]
fn a_suites_own_node_fails_under_its_name_with_its_last_step() {
    let log = recorded("ginkgo-beforesuite.log");
    assert_eq!(failed(&log), ["[BeforeSuite]: failed to load CRDs from config/crd/bases: no such directory"]);
    assert_eq!(failures(&log)[0].step.as_deref(), Some("bootstrapping test environment"));
}

#[test]
fn a_panic_is_a_crash_placed_in_the_specs_own_code() {
    let log = recorded("ginkgo-panic.log");
    assert_eq!(crashes(&log)[0].message, "runtime error: invalid memory address or nil pointer dereference");
    assert_eq!(failures(&log)[0].location.as_deref(), Some("/src/widget-operator/suites/controller/suite_test.go:83"));
}

#[test]
fn a_timeout_names_the_step_that_was_waiting() {
    let failure = failures(&recorded("ginkgo-spectimeout.log")).remove(0);
    assert_eq!((failure.kind, failure.step.as_deref()), (BlockKind::SpecTimeout, Some("waiting for the last item")));
}

#[test]
fn a_failure_whose_report_never_comes_is_unconfirmed() {
    let log = recorded("ginkgo-vv.log");
    let failure = failures(&log[..log.find("• [FAILED]").unwrap()]).remove(0);
    assert_eq!((failure.mention, failure.test), (Mention::Unconfirmed, None));
    assert!(NOT_READY.ends_with(&failure.message.unwrap()));
}

#[test]
fn steps_and_the_running_specs_name_are_read_from_single_lines() {
    assert_eq!(step_in("  STEP: creating a widget @ 12/26/26 09:03:37.74"), Some(StepLine::Step("creating a widget")));
    assert_eq!(step_in("[AfterEach] Widget"), Some(StepLine::CleanUp));
    let earlier = ["polling", "/src/a_test.go:9", "Widget sells", "------------------------------", "another spec"];
    assert_eq!(running_test(&earlier).as_deref(), Some("Widget sells"));
    assert_eq!(running_test(&earlier[..3]), None);
}

/// All that makes a failure's alert and its fingerprint, for those that were not excused.
fn accounts(log: &str) -> Vec<[Option<String>; 3]> {
    let lasting = failures(log).into_iter().filter(|failure| !failure.flaked);
    lasting.map(|failure| [failure.test, failure.message, failure.location]).collect()
}

#[test]
fn githubs_groups_are_captured_output() {
    let failure = failures(&recorded("ginkgo-github.log")).remove(0);
    assert_eq!(failure.message.as_deref(), Some("Expected <int>: 2 to equal <int>: 3"));
    assert_eq!((failure.step.as_deref(), failure.text.contains("etcdserver")), (Some("counting"), false));
    let nested = recorded("ginkgo-github.log").replacen("  retrying", "  ::group::own\n  ::endgroup::\n  retrying", 1);
    assert_eq!(accounts(&nested), accounts(&recorded("ginkgo-github.log")));
}

#[test]
fn a_log_downloaded_from_actions_gives_what_was_printed() {
    let printed = recorded("ginkgo-github.log");
    let stored = |line: &str| {
        let command = line.trim_start().strip_prefix("::").and_then(|command| command.split_once("::"));
        match command {
            Some((name, text)) => format!("##[{}]{text}", name.split(' ').next().unwrap()),
            None => line.to_owned(),
        }
    };
    let downloaded: String =
        printed.lines().map(|line| format!("2026-12-26T11:38:27.1234567Z {}\n", stored(line))).collect();
    assert_eq!(accounts(&downloaded), accounts(&printed));
}

#[test]
fn both_report_files_give_what_the_log_gives() {
    let log = recorded("ginkgo-github.log");
    assert_eq!(accounts(&log).len(), 4);
    for name in ["ginkgo-github.json", "ginkgo-github.xml"] {
        let report = recorded(name);
        assert_eq!((accounts(&report), totals(&report)), (accounts(&log), totals(&log)), "{name}");
        let flake = failures(&report).into_iter().find(|failure| failure.flaked).unwrap();
        assert_eq!((flake.message.as_deref(), flake.attempts), (Some("paper jam"), 3), "{name}");
        assert!(failures(&report).last().unwrap().partial, "{name}: a second failure forbids a retry");
    }
    assert_eq!(failures(&recorded("ginkgo-github.json"))[0].step.as_deref(), Some("counting"));
}

#[test]
fn a_long_string_of_the_json_report_is_cut_whatever_it_holds() {
    for (padding, unit) in
        [r"\u003c", r"\\", r#"\""#, "é", "x"].into_iter().flat_map(|unit| (0..6).map(move |n| (n, unit)))
    {
        let message = "y".repeat(padding) + &unit.repeat(150_000);
        let report = format!(
            r#"[{{"SuitePath":"/a","SpecReports":[{{"State":"failed","Failure":{{"Message":"{message}"}}}}]}}]"#
        );
        let failure = failures(&report).remove(0);
        assert!(failure.partial && failure.text.len() < 140_000, "{unit}");
    }
}

#[test]
fn a_json_report_that_is_cut_short_is_an_error_after_its_whole_specs() {
    let (report, mut blocks) = (recorded("ginkgo-github.json"), 0);
    let read = read_report_file(&report.as_bytes()[..report.len() - 200], |_| blocks += 1);
    assert!(read.is_err() && blocks > 3);
}

/// The suites that ended in failure.
fn failed_suites(log: &str) -> Vec<String> {
    let marks = marks(log);
    let mut ends = marks.iter().filter(|mark| matches!(mark, Mark::SuiteStarted(_) | Mark::SuiteEnded(_))).peekable();
    let mut names = Vec::new();
    while let Some(mark) = ends.next() {
        if let (Mark::SuiteStarted(name), Some(Mark::SuiteEnded(result))) = (mark, ends.peek()) {
            names.extend((!result.success).then(|| name.clone()));
        }
    }
    names
}

#[test]
fn a_failed_suite_that_shows_no_failure_is_named() {
    assert_eq!(failed_suites(&recorded("ginkgo-multi-compile.log")), ["./broken"]);
    assert_eq!(failed_suites(&recorded("ginkgo-multi-compile.json")), ["/src/shop/broken"]);
    assert_eq!(failed_suites(&recorded("ginkgo-multi-compile.xml")), ["/src/shop/broken"]);
    assert_eq!(failed_suites(&recorded("ginkgo-multi-died.log")), ["./till"]);
    assert_eq!(failed_suites(&recorded("ginkgo-multi-timeout.log")), ["Till Suite"]);
    let log = recorded("ginkgo-multi.log");
    assert_eq!(failed_suites(&log), ["Backup e2e", "Widget Controller Suite"]);
    let with_third = log.replace("following suites:\n", "following suites:\n  door ./door\n");
    assert_eq!(failed_suites(&with_third)[2], "among ./door, ./suites/backup, ./suites/controller");
}

/// The spec that died in `log`, as `test: message`.
fn died(log: &str) -> Option<String> {
    let earlier: Vec<&str> = log.lines().rev().skip(1).collect();
    let (failure, _) = super::death::dying_spec(&earlier)?;
    Some(format!("{}: {}", failure.test.unwrap_or_default(), failure.message?))
}

#[test]
fn the_spec_that_was_running_when_the_process_died_has_its_last_words() {
    for (name, expected) in [
        ("ginkgo-fatal-v.log", "Till at night reads the rates [shop]: The test process died: no rates for today"),
        ("ginkgo-goroutine-v.log", "Till at night rings [shop]: The test process died: the bell is cracked"),
        ("ginkgo-exit-v.log", "Till at night leaves [shop]: The test process died"),
        ("ginkgo-fatal.log", ": The test process died: no rates for today"),
    ] {
        assert_eq!(died(&recorded(name)).as_deref(), Some(expected));
    }
    for name in ["ginkgo-v.log", "ginkgo-pass.log", "ginkgo-beforesuite.log", "ginkgo-fatal-p.log"] {
        assert_eq!(died(&recorded(name)), None, "{name}");
    }
}

#[test]
fn another_programs_failed_line_hides_no_crash_and_no_test() {
    let crash = "panic: no coins\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:3 +0x1\n";
    for line in ["[FAILED] Failed to start till.service\n", "[FAILED] Dependency check\nSee the journal.\n"] {
        assert_eq!((crashes(&format!("{line}{crash}")).len(), failed(line).len()), (1, 0), "{line}");
        assert_eq!(marks(&format!("{line}=== RUN   TestTill\n")), [Mark::TestStarted("TestTill".into())]);
    }
    let early_v2 = "[PANICKED]\nTest Panicked\nIn [It] at: /src/a_test.go:3\n\nno coins\n";
    assert_eq!(failed(early_v2), [": no coins"]);
    let ginkgos =
        "  [FAILED] Failed to start the till\n  panic: no coins\n  In [It] at: /src/a_test.go:3 @ 03/01/25 10:00:00\n";
    assert_eq!(failed(ginkgos), [": Failed to start the till panic: no coins"]);
}
