use crate::tests::{crashes, failed, failures, marks, recorded, totals};
use crate::{BlockKind, Mark, Mention, StepLine, running_test, step_in};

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
