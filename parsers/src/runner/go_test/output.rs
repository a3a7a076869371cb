//! `go test` output. Without `-v` a test's log follows its `--- FAIL`; with it, the log comes first.

use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Row, duration_ms, indent};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, Use, Verdict};
use crate::crash::go::{CrashParser, TEST_RUNNER};
use crate::runner::assertion;

const MAX_FILE_BYTES: usize = 500;
const MAX_NAME_BYTES: usize = 1024;
/// Failed subtests that one block holds. Further ones start a new block.
const MAX_TESTS: usize = 256;

/// The lines that mark progress and need no block.
pub(super) fn mark(row: &Row<'_>) -> Option<Mark> {
    let text = row.printed.trim_ascii();
    if let Some(name) = ["=== RUN ", "=== CONT ", "=== NAME "].iter().find_map(|start| text.strip_prefix(start)) {
        return Some(Mark::TestStarted(test_name(name.trim_ascii())));
    }
    for (start, verdict) in [("--- PASS: ", Verdict::Passed), ("--- SKIP: ", Verdict::Skipped)] {
        if let Some(rest) = text.strip_prefix(start) {
            return Some(Mark::TestEnded { test: name_and_duration(rest)?.0, verdict });
        }
    }
    let (passed, rest) = match text.strip_prefix("ok  ") {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix("FAIL").filter(|rest| rest.starts_with(['\t', ' ']))?),
    };
    let mut words = rest.split_ascii_whitespace();
    let (package, took) = (words.next()?, words.next()?);
    let is_result = took == "(cached)" || took.strip_suffix('s').is_some_and(|seconds| seconds.parse::<f64>().is_ok());
    is_result.then(|| Mark::ProgramEnded { suite: Some(package.to_owned()), passed })
}

fn test_name(name: &str) -> String {
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
}

/// `TestName/sub (0.23s)`
fn name_and_duration(text: &str) -> Option<(String, Option<i64>)> {
    let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
    let duration_ms = rest.strip_prefix('(').and_then(|rest| duration_ms(rest.split(['s', ' ']).next()?));
    let is_test =
        duration_ms.is_some() || ["Test", "Fuzz", "Example", "Benchmark"].iter().any(|kind| name.starts_with(kind));
    is_test.then(|| (test_name(name), duration_ms))
}

fn new_failure() -> Failure {
    Failure::new(TEST_RUNNER, BlockKind::GoTestFailure)
}

/// The location and text of `    file_test.go:12: text`.
fn logged(text: &str) -> Option<(&str, &str)> {
    let entry = Some(text.trim_ascii_start()).filter(|entry| entry.len() < text.len())?;
    let (file, rest) = entry.split_once(':')?;
    let (line, message) = rest.split_once(':')?;
    let is_source = file.ends_with(".go") && !file.contains(' ') && file.len() <= MAX_FILE_BYTES;
    (is_source && line.parse::<u32>().is_ok())
        .then(|| (&entry[..file.len() + 1 + line.len()], message.trim_ascii_start()))
}

/// The last log entry in a test's whole output.
pub(super) fn last_entry(output: &str) -> Option<Failure> {
    let (mut failure, mut entry_indent) = (new_failure(), usize::MAX);
    for line in output.lines() {
        if let Some((location, text)) = logged(line).filter(|_| indent(line) <= entry_indent) {
            failure.partial |= assertion::sounds_like_failure(&failure.text);
            (failure.location, failure.text, entry_indent) =
                (Some(location.to_owned()), format!("{text}\n"), indent(line));
        } else if indent(line) > entry_indent {
            failure.text.extend([line, "\n"]);
        }
    }
    assertion::read_text(&mut failure);
    failure.location.is_some().then_some(failure)
}

fn failed(text: &str) -> Option<Failure> {
    let text = text.trim_ascii();
    // gotestsum repeats each failure, with its package, at the end.
    let summarised = text.strip_prefix("=== FAIL: ").and_then(|rest| rest.split_once(' '));
    let (failure, rest) = match summarised {
        Some((package, rest)) => {
            // It shows the module's root package as a dot, or not at all.
            let suite = Some(test_name(package)).filter(|package| !["", "."].contains(&package.as_str()));
            (Failure { mention: Mention::Summary, suite, ..new_failure() }, rest)
        }
        None => (Failure { awaits_suite: true, ..new_failure() }, text.strip_prefix("--- FAIL: ")?),
    };
    let (test, duration_ms) = name_and_duration(rest)?;
    (!test.is_empty()).then_some(Failure { test: Some(test), duration_ms, ..failure })
}

#[derive(Clone)]
pub(super) enum GoTestParser {
    /// One log entry of a running test.
    Logged { entry: Box<Failure>, indent: usize },
    /// A failed test and its subtests, each with its indentation, and the panic that follows if that is what failed the last one.
    Failed { tests: Vec<(usize, Failure)>, passed_subtest: Option<usize>, crash: Option<Box<CrashParser>> },
}

impl GoTestParser {
    pub fn open(row: &Row<'_>) -> Option<GoTestParser> {
        let indent = indent(row.printed);
        if let Some(failure) = failed(row.printed) {
            return Some(GoTestParser::Failed { tests: vec![(indent, failure)], passed_subtest: None, crash: None });
        }
        let (location, text) = logged(row.printed).filter(|(location, _)| location.contains("_test.go:"))?;
        let entry = Failure {
            mention: Mention::Logged,
            test: row.test.map(test_name),
            location: Some(location.to_owned()),
            text: format!("{}\n", &text[..text.floor_char_boundary(MAX_BLOCK_BYTES)]),
            ..new_failure()
        };
        Some(GoTestParser::Logged { entry: Box::new(entry), indent })
    }
}

impl BlockParser for GoTestParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(if self.is_report() { Use::Claimed } else { Use::Shared })
    }

    fn is_report(&self) -> bool {
        matches!(self, GoTestParser::Failed { .. })
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let depth = indent(row.printed);
        match self {
            GoTestParser::Logged { entry, indent } => {
                if depth <= *indent || excerpt.truncated || row.is_a_runners() || CrashParser::open(row).is_some() {
                    return Progress::EndedBefore;
                }
                excerpt.append(&mut entry.text, row.printed);
                excerpt.push(row);
                Progress::Continue(Use::Shared)
            }
            GoTestParser::Failed { crash: Some(crash), .. } => crash.push(row, excerpt),
            GoTestParser::Failed { tests, passed_subtest, crash } => {
                if row.printed.trim_ascii_start().starts_with("panic: ") && row.printed.contains(" [recovered") {
                    *crash = CrashParser::open(row).map(Box::new);
                } else if tests.first().is_some_and(|(indent, _)| depth <= *indent) || tests.len() >= MAX_TESTS {
                    return Progress::EndedBefore;
                } else if let Some(failure) = failed(row.printed) {
                    tests.push((depth, failure));
                    *passed_subtest = None;
                } else if mark(row).is_some() {
                    *passed_subtest = Some(depth);
                    return Progress::Continue(Use::Claimed);
                } else if passed_subtest.is_none_or(|indent| depth <= indent)
                    && let Some((_, failure)) = tests.iter_mut().rfind(|(indent, _)| *indent < depth)
                {
                    // A test stops at its fatal error, so its last entry is the likeliest failure.
                    let entry = logged(row.printed);
                    if let Some((location, _)) = entry {
                        failure.partial |= assertion::sounds_like_failure(&failure.text);
                        failure.location = Some(location.to_owned());
                        failure.text.clear();
                    }
                    excerpt.append(&mut failure.text, entry.map_or(row.printed, |(_, text)| text));
                }
                excerpt.push(row);
                Progress::Continue(Use::Claimed)
            }
        }
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let (mut tests, crash) = match *self {
            GoTestParser::Logged { entry, indent } => (vec![(indent, *entry)], None),
            GoTestParser::Failed { tests, crash, .. } => (tests, crash),
        };
        if let (Some((_, last)), Some(crash)) = (tests.last_mut(), crash) {
            last.crash = crash.into_crash(terminated);
            last.text.clear();
        }
        // Subtests come first, as in `go test -json`, so that a parent that only failed with them can be told.
        tests.sort_by_key(|(indent, _)| std::cmp::Reverse(*indent));
        tests.iter_mut().for_each(|(_, failure)| assertion::read_text(failure));
        tests.into_iter().map(|(_, failure)| Content::Failure(Box::new(failure))).collect()
    }
}
