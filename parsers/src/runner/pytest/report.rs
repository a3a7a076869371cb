//! One test's report, in any `--tb` style: its traceback, and then the output that was captured.

use super::{Pytest, lines};
use crate::block::text::{Excerpt, Row, indent, is_number, one_line};
use crate::block::{BlockParser, Content, Failure, Progress, Use};
use crate::runner::reason::{explain, failure_of};
use crate::runner::roster::RosterRunner;

/// Other tools print such headings too. This many lines that are no traceback's show that it was not pytest.
const MAX_FOREIGN_LINES: usize = 40;
const MAX_CAPTURED_LINES: usize = 20_000;
const SHOWN_ERROR_LINES: usize = 4;
const SHOWN_CAPTURED_ERRORS: usize = 3;
/// Reports are held until the summary, so each must be small.
const MAX_ERROR_BYTES: usize = 2 << 10;

#[derive(Clone)]
pub(super) struct ReportParser {
    failure: Failure,
    /// The last exception, since those before it in a chain were handled.
    error: String,
    /// 0 unless the line before was the exception's.
    error_lines: usize,
    is_native: bool,
    foreign_lines: usize,
    captured_lines: Option<usize>,
    captured_errors: usize,
    /// A doctest's report is its source, and then what went wrong up to its place.
    is_doctest: bool,
}

/// The file and line of `tests/test_cart.py:7: AssertionError`, `….py:7: in total` or `  File "….py", line 7, in total`.
fn frame(text: &str) -> Option<(&str, &str)> {
    let (file, line) = match text.strip_prefix("  File \"") {
        Some(rest) => rest.split_once("\", line ").map(|(file, rest)| (file, rest.split(',').next()))?,
        None => {
            text.split_once(':').filter(|_| indent(text) == 0).map(|(file, rest)| (file, rest.split(':').next()))?
        }
    };
    Some((file, line.filter(|line| is_number(line) && file.contains('.') && !file.contains(' '))?))
}

impl ReportParser {
    /// `_____ TestCart.test_total _____`
    pub fn open(text: &str) -> Option<ReportParser> {
        let title = lines::title(text, '_')?;
        let intros = ["ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting ", "[doctest] "];
        let name = intros.iter().find_map(|intro| title.strip_prefix(intro));
        let first_word = title.split('[').next().unwrap_or(title);
        let is_test = !first_word.contains(' ') && first_word.to_ascii_lowercase().contains("test");
        Some(ReportParser {
            failure: failure_of(Pytest::NAME, name.or(is_test.then_some(title))?),
            error: String::new(),
            error_lines: 0,
            is_native: false,
            foreign_lines: 0,
            captured_lines: None,
            captured_errors: 0,
            is_doctest: title.starts_with("[doctest] "),
        })
    }

    fn add_error_line(&mut self, line: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        // A syntax error's own line comes after its place.
        if self.error_lines == 0 || (self.error.trim_ascii_start().starts_with("File \"") && line.contains("Error: ")) {
            (self.error, self.error_lines) = (String::new(), 0);
        }
        self.error_lines += 1;
        if self.error_lines <= SHOWN_ERROR_LINES && !line.trim_ascii().is_empty() {
            excerpt.choose_latest(row);
        }
        if self.error.len() < MAX_ERROR_BYTES {
            self.error.extend([&one_line(line, 1), "\n"]);
        }
    }

    fn add_frame(&mut self, file: &str, line: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        if file.contains("-packages") || file.contains("/lib/python") || file.starts_with('<') {
            return;
        }
        excerpt.choose_latest(row);
        self.failure.location = Some(one_line(&format!("{file}:{line}"), 1));
        let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
        let is_test_module = name.starts_with("test_") || name.ends_with("_test.py");
        let is_collected_file = self.failure.test.as_ref().is_some_and(|title| title.ends_with(".py"));
        if is_test_module && !is_collected_file && self.failure.suite.is_none() {
            let path = if file.starts_with(['/', '.']) { name } else { file };
            self.failure.suite = Some(one_line(&lines::module(path), 1));
        }
    }

    fn read_doctest(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        let starts_error = ["Expected:", "Expected nothing", "Differences (", "UNEXPECTED EXCEPTION: "];
        let is_place = text.ends_with(": DocTestFailure") || text.ends_with(": UnexpectedException");
        if let Some((file, line)) = frame(text).filter(|_| is_place) {
            self.add_frame(file, line, row, excerpt);
            (self.is_doctest, self.error_lines) = (false, 0);
        } else if text == "Traceback (most recent call last):" {
            self.error_lines = 0;
        } else if self.error_lines > 0 || starts_error.iter().any(|start| text.starts_with(start)) {
            self.add_error_line(text.trim_start_matches("UNEXPECTED EXCEPTION: "), row, excerpt);
        } else if text.contains(" >>> ") {
            excerpt.choose_latest(row);
        }
    }

    /// The program under test often says more than the assertion that it made fail.
    fn read_captured(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) {
        let is_level = |word: &str| ["ERROR", "FATAL", "CRITICAL"].contains(&word.trim_matches(['[', ']', ':']));
        if self.captured_errors < SHOWN_CAPTURED_ERRORS
            && text.split_ascii_whitespace().take(4).any(is_level)
            && !excerpt.lines.iter().any(|shown| shown == row.printed)
        {
            self.captured_errors += 1;
            excerpt.push(row);
        }
    }

    /// Returns whether `text` is a line of a traceback.
    fn read_traceback(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) -> bool {
        if let Some(line) = text.strip_prefix('E').filter(|line| line.is_empty() || line.starts_with("  ")) {
            self.add_error_line(line, row, excerpt);
            return true;
        }
        let is_chain = text.starts_with("The above exception was ") || text.starts_with("During handling of the ");
        let starts_native = text == "Traceback (most recent call last):";
        let is_native_error = self.error_lines > 0 || (indent(text) == 0 && !text.is_empty());
        if self.is_native && is_native_error && !is_chain && !starts_native {
            self.add_error_line(text, row, excerpt);
            return true;
        }
        (self.error_lines, self.is_native) = (0, self.is_native || starts_native);
        if let Some((file, line)) = frame(text) {
            self.add_frame(file, line, row, excerpt);
        } else if text.starts_with("> ") {
            excerpt.choose_latest(row);
        } else if ["[XPASS(strict)]", "worker '", "import file mismatch"].iter().any(|start| text.starts_with(start)) {
            self.add_error_line(text, row, excerpt);
        } else {
            let is_argument = text.split_once(" = ").is_some_and(|(name, _)| !name.trim_ascii_end().contains(' '));
            return text.is_empty() || indent(text) > 0 || is_argument || is_chain || starts_native;
        }
        true
    }
}

impl BlockParser for ReportParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii_end();
        let is_section = text.starts_with("===") && lines::title(text, '=').is_some();
        let is_summary = lines::totals(text).is_some() || lines::failed_test(text).is_some();
        if is_section || is_summary || ReportParser::open(text).is_some() {
            return Progress::EndedBefore;
        }
        if lines::title(text, '-').is_some_and(|title| title.starts_with("Captured ")) {
            self.captured_lines = self.captured_lines.or(Some(0));
            return Progress::Continue(Use::Claimed);
        }
        if let Some(count) = &mut self.captured_lines {
            *count += 1;
            if *count > MAX_CAPTURED_LINES {
                return Progress::EndedBefore;
            }
            self.read_captured(text, row, excerpt);
            return Progress::Continue(Use::Captured);
        }
        if row.is_a_runners() && indent(text) == 0 || self.foreign_lines > MAX_FOREIGN_LINES {
            return Progress::EndedBefore;
        }
        if self.is_doctest {
            self.foreign_lines += usize::from(self.error.len() >= MAX_ERROR_BYTES);
            self.read_doctest(text, row, excerpt);
            return Progress::Continue(Use::Claimed);
        }
        // A plugin's own rule, such as the one that names the JUnit file, ends a native exception's message.
        self.is_native &= lines::title(text, '-').is_none();
        if self.read_traceback(text, row, excerpt) {
            self.foreign_lines = if self.error_lines > 0 && !self.is_native { 0 } else { self.foreign_lines };
            return Progress::Continue(Use::Claimed);
        }
        self.foreign_lines += 1;
        Progress::Continue(Use::Captured)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ReportParser { mut failure, error, .. } = *self;
        // A passing test has a report too, if its output was asked for.
        if error.trim_ascii().is_empty() {
            return Vec::new();
        }
        failure.partial = error.len() >= MAX_ERROR_BYTES;
        // A doctest's comparison has each label and each value on a line of its own.
        let is_comparison = error.starts_with("Expected") || error.starts_with("Differences (");
        explain(&mut failure, one_line(&error, if is_comparison { SHOWN_ERROR_LINES } else { 1 }), error);
        vec![Content::Failure(Box::new(failure))]
    }
}
