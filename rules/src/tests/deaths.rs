//! A test process that dies, or never starts, is one fault however many alerts show it.

use super::*;

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/tools/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn one_fault_is_one_root_cause() {
    for (name, root, test) in [
        ("ginkgo-fatal-v.log", "ginkgo.process-died", Some("Till at night reads the rates [shop]")),
        ("ginkgo-fatal-p.log", "ginkgo.process-died", Some("Till at night reads the rates")),
        ("ginkgo-fatal.log", "ginkgo.process-died", None),
        ("ginkgo-goroutine-v.log", "go.panic", Some("Till at night rings [shop]")),
        ("ginkgo-multi-compile.log", "go.build-failed", None),
        ("ginkgo-multi-died.log", "ginkgo.suite-failed", None),
    ] {
        let report = scan(&PACK, &[&recorded(name)]);
        let errors = || report.alerts.iter().filter(|alert| alert.is_firing_error());
        let roots: Vec<&str> = errors().filter(|alert| alert.caused_by.is_none()).map(|alert| &*alert.rule).collect();
        let tests: Vec<&str> = errors().filter_map(|alert| alert.test.as_deref()).collect();
        assert_eq!((roots, tests), (vec![root], Vec::from_iter(test)), "{name}");
    }
}

#[test]
fn a_transient_error_as_last_words_earns_no_retry() {
    let log = recorded("ginkgo-fatal-v.log").replace("no rates for today", "etcdserver: request timed out");
    assert!(!scan(&PACK, &[&log]).is_worth_retrying());
}

#[test]
fn a_stream_names_the_spec_that_died() {
    let mut live = Live::new(&PACK);
    live.send(&recorded("ginkgo-fatal-v.log"));
    live.wait(10_000);
    let tests: Vec<&str> = live.alerts().iter().filter_map(|alert| alert.test.as_deref()).collect();
    assert_eq!(tests, ["Till at night reads the rates [shop]"]);
}
