//! Specs that pass cost the correlator next to nothing, and leaving them out changes no result.

use proptest::prelude::*;

use super::properties::{interleave, log};
use super::*;

/// Fifteen specs run each second.
fn time_of(spec: usize) -> String {
    format!("03/01/24 10:{:02}:{:02}.000", spec / 900, spec / 15 % 60)
}

fn steps_of(spec: usize) -> String {
    format!("Shop sells {spec}\n  STEP: filling shelf {spec} @ {}\n  waiting\n", time_of(spec))
}

fn passed_spec(spec: usize) -> String {
    let clean_up = format!("  STEP: Destroying namespace \"shop-{spec}\" for this suite. @ {}\n", time_of(spec + 1));
    format!("{}{clean_up}• [0.100 seconds]\n{RULE}", steps_of(spec))
}

fn keyed(log: &str, pod: usize) -> Vec<(String, String)> {
    let pod = format!("pod-{pod}");
    shipped(log, &pod, Some(&pod)).lines().map(|record| (pod.clone(), record.to_owned())).collect()
}

/// The events of `records`, taken after every `batch` of them.
fn read(rules: &Arc<RuleSet>, records: &[(String, String)], batch: usize) -> Vec<Event> {
    let (mut scanner, mut detector, mut all) = (scanner(rules), partition_detector(), Vec::new());
    for (offset, (key, value)) in records.iter().enumerate() {
        push_record(&mut detector, &mut scanner, value, Some(key.as_bytes()), offset as u64);
        if offset % batch == batch - 1 {
            detector.decode_steps(&mut scanner);
            all.extend(detector.take_events());
        }
    }
    detector.finish(&mut scanner);
    [all, detector.take_events()].concat()
}

#[test]
fn a_thousand_passing_specs_give_few_events_and_the_failure_keeps_its_step() {
    let [before, after] = [0..1000, 1100..2100].map(|specs| specs.map(passed_spec).collect::<String>());
    let failed = steps_of(1000) + &failed_spec("sells", "no stock", 70);
    let log = [SUITE_START, RULE, &before, &failed, &after, &suite_end(1, 0)].concat();
    for events in [read(&PACK, &keyed(&log, 0), usize::MAX), events(&PACK, "a.log", &log)] {
        assert!(events.len() < 25, "{}", events.len());
        let alerts = correlate(&PACK, events, false).alerts;
        assert_eq!(brief(&alerts), ["ginkgo.spec-failed firing error x1"]);
        assert_eq!(alerts[0].fields["step"], "filling shelf 1000");
    }
}

fn suite() -> impl Strategy<Value = String> {
    let spec = prop_oneof![
        6 => (0..2000usize).prop_map(passed_spec),
        1 => (0..2000usize).prop_map(|spec| steps_of(spec) + &failed_spec(&format!("sells {spec}"), "no stock", 70)),
        1 => (log(), 0..2000usize).prop_map(|(log, spec)| log + &passed_spec(spec)),
    ];
    let end = prop::sample::select(vec![String::new(), steps_of(7), suite_end(0, 0), suite_end(1, 0)]);
    (prop::collection::vec(spec, 1..12), end)
        .prop_map(|(specs, end)| [SUITE_START, RULE, &specs.concat(), &end].concat())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn on_kafka_the_fast_path_equals_telling_every_line_at_once(
        suites in prop::collection::vec(suite(), 1..4),
        turns in prop::collection::vec(0..12usize, 300),
        batch in 1..400usize,
    ) {
        let records = interleave(suites.iter().enumerate().map(|(pod, log)| keyed(log, pod)).collect(), &turns);
        let [fast, plain] = [read(&PACK, &records, batch), read(&PLAIN, &records, 1)].map(|events| correlate(&PACK, events, true));
        prop_assert_eq!(fast.alerts, plain.alerts);
        prop_assert_eq!(fast.runs, plain.runs);
    }
}
