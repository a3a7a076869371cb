//! Drives the engine over saved logs: for `scan`, a rule's examples and drafts alike.

use std::io::{self, BufRead};

use flakewatch_parsers::{OwnedLabels, is_report_file};
use jiff::Timestamp;

use crate::{
    BatchCorrelator, CorrelatorSettings, Detector, Event, Found, JobEnd, Origin, Record, Report, Scanner, Setup, Tally,
};

/// Events are passed on in batches, since each hand-over ends the folding of repeats and may wake a thread.
const BATCH_EVENTS: usize = 128;
const SHORT_LOG_BUDGET_BYTES: usize = 32 << 20;
/// In a short log, times without a year are placed before the end of 2024, which has a February 29.
pub(crate) const SHORT_LOG_MODIFIED_MS: i64 = 1_735_689_599_000;

/// Reads one file from its start to its end, and hands its events to `send`.
pub struct FileScan<'a> {
    pub detector: Detector,
    pub scanner: &'a mut Scanner,
    pub send: &'a mut dyn FnMut(Vec<Event>),
}

impl FileScan<'_> {
    /// Takes whole lines, of which the last lost `dropped_bytes` for being too long.
    pub fn push_lines(&mut self, lines: &[u8], dropped_bytes: u64) {
        self.detector.push_lines(self.scanner, lines);
        self.end_chunk(dropped_bytes);
    }

    /// The same for lines that [`Scanner::search`] has seen.
    pub fn push_searched(&mut self, lines: &[u8], dropped_bytes: u64, found: Found) {
        self.detector.push_searched(self.scanner, lines, found);
        self.end_chunk(dropped_bytes);
    }

    fn end_chunk(&mut self, dropped_bytes: u64) {
        if dropped_bytes > 0 {
            self.detector.skip_bytes(dropped_bytes);
        }
        if self.detector.pending_events() >= BATCH_EVENTS {
            (self.send)(self.detector.take_events());
        }
    }

    /// Takes a runner's report on its tests.
    pub fn push_report(&mut self, report: impl BufRead) -> io::Result<()> {
        self.detector.push_report(self.scanner, report)
    }

    /// Takes a file of binary records.
    pub fn push_records(&mut self, value: &[u8]) {
        let record = Record { value, key: None, offset: 0, timestamp_ms: None, headers: &Default::default };
        self.detector.push_record(self.scanner, &record);
    }

    pub fn finish(mut self) -> Tally {
        self.detector.finish(self.scanner);
        (self.send)(self.detector.take_events());
        self.detector.take_tally()
    }
}

/// What `scan` gives for a short `log` in a file named `path`.
pub fn analyse(setup: &Setup, scanner: &mut Scanner, path: &str, labels: OwnedLabels, log: &[u8], all: bool) -> Report {
    let settings = CorrelatorSettings { scope: Vec::new(), budget_bytes: SHORT_LOG_BUDGET_BYTES };
    let mut correlator = BatchCorrelator::new(setup, settings);
    let origin = Origin::File { path: path.into(), modified_ms: SHORT_LOG_MODIFIED_MS };
    let detector = Detector::new(origin, labels, SHORT_LOG_BUDGET_BYTES);
    let mut file = FileScan { detector, scanner, send: &mut |events| correlator.push_all(events) };
    if !is_report_file(log) || file.push_report(log).is_err() {
        file.push_lines(log, 0);
    }
    file.finish();
    correlator.finish(JobEnd::Unknown, all, Timestamp::UNIX_EPOCH)
}
