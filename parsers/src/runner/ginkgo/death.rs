//! The spec that was running when its process died, as of `log.Fatal` or a panic in a goroutine.
//!
//! Ginkgo prints no report then. Only a verbose suite has named the spec, and only the last lines say why.

use super::heading::Heading;
use super::marks::{self, DELIMITER, NAME};
use super::name::{Title, plain_name};
use crate::block::text::{Excerpt, Row, is_progress};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, Use};
use crate::crash::go::{CrashParser, location};
use crate::line::header;

/// The rule `ginkgo.process-died` knows a spec by these words.
const DIED: &str = "The test process died";
pub(super) const PROCESS_EXITED: &str = " exited before reporting its results.";
const EVIDENCE_LINES: usize = 20;
const MAX_MESSAGE_BYTES: usize = 4 << 10;

/// The spec's failure and its evidence, given the lines before the one that shows the process gone, newest first.
pub(super) fn dying_spec(earlier: &[&str]) -> Option<(Failure, Vec<String>)> {
    let starts_suite = |line: &str| matches!(marks::mark(line), Some(Mark::SuiteStarted(_)));
    let command_end =
        earlier.iter().take_while(|line| !starts_suite(line)).position(|line| line.starts_with("Ginkgo ran "));
    let earlier = &earlier[command_end.map_or(0, |at| at + 1)..];
    let starts_spec =
        |line: &&str| line.trim_ascii_end() == DELIMITER || line.starts_with("Will run ") || starts_suite(line);
    let mut lines: Vec<&str> = earlier.iter().copied().take_while(|line| !starts_spec(line)).collect();
    let reaches_start = lines.len() < earlier.len();
    lines.reverse();
    if lines.iter().any(|line| shows_another_end(line)) {
        return None;
    }
    let title = Title::of(&lines).filter(|_| reaches_start);
    let (title_lines, output) = lines.split_at(title.as_ref().map_or(0, |title| title.lines));
    let crash = CrashParser::find_in(&output.join("\n"));
    let last_words = last_words(output).filter(|_| crash.is_none());
    // With no name, only last words add anything to the alerts of the crash and of the abandoned suite.
    if title.is_none() && (last_words.is_none() || command_end.is_none()) {
        return None;
    }
    let reason = crash.as_ref().map(|crash| crash.message.as_str()).or(last_words);
    let failure = Failure {
        mention: Mention::Unconfirmed,
        location: title.as_ref().map(|title| title.location.to_owned()),
        test: title.map(|title| title.name),
        message: Some(message(reason)),
        // A crash has an alert of its own, so no rule is tried on it again.
        observed: Some(last_words.unwrap_or_default().to_owned()),
        step: output.iter().rev().find_map(|line| marks::step(line)).map(str::to_owned),
        partial: true,
        ..Failure::new(NAME, BlockKind::SpecFailure)
    };
    let shown = title_lines.iter().chain(&output[output.len().saturating_sub(EVIDENCE_LINES)..]);
    Some((failure, shown.map(|&line| line.to_owned()).collect()))
}

fn message(reason: Option<&str>) -> String {
    match reason {
        Some(reason) => format!("{DIED}: {}", &reason[..reason.floor_char_boundary(MAX_MESSAGE_BYTES)]),
        None => DIED.to_owned(),
    }
}

/// Whether `line` shows that the spec or its suite came to an end, or that Ginkgo saw the death itself.
fn shows_another_end(line: &str) -> bool {
    let line = line.trim_ascii_end();
    line.contains("Ginkgo timed out waiting for all parallel")
        || Heading::of_report(line).is_some()
        || matches!(marks::mark(line), Some(Mark::TestReported | Mark::SuiteEnded(_) | Mark::ProgramEnded { .. }))
}

/// The message of klog's fatal line, which goroutines may follow, or else of the last line if the spec printed it.
fn last_words<'a>(output: &[&'a str]) -> Option<&'a str> {
    let without_bullets = |line: &&'a str| line.trim_start_matches(|mark: char| !mark.is_ascii()).trim_ascii();
    let mut newest_first = output.iter().rev().map(without_bullets);
    let fatal = newest_first
        .clone()
        .find(|line| line.starts_with('F') && !line.starts_with("Feb") && header::parse(line).is_some());
    let is_exit = |line: &str| is_progress(line) || line == "FAIL" || line.starts_with("exit status ");
    let line = fatal.or_else(|| newest_first.find(|line| !is_exit(line)))?;
    let is_ginkgos = ["STEP: ", "> Enter [", "< Exit [", "Random Seed: "].iter().any(|start| line.starts_with(start))
        || marks::mark(line).is_some();
    // A location is the end of a dump of goroutines whose start is out of reach.
    (!is_ginkgos && location(line).is_none()).then(|| header::message(line))
}

/// What the `ginkgo` command says of a parallel process that died. The suite's summary has named the spec, with no reason.
#[derive(Clone, Default)]
pub(super) struct ExitParser {
    failure: Option<Failure>,
    exit: Option<String>,
}

impl ExitParser {
    pub fn open(text: &str) -> Option<ExitParser> {
        (text.starts_with("Ginkgo parallel process ") && text.ends_with(PROCESS_EXITED)).then(ExitParser::default)
    }
}

impl BlockParser for ExitParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        if let Some(exit) = text.strip_prefix("Exit: ").filter(|_| self.exit.is_none()) {
            self.exit = Some(message(Some(exit)));
            excerpt.push(row);
            return Progress::Continue(Use::Claimed);
        }
        let Some((name, place)) = text.strip_prefix("Running: ").and_then(|spec| spec.rsplit_once("  ")) else {
            return Progress::EndedBefore;
        };
        self.failure = Some(Failure {
            mention: Mention::Summary,
            test: Some(plain_name(name)),
            location: location(place).map(str::to_owned),
            message: Some(self.exit.take().unwrap_or_else(|| message(None))),
            partial: true,
            ..Failure::new(NAME, BlockKind::SpecFailure)
        });
        excerpt.push(row);
        Progress::End(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        self.failure.map(|failure| Content::Failure(Box::new(failure))).into_iter().collect()
    }
}
