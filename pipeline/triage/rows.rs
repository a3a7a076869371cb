//! Trends in words, for the formats that people read. Nothing here is escaped yet.

use jiff::Timestamp;

use super::by_test::{TestTrend, by_test};
use super::jobs::{JobTrend, Streak};
use super::rate::Rate;
use super::trends::{Known, Trend, Trends};
use super::verdict::Verdict;
use crate::report::counted;

const RUNS_IN_STRIP: usize = 30;
const NAMES_SHOWN: usize = 3;

pub struct Table<'a> {
    pub subject: &'static str,
    pub rows: Vec<Row<'a>>,
    /// It holds no log text.
    pub totals: String,
}

pub struct Row<'a> {
    pub verdict: Option<Verdict>,
    pub title: &'a str,
    /// The latest runs of the most telling job, oldest first.
    pub strip: String,
    /// They hold no log text.
    pub figures: String,
    details: Vec<(&'static str, String)>,
}

impl<'a> Table<'a> {
    pub fn of_failures(trends: &Trends<'a>) -> Table<'a> {
        let totals = match trends.groups.len() {
            0 => format!("No failure was found in {}.", runs(trends)),
            groups => {
                let (groups, failures) =
                    (counted(groups as u64, "failure group"), counted(trends.failures as u64, "failure"));
                format!("{groups} in {}. Unexplained: {} of {failures}.", runs(trends), trends.unexplained)
            }
        };
        Table { subject: "Failure", rows: trends.groups.iter().map(Row::of_failure).collect(), totals }
    }

    pub fn of_tests(trends: &Trends<'a>) -> Table<'a> {
        let rows: Vec<Row> = by_test(trends).iter().map(Row::of_test).collect();
        let mut totals = format!("{} failed or flaked in {}.", counted(rows.len() as u64, "test"), runs(trends));
        let others = trends.failures.saturating_sub(trends.hits.iter().filter(|alert| alert.test.is_some()).count());
        if others > 0 {
            totals += &format!(" --by failure also shows {} outside tests.", counted(others as u64, "failure"));
        }
        Table { subject: "Test", rows, totals }
    }
}

impl<'a> Row<'a> {
    fn of_failure(trend: &Trend<'a>) -> Row<'a> {
        let details = vec![
            ("since", since(trend.streak)),
            ("tests", some_of(trend.tests.iter().copied())),
            ("jobs", jobs(&trend.jobs)),
            ("rule", format!("{}{}", trend.rule, if trend.unexplained { " (unexplained)" } else { "" })),
            ("known", known(trend.known)),
            ("last seen", moment(trend.last_seen)),
            ("fingerprint", trend.fingerprint.to_string()),
        ];
        let figures = format!("{} of {}{}", trend.runs_hit, trend.runs_seen, pull_requests(&trend.jobs));
        Row { verdict: trend.verdict, title: trend.summary, strip: strip(&trend.jobs), figures, details }
    }

    fn of_test(trend: &TestTrend<'a>) -> Row<'a> {
        let proof = match trend.flaked_on_commit {
            Some(commit) => format!("it failed and passed on commit {commit}"),
            None if trend.proven_flake => "it passed on a retry".to_owned(),
            None => String::new(),
        };
        let fingerprints: Vec<String> = trend.fingerprints.iter().map(ToString::to_string).collect();
        let details = vec![
            ("failed", rate(trend.runs_failed, trend.failure_rate)),
            ("flaked", rate(trend.runs_flaked, trend.flake_rate)),
            ("since", since(trend.streak)),
            ("flake", proof),
            ("message", trend.message.to_owned()),
            ("suite", trend.suite.unwrap_or_default().to_owned()),
            ("jobs", jobs(&trend.jobs)),
            ("known", known(trend.known)),
            ("last seen", moment(trend.last_seen)),
            ("fingerprint", some_of(fingerprints.iter().map(String::as_str))),
        ];
        let runs_hit = trend.runs_failed + trend.runs_flaked;
        let figures = format!("{runs_hit} of {}{}", trend.runs_seen, pull_requests(&trend.jobs));
        Row { verdict: trend.verdict, title: trend.test, strip: strip(&trend.jobs), figures, details }
    }

    pub fn verdict_name(&self) -> String {
        self.verdict.map_or("no run".into(), |verdict| verdict.to_string())
    }

    /// Those that are known, by name.
    pub fn details(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.details.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (*name, text.as_str()))
    }
}

fn runs(trends: &Trends) -> String {
    counted(trends.runs.series.iter().map(|series| series.len() as u64).sum(), "run")
}

fn pull_requests(jobs: &[JobTrend]) -> &'static str {
    if !jobs.is_empty() && jobs.iter().all(|job| job.pull_requests) { ", pull requests only" } else { "" }
}

fn strip(jobs: &[JobTrend]) -> String {
    let marks = jobs.first().map_or(&[][..], |job| &job.marks);
    marks[marks.len().saturating_sub(RUNS_IN_STRIP)..].iter().map(|mark| mark.symbol()).collect()
}

fn rate(runs: usize, rate: Option<Rate>) -> String {
    let Some(Rate { value, low, high }) = rate.filter(|_| runs > 0) else { return String::new() };
    let [value, low, high] = [value, low, high].map(|share| 100.0 * share);
    let digits = usize::from(value < 10.0);
    format!("{}, {value:.digits$}% (likely {low:.digits$}% to {high:.digits$}%)", counted(runs as u64, "run"))
}

fn since(Streak { since, last_good_commit, first_bad_commit }: Streak) -> String {
    let commits = match (last_good_commit, first_bad_commit) {
        (Some(good), Some(bad)) if good == bad => format!("; it had passed on the same commit, {bad}"),
        (Some(good), Some(bad)) => format!("; last good commit {good}, first bad {bad}"),
        (Some(good), None) => format!("; last good commit {good}"),
        (None, Some(bad)) => format!("; first bad commit {bad}"),
        (None, None) => String::new(),
    };
    format!("{}{commits}", since.unwrap_or_default())
}

fn jobs(jobs: &[JobTrend]) -> String {
    some_of(jobs.iter().filter(|job| job.counted).filter_map(|job| job.job))
}

fn known(Known { known_issue, owner, fixed, regression }: Known) -> String {
    let issue = known_issue.map(|url| format!("{}{url}", if regression { "regression of " } else { "" }));
    let parts = [issue, owner.map(|owner| format!("owner {owner}")), fixed.map(|day| format!("fixed {day}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn moment(time: Option<Timestamp>) -> String {
    time.map_or(String::new(), |time| time.strftime("%F %R UTC").to_string())
}

fn some_of<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.by_ref().take(NAMES_SHOWN).collect::<Vec<_>>().join("; ");
    match names.count() {
        0 => shown,
        left => format!("{shown}; and {left} more"),
    }
}
