//! What a release stored must open in every later one. The files in `frozen/` are never edited, only added to.

use super::*;

const FROZEN_RULES: &str = "
- {id: t.jam, severity: error, summary: '{name}', match: ['the widget {name} jammed']}
- {id: t.rate, severity: info, summary: s, match: [gears are grinding], rate: {count: 3, within: 1m}}
- {id: t.stuck, severity: error, summary: '{name}', match: ['still winding {name}'], stuck: {for: 10m}}
- {id: t.absent, severity: error, summary: s, match: [backup has begun], absent: {then: [backup has ended], within: 10m}}
";

#[test]
fn version_1_events_give_their_alerts() {
    let mut live = Live::new(&with_rules(FROZEN_RULES));
    live.correlate(
        include_str!("frozen/events-1.jsonl").lines().map(|line| Event::decode(line.as_bytes()).unwrap()).collect(),
        None,
    );
    assert_eq!(live.brief(), ["go.panic firing error x1", "go.test-failed firing error x1", "t.jam firing error x1"]);
    assert_eq!(live.runs.len(), 1);
}

#[test]
fn version_1_state_goes_on_with_its_ids_windows_and_waiting_matches() {
    let mut live = Live::new(&with_rules(FROZEN_RULES));
    let rows = include_str!("frozen/state-1.tsv").lines().filter_map(|row| row.split_once('\t'));
    live.changelog = rows.map(|(key, value)| (key.into(), value.into())).collect();
    live.restart_correlator();
    let jam =
        live.correlator.open_alerts(0).into_iter().map(|open| open.alert).find(|alert| alert.rule == "t.jam").unwrap();
    live.send(&shipped(&[at(2, "gears are grinding"), at(700, "still winding a")].concat(), "app", None));
    live.send(&shipped(&failed_spec("sells", "the widget a jammed", 9), "e2e-0", Some("7")));
    live.wait(11 * MINUTE);
    let ours: Vec<_> = live.brief().into_iter().filter(|alert| alert.starts_with("t.")).collect();
    assert_eq!(
        ours,
        [
            "t.absent firing error x1",
            "t.jam firing error x1",
            "t.jam firing error x2",
            "t.rate firing warning x3",
            "t.stuck firing error x3"
        ]
    );
    assert!(live.published.iter().any(|alert| alert.id == jam.id && alert.count == 2 && alert.revision > jam.revision));
}

#[test]
fn a_version_1_cursor_replays_its_open_block() {
    let cursor = Cursor::decode(include_str!("frozen/cursor-1.json")).unwrap();
    let (mut scanner, mut detector) = (scanner(&PACK), partition_detector());
    detector.resume(cursor.clone());
    let log = shipped(&[CRASH_START, CEL_FRAMES].concat(), "app", None);
    log.lines()
        .zip(cursor.resume_offset()..)
        .for_each(|(line, offset)| push_record(&mut detector, &mut scanner, line, Some(b"key"), offset));
    assert_eq!(detector.take_tally().records, 3);
    assert_eq!(brief(&correlate(&PACK, detector.take_events(), false).alerts), ["apiserver.cel-panic firing error x1"]);
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let newer = br#"{"version":3,"data":[]}"#;
    let mut correlator = live_correlator(&PACK);
    let errors = [
        Event::decode(newer).unwrap_err(),
        Cursor::decode(str::from_utf8(newer).unwrap()).unwrap_err(),
        correlator.restore("alert/01", Some(newer)).unwrap_err(),
        correlator.restore("novelty", Some(newer)).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("has format version 3")), "{errors:?}");
    assert!(matches!(Event::decode(b"{"), Err(FormatError::Corrupt { .. })));
}
