//! Follows a failure or a test through the runs of each job that it hit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use flakewatch_rules::{Alert, Outcome};
use jiff::Timestamp;
use serde::Serialize;

use super::reach::{self, Test};
use super::runs::{Run, Runs};
use super::verdict::{Judgement, Mark, Verdict, judge};
use super::{is_failure, milliseconds};

/// A failure that many tests have had is followed through the latest of them.
const MAX_TESTS_FOLLOWED: usize = 20;

/// An entry of `jobs` in `scan --trends --format json`.
#[derive(Serialize)]
pub struct JobTrend<'a> {
    pub job: Option<&'a str>,
    pub pull_requests: bool,
    /// Part of the overall figures and verdict.
    pub counted: bool,
    pub runs_hit: usize,
    pub runs_seen: usize,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub streak: Streak<'a>,
    #[serde(serialize_with = "milliseconds")]
    pub last_seen: Option<Timestamp>,
    /// An index into [`Runs::series`].
    #[serde(skip)]
    pub series: usize,
    /// One for each run of the series.
    #[serde(skip)]
    pub marks: Vec<Mark>,
    #[serde(skip)]
    pub judgement: Judgement,
    #[serde(skip)]
    pub latest: &'a Alert,
}

/// Where a break began.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Streak<'a> {
    /// The name of its first run.
    pub since: Option<&'a str>,
    pub last_good_commit: Option<&'a str>,
    pub first_bad_commit: Option<&'a str>,
}

impl JobTrend<'_> {
    pub fn count(&self, mark: Mark) -> usize {
        self.marks.iter().filter(|own| **own == mark).count()
    }
}

/// That of the most telling job.
pub fn streak_of<'a>(jobs: &[JobTrend<'a>]) -> Streak<'a> {
    jobs.first().map(|job| job.streak).unwrap_or_default()
}

/// The series that `hits` fall in, the most telling first. `hits` is oldest first.
pub fn by_job<'a>(hits: &[&'a Alert], runs: &Runs<'a>) -> Vec<JobTrend<'a>> {
    let mut by_series: BTreeMap<usize, Vec<(usize, &Alert)>> = BTreeMap::new();
    for (at, alert) in hits.iter().filter_map(|alert| Some((runs.position(&alert.source)?, *alert))) {
        let series = runs.series_at(at);
        by_series.entry(series).or_default().push((at - runs.series[series].start, alert));
    }
    let is_of_pull_requests = |series: usize| runs.of_series(series)[0].pull_request.is_some();
    let has_others = by_series.keys().any(|&series| !is_of_pull_requests(series));
    let follow = |(series, hits): (usize, Vec<(usize, &'a Alert)>)| {
        let (own_runs, pull_requests) = (runs.of_series(series), is_of_pull_requests(series));
        let marks = marks(own_runs, &hits);
        let judgement = judge(own_runs, &marks);
        // The run before a pull request's is another change, and no ancestor of it.
        let commit = |at: Option<usize>| own_runs[at?].commit.filter(|_| !pull_requests);
        let latest = hits[hits.len() - 1].1;
        JobTrend {
            job: own_runs[0].job,
            pull_requests,
            counted: !pull_requests || !has_others,
            runs_hit: marks.iter().filter(|mark| mark.is_hit()).count(),
            runs_seen: marks.iter().filter(|mark| **mark != Mark::NotReached).count(),
            verdict: judgement.verdict,
            streak: Streak {
                since: judgement.since.and_then(|at| own_runs[at].name),
                last_good_commit: commit(judgement.last_good),
                first_bad_commit: commit(judgement.since),
            },
            last_seen: latest.last_seen,
            series,
            marks,
            judgement,
            latest,
        }
    };
    let mut jobs: Vec<JobTrend> = by_series.into_iter().map(follow).collect();
    jobs.sort_by_key(|job| (!job.counted, job.verdict != Verdict::Persistent, Reverse(job.runs_hit)));
    jobs
}

fn marks(runs: &[Run], hits: &[(usize, &Alert)]) -> Vec<Mark> {
    let positions: Vec<usize> = hits.iter().map(|(at, _)| *at).collect();
    let mut marks = vec![Mark::NotReached; runs.len()];
    let mut followed = BTreeSet::new();
    for (_, alert) in hits.iter().rev() {
        let test = alert.test.as_deref().map(|name| Test::new(alert.suite.as_deref(), name));
        if followed.len() < MAX_TESTS_FOLLOWED && followed.insert(test) {
            let reached = match test {
                Some(test) => reach::reached(runs, test, &positions),
                None => runs.iter().map(reach::got_far).collect(),
            };
            marks
                .iter_mut()
                .zip(reached)
                .filter(|(_, is_reached)| *is_reached)
                .for_each(|(mark, _)| *mark = Mark::Clear);
        }
    }
    for &(at, alert) in hits {
        marks[at] = marks[at].max(match alert.outcome {
            Some(Outcome::Flaked) => Mark::Flaked,
            _ if is_failure(alert) => Mark::Failed,
            _ => Mark::Warned,
        });
    }
    marks
}
