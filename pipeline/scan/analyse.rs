//! From paths to reports: detectors on any number of threads, then one correlator a run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use flakewatch_parsers::OwnedLabels;
use flakewatch_rules::{
    Baseline, BatchCorrelator, CorrelatorSettings, DetectorSettings, Event, JobEnd, Scanner, Setup,
};
use jiff::Timestamp;

use super::detect::{Message, Reader, Watcher};
use super::inputs::{self, Input};
use super::notices::Notices;
use super::ordered;
use super::plain::read_lines;
use super::progress::Progress;
use crate::config::Config;
use crate::report::{Analysis, Findings};

#[derive(Default)]
pub struct Options<'a> {
    /// Keep `info` and superseded alerts.
    pub all: bool,
    /// Every path is a run of its own.
    pub each: bool,
    pub threads: usize,
    pub job_end: JobEnd,
    /// Logs of passing runs.
    pub baseline: &'a [PathBuf],
    /// Sees the text as it is read. With one, there are no threads and no progress bar.
    pub watcher: Option<Watcher<'a>>,
}

/// Paths that are analysed together.
struct Run {
    name: Option<String>,
    labels: OwnedLabels,
}

pub fn analyse(paths: &[PathBuf], config: &Config, setup: &Setup, options: Options<'_>) -> Result<Findings> {
    let labels = config.source_labels()?;
    // The budget is not divided among threads, since evictions would then depend on their number.
    let scanner = Scanner::new(setup.rules.clone(), detector_settings(config, &options)?);
    let mut reader = Reader::new(scanner, config.memory_bytes() / 2);
    let settings = correlator_settings(config)?;

    let mut notices = Notices::default();
    let mut runs = Vec::new();
    let mut jobs: Vec<(usize, Input)> = Vec::new();
    for paths in paths.chunks(if options.each { 1 } else { usize::MAX }) {
        let name = options.each.then(|| inputs::name_of(&paths[0]));
        jobs.extend(
            inputs::list(paths, &mut |notice| notices.add(notice)).into_iter().map(|input| (runs.len(), input)),
        );
        runs.push(Run {
            labels: OwnedLabels { run: labels.run.clone().or(name.as_deref().map(run_label)), ..labels.clone() },
            name,
        });
    }

    let progress = match options.watcher {
        Some(_) => Progress::default(),
        None => Progress::on_terminal(jobs.iter().map(|(_, input)| input.bytes).sum()),
    };
    let now = Timestamp::now();
    let mut collector = Collector {
        runs: &runs,
        setup,
        settings,
        job_end: options.job_end,
        all: options.all,
        now,
        correlator: None,
        analyses: Vec::new(),
    };
    let mut consume = |job: usize, message| match message {
        Message::Events(events) => collector.correlator_of(jobs[job].0).push_all(events),
        Message::Notice(notice) => progress.suspend(|| notices.add(notice)),
    };
    let read = |reader: &mut Reader, job: usize, watcher: Watcher<'_>, send: &mut dyn FnMut(Message)| {
        let (run, input) = &jobs[job];
        reader.read(input, &runs[*run].labels, &progress, watcher, send)
    };
    let threads = options.threads.min(jobs.len());
    reader.has_spare_thread = options.threads >= 2 * threads && options.watcher.is_none();
    if threads > 1 && options.watcher.is_none() {
        let produce = |reader: &mut Reader, job, send: &mut dyn FnMut(Message, usize)| {
            let mut send = |message| {
                let bytes = size_in_queue(&message);
                send(message, bytes);
            };
            read(reader, job, &mut |_, _| Ok(()), &mut send).expect("only a watcher can fail");
        };
        ordered::run(jobs.len(), vec![reader; threads], config.memory_bytes() / 4, produce, consume);
    } else {
        let mut ignore = |_: &str, _: &[u8]| Ok(());
        let watcher: Watcher<'_> = match options.watcher {
            Some(watcher) => watcher,
            None => &mut ignore,
        };
        for job in 0..jobs.len() {
            read(&mut reader, job, watcher, &mut |message| consume(job, message))?;
        }
    }
    drop(progress);

    collector.finish_before(runs.len());
    for analysis in &collector.analyses {
        for (reason, count) in analysis.report.losses.by_reason() {
            notices.count(reason, analysis.name.as_deref().unwrap_or("this scan"), count);
        }
    }
    Ok(Findings { analyses: collector.analyses, coverage: notices.finish() })
}

/// With no transactions to buffer, there is more room than in a replica.
pub fn correlator_settings(config: &Config) -> Result<CorrelatorSettings> {
    Ok(CorrelatorSettings { budget_bytes: config.memory_bytes() / 8 * 3, ..config.correlator_settings()? })
}

pub fn detector_settings(config: &Config, options: &Options<'_>) -> Result<DetectorSettings> {
    let (settings, mut baseline) = (config.detector_settings()?, Baseline::default());
    for path in options.baseline {
        let mut learn = |_: &str, lines: &[u8]| {
            baseline.learn_from(&settings, lines);
            Ok(())
        };
        read_lines(path, &mut learn).context("cannot use the baseline")?;
    }
    let baseline = (!options.baseline.is_empty()).then(|| Arc::new(baseline));
    Ok(DetectorSettings { baseline, explains_endings: options.job_end == JobEnd::Failed, ..settings })
}

/// Labels are cut short at their end, and paths differ at theirs.
fn run_label(path: &str) -> String {
    const MAX_BYTES: usize = 250;
    path[path.ceil_char_boundary(path.len().saturating_sub(MAX_BYTES))..].to_owned()
}

fn size_in_queue(message: &Message) -> usize {
    const NOTICE_BYTES: usize = 512;
    match message {
        Message::Events(events) => events.iter().map(Event::bytes).sum(),
        Message::Notice(_) => NOTICE_BYTES,
    }
}

/// Correlates one run after another, so that only one correlator is alive at a time.
struct Collector<'a> {
    runs: &'a [Run],
    setup: &'a Setup,
    settings: CorrelatorSettings,
    job_end: JobEnd,
    all: bool,
    now: Timestamp,
    /// Of the first run that has no analysis yet.
    correlator: Option<BatchCorrelator>,
    analyses: Vec<Analysis>,
}

impl Collector<'_> {
    fn correlator_of(&mut self, run: usize) -> &mut BatchCorrelator {
        self.finish_before(run);
        let correlator = self.take_correlator();
        self.correlator.insert(correlator)
    }

    fn take_correlator(&mut self) -> BatchCorrelator {
        self.correlator.take().unwrap_or_else(|| BatchCorrelator::new(self.setup, self.settings.clone()))
    }

    fn finish_before(&mut self, end: usize) {
        for run in &self.runs[self.analyses.len()..end] {
            let report = self.take_correlator().finish(self.job_end, self.all, self.now);
            self.analyses.push(Analysis { name: run.name.clone(), report });
        }
    }
}
