//! `scan --from-topic`: what `run` would make of the logs that Kafka holds, as a report.

use anyhow::Result;
use flakewatch_rules::{BatchCorrelator, Detector, Origin, Scanner, Setup};
use jiff::Timestamp;

use super::analyse::{Options, correlator_settings, detector_settings};
use super::notices::{Notice, Notices, say};
use crate::config::{Config, StartFrom};
use crate::kafka::LogReader;
use crate::report::{Analysis, Coverage, Findings, counted};
use crate::service::SCATTERED_STREAM;

/// Each hand-over ends the folding of repeats.
const BATCH_EVENTS: usize = 128;

pub fn analyse(
    topics: &[String],
    from: StartFrom,
    config: &Config,
    setup: &Setup,
    options: &Options<'_>,
) -> Result<Findings> {
    let mut scanner = Scanner::new(setup.rules.clone(), detector_settings(config, options)?);
    let mut correlator = BatchCorrelator::of_topics(setup, correlator_settings(config)?);
    let labels = config.topic_labels()?;
    let mut reader = LogReader::new(config, topics, from)?;

    // The open blocks of all partitions share one budget, since most need none of it.
    let (budget, mut open_bytes) = (config.memory_bytes() / 4, 0);
    let mut detectors = Vec::new();
    for partition in &reader.partitions {
        let origin = Origin::Partition { topic: partition.topic.clone(), partition: partition.number };
        let mut detector = Detector::new(origin, labels.of(&partition.topic), budget / reader.partitions.len());
        detector.set_budget(budget);
        detectors.push(detector);
    }
    let read = reader.read(&mut |index, record| {
        let detector = &mut detectors[index];
        open_bytes -= detector.open_bytes();
        detector.push_record(&mut scanner, record);
        open_bytes += detector.open_bytes();
        if detector.pending_events() >= BATCH_EVENTS {
            correlator.push_all(detector.take_events());
        }
        while open_bytes > budget
            && let Some(fullest) = detectors.iter_mut().max_by_key(|detector| detector.open_bytes())
        {
            open_bytes -= fullest.open_bytes();
            fullest.end_oldest_block(&mut scanner);
            open_bytes += fullest.open_bytes();
        }
    });

    // Before any partition is seen to end, or what follows in another would count as absent.
    detectors.iter_mut().for_each(|detector| correlator.push_all(detector.take_events()));
    let mut notices = Notices::default();
    for (mut detector, partition) in detectors.into_iter().zip(&reader.partitions) {
        detector.finish(&mut scanner);
        correlator.push_all(detector.take_events());
        notices.add(Notice::Read { name: partition.to_string(), tally: detector.take_tally() });
    }
    if let Err(error) = read {
        notices.add(Notice::Unread { name: format!("topic {}", topics.join(" or ")), why: format!("{error:#}") });
    }
    let report = correlator.finish(options.job_end, options.all, Timestamp::now());
    for (reason, count) in report.losses.by_reason() {
        notices.count(reason, "this scan", count);
    }
    notices.count(SCATTERED_STREAM, "this scan", report.scattered);
    if report.still_running > 0 {
        let streams = counted(report.still_running, "log");
        say(&format!("note: tests may still be running in {streams}; what waits for their verdict is left out"));
    }
    let coverage = Coverage { is_of_topics: true, ..notices.finish() };
    Ok(Findings { analyses: vec![Analysis { name: None, report }], coverage })
}
