//! Past its bounds the engine sheds detail and keeps verdicts, or says that it could not.

use super::*;

static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
    with_rules(
        "
- {id: t.jam, severity: error, summary: '{name}', match: ['the widget {name} jammed']}
- {id: t.hum, severity: info, summary: '{name}', match: ['the widget {name} hummed']}
- id: t.squeak
  severity: warning
  summary: '{name}'
  match: ['the widget {name} squeaked']
  explains: [{rules: [ginkgo.spec-failed], on: name, within: 5m}]
- {id: t.stuck, severity: error, summary: s, match: [still winding up], clear: [finished winding up], stuck: {for: 10m}}
",
    )
});

fn widgets(count: usize, seconds: u32, verb: &str) -> String {
    (0..count).map(|index| at(seconds, &format!("the widget w-{index} {verb}"))).collect()
}

fn scan_within(budget_bytes: usize, log: &str) -> Report {
    let settings = CorrelatorSettings { budget_bytes, ..settings() };
    let mut correlator = BatchCorrelator::new(&Setup::of_rules(RULES.clone()), settings);
    correlator.push_all(events(&RULES, "a.log", log));
    correlator.finish(JobEnd::Unknown, false, Default::default())
}

fn count_of(report: &Report, rule: &str) -> usize {
    report.alerts.iter().filter(|alert| alert.rule == rule).count()
}

#[test]
fn routine_matches_go_first_then_evidence_then_warnings_and_errors_last() {
    let padding = format!("{}\n", "filler ".repeat(60)).repeat(3);
    let padded = |log: String| log.split_inclusive('\n').map(|line| [&padding, line].concat()).collect::<String>();
    let log = padded(widgets(100, 0, "jammed") + &widgets(100, 1, "squeaked") + &widgets(400, 2, "hummed"));
    let mut stages = Vec::new();
    for budget_bytes in (1..40).rev().map(|step| step * 50_000) {
        let report = scan_within(budget_bytes, &log);
        let Losses { evidence, state, possible_errors } = report.losses;
        let are_errors_lost = count_of(&report, "t.jam") < 100;
        assert_eq!(possible_errors > 0, are_errors_lost);
        stages.push([state > 0, evidence > 0, count_of(&report, "t.squeak") < 100, are_errors_lost].map(u8::from));
    }
    stages.dedup();
    stages.retain(|stage| *stage != [0; 4]);
    assert_eq!(stages, [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]);
}

#[test]
fn a_stuck_state_outlasts_more_warnings_than_fit() {
    let minute = |minute: u32| at(minute * 60, "still winding up") + &widgets(300, minute * 60, "squeaked");
    let report = scan_within(100_000, &(0..12).map(minute).collect::<String>());
    assert_eq!((count_of(&report, "t.stuck"), report.losses.possible_errors), (1, 0));
    assert!(report.losses.may_hide_failure());
}

#[test]
fn more_matches_than_can_wait_in_a_test_all_follow_its_verdict() {
    let scanned = |errors, verdict| {
        let lines = widgets(errors, 0, "jammed") + &widgets(200, 1, "squeaked");
        let report = scan(&RULES, &[&format!("=== RUN   TestMill\n{lines}--- {verdict}: TestMill (0.01s)\n")]);
        let errors = report.alerts.iter().filter(|alert| alert.rule == "t.jam" && alert.test.is_none()).count();
        (errors, report.losses.possible_errors > 0)
    };
    assert_eq!(scanned(300, "FAIL"), (300, false));
    assert!(scanned(3000, "FAIL").1);
    assert_eq!(scanned(3000, "PASS"), (0, false));
}

#[test]
fn each_of_a_thousand_tests_finds_its_own_cause() {
    let tests = (0..1000).map(|index| failed_spec(&format!("sells {index}"), &format!("w-{index} is late"), 20));
    let report = scan(&RULES, &[&widgets(1000, 0, "squeaked"), &tests.collect::<String>()]);
    let names: BTreeMap<Id, &str> = report.alerts.iter().map(|alert| (alert.id, &*alert.summary)).collect();
    let has_own_cause = |alert: &&Alert| {
        alert.caused_by.is_some_and(|cause| alert.fields["message"] == format!("{} is late", names[&cause]))
    };
    assert_eq!(report.alerts.iter().filter(has_own_cause).count(), 1000);
}

#[test]
fn a_repeat_that_brings_a_cause_near_enough_links_a_test_that_was_waiting() {
    let mut live = Live::new(&RULES);
    let cause_of_test = |live: &Live| live.alerts().iter().find(|alert| alert.test.is_some()).unwrap().caused_by;
    live.send(&shipped(&widgets(1, 0, "squeaked"), "mill", None));
    live.send(&shipped(&failed_spec("sells", "w-0 is late", 1800), "e2e", None));
    for (seconds, is_linked) in [(600, false), (1700, true), (1900, true), (2000, true)] {
        live.send(&shipped(&widgets(1, seconds, "squeaked"), "mill", None));
        assert_eq!(cause_of_test(&live).is_some(), is_linked, "{seconds}");
    }
}

#[test]
fn a_forgotten_alert_does_not_end_and_its_count_goes_on() {
    let mut live = Live::new(&RULES);
    let send = |live: &mut Live| {
        live.correlator.set_budget(200_000);
        live.send(&widgets(300, 0, "jammed"));
    };
    (0..3).for_each(|_| send(&mut live));
    assert!(live.losses.state > 100 && live.losses.possible_errors == 0);
    assert!(live.published.len() < 450, "{} revisions", live.published.len());

    live.wait(6 * MINUTE);
    live.restart_correlator();
    live.send(&widgets(300, 360, "jammed"));
    live.wait(MINUTE);
    assert_eq!(live.brief(), ["t.jam firing error x4"; 300]);
}

#[test]
fn a_forgotten_alert_is_released_when_it_would_have_expired() {
    let mut live = Live::new(&RULES);
    live.correlator.set_budget(200_000);
    live.send(&widgets(300, 0, "jammed"));
    live.wait(59 * MINUTE);
    assert_eq!((live.correlator.firing().len(), live.released.len()), (300, 0));
    live.wait(2 * MINUTE);
    let expired = live.alerts().iter().filter(|alert| alert.status == Status::Expired).count();
    assert!(live.released.len() > 100 && live.released.len() + expired == 300 && live.correlator.firing().is_empty());
}
