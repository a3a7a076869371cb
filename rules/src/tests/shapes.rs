use super::*;

static RULES: LazyLock<Arc<RuleSet>> = LazyLock::new(|| {
    with_rules(
        "
- {id: t.rate, severity: info, summary: s, match: [gears are grinding], rate: {count: 3, within: 1m}}
- {id: t.distinct, severity: error, summary: s, match: ['belt slipped on {pod}'], rate: {count: 3, within: 1m, distinct: pod}}
- {id: t.stuck, severity: error, summary: '{name}', match: ['still winding {name}'], clear: ['finished winding {name}'], stuck: {for: 10m, gap: 5m}}
- {id: t.sequence, severity: error, summary: s, match: [smoke was seen], sequence: {then: [flames were seen], within: 1m}}
- {id: t.absent, severity: error, summary: s, match: [backup has begun], absent: {then: [backup has ended], within: 10m}}
- {id: t.plain, severity: warning, summary: s, match: [the door is open], clear: [the door is shut]}
",
    )
});

fn log(times: impl IntoIterator<Item = u32>, text: &str) -> String {
    times.into_iter().map(|seconds| at(seconds, text)).collect()
}

fn scanned(logs: &[&str]) -> Vec<String> {
    brief(&scan(&RULES, logs).alerts)
}

#[test]
fn a_rate_needs_its_matches_within_one_window_from_any_streams() {
    let text = "gears are grinding";
    assert!(scanned(&[&log([0, 40, 80, 120], text)]).is_empty());
    assert_eq!(scanned(&[&log([0, 40, 80, 120], text), &log([50], text)]), ["t.rate firing warning x5"]);
}

#[test]
fn a_distinct_rate_counts_values() {
    let lines = |pods: [&str; 3]| pods.map(|pod| at(1, &format!("belt slipped on {pod}"))).concat();
    assert!(scanned(&[&lines(["a", "b", "a"])]).is_empty());
    assert_eq!(scanned(&[&lines(["a", "b", "c"])]), ["t.distinct firing error x3"]);
}

#[test]
fn a_stuck_state_fires_resolves_and_is_broken_by_gaps_and_clears() {
    let winding = log((0..=660).step_by(60), "still winding a");
    assert_eq!(scanned(&[&winding]), ["t.stuck firing error x12"]);
    assert_eq!(scanned(&[&(winding.clone() + &at(700, "finished winding a"))]), ["t.stuck resolved error x12"]);
    assert_eq!(scanned(&[&at(700, "finished winding a"), &winding]), ["t.stuck resolved error x12"]);
    assert!(scanned(&[&winding, &at(330, "finished winding a")]).is_empty());
    assert!(scanned(&[&log([0, 200, 600, 800], "still winding a")]).is_empty());
}

#[test]
fn a_wrong_clock_neither_makes_a_stuck_state_nor_hides_one() {
    let (early, late) = (log([0, 200, 400], "still winding a"), log([500, 700], "still winding a"));
    assert!(scanned(&[&early, &late]).is_empty());
    let wrong = "2031-01-01T00:00:00Z still winding a\n";
    assert_eq!(scanned(&[wrong, &(early + &late)]), ["t.stuck firing error x6"]);
}

#[test]
fn one_line_of_a_wrong_clock_neither_breaks_nor_clears_a_stuck_state() {
    let (early, late) = (log([0, 200, 400], "still winding a"), log([500, 700], "still winding a"));
    for year in [1970, 2099] {
        let wrong = |text| format!("{year}-01-01T00:00:00Z {text}\n");
        assert_eq!(scanned(&[&[&*early, &wrong("still winding a"), &late].concat()]), ["t.stuck firing error x6"]);
        assert_eq!(scanned(&[&wrong("finished winding a"), &[&*early, &late].concat()]), ["t.stuck firing error x5"]);
        assert_eq!(scanned(&[&wrong("the door is shut"), &at(0, "the door is open")]), ["t.plain firing warning x1"]);
    }
}

#[test]
fn a_sequence_needs_its_order_and_its_window() {
    let (smoke, flames) = (at(100, "smoke was seen"), |seconds| at(seconds, "flames were seen"));
    assert_eq!(scanned(&[&flames(130), &smoke]), ["t.sequence firing error x1"]);
    assert!(scanned(&[&smoke, &flames(90), &flames(200)]).is_empty());
}

#[test]
fn in_a_scan_an_absence_needs_a_log_that_goes_past_the_deadline() {
    let begun = at(0, "backup has begun");
    assert!(scanned(&[&(begun.clone() + &at(500, "idle")), &at(9000, "another log")]).is_empty());
    assert_eq!(scanned(&[&(begun.clone() + &at(700, "idle"))]), ["t.absent firing error x1"]);
    assert!(scanned(&[&(begun.clone() + &at(700, "idle")), &at(300, "backup has ended")]).is_empty());
    assert_eq!(scanned(&[&(begun + &at(700, "backup has ended"))]), ["t.absent resolved error x1"]);
}

#[test]
fn an_absence_waits_until_the_input_has_caught_up_and_a_late_line_resolves_it() {
    let mut live = Live::new(&RULES);
    live.send(&at(0, "backup has begun"));
    live.now_ms += 30 * MINUTE;
    live.correlate(Vec::new(), Some(live.now_ms - 25 * MINUTE));
    assert!(live.published.is_empty());
    live.restart_correlator();
    live.wait(0);
    assert_eq!(live.brief(), ["t.absent firing error x1"]);
    live.send(&at(2000, "backup has ended"));
    assert_eq!(live.brief(), ["t.absent resolved error x1"]);
}

#[test]
fn a_clearing_line_resolves_and_a_recurrence_reopens() {
    let (open, shut) = (at(1, "the door is open"), at(1, "the door is shut"));
    assert_eq!(scanned(&[&[&*open, &shut].concat()]), ["t.plain resolved warning x1"]);
    assert_eq!(scanned(&[&[&*open, &shut, &open].concat()]), ["t.plain firing warning x2"]);
}
