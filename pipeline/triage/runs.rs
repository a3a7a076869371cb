//! Gathers what is known of each run, and groups the runs job by job.

use std::ops::Range;

use flakewatch_rules::{Alert, Executed, RunRecord, RunResult, Severity, Source, Status};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::Serialize;

use super::{is_failure, order};

/// A cluster, a job and a run's name.
pub type RunKey<'a> = [Option<&'a str>; 3];

pub fn key_of(source: &Source) -> RunKey<'_> {
    [source.labels.cluster.as_deref(), source.labels.job.as_deref(), source.labels.run.as_deref()]
}

/// A run, or with no name, what a cluster or job logged outside any. `Run` in types.d.ts.
#[derive(Default, Serialize)]
pub struct Run<'a> {
    pub cluster: Option<&'a str>,
    pub job: Option<&'a str>,
    pub name: Option<&'a str>,
    pub pull_request: Option<&'a str>,
    pub commit: Option<&'a str>,
    pub url: Option<&'a str>,
    /// Its log time. Once the runs are in order, one that has none is given the best guess.
    pub time: Option<Timestamp>,
    #[serde(skip)]
    pub published: Option<Timestamp>,
    /// None while only its alerts are known.
    pub result: Option<RunResult>,
    pub passed: u32,
    pub failed: u32,
    pub flaked: u32,
    pub unseen_failures: u32,
    pub failures: u32,
    pub warnings: u32,
    /// One for each of its records that says what ran.
    #[serde(skip)]
    pub executed: Vec<&'a Executed>,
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
        // What a workload logged outside any run has no result.
        for record in records.iter().filter(|record| record.source.labels.run.is_some() || record.source.is_ci()) {
            by_key.entry(key_of(&record.source)).or_default().add_record(record);
        }
        // A record's time wins, or one log with a wrong clock would move its run.
        let dated: HashSet<RunKey> = by_key.iter().filter(|(_, run)| run.time.is_some()).map(|(key, _)| *key).collect();
        for alert in hits {
            let key = key_of(&alert.source);
            by_key.entry(key).or_default().add_alert(alert, alert.first_seen.filter(|_| !dated.contains(&key)));
        }
        let mut all: Vec<Run> = by_key.into_values().collect();
        all.sort_by_key(Run::series);
        let (mut series, mut start) = (Vec::new(), 0);
        for runs in all.chunk_by_mut(|left, right| left.series() == right.series()) {
            order::sort(runs);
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

    /// The index of the series that holds the named run at `position`.
    pub fn series_at(&self, position: usize) -> usize {
        self.series.partition_point(|range| range.end <= position)
    }

    pub fn of_series(&self, index: usize) -> &[Run<'a>] {
        &self.all[self.series[index].clone()]
    }
}

impl<'a> Run<'a> {
    fn add_record(&mut self, record: &'a RunRecord) {
        self.note(&record.source, record.started.or(record.ended));
        self.published = self.published.into_iter().chain(record.published).min();
        self.result = self.result.max(Some(record.result));
        self.passed = self.passed.saturating_add(record.passed);
        self.failed = self.failed.saturating_add(record.failed);
        self.flaked = self.flaked.saturating_add(record.flaked);
        self.unseen_failures = self.unseen_failures.saturating_add(record.unseen_failures);
        self.executed.extend(record.executed.as_deref());
    }

    fn add_alert(&mut self, alert: &'a Alert, time: Option<Timestamp>) {
        self.note(&alert.source, time);
        if self.result.is_none() {
            self.published = self.published.into_iter().chain(alert.last_seen).min();
        }
        *(if is_failure(alert) { &mut self.failures } else { &mut self.warnings }) += 1;
        // A record tells only of the suites that have ended, or of one of several logs.
        let stands = alert.severity == Severity::Error && alert.status != Status::Resolved;
        if stands && matches!(self.result, Some(RunResult::Passed | RunResult::Unknown)) {
            self.result = Some(RunResult::Failed);
        }
    }

    fn note(&mut self, source: &'a Source, time: Option<Timestamp>) {
        [self.cluster, self.job, self.name] = key_of(source);
        self.pull_request = self.pull_request.max(source.labels.pull_request.as_deref());
        if self.name.is_some() {
            self.commit = self.commit.max(source.labels.commit.as_deref());
            self.url = self.url.max(source.labels.url.as_deref());
        }
        self.time = self.time.into_iter().chain(time).min();
    }

    /// Whether it has ended with no sign of failure.
    pub fn is_clean(&self) -> bool {
        matches!(self.result, Some(RunResult::Passed | RunResult::Unknown))
    }

    /// The cluster is no part of this, since many jobs make a new one for each run.
    fn series(&self) -> (bool, Option<&'a str>, bool) {
        (self.name.is_none(), self.job, self.pull_request.is_some())
    }
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::Outcome;

    use super::super::samples::{alert, hour, record};
    use super::*;

    #[test]
    fn a_run_takes_its_time_from_its_alerts_only_if_its_record_has_none() {
        let late = Alert { first_seen: Some(hour(9)), ..alert("e2e", 1, 1) };
        let time = |record: RunRecord| Runs::new(&[&late], &[&record]).all[0].time;
        let timeless = RunRecord { started: None, ended: None, published: Some(hour(50)), ..record("e2e", 1) };
        assert_eq!([record("e2e", 1), timeless].map(time), [Some(hour(1)), Some(hour(9))]);
    }

    #[test]
    fn a_run_with_an_error_that_stands_has_not_passed() {
        let result = |alert: Alert| Runs::new(&[&alert], &[&record("e2e", 1)]).all[0].result;
        let flake = Alert { status: Status::Resolved, outcome: Some(Outcome::Flaked), ..alert("e2e", 1, 1) };
        assert_eq!([alert("e2e", 1, 1), flake].map(result), [Some(RunResult::Failed), Some(RunResult::Passed)]);
    }
}
