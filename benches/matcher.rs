//! The matcher's parts, in memory: `cargo bench --bench matcher`.

mod corpus;

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use flakewatch_rules::{
    Detector, DetectorSettings, Origin, Prefilter, Record, RuleChanges, RuleFile, RuleSet, Scanner,
};

const BUDGET_BYTES: usize = 64 << 20;
const LINES_PER_CHUNK: usize = 500;

fn load(files: &[RuleFile]) -> Arc<RuleSet> {
    Arc::new(RuleSet::load(&RuleChanges { files: files.to_vec(), ..RuleChanges::default() }).expect("valid rules"))
}

/// Times `read` on a new copy of `state` each time, since a prefilter adapts to what it has read.
fn measure<S: Clone, T>(criterion: &mut Criterion, name: &str, bytes: usize, state: &S, read: impl Fn(&mut S) -> T) {
    let (group, name) = name.split_once('/').expect("group/name");
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::BytesDecimal(bytes as u64));
    group.bench_function(name, |bencher| bencher.iter_batched_ref(|| state.clone(), &read, BatchSize::LargeInput));
}

fn prefilter(criterion: &mut Criterion, name: &str, rules: &RuleSet, log: &str) {
    let lines: Vec<&str> = log.lines().collect();
    measure(criterion, name, log.len(), &Prefilter::new(corpus::anchors(rules)), |prefilter| {
        let mut hits = 0;
        lines.iter().for_each(|line| prefilter.find(line.as_bytes(), |_, _| hits += 1));
        hits
    });
}

fn file(criterion: &mut Criterion, name: &str, scanner: &Scanner, log: &str) {
    let lines: Vec<&str> = log.split_inclusive('\n').collect();
    let chunks: Vec<String> = lines.chunks(LINES_PER_CHUNK).map(<[&str]>::concat).collect();
    measure(criterion, name, log.len(), scanner, |scanner| {
        let origin = Origin::File { path: "bench.log".into(), modified_ms: 1_735_689_599_000 };
        let mut detector = Detector::new(origin, Default::default(), BUDGET_BYTES);
        for chunk in &chunks {
            detector.push_lines(scanner, chunk.as_bytes());
            black_box(detector.take_events());
        }
    });
}

fn partition(criterion: &mut Criterion, name: &str, scanner: &Scanner, log: &str) {
    let records = corpus::ship(log);
    measure(criterion, name, records.iter().map(|shipped| shipped.record.len()).sum(), scanner, |scanner| {
        let origin = Origin::Partition { topic: "logs".into(), partition: 0 };
        let mut detector = Detector::new(origin, Default::default(), BUDGET_BYTES);
        for (offset, shipped) in (0..).zip(&records) {
            let (value, key) = (shipped.record.as_bytes(), Some(shipped.pod.as_bytes()));
            let record = Record { value, key, offset, timestamp_ms: None, headers: &Default::default };
            detector.push_record(scanner, &record);
        }
        detector.take_events()
    });
}

fn matcher(criterion: &mut Criterion) {
    let [healthy, storm] = ["healthy", "storm"].map(|name| corpus::recorded(name).expect("the recorded logs"));
    let extra = [RuleFile::new("extra.yaml", corpus::extra_rules(&healthy, 1000))];
    let pack = load(&[]);
    let scanner = Scanner::new(pack.clone(), DetectorSettings::default());
    let failures = ["cel-race", "csi-mock", "namespace-teardown"].map(|name| {
        let path = format!("{}/pipeline/demo/samples/{name}.log", env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(path).expect("the demo's samples")
    });

    prefilter(criterion, "prefilter/pack", &pack, &healthy);
    prefilter(criterion, "prefilter/1000-more-rules", &load(&extra), &healthy);
    file(criterion, "file/healthy", &scanner, &healthy);
    file(criterion, "file/storm", &scanner, &storm);
    file(criterion, "file/failed-tests", &scanner, &failures.concat().repeat(100));
    partition(criterion, "partition/healthy", &scanner, &healthy);
    partition(criterion, "partition/storm", &scanner, &storm);
    criterion.bench_function("load/pack", |bencher| bencher.iter(|| load(&[])));
    criterion.bench_function("load/1000-more-rules", |bencher| bencher.iter(|| load(&extra)));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1));
    targets = matcher
}
criterion_main!(benches);
