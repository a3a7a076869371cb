use crate::tests::{failed, failures, marks, recorded};
use crate::{Mark, Verdict};

const EMPTY_NAMESPACE: &str = "TestDefaulting/empty_namespace: case empty namespace: got zero value";

#[test]
fn a_failure_has_its_text_whether_that_comes_before_or_after_its_verdict() {
    let [plain, verbose] = ["gotest-plain.log", "gotest-v.log"].map(|name| failed(&recorded(name)));
    assert_eq!(plain, verbose);
    assert!(matches!(&plain[..], [only] if only.starts_with("TestComputeQuota: ") && only.len() > 20), "{plain:?}");
}

#[test]
fn the_package_is_named_only_when_its_program_ends() {
    let log = recorded("gotest-plain.log");
    assert!(failures(&log)[0].awaits_suite);
    let suite = Some("example.com/widget-operator/pkg/quota".into());
    assert_eq!(marks(&log), [Mark::ProgramEnded { suite, passed: false }]);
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
