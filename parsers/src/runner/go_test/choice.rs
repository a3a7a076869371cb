//! Chooses, among one test's entries, the one that says why it failed, and keeps its other failures as evidence.
//!
//! The last entry is usually clean-up, and later failures often follow from the first. So the weightiest entry wins:
//! of two failures the first, and of two lesser entries the last.

use super::entry::{Entry, EntryStart};
use super::harness;
use super::weight::{self, Weight};
use crate::block::text::{Row, indent};
use crate::block::{Crash, Failure, Shown};
use crate::crash::go::CrashParser;
use crate::line::header;
use crate::runner::assertion;

const MAX_OTHER_FAILURES: usize = 8;
/// How many lines of an entry are shown after its first.
const CHOSEN_LINES: usize = 48;
const OTHER_LINES: usize = 4;
/// A command's output that is no longer than this is the message as it stands.
const MAX_MESSAGE_LINES: usize = 12;

#[derive(Clone)]
struct Weighed {
    entry: Entry,
    weight: Weight,
    /// Its place among the test's entries.
    number: usize,
}

#[derive(Clone, Default)]
pub(super) struct Choice {
    /// The entry that is being printed.
    open: Option<Entry>,
    previous: Option<Weighed>,
    chosen: Option<Weighed>,
    /// The entry before the chosen one.
    lead_in: Option<Weighed>,
    /// The evidence of other failures, by their numbers.
    others: Vec<(usize, Vec<String>)>,
    /// kuttl's failed step, and the file that reports its errors.
    failed_step: Option<(String, String)>,
    /// The test has failed, and now dumps or cleans up.
    is_aftermath: bool,
    has_other_failure: bool,
    /// An entry after the chosen one may be a failure that has no word of failure in it.
    has_later_remark: bool,
}

impl Choice {
    /// Whether `line` belongs to the entry that is being printed. Some log stores trim blank lines.
    pub fn continues(&self, line: &str) -> bool {
        self.open.as_ref().is_some_and(|entry| indent(line) > entry.indent || line.is_empty())
    }

    pub fn add_line(&mut self, line: &str) {
        if let Some(entry) = &mut self.open {
            entry.add_line(line);
        }
    }

    pub fn start(&mut self, row: &Row<'_>, start: &EntryStart<'_>) {
        self.end_entry();
        self.open = Some(Entry::new(row, start));
    }

    pub fn end_entry(&mut self) {
        let Some(entry) = self.open.take() else { return };
        let number = self.previous.as_ref().map_or(0, |previous| previous.number + 1);
        let new = Weighed { weight: self.weigh(&entry), entry, number };
        let previous = self.previous.replace(new.clone());
        let Some(chosen) = &mut self.chosen else {
            self.chosen = Some(new);
            return;
        };
        let is_repeat = chosen.entry.is_like(&new.entry);
        if new.weight == Weight::Repeated && chosen.entry.location == new.entry.location {
            chosen.weight = chosen.weight.min(Weight::Repeated);
        }
        let is_dump = self.is_aftermath && new.weight < Weight::Assertion && chosen.weight > Weight::Routine;
        let loser = if !is_dump && new.weight.displaces(chosen.weight) {
            (self.lead_in, self.has_later_remark) = (previous, false);
            std::mem::replace(chosen, new)
        } else {
            self.has_later_remark |= new.weight > Weight::Routine && !is_repeat;
            new
        };
        if !is_repeat {
            self.note_loser(&loser);
        }
    }

    fn weigh(&mut self, entry: &Entry) -> Weight {
        if let Some(step) = harness::failed_step(entry) {
            self.failed_step = Some((step.to_owned(), entry.file().to_owned()));
        }
        let follows_failed_step = self.failed_step.as_ref().is_some_and(|(_, file)| file == entry.file());
        if let Some(weight) = harness::weight(entry, follows_failed_step) {
            return weight;
        }
        let reading = weight::read(&entry.text);
        if let Some((chosen, previous)) = self.chosen.as_mut().zip(self.previous.as_ref())
            && reading.is_tolerant
            && chosen.number == previous.number
            && chosen.entry.is_failed_command
            && chosen.weight == Weight::Hint
        {
            // The test puts up with the command that has just failed.
            chosen.weight = Weight::Routine;
        }
        let has_failed = self.chosen.as_ref().is_some_and(|chosen| chosen.weight >= Weight::Repeated);
        self.is_aftermath |= reading.opens_dump || (reading.is_clean_up && has_failed);
        let is_in_loop = self.chosen.iter().chain(&self.previous).any(|earlier| {
            earlier.entry.location == entry.location && matches!(earlier.weight, Weight::Repeated | Weight::Failure)
        });
        match reading.weight {
            Weight::Hint | Weight::Failure if self.is_aftermath && !has_failed => Weight::Plain,
            Weight::Failure if is_in_loop => Weight::Repeated,
            weight => weight,
        }
    }

    fn note_loser(&mut self, loser: &Weighed) {
        self.has_other_failure |= loser.weight >= Weight::Hint || assertion::sounds_like_failure(&loser.entry.text);
        let is_worth_showing = loser.weight >= Weight::Repeated || (loser.weight == Weight::Hint && !self.is_aftermath);
        if is_worth_showing {
            // The first failures and the latest one stay.
            self.others.truncate(MAX_OTHER_FAILURES - 1);
            self.others.push((loser.number, loser.entry.evidence(OTHER_LINES)));
        }
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        let weighed = [&self.previous, &self.chosen, &self.lead_in].into_iter().flatten().map(|weighed| &weighed.entry);
        let others = self.others.iter().flat_map(|(_, lines)| lines).map(String::len);
        weighed.chain(&self.open).map(Entry::bytes).chain(others).sum()
    }

    /// `failure`, with what the test's entries say.
    pub fn into_failure(mut self, mut failure: Failure) -> Failure {
        self.end_entry();
        let Some(Weighed { entry, weight, number }) = self.chosen else { return failure };
        let mut parts = self.others;
        parts.push((number, entry.evidence(CHOSEN_LINES)));
        parts.extend(self.lead_in.iter().map(|lead_in| (lead_in.number, lead_in.entry.evidence(0))));
        parts.sort_by_key(|(number, _)| *number);
        parts.dedup_by_key(|(number, _)| *number);
        let lines = parts.into_iter().flat_map(|(_, lines)| lines).collect();
        failure.shown = Some(Box::new(Shown { lines, stamp: entry.stamp, envelope_time: entry.envelope_time }));
        failure.location = Some(entry.location.clone()).filter(|location| !location.is_empty());
        failure.partial = self.has_other_failure || self.has_later_remark || entry.is_cut;
        failure.step = self.failed_step.map(|(step, _)| step);
        let command_error = command_error(&entry, self.lead_in.as_ref().map(|lead_in| &lead_in.entry));
        if let Some((step, error)) = harness::chainsaw_error(&entry) {
            (failure.step, failure.text) = (Some(step.to_owned()), error);
        } else if let Some(crash) = entry.text.strip_prefix("test panicked: ").and_then(recovered_panic) {
            failure.crash = Some(crash);
        } else {
            failure.text = entry.text;
        }
        assertion::read_text(&mut failure);
        if let Some(error) = command_error {
            failure.message = Some(assertion::innermost_error(&error));
            // The command may have printed other errors too.
            failure.partial = true;
        }
        (failure.weight, failure.sounds_like_failure) = (weight, weight >= Weight::Hint);
        failure
    }
}

/// "exit status 1" says nothing, so the command's own last error is taken, from this entry or the one before.
fn command_error(entry: &Entry, lead_in: Option<&Entry>) -> Option<String> {
    let (_, status) = entry.first_line().rsplit_once("exit status ")?;
    let line = match entry.text.lines().count() {
        1 => lead_in?.error_lines.last()?,
        ..=MAX_MESSAGE_LINES => return None,
        _ => entry.error_lines.last()?,
    };
    let says_more = status.contains(": ");
    (!says_more).then(|| header::message(line).to_owned())
}

/// testify's suites recover a panic, and log its value and its trace.
fn recovered_panic(text: &str) -> Option<Crash> {
    // The blank line shows that the trace is whole.
    CrashParser::find_in(&format!("panic: {text}\n\n"))
}
