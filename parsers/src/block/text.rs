//! Rows, margins and excerpts: what the block parsers share.

use super::position::Position;
use crate::line::{Line, header};
use crate::record::{Channel, Envelope};
use crate::time::Stamp;

/// The most text that is kept of one block.
pub(crate) const MAX_BLOCK_BYTES: usize = 1 << 20;
const MAX_EVIDENCE_LINES: usize = 80;
const MAX_EVIDENCE_BYTES: usize = 24 << 10;
/// What is shown of a report whose parser chooses the lines.
const MAX_CHOSEN_LINES: usize = 12;
const MAX_MESSAGE_BYTES: usize = 1 << 10;
/// Long enough that a secret which starts in the part shown is still whole when it is redacted.
const MAX_EVIDENCE_LINE_BYTES: usize = 8 << 10;

/// One line of a stream, or one line of a value that was escaped into one.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub printed: &'a str,
    pub text: &'a str,
    pub position: Position,
    pub envelope_time: Option<Stamp>,
    /// The test that the record says printed it.
    pub test: Option<&'a str>,
    pub channel: Channel,
    line: Option<&'a Line<'a>>,
    runners_check: fn(&Row<'_>) -> bool,
}

impl<'a> Row<'a> {
    /// `runners_check` answers [`Row::is_a_runners`]. It is passed in so that no grammar needs to know the others.
    pub fn new(
        envelope: &Envelope<'a>,
        line: &'a Line<'a>,
        position: Position,
        runners_check: fn(&Row<'_>) -> bool,
    ) -> Self {
        let Envelope { time: envelope_time, channel, test, .. } = *envelope;
        let Line { printed, text, .. } = *line;
        Row { printed, text, position, envelope_time, test, channel, line: Some(line), runners_check }
    }

    /// A line of text that has been cut out of a block or a report.
    pub fn plain(text: &'a str) -> Self {
        let (position, envelope_time, test, channel, line) = Default::default();
        Row { printed: text, text, position, envelope_time, test, channel, line, runners_check: |_| false }
    }

    /// This row, with other text.
    pub fn with_text(self, text: &'a str) -> Self {
        Row { printed: text, text, ..self }
    }

    /// Whether it is some test runner's own line, which an open block must not swallow.
    pub fn is_a_runners(&self) -> bool {
        (self.runners_check)(self)
    }

    pub fn stamp(&self) -> Option<Stamp> {
        header::stamp(self.printed).or_else(|| self.line?.stamp())
    }

    /// An echoed command. Ginkgo on Windows has a plus for its bullet, hence the exception.
    pub fn is_shell_trace(&self) -> bool {
        crate::is_echo(self.printed) && !self.printed.ends_with(" seconds]")
    }
}

/// A prefix of unknown kind that every line of a block has, such as Compose's `web-1  | `.
#[derive(Clone, Default)]
pub(crate) struct Margin(String);

impl Margin {
    /// The margin of a block whose first line has `prefix` before the block's own text.
    pub fn new(prefix: &str) -> Margin {
        let is_margin = !prefix.trim_ascii().is_empty() && prefix.ends_with([' ', '\t']) && prefix.len() <= 256;
        Margin(if is_margin { prefix.to_owned() } else { String::new() })
    }

    /// The margin and the rest of a line that has `start` at its beginning or after Compose's prefix.
    pub fn before<'a>(text: &'a str, start: &str) -> Option<(Margin, &'a str)> {
        let (prefix, rest) = text.split_once(start)?;
        let is_compose = prefix.strip_suffix("| ").is_some_and(|name| name.split_ascii_whitespace().count() == 1);
        (prefix.is_empty() || is_compose).then(|| (Margin::new(prefix), rest))
    }

    /// `text` without the margin. Digits may differ, as those of a time do.
    pub fn strip<'a>(&self, text: &'a str) -> &'a str {
        let alike = |(ours, theirs): (u8, u8)| ours == theirs || (ours.is_ascii_digit() && theirs.is_ascii_digit());
        let fits = text.len() >= self.0.trim_ascii_end().len() && self.0.bytes().zip(text.bytes()).all(alike);
        if fits { text.get(self.0.len()..).unwrap_or("") } else { text }
    }
}

/// A block's evidence, its time, and the account of how much text it holds.
#[derive(Clone, Default)]
pub(crate) struct Excerpt {
    pub lines: Vec<String>,
    pub stamp: Option<Stamp>,
    pub truncated: bool,
    /// What a parser holds that bounds its text by itself.
    pub parser_bytes: usize,
    evidence_bytes: usize,
    kept_bytes: usize,
}

impl Excerpt {
    /// Adds `row` to the evidence while there is room. The first time seen is the block's.
    pub fn push(&mut self, row: &Row<'_>) {
        if self.lines.len() < MAX_EVIDENCE_LINES && self.evidence_bytes < MAX_EVIDENCE_BYTES {
            // A JSON line's message alone would leave out its fields.
            let is_json = row.text.starts_with('"') && !row.printed.starts_with('"') && !row.text.contains('\n');
            let shown = if is_json { row.text } else { row.printed };
            let shown = &shown[..shown.floor_char_boundary(MAX_EVIDENCE_LINE_BYTES)];
            self.evidence_bytes += shown.len();
            self.lines.push(shown.to_owned());
            self.stamp = self.stamp.or_else(|| row.stamp());
        }
    }

    /// Adds `row` to a short excerpt, while there is room.
    pub fn choose(&mut self, row: &Row<'_>) {
        if self.lines.len() < MAX_CHOSEN_LINES {
            self.push(row);
        }
    }

    /// Adds `row` to a short excerpt of a report that ends with its point. The oldest line after the heading makes room.
    pub fn choose_latest(&mut self, row: &Row<'_>) {
        while self.lines.len() >= MAX_CHOSEN_LINES || self.evidence_bytes >= MAX_EVIDENCE_BYTES {
            self.evidence_bytes -= self.lines.remove(1).len();
        }
        self.push(row);
    }

    /// As much of `text` as the block may still keep.
    pub fn keep<'a>(&mut self, text: &'a str) -> &'a str {
        let room = MAX_BLOCK_BYTES.saturating_sub(self.kept_bytes);
        self.truncated |= text.len() >= room;
        self.kept_bytes += text.len().min(room) + 1;
        &text[..text.floor_char_boundary(room)]
    }

    /// Appends a line to `text`, within the block's limit.
    pub fn append(&mut self, text: &mut String, line: &str) {
        if !self.truncated {
            text.push_str(self.keep(line));
            text.push('\n');
        }
    }

    pub fn bytes_held(&self) -> usize {
        self.evidence_bytes + self.lines.len() * size_of::<String>() + 2 * self.kept_bytes + self.parser_bytes
    }
}

pub(crate) fn indent(text: &str) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// The first `count` lines of `text` that say anything, as one line.
pub(crate) fn one_line(text: &str, count: usize) -> String {
    let lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).take(count);
    // A value is cut between words, so that no part of a secret is left for the redactor to miss.
    let mut joined = String::new();
    for word in lines.flat_map(|line| line.split(' ')).filter(|word| !word.is_empty()) {
        if joined.len() > MAX_MESSAGE_BYTES {
            break;
        }
        joined.extend([if joined.is_empty() { "" } else { " " }, word]);
    }
    joined.truncate(joined.floor_char_boundary(MAX_EVIDENCE_LINE_BYTES));
    joined
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `seconds`, as a runner printed them, in milliseconds.
pub(crate) fn duration_ms(seconds: &str) -> Option<i64> {
    Some((seconds.parse::<f64>().ok()? * 1000.0).clamp(0.0, 1e12) as i64)
}

/// Whether `text` is only what runners print for each test with no line end: bullets in any mangled encoding, S and P.
pub(crate) fn is_progress(text: &str) -> bool {
    text.bytes().all(|byte| !byte.is_ascii() || b"SP+?!.*<> ".contains(&byte))
}
