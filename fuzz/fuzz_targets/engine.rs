//! Any log goes through both stages, as a file and as a partition whose readers keep being restarted.
#![no_main]

use std::collections::BTreeMap;

use flakewatch_fuzz::{AMPLE_BUDGET, NOW_MS, PACK, check_alert, lines, partition_detector, push_record};
use flakewatch_rules::{Cursor, Event, Id, Published};

const BATCHES: usize = 3;
/// The pause after a batch: within a block's silence, past it, and past every expiry.
const PAUSES_MS: [i64; 3] = [100, 3000, 86_400_000];

/// The second stage, of which only what is stored outlives a batch.
#[derive(Default)]
struct Topics {
    changelog: BTreeMap<String, Option<Vec<u8>>>,
    revisions: BTreeMap<Id, u64>,
}

impl Topics {
    fn correlate(&mut self, events: Vec<Event>, now_ms: i64, budget_bytes: usize) {
        let mut correlator = PACK.correlator(budget_bytes);
        for (key, value) in &self.changelog {
            correlator.restore(key, value.as_deref()).expect("its own state can be read");
        }
        for event in events {
            let stored = Event::decode(&event.encode()).expect("its own event can be read");
            assert_eq!(stored, event);
            correlator.push(stored, now_ms);
        }
        correlator.tick(now_ms, Some(now_ms));
        for Published { alert, .. } in correlator.take_output(now_ms, true).alerts {
            check_alert(&alert);
            let earlier = self.revisions.insert(alert.id, alert.revision);
            assert!(earlier < Some(alert.revision), "revision {earlier:?} came before {alert:?}");
        }
        self.changelog.extend(correlator.take_changes());
    }
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    PACK.report(PACK.detect(log));

    let budget_bytes = if log.len().is_multiple_of(4) { 4096 } else { AMPLE_BUDGET };
    let records: Vec<&[u8]> = lines(log).collect();
    let (mut scanner, mut topics, mut now_ms) = (PACK.scanner(), Topics::default(), NOW_MS);
    let (mut cursor, mut counted) = (None::<Cursor>, 0);
    for batch in 1..=BATCHES {
        let mut detector = partition_detector(budget_bytes);
        let start = cursor.as_ref().map_or(0, Cursor::resume_offset);
        cursor.into_iter().for_each(|cursor| detector.resume(cursor));
        for offset in start..(records.len() * batch / BATCHES) as u64 {
            push_record(&mut detector, &mut scanner, records[offset as usize], offset);
        }
        detector.tick(&mut scanner, now_ms, true);
        now_ms += PAUSES_MS[(log.len() / batch) % PAUSES_MS.len()];
        detector.tick(&mut scanner, now_ms, true);
        detector.decode_steps(&mut scanner);
        topics.correlate(detector.take_events(), now_ms, budget_bytes);
        counted += detector.take_tally().records;
        cursor = detector.cursor().map(|cursor| Cursor::decode(&cursor.encode()).expect("its own cursor can be read"));
    }
    assert_eq!(counted, records.len() as u64, "each record counts once");
});
