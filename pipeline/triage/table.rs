//! Prints trends, by failure or by test, for a terminal, a script or a pull request.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use flakewatch_rules::{Alert, RunRecord};
use serde::Serialize;

use super::by_test::by_test;
use super::jobs::JobTrend;
use super::rows::{Row, Table};
use super::trends::Trends;
use super::verdict::Verdict;
use crate::report::inert;

/// Keeps a table within the size of a comment on a pull request.
const MARKDOWN_ROWS: usize = 50;
const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy)]
pub enum TrendFormat {
    Text,
    Json,
    Markdown,
}

/// What one row of trends stands for.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum TrendsBy {
    /// Alerts with one fingerprint
    #[default]
    Failure,
    /// A test, whatever its messages
    Test,
}

pub fn write_trends(
    out: &mut impl Write,
    alerts: &[Alert],
    runs: &[RunRecord],
    by: TrendsBy,
    format: TrendFormat,
) -> io::Result<()> {
    let trends = Trends::new(alerts, runs);
    let table = || match by {
        TrendsBy::Failure => Table::of_failures(&trends),
        TrendsBy::Test => Table::of_tests(&trends),
    };
    match (format, by) {
        (TrendFormat::Text, _) => write_text(out, &table()),
        (TrendFormat::Markdown, _) => write_markdown(out, &table()),
        (TrendFormat::Json, TrendsBy::Failure) => {
            trends.groups.iter().try_for_each(|trend| write_json(out, trend, &trend.jobs))
        }
        (TrendFormat::Json, TrendsBy::Test) => {
            by_test(&trends).iter().try_for_each(|trend| write_json(out, trend, &trend.jobs))
        }
    }
}

fn write_json(out: &mut impl Write, trend: &impl Serialize, jobs: &[JobTrend]) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a, T> {
        #[serde(flatten)]
        trend: T,
        jobs: &'a [JobTrend<'a>],
    }
    // The same string to a JSON reader, and no command to a CI system.
    writeln!(out, "{}", serde_json::to_string(&Line { trend, jobs })?.replace("##[", r"##\u005b"))
}

fn write_text(out: &mut impl Write, table: &Table) -> io::Result<()> {
    for row in &table.rows {
        let colour = match row.verdict {
            Some(Verdict::Persistent) => AnsiColor::Red,
            Some(Verdict::New) => AnsiColor::Blue,
            Some(Verdict::Flaky) => AnsiColor::Yellow,
            Some(Verdict::Gone) => AnsiColor::Green,
            Some(Verdict::Routine) | None => AnsiColor::Magenta,
        };
        let style = colour.on_default().bold();
        writeln!(out, "{style}{:<11}{style:#}  {}", row.verdict_name(), inert(row.title))?;
        if row.verdict.is_some() {
            writeln!(out, "{DIM}{:>11}{DIM:#}  {}  {}", "runs", row.strip, row.figures)?;
        }
        for (name, text) in row.details() {
            writeln!(out, "{DIM}{name:>11}{DIM:#}  {}", inert(text))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", table.totals)
}

fn write_markdown(out: &mut impl Write, Table { subject, rows, totals }: &Table) -> io::Result<()> {
    writeln!(out, "### {subject} trends\n\n{totals}")?;
    if !rows.is_empty() {
        writeln!(out, "\n| Verdict | Runs hit | Latest runs | {subject} | Details |\n|---|---|---|---|---|")?;
    }
    for row @ Row { figures, strip, title, .. } in rows.iter().take(MARKDOWN_ROWS) {
        let details: Vec<String> = row.details().map(|(name, text)| format!("{name} {}", code(text))).collect();
        let (verdict, details) = (row.verdict_name(), details.join("<br>"));
        writeln!(out, "| **{verdict}** | {figures} | {} | {} | {details} |", code(strip), code(title))?;
    }
    match rows.len().saturating_sub(MARKDOWN_ROWS) {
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::samples::{alert, record};
    use super::*;

    fn printed(alert: Alert, by: TrendsBy, format: TrendFormat) -> String {
        let mut out = Vec::new();
        write_trends(&mut out, &[alert], &[record("e2e", 1), record("e2e", 2)], by, format).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_json_lines_are_frozen() {
        let line = |by| serde_json::from_str::<Value>(&printed(alert("e2e", 2, 7), by, TrendFormat::Json)).unwrap();
        let time = "2025-06-15T17:06:40.000Z";
        let jobs = json!([{
            "job": "e2e", "pull_requests": false, "counted": true, "runs_hit": 1, "runs_seen": 2, "verdict": "new",
            "since": null, "last_good_commit": null, "first_bad_commit": null, "last_seen": time,
        }]);
        let of_failure = json!({
            "schema": 1, "fingerprint": "0000000000000007", "rule": "ginkgo.spec-failed", "runs_hit": 1, "runs_seen": 2,
            "verdict": "new", "since": null, "last_good_commit": null, "first_bad_commit": null, "first_seen": time,
            "last_seen": time, "severity": "error", "summary": "Spec failed: no gears", "unexplained": true,
            "retry": false, "alerts": 1, "tests": ["Cart adds up"], "jobs": jobs, "caused_by": null, "advice": null,
            "links": [], "known_issue": null, "owner": null, "fixed": null, "regression": false,
        });
        assert_eq!(line(TrendsBy::Failure), of_failure);
        let of_test = json!({
            "schema": 1, "test": "Cart adds up", "suite": null, "runs_seen": 2, "runs_failed": 1, "runs_flaked": 0,
            "failure_rate": {"value": 0.5, "low": 0.0945, "high": 0.9055},
            "flake_rate": {"value": 0.0, "low": 0.0, "high": 0.6576},
            "verdict": "new", "since": null, "last_good_commit": null, "first_bad_commit": null, "proven_flake": false,
            "flaked_on_commit": null, "fingerprints": ["0000000000000007"], "message": "Spec failed: no gears",
            "first_seen": time, "last_seen": time, "jobs": jobs,
            "known_issue": null, "owner": null, "fixed": null, "regression": false,
        });
        assert_eq!(line(TrendsBy::Test), of_test);
    }

    #[test]
    fn log_text_stays_inside_its_markdown_cell() {
        let text = "a | `<b>`\n@all";
        for by in [TrendsBy::Failure, TrendsBy::Test] {
            let alert = Alert { summary: text.into(), test: Some(text.into()), ..alert("e2e", 2, 7) };
            let table = printed(alert, by, TrendFormat::Markdown);
            assert!(table.contains("| `.x` | `a ¦ '<b>' @all` |") && !table.contains("a |"), "{table}");
        }
    }
}
