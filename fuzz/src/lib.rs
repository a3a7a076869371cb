//! What the fuzz targets share: the engine, set up once, and the promises that hold for any input.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use flakewatch_parsers::{Block, Blocks, Envelope, Grammars, Line, Position};
use flakewatch_rules::{
    Alert, BatchCorrelator, CorrelatorSettings, Detector, DetectorSettings, Diagnostic, Event, JobEnd, LiveCorrelator,
    Origin, Record, Report, RuleChanges, RuleFile, RuleSet, Scanner, Setup, printable,
};

pub const NOW_MS: i64 = 1_735_689_599_000;
pub const AMPLE_BUDGET: usize = 32 << 20;

pub static PACK: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(RuleSet::load(&RuleChanges::default()).expect("the pack loads")));

pub struct Engine {
    pub rules: Arc<RuleSet>,
    scanner: Scanner,
}

impl Engine {
    pub fn new(rules: RuleSet) -> Engine {
        let rules = Arc::new(rules);
        Engine { scanner: Scanner::new(rules.clone(), DetectorSettings::default()), rules }
    }

    /// A scanner adapts to what it has read, so each input gets a new one and can be replayed alone.
    pub fn scanner(&self) -> Scanner {
        self.scanner.clone()
    }

    pub fn correlator(&self, budget_bytes: usize) -> LiveCorrelator {
        LiveCorrelator::new(&Setup::of_rules(self.rules.clone()), settings(budget_bytes))
    }

    pub fn detect(&self, file: &[u8]) -> Vec<Event> {
        let (mut scanner, mut detector) = (self.scanner(), file_detector());
        detector.push_lines(&mut scanner, file);
        detector.finish(&mut scanner);
        detector.take_events()
    }

    pub fn report(&self, events: Vec<Event>) -> Report {
        let mut correlator = BatchCorrelator::new(&Setup::of_rules(self.rules.clone()), settings(AMPLE_BUDGET));
        correlator.push_all(events);
        let report = correlator.finish(JobEnd::Unknown, true, Default::default());
        report.alerts.iter().for_each(check_alert);
        check_causes(&report.alerts);
        report
    }
}

fn settings(budget_bytes: usize) -> CorrelatorSettings {
    CorrelatorSettings { scope: vec!["cluster".into()], budget_bytes }
}

/// The rules in `yaml`, without the pack.
pub fn load_alone(yaml: &str) -> Result<RuleSet, Vec<Diagnostic>> {
    let files = vec![RuleFile::new("fuzz.yaml", yaml)];
    RuleSet::load(&RuleChanges { files, disable: vec!["*".into()], ..RuleChanges::default() })
}

pub fn file_detector() -> Detector {
    Detector::new(Origin::File { path: "fuzz.log".into(), modified_ms: NOW_MS }, Default::default(), AMPLE_BUDGET)
}

pub fn partition_detector(budget_bytes: usize) -> Detector {
    Detector::new(Origin::Partition { topic: "logs".into(), partition: 0 }, Default::default(), budget_bytes)
}

pub fn push_record(detector: &mut Detector, scanner: &mut Scanner, value: &[u8], offset: u64) {
    let record = Record { value, key: Some(b"key"), offset, timestamp_ms: Some(NOW_MS), headers: &Default::default };
    detector.push_record(scanner, &record);
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}

/// The blocks of `log`, with each line shown to the grammars that `grammars_of` it gives.
pub fn assemble(log: &str, grammars_of: impl Fn(&str) -> Grammars) -> Vec<Block> {
    let (mut blocks, mut ended) = (Blocks::default(), Vec::new());
    for (number, text) in (1..).zip(log.lines()) {
        Line::with(text, |line| {
            let position = Position::in_file(number, number);
            blocks.push(&Envelope::default(), line, position, grammars_of(line.text), &mut ended);
        });
    }
    blocks.finish(&mut ended);
    assert!(blocks.is_idle() && blocks.bytes() == 0);
    ended
}

/// An alert is safe to print, and its own readers can read it.
pub fn check_alert(alert: &Alert) {
    let texts = [&alert.summary].into_iter().chain(&alert.test).chain(alert.fields.values()).chain(&alert.evidence);
    for text in texts {
        assert_eq!(printable(text), text.as_str(), "an alert holds a control character");
    }
    assert!(alert.first_seen <= alert.last_seen, "{alert:?}");
    let json = serde_json::to_string(alert).expect("an alert can be written");
    serde_json::from_str::<Alert>(&json).unwrap_or_else(|error| panic!("{error} in {json}"));
}

fn check_causes(alerts: &[Alert]) {
    let causes: BTreeMap<_, _> = alerts.iter().map(|alert| (alert.id, alert.caused_by)).collect();
    assert_eq!(causes.len(), alerts.len(), "two alerts share an id");
    for alert in alerts {
        let chain = std::iter::successors(alert.caused_by, |id| *causes.get(id).expect("a cause is reported"));
        assert!(chain.take(alerts.len()).count() < alerts.len(), "the causes of {} form a circle", alert.rule);
    }
}
