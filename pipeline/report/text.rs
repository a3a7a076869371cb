//! The report for a terminal or a CI log. Styles are always written; an `anstream` writer removes them.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use flakewatch_rules::{Alert, Report, Severity, Status, shortened};

use super::outline::{Entry, outline};
use super::verdict::{Failure, Verdict, failures, verdict};
use super::{Findings, inert, wording};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const ADVICE_COLUMNS: usize = 96;
const MAX_VALUE_BYTES: usize = 600;
const MAX_NAME_BYTES: usize = 240;
const MAX_REASON_BYTES: usize = 160;
const MAX_INDENTS: usize = 4;

pub fn write_alert(out: &mut impl Write, alert: &Alert) -> io::Result<()> {
    write_entry(out, &Entry { alert, depth: 0, alike: Vec::new(), suspects: Vec::new() }, true)?;
    writeln!(out)
}

/// The verdict, a line for each failure, and then root causes with their consequences beneath.
pub fn write_text(out: &mut impl Write, report: &Report) -> io::Result<()> {
    write_verdict(out, verdict([report].into_iter(), true))?;
    writeln!(out, "{BOLD}{}.{BOLD:#}", wording::totals([report].into_iter()))?;
    write_failures(out, None, report)?;
    write_alerts(out, report, &mut HashSet::new())
}

pub fn write_findings(out: &mut impl Write, findings: &Findings) -> io::Result<()> {
    write_verdict(out, verdict(findings.reports(), findings.coverage.unread == 0))?;
    writeln!(out, "{BOLD}{}{BOLD:#} {}.", wording::totals(findings.reports()), wording::extent(&findings.coverage))?;
    for analysis in &findings.analyses {
        write_failures(out, analysis.name.as_deref(), &analysis.report)?;
    }
    let mut advised = HashSet::new();
    for analysis in &findings.analyses {
        if let Some(name) = &analysis.name {
            writeln!(out, "\n{BOLD}== {}:{BOLD:#} {}", inert(name), wording::totals([&analysis.report].into_iter()))?;
        }
        write_alerts(out, &analysis.report, &mut advised)?;
    }
    Ok(())
}

fn write_verdict(out: &mut impl Write, verdict: Option<Verdict<'_>>) -> io::Result<()> {
    let Some(Verdict { answer, reason, obstacle }) = verdict else { return Ok(()) };
    let obstacle = obstacle.map_or(String::new(), |text| format!(" \"{}\"", inert(&shortened(text, MAX_NAME_BYTES))));
    writeln!(out, "{BOLD}{answer}:{BOLD:#} {}{obstacle}.", inert(&reason))
}

fn write_failures(out: &mut impl Write, run: Option<&str>, report: &Report) -> io::Result<()> {
    let red = AnsiColor::Red.on_default();
    for Failure { subject, why, is_transient } in failures(report) {
        write!(out, "  {red}✗{red:#} ")?;
        if let Some(subject) = subject {
            write!(out, "{BOLD}{}{BOLD:#}: ", inert(&shortened(&subject, MAX_NAME_BYTES)))?;
        }
        write!(out, "{}", inert(&shortened(why, MAX_REASON_BYTES)))?;
        let notes = is_transient.then_some("transient".into()).into_iter().chain(run.map(inert));
        notes.into_iter().try_for_each(|note| write!(out, " {DIM}({note}){DIM:#}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// `advised` holds the rules whose advice has been given, which is not repeated.
fn write_alerts<'a>(out: &mut impl Write, report: &'a Report, advised: &mut HashSet<&'a str>) -> io::Result<()> {
    for entry in outline(&report.alerts) {
        writeln!(out)?;
        write_entry(out, &entry, advised.insert(&entry.alert.rule))?;
    }
    Ok(())
}

fn write_entry(out: &mut impl Write, entry: &Entry<'_>, with_advice: bool) -> io::Result<()> {
    let alert = entry.alert;
    let indent = "    ".repeat(entry.depth.min(MAX_INDENTS));
    let lead = indent.get(2..).map_or(String::new(), |indent| format!("{indent}↳ "));
    let (style, state) = (style_of(alert), wording::state(alert));
    let summary = inert(&alert.summary);
    writeln!(out, "{lead}{style}{state}[{}]{style:#}{BOLD}: {summary}{BOLD:#}", inert(&alert.rule))?;

    let mut rows = Rows { out, indent: &indent };
    rows.write("test", alert.test.as_deref())?;
    rows.write("and", entry.alike.iter().filter_map(|other| other.test.as_deref()))?;
    rows.write("suite", alert.test.as_ref().and(alert.suite.as_deref()))?;
    rows.write("message", wording::message(alert))?;
    if alert.test.is_some() {
        rows.write("step", alert.fields.get("step"))?;
        rows.write("code", alert.fields.get("location"))?;
    }
    rows.write("at", wording::position(alert))?;
    rows.write("from", wording::origin(alert))?;
    rows.write("seen", wording::occurrence(alert))?;
    // A link that is cut short leads nowhere.
    rows.write_whole("log", alert.url.as_deref())?;
    for line in wording::excerpt(alert, if entry.depth == 0 { 16 } else { 6 }) {
        writeln!(rows.out, "{indent}  {DIM}│{DIM:#} {}", inert(&line))?;
    }
    rows.write("cause", alert.caused_by.filter(|_| entry.depth == 0).map(|id| format!("alert {id}")))?;
    rows.write("suspect", entry.suspects.iter().map(|suspect| format!("{}: {}", suspect.rule, suspect.summary)))?;
    if with_advice {
        rows.write("advice", alert.advice.iter().flat_map(|advice| wrapped(advice)))?;
        rows.write("see", &alert.links)?;
    }
    rows.write("known", alert.known_issue.as_deref())?;
    rows.write("owner", alert.owner.as_deref())?;
    rows.write("fixed", alert.fixed.as_deref())?;
    rows.write("note", alert.regression.then_some("a regression: the known issue was marked as fixed before this"))?;
    rows.write("note", alert.incomplete.then_some(wording::INCOMPLETE))?;
    rows.write("muted", alert.mute_reason.as_deref())?;
    let transient = if alert.retry { ", known to be transient" } else { "" };
    writeln!(out, "{indent}  {DIM}alert {}, fingerprint {}{transient}{DIM:#}", alert.id, alert.fingerprint)
}

struct Rows<'a, W> {
    out: &'a mut W,
    indent: &'a str,
}

impl<W: Write> Rows<'_, W> {
    /// One line for each value, with the label on the first.
    fn write(&mut self, label: &str, values: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
        self.write_whole(label, values.into_iter().map(|value| shortened(value.as_ref(), MAX_VALUE_BYTES).into_owned()))
    }

    fn write_whole(&mut self, mut label: &str, values: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
        for value in values {
            writeln!(self.out, "{}  {DIM}{label:<8}{DIM:#}{}", self.indent, inert(value.as_ref()))?;
            label = "";
        }
        Ok(())
    }
}

fn style_of(alert: &Alert) -> Style {
    let colour = match (alert.status, alert.severity) {
        (Status::Firing, Severity::Error) => AnsiColor::Red,
        (Status::Firing, Severity::Warning) => AnsiColor::Yellow,
        (Status::Resolved, _) => AnsiColor::Green,
        _ => AnsiColor::Cyan,
    };
    colour.on_default().bold()
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < ADVICE_COLUMNS) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
