//! All that the page's lists show, as one document. The types here are those of the same names in types.d.ts.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use flakewatch_rules::{Alert, Id, Severity, Status};
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::report::workload;
use crate::triage::by_test::{TestTrend, by_test};
use crate::triage::jobs::JobTrend;
use crate::triage::message_of;
use crate::triage::runs::{Run, Runs};
use crate::triage::trends::{Known, Trend, Trends};
use crate::triage::verdict::{Mark, Verdict};

const ACTIVITY_BARS: usize = 30;
/// Of workloads, and as many again of CI.
const MAX_FIRING: usize = 1000;

#[derive(Serialize)]
struct Overview<'a> {
    failures: usize,
    unexplained: usize,
    runs: &'a [Run<'a>],
    series: &'a [Range<usize>],
    groups: Vec<Group<'a>>,
    tests: Vec<Test<'a>>,
    /// Stories over all runs, which many tests share.
    passes: Vec<String>,
    firing: Vec<Firing<'a>>,
    firing_left_out: usize,
    forgotten_through: Option<Timestamp>,
}

#[derive(Serialize)]
struct Group<'a> {
    #[serde(flatten)]
    trend: &'a Trend<'a>,
    jobs: Vec<JobStory<'a>>,
    /// For a group outside runs, its alerts in equal steps from its first to its last.
    activity: Vec<u32>,
    /// Each as `namespace/workload`.
    workloads: BTreeSet<String>,
    /// One of its alerts is firing outside CI.
    is_firing: bool,
}

#[derive(Serialize)]
struct Test<'a> {
    #[serde(flatten)]
    trend: &'a TestTrend<'a>,
    jobs: Vec<JobStory<'a>>,
    /// An index into `passes`: its runs in the jobs where it never failed.
    elsewhere: usize,
}

/// There is one for each failure in each job, so what the page can work out is left to it.
#[derive(Serialize)]
struct JobStory<'a> {
    series: usize,
    story: String,
    verdict: Verdict,
    counted: bool,
    last_seen: Option<Timestamp>,
    /// Positions in the series.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_good: Option<usize>,
    /// What its latest alert in this job says, if that differs from the latest in any.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
}

#[derive(Serialize)]
struct Firing<'a> {
    id: Id,
    severity: Severity,
    rule: &'a str,
    summary: &'a str,
    test: Option<&'a str>,
    location: Option<&'a str>,
    count: u64,
    first_seen: Option<Timestamp>,
    last_seen: Option<Timestamp>,
    is_ci: bool,
    is_consequence: bool,
    muted: bool,
    cluster: Option<&'a str>,
    namespace: Option<&'a str>,
    /// Its job in CI, or else its workload, or else whatever names its source.
    name: Option<&'a str>,
    /// Its run in CI, or else its pods.
    instances: Vec<&'a str>,
    url: Option<&'a str>,
    #[serde(flatten)]
    known: Known<'a>,
}

pub fn overview_json(trends: &Trends, forgotten_through: Option<Timestamp>) -> serde_json::Result<String> {
    let groups = trends.groups.iter().map(|trend| Group {
        trend,
        jobs: stories(&trend.jobs, trend.summary, |alert| &alert.summary),
        activity: if trend.jobs.is_empty() { activity(&trend.hits) } else { Vec::new() },
        workloads: trend.hits.iter().filter_map(|alert| workload(alert)).collect(),
        is_firing: trend.hits.iter().any(|alert| !alert.source.is_ci() && is_firing_now(alert, &trends.runs)),
    });
    let (test_trends, mut passes) = (by_test(trends), HashMap::<String, usize>::default());
    let tests = test_trends.iter().map(|trend| {
        let next = passes.len();
        let elsewhere = *passes.entry(story_elsewhere(trend, &trends.runs)).or_insert(next);
        Test { trend, jobs: stories(&trend.jobs, trend.message, message_of), elsewhere }
    });
    let tests = tests.collect();
    let mut passes: Vec<(String, usize)> = passes.into_iter().collect();
    passes.sort_unstable_by_key(|(_, index)| *index);
    let (firing, firing_left_out) = firing(trends);
    serde_json::to_string(&Overview {
        failures: trends.failures,
        unexplained: trends.unexplained,
        runs: &trends.runs.all,
        series: &trends.runs.series,
        groups: groups.collect(),
        tests,
        passes: passes.into_iter().map(|(story, _)| story).collect(),
        firing,
        firing_left_out,
        forgotten_through,
    })
}

fn stories<'a>(jobs: &[JobTrend<'a>], overall_text: &str, text_of: fn(&Alert) -> &str) -> Vec<JobStory<'a>> {
    let of_job = |job: &JobTrend<'a>| JobStory {
        series: job.series,
        story: story(&job.marks),
        verdict: job.verdict,
        counted: job.counted,
        last_seen: job.last_seen,
        since: job.judgement.since,
        last_good: job.judgement.last_good,
        text: Some(text_of(job.latest)).filter(|text| *text != overall_text),
    };
    jobs.iter().map(of_job).collect()
}

fn story_elsewhere(test: &TestTrend, runs: &Runs) -> String {
    let mut marks = vec![Mark::NotReached; runs.all.len()];
    for (series, passed) in &test.elsewhere {
        for (mark, &passed) in marks[runs.series[*series].clone()].iter_mut().zip(&**passed) {
            *mark = if passed { Mark::Clear } else { Mark::NotReached };
        }
    }
    story(&marks)
}

/// The marks' symbols, each after its number if it repeats: `12.x3.`.
fn story(marks: &[Mark]) -> String {
    let mut story = String::new();
    for repeats in marks.chunk_by(Mark::eq) {
        if repeats.len() > 1 {
            _ = write!(story, "{}", repeats.len());
        }
        story.push(repeats[0].symbol());
    }
    story
}

/// Nothing expires what `scan --publish` sent, so a run's alerts fire only until a later run of its job has ended.
fn is_firing_now(alert: &Alert, runs: &Runs) -> bool {
    let has_later_result = |at: usize| {
        let later = &runs.all[at + 1..runs.series[runs.series_at(at)].end];
        later.iter().any(|run| run.result.is_some())
    };
    alert.status == Status::Firing && !runs.position(&alert.source).is_some_and(has_later_result)
}

/// The newest first, and how many more there are.
fn firing<'a>(trends: &Trends<'a>) -> (Vec<Firing<'a>>, usize) {
    let mut alerts: Vec<&Alert> =
        trends.hits.iter().copied().filter(|alert| is_firing_now(alert, &trends.runs)).collect();
    alerts.sort_by_key(|alert| Reverse((alert.last_seen, alert.id)));
    let newest = |is_ci| alerts.iter().filter(move |alert| alert.source.is_ci() == is_ci).take(MAX_FIRING);
    let rows: Vec<Firing> = newest(false).chain(newest(true)).map(|alert| Firing::of(alert)).collect();
    let left_out = alerts.len() - rows.len();
    (rows, left_out)
}

impl<'a> Firing<'a> {
    fn of(alert: &'a Alert) -> Firing<'a> {
        let (source, is_ci) = (&alert.source, alert.source.is_ci());
        let names: &[&str] = if is_ci { &["job"] } else { &["workload", "job", "container", "node", "file"] };
        let mut instances = alert.spread.values(if is_ci { "run" } else { "pod" }, source);
        instances.retain(|name| !name.is_empty());
        Firing {
            id: alert.id,
            severity: alert.severity,
            rule: &alert.rule,
            summary: &alert.summary,
            test: alert.test.as_deref(),
            location: alert.fields.get("location").map(String::as_str),
            count: alert.count,
            first_seen: alert.first_seen,
            last_seen: alert.last_seen,
            is_ci,
            is_consequence: alert.caused_by.is_some(),
            muted: alert.muted,
            cluster: source.get("cluster"),
            namespace: source.get("namespace").or(alert.fields.get("namespace").map(String::as_str).filter(|_| !is_ci)),
            name: names.iter().find_map(|name| source.get(name)),
            instances,
            url: alert.url.as_deref().or(source.get("url")),
            known: Known::of(alert),
        }
    }
}

fn activity(hits: &[&Alert]) -> Vec<u32> {
    let seconds: Vec<i64> = hits.iter().filter_map(|alert| alert.last_seen).map(Timestamp::as_second).collect();
    let (Some(first), Some(last)) = (seconds.iter().min(), seconds.iter().max()) else { return Vec::new() };
    let mut bars = vec![0; ACTIVITY_BARS];
    for second in &seconds {
        bars[ACTIVITY_BARS - 1 - ((last - second) * ACTIVITY_BARS as i64 / (last - first + 1)) as usize] += 1;
    }
    bars
}
