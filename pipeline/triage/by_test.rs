//! Groups alerts by test, whatever their messages, and says how often and how surely each test fails.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use flakewatch_rules::{Alert, Id, SuiteKey};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::Serialize;

use super::jobs::{JobTrend, Streak, by_job, streak_of};
use super::rate::Rate;
use super::reach::{self, Test};
use super::runs::Runs;
use super::trends::{Known, Trends};
use super::verdict::{Mark, Verdict, overall};
use super::{message_of, milliseconds};

/// One test over all runs. With its jobs, this is a line of `scan --trends --by test --format json`.
#[derive(Serialize)]
pub struct TestTrend<'a> {
    schema: u32,
    pub test: &'a str,
    pub suite: Option<&'a str>,
    pub runs_seen: usize,
    pub runs_failed: usize,
    pub runs_flaked: usize,
    pub failure_rate: Option<Rate>,
    pub flake_rate: Option<Rate>,
    /// None when it failed only outside runs.
    pub verdict: Option<Verdict>,
    #[serde(flatten)]
    pub streak: Streak<'a>,
    /// It has passed on a retry, or on a commit on which it also failed.
    pub proven_flake: bool,
    /// The latest such commit.
    pub flaked_on_commit: Option<&'a str>,
    /// The most frequent first.
    pub fingerprints: Vec<Id>,
    /// Of its latest failure.
    pub message: &'a str,
    #[serde(serialize_with = "milliseconds")]
    first_seen: Option<Timestamp>,
    #[serde(serialize_with = "milliseconds")]
    pub last_seen: Option<Timestamp>,
    #[serde(flatten)]
    pub known: Known<'a>,
    #[serde(skip)]
    pub jobs: Vec<JobTrend<'a>>,
    /// For each series in which it never failed, whether each run passed it.
    #[serde(skip)]
    pub elsewhere: Vec<(usize, Rc<[bool]>)>,
}

/// The worst first: by the least share of its runs that a test can be said to fail or flake in.
pub fn by_test<'a>(trends: &Trends<'a>) -> Vec<TestTrend<'a>> {
    let mut passes = Passes::new(&trends.runs);
    let follow = |((test, suite), hits): (_, Vec<&'a Alert>)| TestTrend::new(test, suite, &hits, &mut passes);
    let mut tests: Vec<TestTrend> = alerts_by_test(&trends.hits).into_iter().map(follow).collect();
    tests.sort_by_cached_key(|test| {
        let trouble = Rate::new(test.runs_failed + test.runs_flaked, test.runs_seen).map_or(0.0, |rate| rate.low);
        // The bits of a number that is not negative are in its order.
        (test.verdict == Some(Verdict::Gone), Reverse(trouble.to_bits()))
    });
    tests
}

/// By name and suite. A log that was cut may not name the suite, which is then taken from the test's other failures.
fn alerts_by_test<'a>(hits: &[&'a Alert]) -> BTreeMap<(&'a str, Option<&'a str>), Vec<&'a Alert>> {
    let of_tests = || hits.iter().filter_map(|alert| Some((alert.test.as_deref()?, *alert)));
    let mut suites: HashMap<&str, BTreeSet<&str>> = HashMap::default();
    for (test, alert) in of_tests() {
        suites.entry(test).or_default().extend(alert.suite.as_deref());
    }
    let mut tests = BTreeMap::<_, Vec<_>>::new();
    for (test, alert) in of_tests() {
        let only_suite = suites[test].first().copied().filter(|_| suites[test].len() == 1);
        tests.entry((test, alert.suite.as_deref().or(only_suite))).or_default().push(alert);
    }
    tests
}

impl<'a> TestTrend<'a> {
    /// `hits` is oldest first, and not empty.
    fn new(test: &'a str, suite: Option<&'a str>, hits: &[&'a Alert], passes: &mut Passes<'_, 'a>) -> TestTrend<'a> {
        let (latest, runs) = (hits[hits.len() - 1], passes.runs);
        let mut jobs = by_job(hits, runs);
        let flaked_on_commit = jobs.iter().find_map(|job| commit_with_both_results(job, runs));
        let proven_flake = flaked_on_commit.is_some() || jobs.iter().any(|job| job.marks.contains(&Mark::Flaked));
        for job in jobs.iter_mut().filter(|job| proven_flake && job.verdict == Verdict::New) {
            // Several failures in a row may still be the start of a break.
            let since_last_pass = job.marks.iter().rev().take_while(|mark| **mark != Mark::Clear);
            if since_last_pass.filter(|mark| mark.is_hit()).count() < 2 {
                job.verdict = Verdict::Flaky;
            }
        }
        let elsewhere = passes.outside(&jobs, Test::new(suite, test));
        let counted = || jobs.iter().filter(|job| job.counted);
        let passed_elsewhere = elsewhere.iter().flat_map(|(_, passed)| &**passed).filter(|passed| **passed).count();
        let runs_seen = counted().map(|job| job.runs_seen).sum::<usize>() + passed_elsewhere;
        let [runs_failed, runs_flaked] =
            [Mark::Failed, Mark::Flaked].map(|mark| counted().map(|job| job.count(mark)).sum());
        TestTrend {
            schema: 1,
            test,
            suite,
            runs_seen,
            runs_failed,
            runs_flaked,
            failure_rate: Rate::new(runs_failed, runs_seen),
            flake_rate: Rate::new(runs_flaked, runs_seen),
            verdict: overall(counted().map(|job| job.verdict)),
            streak: streak_of(&jobs),
            proven_flake,
            flaked_on_commit,
            fingerprints: fingerprints(hits),
            message: message_of(latest),
            first_seen: hits.iter().filter_map(|alert| alert.first_seen).min(),
            last_seen: latest.last_seen,
            known: Known::of(latest),
            jobs,
            elsewhere,
        }
    }
}

/// A break that began with no new commit proves no flake: something outside the code has changed.
fn commit_with_both_results<'a>(job: &JobTrend, runs: &Runs<'a>) -> Option<&'a str> {
    let before_break = &runs.of_series(job.series)[..job.judgement.since.unwrap_or(job.marks.len())];
    let commits = |wanted: fn(Mark) -> bool| {
        before_break.iter().zip(&job.marks).filter(move |(_, mark)| wanted(**mark)).filter_map(|(run, _)| run.commit)
    };
    let passed: HashSet<&str> = commits(|mark| matches!(mark, Mark::Clear | Mark::Flaked)).collect();
    commits(Mark::is_hit).rfind(|commit| passed.contains(commit))
}

fn fingerprints(hits: &[&Alert]) -> Vec<Id> {
    let mut counts = BTreeMap::<Id, usize>::new();
    hits.iter().for_each(|alert| *counts.entry(alert.fingerprint).or_default() += 1);
    let mut fingerprints: Vec<Id> = counts.keys().copied().collect();
    fingerprints.sort_by_key(|fingerprint| Reverse(counts[fingerprint]));
    fingerprints
}

/// The runs that passed a test, in the jobs where it never failed.
struct Passes<'r, 'a> {
    runs: &'r Runs<'a>,
    names_tests: Vec<bool>,
    /// By series, for those that name no tests, where all tests of a suite have one answer.
    of_suites: HashMap<(usize, SuiteKey), Rc<[bool]>>,
}

impl<'r, 'a> Passes<'r, 'a> {
    fn new(runs: &'r Runs<'a>) -> Self {
        let names_tests = (0..runs.series.len()).map(|series| reach::names_tests(runs.of_series(series))).collect();
        Passes { runs, names_tests, of_suites: HashMap::default() }
    }

    /// Pull requests count only for a test that has failed nowhere else.
    fn outside(&mut self, jobs: &[JobTrend], test: Test) -> Vec<(usize, Rc<[bool]>)> {
        // Two jobs' suites without a name need not be the same.
        let Some(first) = jobs.first().filter(|_| test.suite != SuiteKey::new(None)) else { return Vec::new() };
        let (mut elsewhere, hit) = (Vec::new(), jobs.iter().map(|job| job.series).collect::<HashSet<_>>());
        for series in (0..self.runs.series.len()).filter(|series| !hit.contains(series)) {
            let runs = self.runs.of_series(series);
            if runs[0].pull_request.is_some() != first.pull_requests {
                continue;
            }
            let find = || Rc::from(reach::passed(runs, test));
            let passed = match self.names_tests[series] {
                true => find(),
                false => self.of_suites.entry((series, test.suite)).or_insert_with(find).clone(),
            };
            elsewhere.extend(passed.contains(&true).then_some((series, passed)));
        }
        elsewhere
    }
}
