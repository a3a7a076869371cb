//! Each line is a cursor, an event, or a state entry after its key. What is accepted can be used and stored again.
#![no_main]

use flakewatch_fuzz::{AMPLE_BUDGET, NOW_MS, PACK, lines, partition_detector, push_record};
use flakewatch_rules::{Cursor, Event};

const DAY_MS: i64 = 86_400_000;

fn resume(cursor: Cursor) {
    assert_eq!(Cursor::decode(&cursor.encode()).as_ref(), Ok(&cursor));
    let (mut scanner, mut detector) = (PACK.scanner(), partition_detector(AMPLE_BUDGET));
    detector.resume(cursor.clone());
    push_record(&mut detector, &mut scanner, b"panic: again", cursor.resume_offset());
    detector.tick(&mut scanner, NOW_MS, true);
    detector.take_events();
    assert!(detector.cursor().is_some());
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut correlator, mut events) = (PACK.correlator(AMPLE_BUDGET), Vec::new());
    for line in lines(input).filter_map(|line| str::from_utf8(line).ok()) {
        if let Ok(cursor) = Cursor::decode(line) {
            resume(cursor);
        } else if let Ok(event) = Event::decode(line.as_bytes()) {
            assert_eq!(Event::decode(&event.encode()).as_ref(), Ok(&event));
            events.push(event);
        } else if let Some((key, value)) = line.split_once(' ') {
            let _refusal = correlator.restore(key, Some(value.as_bytes()));
        }
    }
    correlator.open_alerts(NOW_MS);
    events.into_iter().for_each(|event| correlator.push(event, NOW_MS));
    for now_ms in [NOW_MS, NOW_MS + DAY_MS] {
        correlator.tick(now_ms, Some(now_ms));
        correlator.take_output(now_ms, true);
        let mut successor = PACK.correlator(AMPLE_BUDGET);
        for (key, value) in correlator.snapshot() {
            successor.restore(&key, Some(&value)).expect("its own state can be read");
        }
    }
});
