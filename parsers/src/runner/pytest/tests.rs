use crate::tests::{failed, failures, recorded, totals};

const MODULE: &str = "tests.e2e.test_shop";

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

#[test]
fn a_failure_has_the_name_in_the_summary_and_the_message_in_its_report() {
    let expected = [
        "TestCart.test_total: AssertionError: assert {'a': 1, 'b': 2} == {'a': 1, 'b': 3}",
        "TestCart.test_path[a.b/c - d]: AssertionError: unknown path",
        "test_chained: ValueError: cart has no gears",
        "test_quotes: AssertionError: assert 'etcdserver: request timed out' in 'ok'",
        "test_transient: RuntimeError: etcdserver: request timed out",
        "test_strict: [XPASS(strict)] mended",
        "test_setup: RuntimeError: no kubeconfig",
        "test_teardown: OSError: namespace is stuck",
    ];
    for name in ["pytest-default.log", "pytest-short.log", "pytest-native.log"] {
        let log = recorded(name);
        assert_eq!(failed(&log), expected.map(|line| format!("{MODULE}.{line}")), "{name}");
        assert_eq!(totals(&log), [[3, 8, 0, 1]], "{name}");
        assert_eq!(failures(&log)[0].suite, Some(format!("{MODULE}.TestCart")));
    }
}

#[test]
fn every_style_names_the_same_tests() {
    let names = |file| sorted(failures(&recorded(file)).into_iter().filter_map(|failure| failure.test).collect());
    for file in ["pytest-line.log", "pytest-no.log", "pytest-v.log"] {
        assert_eq!(names(file), names("pytest-default.log"), "{file}");
    }
}

#[test]
fn without_a_summary_the_frames_name_the_module() {
    let failed = failed(&recorded("pytest-no-summary.log"));
    assert_eq!((failed.len(), &failed[0]), (8, &format!("{MODULE}.test_setup: RuntimeError: no kubeconfig")));
}

#[test]
fn a_file_that_cannot_be_collected_keeps_its_name() {
    let expected = "tests/test_bad.py: ModuleNotFoundError: No module named 'missing_helpers'";
    assert_eq!(failed(&recorded("pytest-collect.log")), [expected]);
}

#[test]
fn the_report_of_an_expected_failure_is_no_failure() {
    assert_eq!(failed(&recorded("pytest-pass.log")), [""; 0]);
}

#[test]
fn a_doctest_says_what_it_got_or_raised() {
    let messages: Vec<_> = failures(&recorded("pytest-doctest.log")).into_iter().filter_map(|it| it.message).collect();
    assert_eq!(messages[..2], ["IndexError('list index out of range')", "Expected: 4 Got: 3"]);
}
