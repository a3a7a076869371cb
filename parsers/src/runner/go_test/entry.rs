//! An entry: what one call of `t.Log`, `t.Error` or the like printed.

use super::weight::{Weight, weight_of_words};
use crate::block::text::{Row, indent};
use crate::line::header;
use crate::time::Stamp;

const MAX_FILE_BYTES: usize = 500;
const MAX_TEXT_BYTES: usize = 32 << 10;
/// Long enough that a secret which starts in the part shown is still whole when it is redacted.
const MAX_LINE_BYTES: usize = 8 << 10;
const MAX_ERROR_LINES: usize = 3;
/// Chainsaw prints these to erase the location on a terminal.
const BACKSPACE: char = '\u{8}';

/// `    file_test.go:12: text`
pub(super) struct EntryStart<'a> {
    pub indent: usize,
    /// Go 1.14 puts the test's name before the file.
    pub test: Option<&'a str>,
    pub location: &'a str,
    pub text: &'a str,
}

impl<'a> EntryStart<'a> {
    pub fn of(line: &'a str) -> Option<EntryStart<'a>> {
        let (before, rest) = line.split_once(".go:")?;
        let (number, text) = rest.split_once(':').filter(|(number, _)| number.parse::<u32>().is_ok())?;
        let file_start = before.rfind([' ', '\t'])? + 1;
        let lead = &before[..file_start];
        let test = lead.trim_ascii_start().strip_suffix(": ").filter(|name| indent(lead) == 4 && !name.contains(' '));
        let is_indented = indent(lead) == lead.len() || test.is_some();
        // It may follow output that lacked a line end.
        let is_glued = indent(lead) == 0 && lead.strip_suffix("    ").is_some_and(|output| !output.ends_with(' '));
        let location = &line[file_start..before.len() + ".go:".len() + number.len()];
        ((is_indented || is_glued) && location.len() <= MAX_FILE_BYTES).then(|| EntryStart {
            indent: if is_indented { indent(lead) } else { 4 },
            test,
            location,
            text: text.trim_ascii_start().trim_start_matches(BACKSPACE),
        })
    }
}

/// Whether the `_test.go:` at `at` in raw text may be in an entry's first line. A suite that logs through klog has it in
/// every line, as `specs_test.go:25]`.
pub(super) fn may_be_in_entry(raw: &[u8], at: usize) -> bool {
    let after_number = raw[at + "_test.go:".len()..].iter().find(|byte| !byte.is_ascii_digit());
    if after_number != Some(&b']') {
        return true;
    }
    let before = &raw[..at];
    // An entry's location is its line's first, so only an earlier one could still start an entry.
    let earlier =
        memchr::memrchr2_iter(b'\n', b':', before).find(|&at| before[at] == b'\n' || before[..at].ends_with(b".go"));
    earlier.is_some_and(|at| before[at] == b':')
}

#[derive(Clone)]
pub(super) struct Entry {
    pub indent: usize,
    /// Empty for indented text that names no file.
    pub location: String,
    pub text: String,
    pub is_cut: bool,
    /// The first line, as it was printed.
    printed: String,
    pub stamp: Option<Stamp>,
    pub envelope_time: Option<Stamp>,
    /// The first line says that a command failed, so the rest is likely to be that command's output.
    pub is_failed_command: bool,
    /// The last lines of that output that read like errors.
    pub error_lines: Vec<String>,
}

pub(super) fn short_line(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
}

impl Entry {
    pub fn new(row: &Row<'_>, start: &EntryStart<'_>) -> Entry {
        Entry {
            indent: start.indent,
            location: start.location.to_owned(),
            text: format!("{}\n", &start.text[..start.text.floor_char_boundary(MAX_TEXT_BYTES)]),
            is_cut: start.text.len() > MAX_TEXT_BYTES,
            printed: short_line(row.printed).replace(BACKSPACE, ""),
            stamp: row.stamp(),
            envelope_time: row.envelope_time,
            is_failed_command: start.text.contains("exit status "),
            error_lines: Vec::new(),
        }
    }

    pub fn add_line(&mut self, line: &str) {
        self.is_cut |= self.text.len() + line.len() > MAX_TEXT_BYTES;
        if !self.is_cut {
            self.text.extend([line, "\n"]);
        }
        if self.is_failed_command && is_error_line(line) {
            if self.error_lines.len() == MAX_ERROR_LINES {
                self.error_lines.remove(0);
            }
            self.error_lines.push(short_line(line).to_owned());
        }
    }

    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn file(&self) -> &str {
        self.location.rsplit_once(':').map_or("", |(file, _)| file)
    }

    /// Whether `other` says the same in the same place, but for its numbers.
    pub fn is_like(&self, other: &Entry) -> bool {
        let is_kept = |byte: &u8| !byte.is_ascii_digit();
        self.location == other.location && self.text.bytes().filter(is_kept).eq(other.text.bytes().filter(is_kept))
    }

    /// Its first line and up to `further` more. A command's errors are shown wherever they are.
    pub fn evidence(&self, further: usize) -> Vec<String> {
        let mut lines = vec![self.printed.clone()];
        lines.extend(self.text.lines().skip(1).take(further).map(|line| short_line(line).to_owned()));
        for line in &self.error_lines {
            if !lines.contains(line) {
                lines.push(line.clone());
            }
        }
        lines
    }

    pub fn bytes(&self) -> usize {
        size_of::<Entry>()
            + self.text.len()
            + self.printed.len()
            + self.error_lines.iter().map(String::len).sum::<usize>()
    }
}

fn is_error_line(line: &str) -> bool {
    let is_klog_info = line.trim_ascii_start().starts_with('I') && header::parse(line).is_some();
    // An error has its parts joined by colons, which the advice that follows one has not.
    let has_parts = header::message(line).split_once(": ").is_some_and(|(_, rest)| rest.contains(char::is_alphabetic));
    !is_klog_info && has_parts && weight_of_words(line) >= Weight::Failure
}
