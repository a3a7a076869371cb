use super::*;

static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
    with_rules("{id: t.jam, severity: error, summary: '{name}', match: ['the widget {name} jammed']}")
});

#[test]
fn silence_publishes_an_open_crash_and_its_end_revises_that() {
    let mut live = Live::new(&RULES);
    live.send(CRASH_START);
    assert!(live.published.is_empty());
    live.wait(600);
    assert_eq!(live.brief(), ["go.panic firing error x1"]);
    live.restart_correlator();
    live.send(CEL_FRAMES);
    assert_eq!(live.brief(), ["apiserver.cel-panic firing error x1", "go.panic superseded error x1"]);
    let of = |rule| live.alerts().into_iter().find(|alert| alert.rule == rule).unwrap();
    assert_eq!(of("go.panic").superseded_by, Some(of("apiserver.cel-panic").id));
}

#[test]
fn a_provisional_failure_that_ends_as_it_seemed_is_counted_once() {
    let mut live = Live::new(&RULES);
    live.send(failed_spec("sells", "no stock", 0).strip_suffix(RULE).unwrap());
    live.wait(600);
    live.send(RULE);
    live.wait(MINUTE);
    assert_eq!(brief(&live.published), ["ginkgo.spec-failed firing error x1"]);
}

#[test]
fn a_crash_in_unkeyed_records_is_never_offered_for_retry() {
    let rules = with_rules("{id: t.crash, severity: error, retry: true, summary: s, match: [{block: {kind: panic}}]}");
    for key in [Some(&b"key"[..]), None] {
        let mut live = Live { key, ..Live::new(&rules) };
        live.send(&[CRASH_START, "all is well\n"].concat());
        assert_eq!(live.alerts().into_iter().find(|alert| alert.rule == "t.crash").unwrap().retry, key.is_some());
    }
}

#[test]
fn a_storm_gives_one_alert_with_the_exact_count_and_few_revisions() {
    let mut live = Live::new(&RULES);
    for tenth in 0..600 {
        live.send(&at(tenth / 10, "the widget a jammed").repeat(20));
        live.wait(100);
    }
    live.restart_correlator();
    live.wait(3000);
    assert_eq!(live.brief(), ["t.jam firing error x12000"]);
    assert!(live.published.len() <= 4, "{}", live.published.len());
}

#[test]
fn a_quiet_alert_expires_is_forgotten_and_comes_back_with_a_higher_revision() {
    let mut live = Live::new(&RULES);
    live.send(&at(0, "the widget a jammed"));
    live.wait(59 * MINUTE);
    assert_eq!(live.brief(), ["t.jam firing error x1"]);
    live.wait(2 * MINUTE);
    assert_eq!(live.brief(), ["t.jam expired error x1"]);
    live.wait(120 * MINUTE);
    assert!(live.changelog.keys().all(|key| !key.starts_with("alert/")), "the alert is still stored");
    live.restart_correlator();
    live.send(&at(9000, "the widget a jammed"));
    assert_eq!((live.brief(), live.published[2].revision), (vec!["t.jam firing error x1".into()], 3));
}

#[test]
fn a_silent_suite_is_abandoned_until_its_result_comes() {
    let mut live = Live::new(&RULES);
    live.send(&shipped(SUITE_START, "e2e-0", None));
    live.wait(121 * MINUTE);
    assert_eq!(live.brief(), ["ci.run-abandoned firing error x1"]);
    assert_eq!(live.published[0].source.labels.run.as_deref(), Some("e2e-0"));
    live.send(&shipped(&suite_end(0, 0), "e2e-0", None));
    assert_eq!(live.brief(), ["ci.run-abandoned resolved error x1"]);
    assert_eq!(
        live.runs.iter().map(|run| run.record.result).collect::<Vec<_>>(),
        [RunResult::Abandoned, RunResult::Passed]
    );
}

#[test]
fn a_run_and_each_rule_that_hit_it_are_counted_once() {
    let mut live = Live::new(&RULES);
    let suite = [SUITE_START, &failed_spec("sells", "the widget a jammed", 0), &suite_end(1, 0)].concat();
    (0..2).for_each(|_| live.send(&shipped(&suite, "e2e-0", Some("7"))));
    let counted: Vec<_> =
        live.runs.iter().map(|run| (run.new_result, run.new_rules.len(), run.record.failed)).collect();
    assert_eq!(counted, [(true, 1, 1), (false, 0, 2)]);
}

#[test]
fn the_oldest_open_block_is_ended_when_the_detector_is_full() {
    let (mut scanner, mut detector) = (scanner(&RULES), file_detector("pods.log"));
    detector.set_budget(50_000);
    (0..200).for_each(|pod| {
        detector.push_lines(&mut scanner, shipped(CRASH_START, &format!("pod-{pod}"), None).as_bytes())
    });
    assert!(detector.take_tally().evictions["open_block"] > 150);
    detector.finish(&mut scanner);
    assert_eq!(brief(&correlate(&RULES, detector.take_events(), false).alerts), ["go.panic firing error x200"]);
}

#[test]
fn the_alerts_of_a_rule_that_is_removed_expire() {
    let mut live = Live::new(&RULES);
    live.send("the widget a jammed");
    live.correlator.set_setup(&Setup::of_rules(PACK.clone()));
    live.wait(0);
    assert_eq!(live.brief(), ["t.jam expired error x1"]);
}
