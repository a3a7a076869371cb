use std::collections::BTreeSet;

use crate::tests::{failed, recorded, totals};

fn distinct(log: &str) -> Vec<String> {
    let short = |line: String| line.strip_prefix("com.example.").unwrap_or(&line).to_owned();
    failed(log).into_iter().map(short).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn junit_5_tests_have_their_class_in_surefire_2_and_3() {
    for (name, parameters) in [("maven-3.log", "(String)"), ("maven-2-junit5.log", "{String}")] {
        let expected = [
            "CartTest$Empty.isFree: costs 3",
            "CartTest.addsUp: expected: <5> but was: <4>",
            &format!("CartTest.knows{parameters}[2]: expected: <a> but was: <b>"),
            "CartTest.loads: java.lang.IllegalStateException: cannot load the cart",
            "CartTest.quotes: expected: <etcdserver: request timed out> but was: <ok>",
            "CartTest.reconnects: watch closed early ==> expected: <true> but was: <false>",
            "SetUpTest: java.lang.IllegalStateException: no cluster",
        ];
        assert_eq!(distinct(&recorded(name)), expected, "{name}");
    }
    assert_eq!(totals(&recorded("maven-3.log")), [[3, 6, 1, 0]]);
}

#[test]
fn junit_4_tests_have_their_class_first() {
    let expected = [
        "CartTest.addsUp: expected:<5> but was:<4>",
        "CartTest.loads: java.lang.IllegalStateException: cannot load",
        "CartTest.reconnects: watch closed early",
    ];
    for name in ["maven-2.log", "maven-2-12.log"] {
        assert_eq!(distinct(&recorded(name)), expected, "{name}");
    }
}

#[test]
fn a_summary_alone_names_every_test_also_as_github_shows_it() {
    for (name, count) in [("maven-3.log", 7), ("maven-2-junit5.log", 7), ("maven-2.log", 3), ("maven-2-12.log", 3)] {
        let log = recorded(name);
        let summary = &log[log.find("Results").unwrap()..];
        let on_github = summary.replace("[ERROR] ", "Error:  ").replace("[WARNING] ", "Warning:  ");
        assert_eq!(distinct(summary).len(), count, "{name}");
        assert!(distinct(summary).iter().any(|line| line.starts_with("CartTest.addsUp: expected:")), "{name}");
        assert_eq!(distinct(&on_github), distinct(summary), "{name}");
    }
}
