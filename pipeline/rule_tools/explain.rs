//! `rules explain`: what the engine makes of each line, and then of the whole input.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use flakewatch_parsers::MAX_LINE_BYTES;
use flakewatch_rules::{Explanation, Fields, Redactor, Report, Setup, Source, explain, printable, shortened};
use jiff::Timestamp;

use crate::config::Config;
use crate::report::counted;
use crate::scan;

const BOLD: Style = Style::new().bold();
const MATCH: Style = AnsiColor::Green.on_default().bold();
const MISS: Style = AnsiColor::Yellow.on_default();
/// Enough for what someone pastes. Of a whole log, the lines that match are the ones worth seeing.
const LINES_ALWAYS_SHOWN: u64 = 20;
const MAX_TEXT_BYTES: usize = 2000;

pub fn write(out: &mut impl Write, path: &Path, show_all: bool, config: &Config, setup: &Setup) -> Result<()> {
    if path.as_os_str() == "-" && io::stdin().is_terminal() {
        writeln!(io::stderr(), "Paste log lines, then press Ctrl-D.")?;
    }
    let settings = config.detector_settings()?;
    let now_ms = Timestamp::now().as_millisecond();
    let (mut file, mut number) = (String::new(), 0);
    let (mut shown, mut hidden) = (0, 0);
    let report = scan::analyse_watching(path, config, setup, &mut |name, lines| {
        if file != name {
            (file, number) = (name.to_owned(), 0);
        }
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            number += 1;
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            for explanation in explain(&setup.rules, &settings, line, now_ms) {
                if show_all || shown < LINES_ALWAYS_SHOWN || !explanation.matches.is_empty() {
                    writeln!(out, "{BOLD}{name}:{number}{BOLD:#}")?;
                    write_explanation(out, explanation, &settings.redactor)?;
                    shown += 1;
                } else {
                    hidden += 1;
                }
            }
        }
        Ok(())
    })?;
    if hidden > 0 {
        writeln!(out, "Left out: {} with no match. --all shows them.\n", counted(hidden, "more line"))?;
    }
    Ok(write_alerts(out, &report)?)
}

fn write_explanation(out: &mut impl Write, explanation: Explanation, redactor: &Redactor) -> io::Result<()> {
    let Explanation { formats, source, time_ms, text, matches, near_misses } = explanation;
    writeln!(out, "  format  {}", if formats.is_empty() { "plain text".to_owned() } else { formats.join(" > ") })?;
    let labels: Fields = Source::names().filter_map(|name| Some((name.into(), source.get(name)?.into()))).collect();
    if !labels.is_empty() {
        writeln!(out, "  source {}", pairs(&labels))?;
    }
    if let Some(time) = time_ms.and_then(|ms| Timestamp::from_millisecond(ms).ok()) {
        writeln!(out, "  time    {time:.3}")?;
    }
    let shown = redactor.clean(&text, MAX_TEXT_BYTES);
    writeln!(out, "  text    {shown}")?;
    if matches.is_empty() {
        writeln!(out, "  match   none")?;
    }
    // A piece of a secret no longer looks like one, so only pieces of the cleaned text are shown.
    let cleaned = redactor.clean(&text, MAX_LINE_BYTES);
    let is_secret = |piece: &str| text.contains(piece) && !cleaned.contains(&*printable(piece));
    for (rule, mut fields, superseded_by) in matches {
        fields.values_mut().filter(|value| is_secret(value)).for_each(|value| *value = "[REDACTED]".into());
        let loses = superseded_by.as_ref().map(|winner| format!(" (superseded by {winner})")).unwrap_or_default();
        writeln!(out, "  match   {MATCH}{rule}{MATCH:#}{}{loses}", pairs(&fields))?;
    }
    for miss in near_misses {
        writeln!(out, "  near    {MISS}{}{MISS:#}: {}", miss.rule, printable(&miss.pattern))?;
        writeln!(out, "          {}: {}", stop(&text, miss.stopped_at, is_secret), printable(&miss.reason))?;
    }
    writeln!(out)
}

/// Where in `text` a pattern stopped, in words.
fn stop(text: &str, at: usize, is_secret: impl Fn(&str) -> bool) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    let column = before.chars().count() + 1;
    match &after[..after.floor_char_boundary(40)] {
        "" => "stopped at the end of the line".to_owned(),
        next if is_secret(next) => format!("stopped at column {column}"),
        next => format!("stopped at column {column}, before `{}`", printable(next)),
    }
}

/// ` name="value"` for each field.
fn pairs(fields: &Fields) -> String {
    fields.iter().map(|(name, value)| format!(" {name}=\"{}\"", printable(&shortened(value, MAX_TEXT_BYTES)))).collect()
}

/// Blocks, tests' verdicts and shapes over time show only here, since no one line holds them.
fn write_alerts(out: &mut impl Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{BOLD}The whole input gives {}.{BOLD:#}", counted(report.alerts.len() as u64, "alert"))?;
    for alert in &report.alerts {
        let (rule, summary) = (&alert.rule, printable(&alert.summary));
        writeln!(out, "  {MATCH}{rule}{MATCH:#} ({}, {}): {summary}", alert.severity, alert.status)?;
        if let Some((file, line)) = alert.source.file.as_ref().zip(alert.source.line) {
            writeln!(out, "    at      {file}:{line}")?;
        }
        if let Some(test) = &alert.test {
            writeln!(out, "    test    {}", printable(test))?;
        }
        if !alert.fields.is_empty() {
            writeln!(out, "    fields {}", pairs(&alert.fields))?;
        }
    }
    Ok(())
}
