use crate::tests::{blocks, crashes, failed, failures, marks, recorded, totals};
use crate::{Mark, Verdict};

const EMPTY_NAMESPACE: &str = "TestDefaulting/empty_namespace: case empty namespace: got zero value";

#[test]
fn a_failure_has_its_text_whether_that_comes_before_or_after_its_verdict() {
    let [plain, verbose] = ["gotest-plain.log", "gotest-v.log"].map(|name| failed(&recorded(name)));
    assert_eq!(plain, verbose);
    assert_eq!(plain, ["TestComputeQuota: quota for team-a = 12, want 16"]);
}

#[test]
fn the_package_is_named_only_when_its_program_ends() {
    let log = recorded("gotest-plain.log");
    assert!(failures(&log)[0].awaits_suite);
    let suite = Some("example.com/widget-operator/pkg/quota".into());
    assert!(marks(&log).contains(&Mark::ProgramEnded { suite, passed: false }));
}

#[test]
fn a_parent_that_failed_only_with_its_subtest_has_no_failure_of_its_own() {
    let log = recorded("gotest-parallel.log");
    assert_eq!(failed(&log), [EMPTY_NAMESPACE]);
    assert!(marks(&log).contains(&Mark::TestEnded { test: "TestDefaulting".into(), verdict: Verdict::Failed }));
}

#[test]
fn json_output_gives_each_test_its_own_lines() {
    let failed = failed(&recorded("gotest-json.log"));
    assert_eq!((failed.len(), &*failed[1]), (2, EMPTY_NAMESPACE));
}

#[test]
fn a_passing_package_has_no_failure_and_a_skip_is_no_pass() {
    let log = recorded("gotest-pass.log");
    assert!(failed(&log).is_empty());
    assert!(matches!(marks(&log).last(), Some(Mark::ProgramEnded { passed: true, .. })));
    assert_eq!(marks("--- SKIP: TestA (0.00s)"), [Mark::TestEnded { test: "TestA".into(), verdict: Verdict::Skipped }]);
}

#[test]
fn testifys_message_is_under_its_error_label() {
    let failure = failures(&recorded("gotest-testify.log")).remove(0);
    assert!(failure.message.unwrap().starts_with("Error: Not equal: expected: \"app=web\""));
    assert!(!failure.observed.unwrap().contains("app=web"));
}

#[test]
fn a_panic_or_a_timeout_fails_the_test_that_was_running() {
    let panicked = "TestOwnerOf: runtime error: invalid memory address or nil pointer dereference";
    assert_eq!(failed(&recorded("gotest-panic.log")), [panicked]);
    assert_eq!(failed(&recorded("gotest-timeout.log")), ["TestWaitForSync: test timed out after 1s"]);
}

const CHOSEN: [&str; 4] = [
    "TestCommand: Error: cannot open /dev/gas: permission denied",
    "TestHelper: expected 2 replicas, got 1",
    "TestParallel/cup: the cup failed to harden",
    "TestParallel/jug: the jug failed to harden",
];

fn sorted_failures(log: &str) -> Vec<String> {
    let mut failed = failed(log);
    failed.sort();
    failed
}

#[test]
fn the_message_is_chosen_by_content_from_any_file_in_every_format() {
    for name in ["gotest-choice.log", "gotest-choice-v.log", "gotest-choice-json.log"] {
        assert_eq!(sorted_failures(&recorded(name)), CHOSEN, "{name}");
    }
}

#[test]
fn a_prefix_on_every_line_changes_nothing() {
    for prefix in
        ["2026/08/07 05:43:50 ", "2026-08-07T05:43:50.2Z 2026/08/07 05:43:50.120000 ", "unit-1  | ", "#12 3.45 "]
    {
        for name in ["gotest-choice.log", "gotest-choice-v.log"] {
            let log: String = recorded(name).lines().map(|line| format!("{prefix}{line}\n")).collect();
            assert_eq!(sorted_failures(&log), CHOSEN, "{prefix} {name}");
        }
    }
}

#[test]
fn a_report_file_gives_the_message_that_the_log_gives() {
    let log = recorded("gotest-choice-v.log");
    let output = &log[..log.find("--- FAIL: TestHelper").unwrap()];
    let failure = super::failure_in(output).unwrap();
    assert_eq!((failure.message.as_deref(), failure.partial), (Some("expected 2 replicas, got 1"), true));
}

#[test]
fn a_tests_evidence_has_its_other_failures_and_no_other_tests() {
    let blocks = blocks(&recorded("gotest-choice.log"));
    let evidence = |with: &str| blocks.iter().map(|block| block.evidence.join("\n")).find(|text| text.contains(with));
    assert!(evidence("2 replicas").unwrap().contains(r#"glaze = "matt""#));
    assert!(!evidence("the cup failed").unwrap().contains("jug"));
}

#[test]
fn an_error_that_a_loop_repeats_gives_way_to_the_one_that_ends_the_test() {
    let poll = "    a_test.go:8: failed to get the pod: not found\n";
    let log = format!("--- FAIL: TestA (1.00s)\n{poll}{poll}    a_test.go:12: the pod never started\nFAIL\n");
    assert_eq!(failed(&log), ["TestA: the pod never started"]);
}

#[test]
fn a_marker_counts_after_output_with_no_line_end_but_not_where_a_test_quotes_it() {
    let log = recorded("gotest-glued.log");
    assert_eq!(failed(&log), ["TestGlued: want 2 pots, got 1"]);
    assert!(marks(&log).contains(&Mark::TestEnded { test: "TestGluedPass".into(), verdict: Verdict::Passed }));
    let quoted = "    a_test.go:9: --- FAIL: TestInner (0.00s)\n        --- FAIL: TestOther (0.00s)\n";
    assert_eq!(
        totals("FAIL! -- 3 Passed | 1 Failed | 0 Pending | 0 Skipped --- FAIL: TestE2E (2.42s)"),
        [[3, 1, 0, 0]]
    );
    assert_eq!(failed(&format!("=== RUN   TestA\n{quoted}--- PASS: TestA (0.00s)\n")), [""; 0]);
}

#[test]
fn a_panic_is_the_tests_however_long_its_value_and_whoever_recovered_it() {
    let log = recorded("gotest-long-panic.log");
    for log in [log.replace("\tshelf", &format!("{}\tshelf", "\tpot broke\n".repeat(100))), log] {
        assert_eq!(failed(&log), ["TestLongPanic: kiln cracked"]);
        assert!(matches!(&crashes(&log)[..], [crash] if crash.is_complete));
    }
    let log = recorded("gotest-suite-panic.log");
    assert_eq!(failed(&log), ["TestShelf/TestGet: runtime error: invalid memory address or nil pointer dereference"]);
    assert_eq!(crashes(&log)[0].own_frames[0], "example.com/widget-operator/kiln.(*Shelf).TestGet");
}

#[test]
fn a_panic_that_was_not_recovered_is_not_that_of_the_test_before_it() {
    let crash = recorded("gotest-goroutine.log").replace("=== RUN   TestGoroutine\n", "");
    let log = format!("--- FAIL: TestA (0.00s)\n    a_test.go:9: no stock\n{crash}");
    assert_eq!((&*failed(&log)[0], crashes(&log).len()), ("TestA: no stock", 1));
}

#[test]
fn a_timeout_names_the_subtest_that_hung() {
    let log = recorded("gotest-hang.log");
    assert_eq!(failed(&log), ["TestHang/cooling: test timed out after 1s"]);
    let before_go_1_20 = log.replace("\trunning tests:\n\t\tTestHang (1s)\n\t\tTestHang/cooling (1s)\n", "");
    assert_eq!(failed(&before_go_1_20), ["TestHang: test timed out after 1s"]);
}

#[test]
fn a_failure_outlasts_the_entries_of_many_subtests_that_pass() {
    let subtest = |name: &str, text: &str| format!("=== RUN   TestA/{name}\n    a_test.go:8: {text}\n");
    let passing: String = (0..500).map(|number| subtest(&number.to_string(), "all in stock")).collect();
    let verdicts = "--- FAIL: TestA (1.00s)\n    --- FAIL: TestA/first (0.00s)\n";
    assert_eq!(
        failed(&[&subtest("first", "got 1, want 2"), &passing, verdicts].concat()),
        ["TestA/first: got 1, want 2"]
    );
}

#[test]
fn kuttl_and_chainsaw_give_their_error_and_their_step() {
    let kuttl = "=== RUN   kuttl/harness/fire
    logger.go:42: 10:00:00 | fire/0-light | Error from server: no kiln yet
    logger.go:42: 10:00:30 | fire/0-light | test step failed 0-light
    case.go:364: failed in step 0-light
    case.go:366: --- Kiln:pottery/big
        +++ Kiln:pottery/big
    case.go:366: resource Kiln:pottery/big: .status.heat: key is missing from map
    logger.go:42: 10:00:31 | fire | Deleting namespace: pottery
--- FAIL: kuttl (31.00s)
    --- FAIL: kuttl/harness/fire (31.00s)
";
    let chainsaw = "=== RUN   chainsaw/fire
    sink.go:41: | 10:00:00 | fire | 0-light | ASSERT    | RUN   | v1/Kiln @ pottery/big
    sink.go:41: \u{8}\u{8}| 10:00:30 | fire | 0-light | ASSERT    | ERROR | v1/Kiln @ pottery/big
        === ERROR
        -------------------
        v1/Kiln/pottery/big
        -------------------
        * status.heat: Invalid value: 20: Expected value: 900
        
        --- expected
        +++ actual
    sink.go:41: | 10:00:31 | fire | @chainsaw | DELETE    | ERROR | v1/Namespace @ pottery
        === ERROR
        context deadline exceeded
--- FAIL: chainsaw (0.00s)
    --- FAIL: chainsaw/fire (31.00s)
";
    let expected = [
        (kuttl, "kuttl/harness/fire: resource Kiln:pottery/big: .status.heat: key is missing from map"),
        (chainsaw, "chainsaw/fire: v1/Kiln/pottery/big * status.heat: Invalid value: 20: Expected value: 900"),
    ];
    for (log, failure) in expected {
        assert_eq!((failed(log), failures(log)[0].step.as_deref()), (vec![failure.to_owned()], Some("0-light")));
    }
}

#[test]
fn a_commands_error_is_neither_its_advice_nor_one_that_the_test_puts_up_with() {
    let log = recorded("gotest-choice.log").replace("* see the manual", "| If this was unexpected, tell us:    |");
    assert_eq!(sorted_failures(&log), CHOSEN);
    let entries = "    a_test.go:8: potter stop: exit status 1\n    a_test.go:9: it had stopped, continuing\n";
    let log = format!("--- FAIL: TestA (1.00s)\n    --- FAIL: TestA/sub (1.00s)\n{entries}FAIL\n");
    assert_eq!(failed(&log), ["TestA/sub: "]);
}

#[test]
fn a_test_file_in_a_klog_header_is_no_reason_to_decode_its_line() {
    let check = crate::anchor_check("_test.go:").unwrap();
    let is_reason = |raw: &str| check(raw.as_bytes(), raw.rfind("_test.go:").unwrap());
    assert!(!is_reason("    a.go:1: earlier\n  I0301 10:00:00.000000 1 till_test.go:25] waiting"));
    assert!(is_reason("    helper.go:7: I0301 10:00:00.000000 1 till_test.go:25] waiting"));
    assert!(is_reason("    till_test.go:25: waiting") && is_reason("    till_test.go:2"));
}
