//! Prints trends for a terminal, a script or a pull request.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use flakewatch_rules::{Alert, RunRecord};

use super::trends::{Trend, Trends};
use super::verdict::Verdict;
use crate::report::inert;

const RUNS_IN_STRIP: usize = 30;
const NAMES_SHOWN: usize = 3;
/// Keeps a table within the size of a comment on a pull request.
const MARKDOWN_ROWS: usize = 50;
const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy)]
pub enum TrendFormat {
    Text,
    Json,
    Markdown,
}

pub fn write_trends(out: &mut impl Write, alerts: &[Alert], runs: &[RunRecord], format: TrendFormat) -> io::Result<()> {
    let trends = Trends::new(alerts, runs);
    match format {
        TrendFormat::Text => write_text(out, &trends),
        TrendFormat::Markdown => write_markdown(out, &trends),
        TrendFormat::Json => trends.groups.iter().try_for_each(|trend| {
            serde_json::to_writer(&mut *out, trend)?;
            writeln!(out)
        }),
    }
}

fn write_text(out: &mut impl Write, trends: &Trends) -> io::Result<()> {
    for trend in &trends.groups {
        let colour = match trend.verdict {
            Some(Verdict::Persistent) => AnsiColor::Red,
            Some(Verdict::New) => AnsiColor::Blue,
            Some(Verdict::Flaky) => AnsiColor::Yellow,
            Some(Verdict::Gone) => AnsiColor::Green,
            None => AnsiColor::Magenta,
        };
        let style = colour.on_default().bold();
        writeln!(out, "{style}{:<11}{style:#}  {}", verdict(trend), inert(trend.summary))?;
        let mut detail = |name: &str, text: &str| {
            if text.is_empty() { Ok(()) } else { writeln!(out, "{DIM}{name:>11}{DIM:#}  {}", inert(text)) }
        };
        if trend.verdict.is_some() {
            detail("runs", &format!("{}  {}", strip(trend, trends), figures(trend)))?;
        }
        detail("since", trend.since.unwrap_or(""))?;
        detail("tests", &some_of(trend.tests.iter().copied()))?;
        detail("jobs", &jobs(trend))?;
        detail("rule", &format!("{}{}", trend.rule, if trend.unexplained { " (unexplained)" } else { "" }))?;
        detail("known", &known(trend))?;
        detail("last seen", &trend.last_seen.map_or(String::new(), |time| time.strftime("%F %R UTC").to_string()))?;
        detail("fingerprint", &trend.fingerprint.to_string())?;
        writeln!(out)?;
    }
    writeln!(out, "{}", totals(trends))
}

fn write_markdown(out: &mut impl Write, trends: &Trends) -> io::Result<()> {
    writeln!(out, "### Failure trends\n\n{}", totals(trends))?;
    if !trends.groups.is_empty() {
        writeln!(
            out,
            "\n| Verdict | Runs hit | Latest runs | Failure | Rule and fingerprint |\n|---|---|---|---|---|"
        )?;
    }
    for trend in trends.groups.iter().take(MARKDOWN_ROWS) {
        let since = trend.since.map_or(String::new(), |run| format!(" since {}", code(run)));
        let failure = [trend.summary.to_owned(), some_of(trend.tests.iter().copied()), jobs(trend), known(trend)];
        let failure: Vec<String> = failure.iter().filter(|text| !text.is_empty()).map(|text| code(text)).collect();
        let (verdict, figures, strip) = (verdict(trend), figures(trend), code(&strip(trend, trends)));
        let (failure, rule, fingerprint) = (failure.join("<br>"), code(trend.rule), trend.fingerprint);
        writeln!(out, "| **{verdict}**{since} | {figures} | {strip} | {failure} | {rule}<br>`{fingerprint}` |")?;
    }
    match trends.groups.len().saturating_sub(MARKDOWN_ROWS) {
        0 => Ok(()),
        left => writeln!(out, "\n{left} more are in `--format json` and `--format html`."),
    }
}

/// Log text as a code span, in which it can be no markup, link or mention, and cannot end its cell.
fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("`{}`", inert(text).replace('`', "'").replace('|', "¦"))
}

pub fn verdict(trend: &Trend) -> String {
    trend.verdict.map_or("no run".into(), |verdict| verdict.to_string())
}

pub fn figures(trend: &Trend) -> String {
    let only_pull_requests = !trend.jobs.is_empty() && trend.jobs.iter().all(|job| job.pull_requests);
    format!("{} of {}{}", trend.runs_hit, trend.runs_seen, if only_pull_requests { ", pull requests only" } else { "" })
}

/// The latest runs of the most telling job, oldest first.
fn strip(trend: &Trend, trends: &Trends) -> String {
    let Some((series, hits)) = trend.jobs.first().map(|job| &job.hits) else { return String::new() };
    let runs = trends.runs.series[*series].len();
    (runs.saturating_sub(RUNS_IN_STRIP)..runs)
        .map(|at| if hits.binary_search(&at).is_ok() { 'x' } else { '.' })
        .collect()
}

fn jobs(trend: &Trend) -> String {
    some_of(trend.jobs.iter().filter(|job| job.counted).filter_map(|job| job.job))
}

fn known(trend: &Trend) -> String {
    let parts = [trend.regression.then_some("regression of"), trend.known_issue, trend.owner];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn some_of<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.by_ref().take(NAMES_SHOWN).collect::<Vec<_>>().join("; ");
    match names.count() {
        0 => shown,
        left => format!("{shown}; and {left} more"),
    }
}

pub fn totals(trends: &Trends) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let runs = counted(trends.runs.series.iter().map(ExactSizeIterator::len).sum(), "run");
    if trends.groups.is_empty() {
        return format!("No failures in {runs}.");
    }
    let (groups, failures) = (counted(trends.groups.len(), "failure group"), counted(trends.failures, "failure"));
    format!("{groups} in {runs}. Unexplained: {} of {failures}.", trends.unexplained)
}

#[cfg(test)]
mod tests {
    use super::super::samples::{alert, record};
    use super::*;

    fn printed(alert: Alert, format: TrendFormat) -> String {
        let mut out = Vec::new();
        write_trends(&mut out, &[alert], &[record("e2e", 1), record("e2e", 2)], format).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_json_line_is_frozen() {
        let expected = concat!(
            r#"{"schema":1,"fingerprint":"0000000000000007","rule":"ginkgo.spec-failed","runs_hit":1,"runs_seen":2,"#,
            r#""verdict":"new","since":null,"first_seen":"2025-06-15T17:06:40.000Z","#,
            r#""last_seen":"2025-06-15T17:06:40.000Z","severity":"error","summary":"Spec failed: no gears","#,
            r#""unexplained":true,"retry":false,"alerts":1,"tests":["Cart adds up"],"jobs":[{"job":"e2e","#,
            r#""pull_requests":false,"counted":true,"runs_hit":1,"runs_seen":2,"verdict":"new","since":null}],"#,
            r#""caused_by":null,"advice":null,"links":[],"known_issue":null,"owner":null,"regression":false}"#,
            "\n"
        );
        assert_eq!(printed(alert("e2e", 2, 7), TrendFormat::Json), expected);
    }

    #[test]
    fn log_text_stays_inside_its_markdown_cell() {
        let alert = Alert { summary: "a | `<b>`\n@all".into(), ..alert("e2e", 2, 7) };
        assert!(printed(alert, TrendFormat::Markdown).contains("| `.x` | `a ¦ '<b>' @all`<br>"));
    }
}
