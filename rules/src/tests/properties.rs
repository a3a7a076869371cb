//! Logs are drawn from the pack's own examples, so every rule and block takes part.

use proptest::prelude::*;

use super::*;

static EXAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let examples = PACK.iter().map(|rule| rule.file.parse().unwrap().remove(0).examples);
    let logs = examples
        .flat_map(|examples| examples.matching.into_iter().chain(examples.no_match))
        .map(|example| example.0.log);
    // These are a whole file or a shipper's record already, and are not wrapped again.
    let is_printed =
        |log: &String| !log.starts_with(['<', '"']) && !log.contains("involvedObject") && !log.contains("\"Action\"");
    let spec = failed_spec("sells", "no stock", 0);
    let suite =
        [SUITE_START.into(), RULE.into(), spec, suite_end(1, 0), suite_end(0, 1), [CRASH_START, CEL_FRAMES].concat()];
    logs.filter(is_printed)
        .map(|log| log.trim_end().to_owned() + "\n")
        .chain(suite.iter().cycle().take(120).cloned())
        .collect()
});

pub(super) fn log() -> impl Strategy<Value = String> {
    let piece = (prop::sample::select(&EXAMPLES[..]), 0..40usize);
    let pieces = prop::collection::vec(
        piece.prop_map(|(log, quiet)| "all is well\n".repeat(quiet.saturating_sub(25)) + &log),
        1..12,
    );
    // The first records of a file are always decoded, and would hide a missing anchor.
    pieces.prop_map(|pieces| "starting\n".repeat(40) + &pieces.concat())
}

fn wrap(log: &str, wrapper: usize, cut: usize) -> String {
    let each = |wrap: &dyn Fn(&str) -> String| log.lines().map(|line| wrap(line) + "\n").collect::<String>();
    let in_pieces = |line: &str| {
        let characters: Vec<char> = line.chars().collect();
        let pieces =
            characters.chunks(cut).map(|piece| format!("2024-03-01T10:00:00Z stderr P {}\n", String::from_iter(piece)));
        pieces.collect::<String>() + "2024-03-01T10:00:00Z stderr F"
    };
    let escape_letters = |line: &str| serde_json::json!({"log": line}).to_string().replace(" o", " \\u006f");
    let colour =
        |line: &str| if line.starts_with('{') { line.to_owned() } else { line.replace("ed ", "\x1b[1med\x1b[0m ") };
    match wrapper {
        0 => log.to_owned(),
        1 => shipped(log, "pod-0", None),
        2 => each(&in_pieces),
        3 => each(&escape_letters),
        4 => each(&colour).replace('\n', "\r\n"),
        5 => shipped(&each(&in_pieces), "pod-0", None),
        _ => format!("{}\n", serde_json::json!({ "log": log })),
    }
}

/// What must not depend on how a log was shipped. Times may come from a wrapper, so the rules over time are left out.
fn essence(report: &Report) -> Vec<(String, Fields, Option<String>, u64)> {
    let timeless = report.alerts.iter().filter(|alert| PACK.get(&alert.rule).unwrap().is_shapeless());
    let key_fields = |alert: &Alert| {
        alert
            .fields
            .clone()
            .into_iter()
            .filter(|(name, _)| PACK.get(&alert.rule).unwrap().group_by.contains(name))
            .collect()
    };
    let mut alerts: Vec<_> =
        timeless.map(|alert| (alert.rule.clone(), key_fields(alert), alert.test.clone(), alert.count)).collect();
    alerts.sort();
    alerts
}

/// The same, less what is found by reading back, which sees neither joined lines nor those before a restart.
fn essence_without_looking_back(mut report: Report) -> Vec<(String, Fields, Option<String>, u64)> {
    report.alerts.retain(|alert| {
        let has_died = alert.fields.get("message").is_some_and(|message| message.starts_with("The test process died"));
        !alert.rule.starts_with("sign.") && !["ci.step-failed", "python.crash"].contains(&&*alert.rule) && !has_died
    });
    essence(&report)
}

fn outcome<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> Vec<String> {
    let mut alerts: Vec<&Alert> = alerts.into_iter().collect();
    alerts.sort_by_key(|alert| alert.id);
    let of = |alert: &Alert| {
        format!("{:?}", (alert.id, &alert.rule, alert.status, &alert.test, &alert.fields, alert.count, alert.caused_by))
    };
    alerts.into_iter().map(of).collect()
}

/// The events of `queues`, each in its order, merged as `turns` say.
pub(super) fn interleave<T>(queues: Vec<Vec<T>>, turns: &[usize]) -> Vec<T> {
    let mut queues: Vec<_> = queues.into_iter().map(Vec::into_iter).collect();
    let count = queues.len();
    let mut merged: Vec<T> = turns.iter().filter_map(|turn| queues[turn % count].next()).collect();
    merged.extend(queues.into_iter().rev().flatten());
    merged
}

#[test]
fn lines_that_fuzzing_found_are_treated_alike_on_both_paths() {
    for line in [
        "[TIMEDOUT]\nthe wait ended\nIn [It] at: a_test.go:1\n",
        "[SKIPPED] in [It] - a_test.go:1\n",
        "1 failed; in 0.02s\n",
        "RERUN tests/cart.qy::test_total\n",
        "Doc-tests shop\n",
        "Attempt #1 Retrying\n",
        "     Running e2e/main.rs (target/debug/deps/shop-b2b0cde252a0fcc0)\n",
        "[1798285108] Till Suite - 2/2 specs.\n",
    ] {
        let log = "starting\n".repeat(40) + line;
        assert_eq!(events(&PACK, "a.log", &log), events(&PLAIN, "a.log", &log));
    }
}

#[test]
fn a_test_file_in_a_klog_header_is_treated_alike_on_both_paths() {
    let klog = "I0301 10:00:00.000000 1 till_test.go:25] waiting";
    for line in [klog.into(), format!("    helper.go:7: {klog}"), format!("{klog}\n    till_test.go:9: no stock")] {
        for wrapper in 0..7 {
            let log = wrap(&format!("{}{line}\n--- FAIL: TestTill (0.01s)\n", "starting\n".repeat(40)), wrapper, 9);
            assert_eq!(events(&PACK, "a.log", &log), events(&PLAIN, "a.log", &log));
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_fast_path_equals_the_plain_one(log in log(), wrapper in 0..7usize, cut in 3..60usize) {
        let log = wrap(&log, wrapper, cut);
        prop_assert_eq!(events(&PACK, "a.log", &log), events(&PLAIN, "a.log", &log));
    }

    #[test]
    fn wrapping_escaping_colouring_and_splitting_change_no_alert(log in log(), wrapper in 1..7usize, cut in 3..60usize) {
        let keeps_lines = [1, 3, 4].contains(&wrapper);
        let alerts = |log: &str| {
            let report = correlate(&PACK, events(&PACK, "a.log", log), true);
            if keeps_lines { essence(&report) } else { essence_without_looking_back(report) }
        };
        prop_assert_eq!(alerts(&wrap(&log, wrapper, cut)), alerts(&log));
    }

    #[test]
    fn batching_changes_no_alert(log in log(), wrapper in 0..6usize, batch in 1..30usize) {
        let log = wrap(&log, wrapper, 20);
        let (mut scanner, mut detector, mut batched) = (scanner(&PACK), file_detector("a.log"), Vec::new());
        for lines in log.split_inclusive('\n').collect::<Vec<_>>().chunks(batch) {
            detector.push_lines(&mut scanner, lines.concat().as_bytes());
            batched.extend(detector.take_events());
        }
        detector.finish(&mut scanner);
        batched.extend(detector.take_events());
        prop_assert_eq!(correlate(&PACK, batched, true).alerts, correlate(&PACK, events(&PACK, "a.log", &log), true).alerts);
    }

    #[test]
    fn the_order_of_arrival_across_streams_changes_no_alert(
        logs in prop::collection::vec(log(), 2..4),
        turns in prop::collection::vec(0..12usize, 60),
    ) {
        let streams = logs.iter().enumerate().map(|(pod, log)| events(&PACK, "a.log", &shipped(log, &format!("pod-{pod}"), Some("1"))));
        let streams: Vec<Vec<Event>> = streams.collect();
        let expected = correlate(&PACK, streams.concat(), false);
        let mut live = Live::new(&PACK);
        for batch in interleave(streams, &turns).chunks(5) {
            live.correlate(batch.to_vec(), None);
            live.restart_correlator();
        }
        live.correlator.end_input(live.now_ms);
        live.now_ms += MINUTE;
        live.correlate(Vec::new(), None);
        // What was published on the way and taken back is no part of a scan.
        let standing = live.alerts().into_iter().filter(|alert| alert.status == Status::Firing || expected.alerts.iter().any(|other| other.id == alert.id));
        prop_assert_eq!(outcome(standing), outcome(&expected.alerts));
    }

    #[test]
    fn a_detector_that_resumes_from_its_cursor_loses_and_repeats_nothing(
        logs in prop::collection::vec((log(), 0..3usize), 1..4),
        turns in prop::collection::vec(0..12usize, 400),
        interval in 1..40usize,
    ) {
        let of_pod = |(pod, (log, wrapper)): (usize, &(String, usize))| {
            shipped(&wrap(log, wrapper * 2, 40), &format!("pod-{pod}"), None).lines().map(str::to_owned).collect()
        };
        let records: Vec<String> = interleave(logs.iter().enumerate().map(of_pod).collect(), &turns);
        let read = |interval: usize| {
            let (mut scanner, mut detector, mut all, mut counted) = (scanner(&PACK), partition_detector(), Vec::new(), 0);
            for (offset, record) in records.iter().enumerate() {
                push_record(&mut detector, &mut scanner, record, Some(b"key"), offset as u64);
                if offset % interval == interval - 1 {
                    detector.decode_steps(&mut scanner);
                    all.extend(detector.take_events());
                    counted += detector.take_tally().records;
                    let cursor = Cursor::decode(&detector.cursor().unwrap().encode()).unwrap();
                    detector = partition_detector();
                    detector.resume(cursor.clone());
                    for again in cursor.resume_offset()..cursor.next_offset() {
                        push_record(&mut detector, &mut scanner, &records[again as usize], Some(b"key"), again);
                    }
                }
            }
            detector.finish(&mut scanner);
            all.extend(detector.take_events());
            (essence_without_looking_back(correlate(&PACK, all, true)), counted + detector.take_tally().records)
        };
        prop_assert_eq!(read(interval), read(usize::MAX));
    }

    #[test]
    fn damaged_input_causes_no_panic_and_the_next_line_is_read(log in log(), wrapper in 0..7usize, damage in prop::collection::vec(any::<(usize, u8)>(), 1..40)) {
        let mut bytes = wrap(&log, wrapper, 20).into_bytes();
        let length = bytes.len();
        damage.into_iter().for_each(|(at, byte)| bytes[at % length] = byte);
        bytes.push(b'\n');
        bytes.extend(shipped(&[CRASH_START, CEL_FRAMES].concat(), "last-pod", Some("last-run")).bytes());
        let (mut scanner, mut detector) = (scanner(&PACK), file_detector("a.log"));
        detector.push_lines(&mut scanner, &bytes);
        detector.finish(&mut scanner);
        prop_assert!(correlate(&PACK, detector.take_events(), true).alerts.iter().any(|alert| alert.source.labels.pod.as_deref() == Some("last-pod")));
    }
}
