use std::io::{self, Read};

use crate::tests::{crashes, failed, failures, marks, recorded, totals};
use crate::{Content, Failure, Mark, Verdict, read_report_file};

fn suite(attributes: &str, cases: &[String]) -> String {
    format!("<testsuite {attributes}>{}</testsuite>", cases.concat())
}

fn case(class: &str, name: &str, inside: &str) -> String {
    format!(r#"<testcase classname="{class}" name="{name}">{inside}</testcase>"#)
}

fn only_failure(class: &str, inside: &str) -> Failure {
    failures(&suite("", &[case(class, "sells", inside)])).remove(0)
}

/// The failures of a report as `test: message`, and whether it could be read to its end.
fn read(report: impl Read) -> (Vec<String>, bool) {
    let mut failed = Vec::new();
    let read = read_report_file(report, |block| {
        if let Content::Failure(failure) = block.content {
            failed.push(format!("{}: {}", failure.test.unwrap(), failure.message.unwrap()));
        }
    });
    (failed, read.is_ok())
}

const JAM: &str = r#"<failure message="jam"/>"#;

#[test]
fn ginkgos_report_names_its_specs_as_its_log_does() {
    let report = recorded("ginkgo-reports.xml");
    assert_eq!(failed(&report)[..2], failed(&recorded("ginkgo-plain.log")));
    assert_eq!(failures(&report)[0].suite.as_deref(), Some("Widget Controller Suite"));
    assert_eq!((totals(&report)[0][1], crashes(&report).len()), (3, 1));
}

#[test]
fn a_methods_class_is_its_suite_and_part_of_its_name() {
    let report = recorded("pytest-default.xml");
    let expected = [
        "test_operator.test_replica_count: assert 2 == 3",
        "test_operator.test_tier_label[silver]: KeyError: 'silver'",
    ];
    assert_eq!(failed(&report), expected);
    assert_eq!(failures(&report)[0].suite.as_deref(), Some("test_operator"));
    for (class, name, test) in [
        ("a.TestTill", "test_sum[two words-It]", "a.TestTill.test_sum[two words-It]"),
        ("a.TillTest", "adds(int, int)[2]", "a.TillTest.adds(int, int)[2]"),
        ("example.com/till", "TestSum/a[1]", "TestSum/a[1]"),
        ("E2E", "[It] Till adds [slow]", "Till adds [slow]"),
    ] {
        assert_eq!(failed(&suite("", &[case(class, name, JAM)])), [format!("{test}: jam")]);
    }
}

#[test]
fn mavens_earlier_attempts_make_a_flake() {
    let failure = failures(&recorded("maven-rerun-pass.xml")).remove(0);
    assert_eq!(failure.test.as_deref(), Some("com.example.WidgetClientTest.watchReconnects"));
    assert_eq!((failure.flaked, failure.attempts), (true, 2));
    assert_eq!(failure.message.as_deref(), Some("watch closed early"));
    assert_eq!(failure.location.as_deref(), Some("WidgetClientTest.java:6"));
}

#[test]
fn a_tests_source_is_no_part_of_its_failure() {
    for body in [
        "def sells():\n    fake.fail('etcdserver')\n&gt;   till.sell()\nE   KeyError: 3\n\na.py:4: KeyError",
        "Traceback (most recent call last):\n  File \"a.py\", line 4, in sells\n    sell('etcdserver')\nKeyError: 3",
        "KeyError: 3\n  3 | fake.fail('etcdserver')\n&gt; 4 | sell()\n    at Object.sells (/src/a.test.js:4:1)",
    ] {
        for message in ["KeyError: 3", ""] {
            let failure = only_failure("a", &format!(r#"<failure message="{message}">{body}</failure>"#));
            assert_eq!((failure.message.as_deref(), failure.text.contains("etcdserver")), (Some("KeyError: 3"), false));
        }
    }
}

#[test]
fn the_message_beats_the_text_unless_it_is_a_stock_one() {
    let failure = only_failure("a", r#"<failure message="jam">the log of it</failure>"#);
    assert_eq!((failure.message.as_deref(), failure.text.as_str()), (Some("jam"), "jam\nthe log of it"));
    assert_eq!(only_failure("a", r#"<failure message="Failed">jam</failure>"#).message.as_deref(), Some("jam"));
}

#[test]
fn a_failure_that_a_later_case_of_the_same_test_passes_is_a_flake() {
    let flake = failures(&recorded("gotestsum-rerun-pass.xml")).remove(0);
    assert_eq!((flake.flaked, flake.attempts), (true, 2));
    assert_eq!(totals(&recorded("gotestsum-rerun-pass.xml")), [[13, 0, 1, 0]]);

    let (fails, passes) = (case("a", "sells", JAM), case("a", "sells", ""));
    let ginkgo = r#"<properties><property name="SuiteSucceeded" value="false"/></properties>"#.to_owned();
    let v1 = case("a", "sells", r#"<failure type="Failure">jam</failure>"#);
    for (attributes, cases, is_flake) in [
        (r#"failures="2""#, vec![fails.clone(), fails.clone(), passes.clone()], true),
        (r#"name="openshift-tests""#, vec![passes.clone(), fails.clone()], true),
        (r#"name="pytest""#, vec![passes.clone(), fails.clone()], false),
        ("", vec![fails.clone(), passes.clone(), fails.clone()], false),
        ("", vec![fails.clone(), case("b", "sells", "")], false),
        ("", vec![fails.clone(), case("a", "sells", "<skipped/>")], false),
        ("", vec![ginkgo, fails.clone(), passes.clone()], false),
        (r#"failures="1""#, vec![v1.clone(), passes.clone()], false),
        (r#"failures="0""#, vec![v1.clone(), passes.clone()], true),
    ] {
        let report = suite(attributes, &cases);
        assert_eq!((failures(&report)[0].flaked, totals(&report)[0][1] == 0), (is_flake, is_flake), "{report}");
    }
}

#[test]
fn a_spec_that_failed_and_was_then_skipped_has_not_passed() {
    let cases = [case("a", "sells", r#"<failure type="Failure">jam</failure>"#), case("a", "sells", "<skipped/>")];
    let report = suite(r#"failures="0""#, &cases);
    assert_eq!((totals(&report), failures(&report)[0].flaked), (vec![[0, 0, 0, 1]], false));
    assert!(matches!(marks(&report)[1], Mark::TestExcused { verdict: Verdict::Skipped, .. }));
}

#[test]
fn an_informing_test_fails_no_suite() {
    let report = suite(r#"failures="1""#, &[format!(r#"<testcase name="a" lifecycle="informing">{JAM}</testcase>"#)]);
    assert_eq!((totals(&report), failed(&report).len()), (vec![[0, 0, 0, 1]], 1));
}

#[test]
fn a_parent_is_a_failure_only_for_a_reason_of_its_own() {
    let go = |name: &str, log: &str| {
        case(
            "shop",
            name,
            &format!("<failure message=\"Failed\">=== RUN   {name}\n{log}--- FAIL: {name} (0.00s)\n</failure>"),
        )
    };
    let subtest = go("TestTill/sum/big", "    a_test.go:9: got 4, want 5\n");
    let report = suite(r#"failures="3""#, &[go("TestTill", ""), subtest.clone(), go("TestTill/sum", "")]);
    assert_eq!((failed(&report), totals(&report)[0][1]), (vec!["TestTill/sum/big: got 4, want 5".into()], 1));
    assert_eq!(failed(&suite("", &[subtest, go("TestTill", "    a_test.go:3: failed to close\n")])).len(), 2);
}

#[test]
fn the_declared_encoding_is_honoured() {
    for (encoding, bytes, text) in
        [("ISO-8859-1", &b"caf\xe9"[..], "café"), ("Shift_JIS", b"\x92\x83", "茶"), ("UTF-16", b"tea", "tea")]
    {
        let start = format!(r#"<?xml version="1.0" encoding="{encoding}"?><testsuite><testcase name="a"><failure>"#);
        let report = [start.as_bytes(), bytes, b"</failure></testcase></testsuite>"].concat();
        assert_eq!(read(&*report), (vec![format!("a: {text}")], true));
    }
}

#[test]
fn a_stray_byte_loses_no_test() {
    for stray in [&b"\xff"[..], b"\xc3", b"\0", b"\x1b", b"&", b"&#0;", b"&nbsp;", b"< ", b"]]>"] {
        let start = b"<testsuite><testcase name=\"a\"><system-out>";
        let rest = b"</system-out></testcase><testcase name=\"b\"><failure>1 &lt; 2<![CDATA[ &lt;]]></failure></testcase></testsuite>";
        assert_eq!(read(&*[start, stray, rest].concat()), (vec!["b: 1 < 2 &lt;".into()], true), "{stray:?}");
    }
}

#[test]
fn output_of_any_size_is_passed_over_and_a_tag_has_a_limit() {
    let with_filling = |start: &'static str, end: &'static str| {
        let (first, last) = (r#"<testsuite><testcase name="a">"#, r#"<failure message="jam"/></testcase></testsuite>"#);
        let filling = io::repeat(b'x').take(17 << 20);
        read(first.as_bytes().chain(start.as_bytes()).chain(filling).chain(end.as_bytes()).chain(last.as_bytes()))
    };
    assert_eq!(with_filling("<system-out>", "</system-out>"), (vec!["a: jam".into()], true));
    assert_eq!(with_filling("<system-out><![CDATA[", "]]></system-out>"), (vec!["a: jam".into()], true));
    assert_eq!(with_filling("<property value=\"", "\"/>"), (vec![], false));
}

#[test]
fn a_report_that_is_cut_short_is_an_error_after_its_failures() {
    assert_eq!(read(format!("<testsuite>{}<testcase", case("", "a", JAM)).as_bytes()), (vec!["a: jam".into()], false));
}
