//! Tests of the engine as a whole, and what they share.

mod controllers;
mod deaths;
mod formats;
mod go_test;
mod identity;
mod links;
mod live;
mod pack;
mod pressure;
mod properties;
mod quiet_specs;
mod run_records;
mod runners;
mod scatter;
mod shapes;
mod signs;
mod suites;
mod workloads;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use proptest::test_runner::{Config, RngSeed};

use crate::batch::SHORT_LOG_MODIFIED_MS as MODIFIED_MS;
use crate::*;

const BUDGET: usize = 32 << 20;
const MINUTE: i64 = 60_000;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

static PACK: LazyLock<Arc<RuleSet>> = LazyLock::new(|| with_rules(""));

/// The pack with no shortcuts: every line is decoded and shown to every matcher.
static PLAIN: LazyLock<Arc<RuleSet>> =
    LazyLock::new(|| Arc::new(RuleSet::load(&RuleChanges::default()).unwrap().without_anchors()));

/// The pack, and the rules in `yaml`.
fn with_rules(yaml: &str) -> Arc<RuleSet> {
    let changes = RuleChanges { files: vec![RuleFile::new("test.yaml", yaml)], ..RuleChanges::default() };
    let report = |errors: Vec<Diagnostic>| errors.iter().map(|error| format!("{error}\n")).collect::<String>();
    Arc::new(RuleSet::load(&changes).unwrap_or_else(|errors| panic!("{}", report(errors))))
}

fn settings() -> CorrelatorSettings {
    CorrelatorSettings { scope: vec!["cluster".into()], budget_bytes: BUDGET }
}

fn scanner(rules: &Arc<RuleSet>) -> Scanner {
    Scanner::new(rules.clone(), DetectorSettings::default())
}

fn file_detector(path: &str) -> Detector {
    Detector::new(Origin::File { path: path.into(), modified_ms: MODIFIED_MS }, Default::default(), BUDGET)
}

fn events(rules: &Arc<RuleSet>, path: &str, log: &str) -> Vec<Event> {
    let (mut scanner, mut detector) = (scanner(rules), file_detector(path));
    detector.push_lines(&mut scanner, log.as_bytes());
    detector.finish(&mut scanner);
    detector.take_events()
}

fn correlate(rules: &Arc<RuleSet>, events: Vec<Event>, all: bool) -> Report {
    let mut correlator = BatchCorrelator::new(&Setup::of_rules(rules.clone()), settings());
    correlator.push_all(events);
    correlator.finish(JobEnd::Unknown, all, Default::default())
}

fn live_correlator(rules: &Arc<RuleSet>) -> LiveCorrelator {
    LiveCorrelator::new(&Setup::of_rules(rules.clone()), settings())
}

fn scan(rules: &Arc<RuleSet>, logs: &[&str]) -> Report {
    correlate(
        rules,
        logs.iter().enumerate().flat_map(|(index, log)| events(rules, &format!("{index}.log"), log)).collect(),
        false,
    )
}

/// Each alert as `rule status severity xCOUNT`, in order.
fn brief<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> Vec<String> {
    let mut lines: Vec<_> = alerts
        .into_iter()
        .map(|alert| format!("{} {} {} x{}", alert.rule, alert.status, alert.severity, alert.count))
        .collect();
    lines.sort();
    lines
}

/// A line logged `seconds` after ten o'clock.
fn at(seconds: u32, text: &str) -> String {
    format!("2024-03-01T{:02}:{:02}:{:02}Z {text}\n", 10 + seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// `log` as Fluent Bit ships it from `pod`.
fn shipped(log: &str, pod: &str, run: Option<&str>) -> String {
    let labels: BTreeMap<_, _> = run.map(|run| ("prow.k8s.io/build-id", run)).into_iter().collect();
    let kubernetes =
        serde_json::json!({"pod_name": pod, "namespace_name": "ci", "container_name": "main", "labels": labels});
    log.lines()
        .map(|line| format!("{}\n", serde_json::json!({"log": line, "_p": "F", "kubernetes": kubernetes})))
        .collect()
}

const RULE: &str = "------------------------------\n";
const SUITE_START: &str = "Running Suite: Shop - /src/shop\n";

fn failed_spec(name: &str, message: &str, seconds: u32) -> String {
    let time = format!("03/01/24 10:{:02}:{:02}.000", seconds / 60, seconds % 60);
    format!(
        "• [FAILED] [1.000 seconds]\nShop [It] {name}\n/src/shop_test.go:10\n\n  [FAILED] {message}\n  In [It] at: /src/shop_test.go:12 @ {time}\n{RULE}"
    )
}

fn suite_end(failed: u32, flaked: u32) -> String {
    format!(
        "{} -- 5 Passed | {failed} Failed | {flaked} Flaked | 0 Pending | 0 Skipped\n",
        if failed == 0 { "SUCCESS!" } else { "FAIL!" }
    )
}

const CRASH_START: &str = "panic: runtime error: index out of range [3] with length 3\n\ngoroutine 7 [running]:\nexample.com/shop.pick(0x1)\n\t/src/pick.go:10 +0x1\n";
const CEL_FRAMES: &str = "github.com/google/cel-go/interpreter.(*evalBinary).Eval(0x1)\n\t/go/cel/interpretable.go:400 +0x2\ncreated by example.com/shop.serve\n";

/// One partition and its correlator, with a clock that the test moves.
struct Live {
    rules: Arc<RuleSet>,
    scanner: Scanner,
    detector: Detector,
    correlator: LiveCorrelator,
    changelog: BTreeMap<String, Vec<u8>>,
    offset: u64,
    key: Option<&'static [u8]>,
    now_ms: i64,
    published: Vec<Alert>,
    runs: Vec<RunUpdate>,
    losses: Losses,
    released: Vec<Id>,
}

fn partition_detector() -> Detector {
    Detector::new(Origin::Partition { topic: "logs".into(), partition: 0 }, Default::default(), BUDGET)
}

fn push_record(detector: &mut Detector, scanner: &mut Scanner, value: &str, key: Option<&[u8]>, offset: u64) {
    let record =
        Record { value: value.as_bytes(), key, offset, timestamp_ms: Some(MODIFIED_MS), headers: &Default::default };
    detector.push_record(scanner, &record);
}

impl Live {
    fn new(rules: &Arc<RuleSet>) -> Live {
        Live {
            rules: rules.clone(),
            scanner: scanner(rules),
            detector: partition_detector(),
            correlator: live_correlator(rules),
            changelog: BTreeMap::new(),
            offset: 0,
            key: Some(b"key"),
            now_ms: MODIFIED_MS,
            published: Vec::new(),
            runs: Vec::new(),
            losses: Losses::default(),
            released: Vec::new(),
        }
    }

    fn send(&mut self, log: &str) {
        for line in log.lines() {
            push_record(&mut self.detector, &mut self.scanner, line, self.key, self.offset);
            self.offset += 1;
        }
        self.wait(0);
    }

    /// Lets `ms` pass with the input caught up.
    fn wait(&mut self, ms: i64) {
        self.now_ms += ms;
        self.detector.tick(&mut self.scanner, self.now_ms, true);
        self.detector.decode_steps(&mut self.scanner);
        let events = self.detector.take_events();
        self.correlate(events, Some(self.now_ms));
    }

    fn correlate(&mut self, events: Vec<Event>, caught_up_to_ms: Option<i64>) {
        events.iter().for_each(|event| self.correlator.push(Event::decode(&event.encode()).unwrap(), self.now_ms));
        self.correlator.tick(self.now_ms, caught_up_to_ms);
        let output = self.correlator.take_output(self.now_ms, false);
        for Published { alert, .. } in output.alerts {
            assert!(
                self.published.iter().all(|earlier| earlier.id != alert.id || earlier.revision < alert.revision),
                "{alert:?}"
            );
            self.published.push(alert);
        }
        self.runs.extend(output.runs);
        self.losses.add(output.losses);
        self.released.extend(output.released);
        for (key, value) in self.correlator.take_changes() {
            self.changelog.remove(&key);
            self.changelog.extend(value.map(|value| (key, value)));
        }
    }

    fn restart_correlator(&mut self) {
        self.correlator = live_correlator(&self.rules);
        self.changelog.iter().for_each(|(key, value)| self.correlator.restore(key, Some(value)).unwrap());
    }

    /// The last revision of each alert.
    fn alerts(&self) -> Vec<&Alert> {
        self.published.iter().map(|alert| (alert.id, alert)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    fn brief(&self) -> Vec<String> {
        brief(self.alerts())
    }
}
