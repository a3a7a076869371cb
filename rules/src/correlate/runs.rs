//! How each CI run went.

use std::collections::BTreeSet;
use std::sync::Arc;

use flakewatch_parsers::{Moment, SuiteResult};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::sightings::{earliest, latest};
use super::table::Row;
use crate::stored::version_1;
use crate::{Executed, Id, RunRecord, RunResult, Source};

/// A change to a run, and what of it has not been counted yet.
#[derive(Clone, Debug)]
pub struct RunUpdate {
    pub record: RunRecord,
    /// The run had no result before.
    pub is_first: bool,
    /// Its result is the first, or worse than before.
    pub new_result: bool,
    pub new_rules: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    pub source: Source,
    pub result: Option<RunResult>,
    /// The job itself is known to have passed, and not only its suites.
    pub job_passed: bool,
    /// Suites that started and have printed no result for long.
    pub abandoned: u32,
    pub started: Option<Moment>,
    pub ended: Option<Moment>,
    /// A report repeats a log, so the two are added up apart.
    in_log: SuiteResult,
    in_report: SuiteResult,
    pub unseen_failures: u32,
    pub rules: BTreeSet<String>,
    pub executed: Executed,
    pub touched_ms: i64,
    pub revision: u64,
    counted_result: Option<RunResult>,
    counted_rules: BTreeSet<String>,
}

impl Row for Run {
    const KIND: &str = "run";
    const MIGRATE: fn(&mut serde_json::Value) -> Option<()> = version_1::run;

    fn bytes(&self) -> usize {
        self.source.bytes() + self.rules.len() * 200 + self.executed.bytes()
    }
}

impl Run {
    pub fn new(source: &Source) -> Run {
        Run { source: Source { line: None, offset: None, ..source.clone() }, ..Run::default() }
    }

    /// Not all of a run's sources may say which commit it tests, or where its page is.
    pub fn learn_labels(&mut self, source: &Source) {
        let (own, other) = (&mut self.source.labels, &source.labels);
        own.commit = own.commit.take().or_else(|| other.commit.clone());
        own.url = own.url.take().or_else(|| other.url.clone());
    }

    pub fn add_suite(&mut self, suite: &SuiteResult, from_report: bool) {
        let sum = if from_report { &mut self.in_report } else { &mut self.in_log };
        sum.passed = sum.passed.saturating_add(suite.passed);
        sum.failed = sum.failed.saturating_add(suite.failed);
        sum.flaked = sum.flaked.saturating_add(suite.flaked);
        sum.skipped = sum.skipped.saturating_add(suite.skipped);
        self.result = self.result.max(Some(if suite.success { RunResult::Passed } else { RunResult::Failed }));
    }

    /// A line has told how the job or one of its steps ended.
    pub fn end_with(&mut self, result: RunResult, time: Option<Moment>) {
        (self.result, self.job_passed) = (self.result.max(Some(result)), false);
        self.extend(time, time);
    }

    pub fn pass_job(&mut self, time: Option<Moment>) {
        (self.result, self.job_passed, self.abandoned, self.unseen_failures) = (Some(RunResult::Passed), true, 0, 0);
        self.extend(time, time);
    }

    /// A test that was counted as failed `failed_attempts` times has passed in a later program.
    pub fn excuse_test(&mut self, failed_attempts: u32, has_other_error: bool) {
        self.in_log.failed = self.in_log.failed.saturating_sub(failed_attempts);
        self.in_log.flaked = self.in_log.flaked.saturating_add(1);
        if !has_other_error && self.unseen_failures == 0 {
            self.result = Some(RunResult::Passed);
        }
    }

    /// Something of it lasted from `start` to `end`.
    pub fn extend(&mut self, start: Option<Moment>, end: Option<Moment>) {
        (self.started, self.ended) = (earliest(self.started, start), latest(self.ended, end));
    }

    pub fn has_both_accounts(&self) -> bool {
        self.in_log.failed > 0 && self.in_report.failed > 0
    }

    /// `None` until a suite or a step has ended.
    pub fn record(&self, id: Id) -> Option<RunRecord> {
        let timestamp = |time: Option<Moment>| Timestamp::from_millisecond(time?.ms).ok();
        let (log, report) = (&self.in_log, &self.in_report);
        Some(RunRecord {
            schema: 1,
            id,
            revision: self.revision.max(1),
            result: self.result.max((self.abandoned > 0).then_some(RunResult::Abandoned))?,
            source: self.source.clone(),
            started: timestamp(self.started),
            ended: timestamp(self.ended),
            passed: log.passed.max(report.passed),
            failed: log.failed.max(report.failed),
            flaked: log.flaked.max(report.flaked),
            skipped: log.skipped.max(report.skipped),
            unseen_failures: self.unseen_failures,
            rules: self.rules.iter().cloned().collect(),
            executed: Some(Arc::new(self.executed.clone())),
            published: None,
            paths: Vec::new(),
        })
    }

    /// The next revision, which is above `floor`.
    pub fn publish(&mut self, id: Id, floor: u64) -> Option<RunUpdate> {
        let record = RunRecord { revision: self.revision.max(floor) + 1, ..self.record(id)? };
        self.revision = record.revision;
        let is_first = self.counted_result.is_none();
        let new_result = self.counted_result < Some(record.result);
        self.counted_result = self.counted_result.max(Some(record.result));
        let new_rules = self.rules.iter().filter(|rule| self.counted_rules.insert((*rule).clone())).cloned().collect();
        Some(RunUpdate { record, is_first, new_result, new_rules })
    }
}
