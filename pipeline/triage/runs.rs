//! Puts runs in order, job by job.

use std::ops::Range;

use flakewatch_rules::{Alert, RunRecord, RunResult, Source};
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use super::is_failure;

/// A cluster, a job and a run's name.
pub type RunKey<'a> = [Option<&'a str>; 3];

pub fn key_of(source: &Source) -> RunKey<'_> {
    [source.labels.cluster.as_deref(), source.labels.job.as_deref(), source.labels.run.as_deref()]
}

/// A run, or with no name, what a cluster or job logged outside any.
#[derive(Default, Serialize)]
pub struct Run<'a> {
    pub cluster: Option<&'a str>,
    pub job: Option<&'a str>,
    pub name: Option<&'a str>,
    pub pull_request: Option<&'a str>,
    pub time: Option<Timestamp>,
    /// None while only its alerts are known.
    pub result: Option<RunResult>,
    pub passed: u32,
    pub failed: u32,
    pub flaked: u32,
    pub unseen_failures: u32,
    pub failures: u32,
    pub warnings: u32,
}

pub struct Runs<'a> {
    pub all: Vec<Run<'a>>,
    /// The parts of `all` that are judged together: a job's pull-request runs, or its others. Each is oldest first.
    pub series: Vec<Range<usize>>,
    positions: HashMap<RunKey<'a>, usize>,
}

impl<'a> Runs<'a> {
    pub fn new(hits: &[&'a Alert], records: &[&'a RunRecord]) -> Runs<'a> {
        let mut by_key: HashMap<RunKey, Run> = HashMap::default();
        for record in records {
            let run = by_key.entry(key_of(&record.source)).or_default();
            run.note(&record.source, record.started.or(record.ended));
            run.result = run.result.max(Some(record.result));
            run.passed = run.passed.saturating_add(record.passed);
            run.failed = run.failed.saturating_add(record.failed);
            run.flaked = run.flaked.saturating_add(record.flaked);
            run.unseen_failures = run.unseen_failures.saturating_add(record.unseen_failures);
        }
        for alert in hits {
            let run = by_key.entry(key_of(&alert.source)).or_default();
            // A record's time wins, or one log with a wrong clock would move its run.
            run.note(&alert.source, alert.first_seen.filter(|_| run.result.is_none()));
            *(if is_failure(alert) { &mut run.failures } else { &mut run.warnings }) += 1;
        }

        let mut by_name: Vec<Run> = by_key.into_values().collect();
        by_name.sort_by(|left, right| {
            // `run-9` comes before `run-10`.
            let by_number = || alphanumeric_sort::compare_str(left.name.unwrap_or(""), right.name.unwrap_or(""));
            let by_key = || (left.name, left.cluster).cmp(&(right.name, right.cluster));
            left.series().cmp(&right.series()).then_with(by_number).then_with(by_key)
        });
        // Passing logs often have no time at all. Putting those first would make every flake look persistent.
        let mut timed: Vec<(Option<Timestamp>, Run)> = Vec::with_capacity(by_name.len());
        for run in by_name {
            let before = timed.last().filter(|(_, before)| before.series() == run.series());
            timed.push((run.time.or(before.and_then(|(time, _)| *time)), run));
        }
        timed.sort_by_key(|(time, run)| (run.series(), *time));
        let all: Vec<Run> = timed.into_iter().map(|(_, run)| run).collect();

        let (mut series, mut start) = (Vec::new(), 0);
        for runs in all.chunk_by(|left, right| left.series() == right.series()) {
            series.extend(runs[0].name.map(|_| start..start + runs.len()));
            start += runs.len();
        }
        let positions = all.iter().enumerate().map(|(at, run)| ([run.cluster, run.job, run.name], at)).collect();
        Runs { all, series, positions }
    }

    /// Where in `all` the named run of `source` is.
    pub fn position(&self, source: &'a Source) -> Option<usize> {
        source.labels.run.as_ref().and_then(|_| self.positions.get(&key_of(source)).copied())
    }
}

impl<'a> Run<'a> {
    fn note(&mut self, source: &'a Source, time: Option<Timestamp>) {
        [self.cluster, self.job, self.name] = key_of(source);
        self.pull_request = self.pull_request.max(source.labels.pull_request.as_deref());
        self.time = self.time.into_iter().chain(time).min();
    }

    /// The cluster is no part of this, since many jobs make a new one for each run.
    fn series(&self) -> (bool, Option<&'a str>, bool) {
        (self.name.is_none(), self.job, self.pull_request.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::record;
    use super::*;

    fn order(records: &[RunRecord]) -> Vec<&str> {
        Runs::new(&[], &records.iter().collect::<Vec<_>>()).all.iter().filter_map(|run| run.name).collect()
    }

    #[test]
    fn log_time_comes_before_the_name() {
        let late = RunRecord { started: record("e2e", 50).started, ..record("e2e", 1) };
        let tied = RunRecord { started: record("e2e", 9).started, ..record("e2e", 10) };
        assert_eq!(order(&[late, tied, record("e2e", 9)]), ["9", "10", "1"]);
    }

    #[test]
    fn a_run_with_no_time_follows_the_one_named_before_it() {
        let timeless = |number| RunRecord { started: None, ended: None, ..record("e2e", number) };
        let records = [timeless(11), record("e2e", 10), timeless(9), record("e2e", 8), timeless(7)];
        assert_eq!(order(&records), ["7", "8", "9", "10", "11"]);
    }
}
