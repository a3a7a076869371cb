use crate::tests::{failed, failures, recorded, totals};

#[test]
fn a_tests_suite_is_its_program_and_doc_tests_are_tests() {
    let log = recorded("cargo-test.log");
    let failures = failures(&log);
    assert!(failures.iter().all(|failure| failure.suite.as_deref() == Some("shop")));
    assert_eq!((failures.len(), failures[5].test.as_deref()), (6, Some("src/lib.rs - total (line 1)")));
    assert_eq!(totals(&log), [[2, 4, 0, 0], [0, 0, 0, 0], [0, 2, 0, 0]]);
}

#[test]
fn without_capture_the_message_is_the_panic_of_the_tests_thread() {
    let failed = failed(&recorded("cargo-nocapture.log"));
    assert!(failed.contains(&"tests::adds_up: assertion `left == right` failed left: 4 right: 5".into()), "{failed:?}");
    assert_eq!(failed.len(), 4);
}

#[test]
fn a_panic_that_a_test_expects_and_a_yaml_list_are_no_failures() {
    assert_eq!(failed(&recorded("cargo-pass.log")), [""; 0]);
    assert_eq!(failed("failures:\n    none\n\nkind: Report\n"), [""; 0]);
}
