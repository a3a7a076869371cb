//! Groups alerts by fingerprint and follows each group through the runs of its jobs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use flakewatch_rules::{Alert, Id, RunRecord, Severity};
use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::jobs::{JobTrend, Streak, by_job, streak_of};
use super::runs::Runs;
use super::verdict::{Verdict, overall};
use super::{is_failure, is_hit, is_unexplained, milliseconds};

/// One fingerprint over all runs. With its jobs, this is a line of `scan --trends --format json`.
#[derive(Serialize)]
pub struct Trend<'a> {
    schema: u32,
    pub fingerprint: Id,
    pub rule: &'a str,
    pub runs_hit: usize,
    pub runs_seen: usize,
    /// None when it was seen only outside runs.
    pub verdict: Option<Verdict>,
    #[serde(flatten)]
    pub streak: Streak<'a>,
    #[serde(serialize_with = "milliseconds")]
    first_seen: Option<Timestamp>,
    #[serde(serialize_with = "milliseconds")]
    pub last_seen: Option<Timestamp>,
    pub severity: Severity,
    pub summary: &'a str,
    pub unexplained: bool,
    retry: bool,
    #[serde(rename = "alerts", serialize_with = "length")]
    pub hits: Vec<&'a Alert>,
    pub tests: BTreeSet<&'a str>,
    #[serde(skip)]
    pub jobs: Vec<JobTrend<'a>>,
    /// The fingerprint of its most frequent cause.
    caused_by: Option<Id>,
    advice: Option<&'a str>,
    links: &'a [String],
    #[serde(flatten)]
    pub known: Known<'a>,
}

/// What people have said of a failure.
#[derive(Clone, Copy, Serialize)]
pub struct Known<'a> {
    pub known_issue: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub fixed: Option<&'a str>,
    pub regression: bool,
}

impl<'a> Known<'a> {
    pub fn of(alert: &'a Alert) -> Known<'a> {
        let (known_issue, owner) = (alert.known_issue.as_deref(), alert.owner.as_deref());
        Known { known_issue, owner, fixed: alert.fixed.as_deref(), regression: alert.regression }
    }
}

pub struct Trends<'a> {
    /// By runs hit, most first.
    pub groups: Vec<Trend<'a>>,
    /// The alerts that count, oldest first.
    pub hits: Vec<&'a Alert>,
    pub runs: Runs<'a>,
    /// Alerts of things that failed, and how many of them no rule and no known issue explains.
    pub failures: usize,
    pub unexplained: usize,
}

impl<'a> Trends<'a> {
    /// Alerts and records may come in any order, and in several revisions.
    pub fn new(
        alerts: impl IntoIterator<Item = &'a Alert>,
        records: impl IntoIterator<Item = &'a RunRecord>,
    ) -> Trends<'a> {
        let mut hits = newest(alerts, |alert| (alert.id, alert.revision));
        hits.retain(|alert| is_hit(alert));
        let runs = Runs::new(&hits, &newest(records, |record| (record.id, record.revision)));
        let fingerprints: HashMap<Id, Id> = hits.iter().map(|alert| (alert.id, alert.fingerprint)).collect();

        hits.sort_by_cached_key(|alert| (alert.last_seen, runs.position(&alert.source), alert.id));
        let mut by_fingerprint: BTreeMap<Id, Vec<&Alert>> = BTreeMap::new();
        hits.iter().for_each(|alert| by_fingerprint.entry(alert.fingerprint).or_default().push(alert));
        let mut groups: Vec<Trend> =
            by_fingerprint.into_values().map(|hits| Trend::new(hits, &runs, &fingerprints)).collect();
        groups.sort_by_key(|trend| (Reverse((trend.runs_hit, trend.severity, trend.last_seen)), trend.fingerprint));
        let failures = hits.iter().filter(|alert| is_failure(alert)).count();
        let of_unexplained = groups.iter().filter(|trend| trend.unexplained).flat_map(|trend| &trend.hits);
        let unexplained = of_unexplained.filter(|alert| is_unexplained(alert)).count();
        Trends { groups, hits, runs, failures, unexplained }
    }
}

impl<'a> Trend<'a> {
    /// `hits` is oldest first, and not empty.
    fn new(hits: Vec<&'a Alert>, runs: &Runs<'a>, fingerprints: &HashMap<Id, Id>) -> Trend<'a> {
        let (latest, jobs) = (hits[hits.len() - 1], by_job(&hits, runs));
        let counted = || jobs.iter().filter(|job| job.counted);
        let mut causes: BTreeMap<Id, usize> = BTreeMap::new();
        for cause in hits.iter().filter_map(|alert| fingerprints.get(&alert.caused_by?)) {
            *causes.entry(*cause).or_default() += 1;
        }
        causes.remove(&latest.fingerprint);
        Trend {
            schema: 1,
            fingerprint: latest.fingerprint,
            rule: &latest.rule,
            runs_hit: counted().map(|job| job.runs_hit).sum(),
            runs_seen: counted().map(|job| job.runs_seen).sum(),
            verdict: overall(counted().map(|job| job.verdict)),
            streak: streak_of(&jobs),
            first_seen: hits.iter().filter_map(|alert| alert.first_seen).min(),
            last_seen: latest.last_seen,
            severity: hits.iter().map(|alert| alert.severity).fold(latest.severity, Severity::max),
            summary: &latest.summary,
            unexplained: latest.known_issue.is_none() && hits.iter().any(|alert| is_unexplained(alert)),
            retry: hits.iter().all(|alert| alert.retry),
            tests: hits.iter().filter_map(|alert| alert.test.as_deref()).collect(),
            caused_by: causes.into_iter().max_by_key(|&(_, count)| count).map(|(cause, _)| cause),
            advice: latest.advice.as_deref(),
            links: &latest.links,
            known: Known::of(latest),
            hits,
            jobs,
        }
    }
}

/// The highest revision of each id.
pub fn newest<'a, T>(items: impl IntoIterator<Item = &'a T>, version: fn(&T) -> (Id, u64)) -> Vec<&'a T> {
    let mut items: Vec<&T> = items.into_iter().collect();
    items.sort_by_key(|item| Reverse(version(item)));
    items.dedup_by_key(|item| version(item).0);
    items
}

fn length<S: Serializer>(hits: &[&Alert], serializer: S) -> Result<S::Ok, S::Error> {
    hits.len().serialize(serializer)
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::{Outcome, Status};

    use super::super::page::overview_json;
    use super::super::samples::{alert, record};
    use super::*;

    fn records(job: &str, count: u64) -> Vec<RunRecord> {
        (1..=count).map(|number| record(job, number)).collect()
    }

    fn figures<'a>(trend: &Trend<'a>) -> (usize, usize, Option<Verdict>, Option<&'a str>) {
        (trend.runs_hit, trend.runs_seen, trend.verdict, trend.streak.since)
    }

    #[test]
    fn a_break_in_one_job_is_not_hidden_by_the_passes_of_another() {
        let alerts = [alert("arm", 8, 1), alert("arm", 9, 1), alert("arm", 10, 1), alert("amd64", 2, 1)];
        let records = [records("arm", 10), records("amd64", 20), records("untouched", 7)].concat();
        let trends = Trends::new(&alerts, &records);
        assert_eq!(figures(&trends.groups[0]), (4, 30, Some(Verdict::Persistent), Some("8")));
        let jobs: Vec<_> = trends.groups[0].jobs.iter().map(|job| (job.job.unwrap(), job.verdict)).collect();
        assert_eq!(jobs, [("arm", Verdict::Persistent), ("amd64", Verdict::Gone)]);
    }

    #[test]
    fn pull_requests_count_only_for_a_failure_seen_nowhere_else() {
        let mut records = records("e2e", 23);
        records[20..]
            .iter_mut()
            .for_each(|record| record.source.labels.pull_request = record.source.labels.run.clone());
        let alerts =
            [(1, 1), (21, 1), (22, 1), (23, 1), (22, 2)].map(|(run, fingerprint)| alert("e2e", run, fingerprint));
        let trends = Trends::new(&alerts, &records);
        let of = |id| figures(trends.groups.iter().find(|trend| trend.fingerprint == Id(id)).unwrap());
        assert_eq!(of(1), (1, 20, Some(Verdict::Gone), None));
        assert_eq!(of(2), (1, 3, Some(Verdict::New), None));
    }

    #[test]
    fn a_flaked_test_is_a_hit_and_a_retracted_or_routine_alert_is_not() {
        let alerts = [
            Alert { status: Status::Resolved, outcome: Some(Outcome::Flaked), ..alert("e2e", 1, 1) },
            Alert { status: Status::Superseded, revision: 2, ..alert("e2e", 2, 1) },
            alert("e2e", 2, 1),
            Alert { severity: Severity::Info, ..alert("e2e", 3, 1) },
        ];
        let records = records("e2e", 3);
        assert_eq!(figures(&Trends::new(&alerts, &records).groups[0]), (1, 3, Some(Verdict::Flaky), None));
    }

    #[test]
    fn a_failure_outside_runs_has_no_verdict() {
        let mut alert = alert("e2e", 1, 1);
        alert.source.labels.run = None;
        assert_eq!(figures(&Trends::new([&alert], []).groups[0]), (0, 0, None, None));
    }

    #[test]
    fn a_failure_with_a_cause_is_explained() {
        let cause =
            Alert { rule: "image.not-found".into(), severity: Severity::Warning, outcome: None, ..alert("e2e", 1, 1) };
        let alerts = [Alert { caused_by: Some(cause.id), ..alert("e2e", 1, 2) }, alert("e2e", 1, 3), cause];
        let trends = Trends::new(&alerts, []);
        assert_eq!((trends.failures, trends.unexplained), (2, 1));
        let groups: Vec<_> = trends.groups.iter().map(|trend| (trend.unexplained, trend.caused_by)).collect();
        assert_eq!(groups, [(false, Some(Id(1))), (true, None), (false, None)]);
    }

    #[test]
    fn a_known_issue_explains_the_alerts_from_before_it_was_known() {
        let known = Alert { known_issue: Some("https://tracker.test/7".into()), ..alert("e2e", 2, 1) };
        let alerts = [alert("e2e", 1, 1), known, alert("e2e", 1, 2)];
        let trends = Trends::new(&alerts, []);
        assert_eq!((trends.failures, trends.unexplained, trends.groups[0].unexplained), (3, 1, false));
    }

    #[test]
    fn the_order_of_arrival_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut records = [records("arm", 30), records("amd64", 30)].concat();
        let mut alerts = Vec::new();
        for revision in 0..300 {
            let hit = alert(["arm", "amd64"][random.usize(..2)], random.u64(1..35), random.u64(..6));
            alerts.push(Alert { revision, fingerprint: Id(random.u64(..6)), ..hit });
        }
        let expected = overview_json(&Trends::new(&alerts, &records), None).unwrap();
        for _ in 0..10 {
            random.shuffle(&mut alerts);
            random.shuffle(&mut records);
            assert_eq!(overview_json(&Trends::new(&alerts, &records), None).unwrap(), expected);
        }
    }
}
