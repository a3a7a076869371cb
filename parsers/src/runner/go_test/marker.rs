//! The lines that `go test` and gotestsum print themselves.

use super::entry::EntryStart;
use crate::block::text::duration_ms;
use crate::block::{RunsVerdict, Verdict};
use crate::time;

const MAX_NAME_BYTES: usize = 1024;

pub(super) enum Marker<'a> {
    /// `=== RUN`, `=== CONT` or `=== NAME`.
    Started(&'a str),
    /// `--- PASS` or `--- SKIP`.
    Ended {
        test: &'a str,
        verdict: Verdict,
    },
    Failed(Heading<'a>),
    /// The lone `FAIL` after a program's last test.
    TestsFailed,
    PackageEnded {
        package: &'a str,
        passed: bool,
    },
    /// gotestsum's totals.
    Done {
        runs: u32,
        verdict: RunsVerdict,
    },
}

/// The line that names a failed test.
pub(super) struct Heading<'a> {
    pub test: &'a str,
    pub duration_ms: Option<i64>,
    pub summary: Option<Summary<'a>>,
}

/// What gotestsum adds when it repeats a failure at the end.
pub(super) struct Summary<'a> {
    pub package: Option<&'a str>,
    /// The first run is 1.
    pub run: u32,
    /// False if the program ended while the test ran.
    pub has_result: bool,
}

impl<'a> Marker<'a> {
    /// The marker in `text`, and what is before it: its indentation, a margin, or output that lacked a line end.
    pub fn find(text: &'a str) -> Option<(&'a str, Marker<'a>)> {
        let text = text.trim_ascii_end();
        let start = text.len() - text.trim_ascii_start().len();
        if text == "FAIL" {
            return Some(("", Marker::TestsFailed));
        }
        if let Some(marker) = Marker::at_start(&text[start..]) {
            return Some((&text[..start], marker));
        }
        // Every match of a rule comes here, and searching backwards is slow.
        let may_open =
            |at: usize| matches!(text.as_bytes()[at..], [b'\t', ..] | [b'-', b'-', b'-', ..] | [b'=', b'=', b'=', ..]);
        if !memchr::memchr3_iter(b'-', b'=', b'\t', text.as_bytes()).any(may_open) {
            return None;
        }
        // Further into a line, only the exact form counts.
        let openings =
            ["--- FAIL: ", "--- PASS: ", "--- SKIP: ", "=== RUN   ", "=== CONT  ", "=== NAME  ", "FAIL\t", "ok  \t"];
        let at = openings.iter().find_map(|opening| text.rfind(opening))?;
        let marker = Marker::at_start(&text[at..])?;
        let is_exact = match &marker {
            Marker::Started(test) => !test.contains([' ', '"', '\'', '\\']),
            Marker::Ended { .. } | Marker::Failed(_) => text.ends_with("s)"),
            _ => !text.ends_with(['"', '\'']),
        };
        // Old versions of Ginkgo leave their result's line open, and that line is theirs.
        let ends_suite = ["FAIL! ", "SUCCESS! "].iter().any(|result| text[..at].contains(result));
        (is_exact && !ends_suite && EntryStart::of(text).is_none()).then_some((&text[..at], marker))
    }

    fn at_start(text: &'a str) -> Option<Marker<'a>> {
        if let Some(name) = ["=== RUN ", "=== CONT ", "=== NAME "].iter().find_map(|start| text.strip_prefix(start)) {
            return Some(Marker::Started(short_name(name.trim_ascii())));
        }
        for (start, verdict) in [("--- PASS: ", Verdict::Passed), ("--- SKIP: ", Verdict::Skipped)] {
            if let Some(rest) = text.strip_prefix(start) {
                return Some(Marker::Ended { test: heading(rest)?.test, verdict });
            }
        }
        if let Some(rest) = text.strip_prefix("--- FAIL: ") {
            return heading(rest).map(Marker::Failed);
        }
        if let Some(rest) = text.strip_prefix("=== FAIL: ") {
            return summary_heading(rest).map(Marker::Failed);
        }
        text.strip_prefix("DONE ").map_or_else(|| package_result(text), totals)
    }

    pub fn test(&self) -> Option<&'a str> {
        match self {
            Marker::Started(test) | Marker::Ended { test, .. } | Marker::Failed(Heading { test, .. }) => Some(test),
            _ => None,
        }
    }
}

/// `text` without the time that a wrapper which relays it through Go's `log` has put in front.
pub(super) fn unstamped(text: &str) -> &str {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return text;
    }
    match time::iso(text.as_bytes()) {
        Ok(([], _)) => "",
        Ok(([b' ', rest @ ..], _)) => &text[text.len() - rest.len()..],
        _ => text,
    }
}

pub(super) fn short_name(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// `TestName/sub (0.23s)`
fn heading(text: &str) -> Option<Heading<'_>> {
    let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
    let duration_ms = rest.rsplit_once('(').and_then(|(_, rest)| duration_ms(rest.split(['s', ' ']).next()?));
    let duration_ms = duration_ms.filter(|_| rest.starts_with('('));
    let is_test =
        duration_ms.is_some() || ["Test", "Fuzz", "Example", "Benchmark"].iter().any(|kind| name.starts_with(kind));
    (is_test && !name.is_empty()).then(|| Heading { test: short_name(name), duration_ms, summary: None })
}

/// `pkg/quota TestName (re-run 1) (0.23s)`
fn summary_heading(text: &str) -> Option<Heading<'_>> {
    let (package, rest) = text.split_once(' ')?;
    // The module's root package is a dot, or is left out.
    let package = Some(short_name(package)).filter(|package| !["", "."].contains(package));
    let rerun = rest.split_once(" (re-run ").and_then(|(_, rest)| rest.split_once(')')?.0.parse::<u32>().ok());
    let summary =
        Summary { package, run: rerun.unwrap_or(0).saturating_add(1), has_result: !rest.ends_with("(unknown)") };
    Some(Heading { summary: Some(summary), ..heading(rest)? })
}

/// `ok   example.com/a 0.2s`
fn package_result(text: &str) -> Option<Marker<'_>> {
    let (passed, rest) = match text.strip_prefix("ok  ") {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix("FAIL").filter(|rest| rest.starts_with(['\t', ' ']))?),
    };
    let mut words = rest.split_ascii_whitespace();
    let (package, took) = (words.next()?, words.next()?);
    let is_result = took == "(cached)" || took.strip_suffix('s').is_some_and(|seconds| seconds.parse::<f64>().is_ok());
    is_result.then(|| Marker::PackageEnded { package: short_name(package), passed })
}

/// `2 runs, 14 tests, 1 skipped, 1 failure, 1 error in 4.513s`
fn totals(text: &str) -> Option<Marker<'_>> {
    let (counts, _) = text.split_once(" in ").filter(|(_, took)| took.ends_with('s'))?;
    let count = |noun: &str| {
        let mut pairs = counts.split(", ").filter_map(|part| part.split_once(' '));
        pairs.find(|(_, word)| word.trim_end_matches('s') == noun)?.0.parse::<u32>().ok()
    };
    count("test")?;
    let verdict = match (count("error"), count("failure")) {
        (Some(_), _) => RunsVerdict::Broken,
        (None, Some(_)) => RunsVerdict::HadFailures,
        (None, None) => RunsVerdict::Passed,
    };
    Some(Marker::Done { runs: count("run").unwrap_or(1), verdict })
}
