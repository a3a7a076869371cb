//! Alerts as people and scripts read them.
//!
//! Alerts may come from a topic that anyone can write to, so every format makes their text safe itself.

mod markdown;
mod outline;
mod text;
mod verdict;
mod wording;

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use flakewatch_rules::{Alert, Report, printable};

pub use markdown::{prose as markdown_prose, write_markdown};
pub use text::{write_findings, write_text};
pub use wording::{counted, workload};

/// All that one scan found.
pub struct Findings {
    pub analyses: Vec<Analysis>,
    pub coverage: Coverage,
}

/// Paths that were analysed together.
pub struct Analysis {
    /// The path, if each was a run of its own.
    pub name: Option<String>,
    pub report: Report,
}

/// How much of the input was read. Members of archives count as files, and so do partitions.
#[derive(Default)]
pub struct Coverage {
    pub files: u64,
    pub bytes: u64,
    pub skipped: u64,
    pub unread: u64,
    pub is_of_topics: bool,
}

/// How alerts are printed one by one, as they come.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum AlertFormat {
    /// For people
    Text,
    /// One alert a line
    Json,
}

impl AlertFormat {
    /// All of it, for one write to standard output, so that a kill leaves no half of an alert.
    pub fn render(self, alert: &Alert) -> io::Result<Vec<u8>> {
        match self {
            AlertFormat::Text => {
                let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
                text::write_alert(&mut text, alert)?;
                Ok(text.into_inner())
            }
            AlertFormat::Json => Ok([serde_json::to_vec(alert)?.as_slice(), b"\n"].concat()),
        }
    }
}

impl Findings {
    pub fn reports(&self) -> impl Iterator<Item = &Report> + Clone {
        self.analyses.iter().map(|analysis| &analysis.report)
    }

    pub fn is_worth_retrying(&self) -> bool {
        verdict::is_worth_retrying(self.reports())
    }
}

/// Buffered standard output that drops styles unless it is a terminal that wants them. Flush it when done.
pub fn stdout() -> impl Write {
    let stream: Box<dyn Write> = match AutoStream::choice(&io::stdout()) {
        // The buffer lies beneath the filter, which would otherwise write each piece between two styles by itself.
        ColorChoice::Never => Box::new(AutoStream::never(Box::new(BufWriter::new(io::stdout())) as Box<dyn Write>)),
        choice => Box::new(AutoStream::new(io::stdout(), choice)),
    };
    BufWriter::new(stream)
}

/// One alert a line.
pub fn write_json(out: &mut impl Write, findings: &Findings) -> io::Result<()> {
    for alert in findings.reports().flat_map(|report| &report.alerts) {
        // The same string to a JSON reader, and no command to a CI system.
        writeln!(out, "{}", serde_json::to_string(alert)?.replace("##[", r"##\u005b"))?;
    }
    Ok(())
}

/// Log text that neither a terminal nor a CI system acts on.
/// GitHub Actions obeys `##[command]` anywhere in a line, and `::command::` after blanks.
pub fn inert(text: &str) -> Cow<'_, str> {
    let mut text = printable(text);
    if text.contains("##[") {
        text = text.replace("##[", "## [").into();
    }
    if text.trim_start().starts_with("::") {
        text = text.replacen("::", ": :", 1).into();
    }
    text
}
