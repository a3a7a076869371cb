//! The single lines that show where a Ginkgo suite is: its start, its result, and the marks between specs.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::{alpha1, digit1, u32 as number};
use nom::multi::separated_list1;
use nom::sequence::separated_pair;

use crate::block::text::is_progress;
use crate::block::{Mark, RunnerName, StepLine, SuiteResult};
use crate::crash::go::location;
use crate::line::header;
use crate::time;

pub(crate) const NAME: RunnerName = RunnerName::new("ginkgo");
pub(super) const DELIMITER: &str = "------------------------------";
const MAX_STEP_BYTES: usize = 512;

pub(super) fn mark(text: &str) -> Option<Mark> {
    let text = text.trim_ascii_end();
    if let Some(margin) = text.strip_suffix(DELIMITER) {
        // An indented rule frames a progress report inside a spec.
        let is_boundary = margin.is_empty() || (margin.ends_with(' ') && !margin.trim_ascii().is_empty());
        return is_boundary.then_some(Mark::TestBoundary);
    }
    if text.ends_with(" seconds]") {
        let status = text.rsplit_once('[')?.0;
        let is_pass = status.ends_with("] PASSED ")
            || (!status.is_ascii() && is_progress(status.trim_end_matches("[SLOW TEST] ")));
        return is_pass.then_some(Mark::TestReported);
    }
    let message = header::message(text);
    if message.starts_with("Attempt #") && message.contains("Failed.  Retrying") {
        return Some(Mark::TestRetried);
    }
    if let Some(step) = message.strip_prefix("STEP: ") {
        if let Some(quoted) = step.strip_prefix("Destroying namespace \"") {
            let length =
                quoted.bytes().take(63).take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')).count();
            return quoted[length..].starts_with('"').then(|| Mark::NamespaceDestroyed(quoted[..length].to_owned()));
        }
        return step.starts_with("Collecting events from namespace").then_some(Mark::TestFailing);
    }
    if timeline_failure(message).is_some() || text[..text.len() - message.len()].ends_with(": FAIL: ") {
        return Some(Mark::TestFailing);
    }
    // Most lines end here, before the searchers below are built.
    if !text.starts_with(['[', 'T']) && !text.contains('!') && !text.contains("Running Suite: ") {
        return None;
    }
    if let Some((_, name)) = text.split_once("Running Suite: ").filter(|(before, _)| !before.contains(['"', '\''])) {
        let name = name.rsplit_once(" - ").map_or(name, |(name, _)| name);
        return Some(Mark::SuiteStarted(name.to_owned()));
    }
    if let Some(verdict) = text.strip_prefix("Test Suite ").filter(|verdict| ["Passed", "Failed"].contains(verdict)) {
        return Some(Mark::ProgramEnded { suite: None, passed: verdict == "Passed" });
    }
    result(text).map(Mark::SuiteEnded).or_else(|| succinct(text))
}

/// With several suites to run, Ginkgo prints `[1700000000] Shop - 2/32 specs •• SUCCESS! 6.2ms`, on one line or many.
fn succinct(text: &str) -> Option<Mark> {
    let took = text.rsplit_once(" SUCCESS! ").and_then(|(_, rest)| rest.split(' ').next());
    if took.is_some_and(|took| took.starts_with(|first: char| first.is_ascii_digit()) && took.ends_with('s')) {
        return Some(Mark::SuiteEnded(SuiteResult { success: true, hides_flakes: true, ..SuiteResult::default() }));
    }
    let (rest, _) = (tag::<_, _, ()>("["), digit1, tag("] ")).parse(text).ok()?;
    let (name, counts) = rest[..rest.find(" specs")?].rsplit_once(" - ")?;
    (number::<_, ()>, tag("/"), number).parse(counts).ok().map(|_| Mark::SuiteStarted(name.to_owned()))
}

/// `SUCCESS! -- 9 Passed | 0 Failed | …`, or `FAIL! - Interrupted by User -- …`.
fn result(text: &str) -> Option<SuiteResult> {
    let (verdict, counts) = text.split_once(" -- ")?;
    let success = verdict.ends_with("SUCCESS!");
    if verdict.contains(['"', '\'']) || !(success || verdict.contains("FAIL!")) {
        return None;
    }
    let failed_itself = verdict.contains("Detected ") || verdict.contains("Interrupted by User");
    // v1 prints nothing when a retry passes.
    let mut result = SuiteResult { success, failed_itself, hides_flakes: true, ..SuiteResult::default() };
    let count = separated_pair(number::<_, ()>, tag(" "), alpha1);
    match separated_list1(tag(" | "), count).parse(counts) {
        Ok((_, counts)) => {
            let count_of = |name| counts.iter().find(|(_, label)| *label == name).map(|(count, _)| *count);
            result.passed = count_of("Passed")?;
            [result.failed, result.flaked, result.skipped] =
                ["Failed", "Flaked", "Skipped"].map(|name| count_of(name).unwrap_or(0));
            // A reason follows the dash, such as the suite's timeout.
            result.stopped_early = verdict.contains("FAIL! - ") && result.skipped > 0;
        }
        Err(_) if counts.contains("BeforeSuite") => {}
        Err(_) => return None,
    }
    Some(result)
}

/// The phase and location of `[FAILED] in [It] - file.go:12 @ …`.
pub(super) fn timeline_failure(text: &str) -> Option<(&str, &str)> {
    let (status, rest) = text.strip_prefix('[')?.split_once("] in [")?;
    let (phase, location) = rest.split_once("] - ")?;
    ["FAILED", "PANICKED", "TIMEDOUT", "INTERRUPTED", "ABORTED"]
        .contains(&status)
        .then(|| (phase, location.split(' ').next().unwrap_or(location)))
}

/// The text of a `STEP:` line, without the place and time that Ginkgo appends.
pub(super) fn step(text: &str) -> Option<&str> {
    let step = text.trim_ascii().strip_prefix("STEP: ")?;
    let is_time = |(_, time): &(&str, &str)| time::ginkgo(time.as_bytes()).is_ok();
    let time_start = step.rmatch_indices(' ').nth(1).map(|(at, _)| (&step[..at], &step[at + 1..])).filter(is_time);
    let step = time_start.map_or(step, |(step, _)| step.strip_suffix(" @").unwrap_or(step));
    let step = step.rsplit_once(" - ").filter(|(_, place)| location(place).is_some()).map_or(step, |(step, _)| step);
    Some(&step[..step.floor_char_boundary(MAX_STEP_BYTES)])
}

/// Whether a spec's own work is over at this line, so that later steps are only its clean-up.
pub(super) fn starts_clean_up(text: &str) -> bool {
    let text = text.trim_ascii_start();
    [
        "[AfterEach]",
        "[JustAfterEach]",
        "[DeferCleanup",
        "STEP: dump namespace information",
        "STEP: Collecting events from",
    ]
    .iter()
    .any(|start| text.starts_with(start))
}

pub(super) fn step_line(text: &str) -> Option<StepLine<'_>> {
    if starts_clean_up(text) { Some(StepLine::CleanUp) } else { step(text).map(StepLine::Step) }
}
