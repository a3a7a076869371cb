//! The fold stage: the events that wait to be taken, with equal matches of one stream and second as one.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use flakewatch_parsers::{Moment, RunnerName};
use foldhash::HashMap;

use super::quiet::{self, QuietMark, QuietMarks};
use crate::event::{Finding, Kind, Role};
use crate::{Event, Id, Rule, RuleSet, Source, mask};

/// With more, they are told as if a batch had ended.
const MAX_QUIET_STREAMS: usize = 256;

/// Equal for the lines that one event can stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FoldKey(u64);

#[derive(Default)]
pub(super) struct PendingEvents {
    events: Vec<Event>,
    /// The index of the event that stands for each key.
    folds: HashMap<FoldKey, usize>,
    quiet: BTreeMap<Id, QuietMarks>,
    /// The index of the last event that shows each stream's workload to be running.
    presences: HashMap<Id, usize>,
}

impl PendingEvents {
    /// It needs only to hash the findings, so a repeat costs no evidence, source or redaction.
    pub fn key(
        &self,
        rules: &RuleSet,
        stream: Id,
        test: Option<&str>,
        findings: &[Finding],
        time: Option<Moment>,
    ) -> FoldKey {
        let (hasher, place) = (self.folds.hasher(), (stream, test, time.map(|time| time.ms.div_euclid(1000))));
        FoldKey(match findings {
            [only] if only.role == Role::Match && rules.get(&only.rule).is_some_and(Rule::goes_by_masked_message) => {
                hasher.hash_one((place, &only.rule, mask::masked("message", &only.fields)))
            }
            _ => hasher.hash_one((place, findings)),
        })
    }

    /// Adds a line to the event with its key. Returns false if there is none, or only a later one.
    pub fn fold(&mut self, key: FoldKey, time: Option<Moment>) -> bool {
        match self.folds.get(&key).map(|&index| &mut self.events[index]) {
            Some(Event { kind: Kind::Lines(lines), time: first, .. }) if *first <= time => {
                lines.count += 1;
                lines.last = time.max(lines.last);
                true
            }
            _ => false,
        }
    }

    /// Later lines with the same `key` are folded into `event`, unless it clears or follows something.
    pub fn push_foldable(&mut self, key: FoldKey, event: Event) {
        if event.findings.iter().all(|finding| finding.role == Role::Match) {
            self.release_quiet(event.stream);
            self.folds.insert(key, self.events.len());
            self.events.push(event);
        } else {
            self.push(event);
        }
    }

    /// No line is folded across `event`.
    pub fn push(&mut self, event: Event) {
        self.end_folds();
        self.release_quiet(event.stream);
        self.events.push(event);
    }

    /// Of a stream's presences only the earliest tells anything, and it has no bearing on the stream's tests.
    pub fn push_presence(&mut self, event: Event) {
        let told = self.presences.get(&event.stream).map(|&index| &self.events[index]);
        if !told.is_some_and(|told| {
            told.time.is_some() && told.time <= event.time && told.source.labels == event.source.labels
        }) {
            self.presences.insert(event.stream, self.events.len());
            self.events.push(event);
        }
    }

    /// No line is folded across `mark` either.
    pub fn hold_quiet(&mut self, stream: Id, runner: RunnerName, mark: QuietMark, source: impl FnOnce() -> Source) {
        self.end_folds();
        match self.quiet.get(&stream) {
            Some(marks) if marks.runner != runner || marks.held.len() >= quiet::MAX_HELD => self.release_quiet(stream),
            None if self.quiet.len() >= MAX_QUIET_STREAMS => self.release_all_quiet(),
            _ => {}
        }
        self.quiet.entry(stream).or_insert_with(|| QuietMarks::new(runner, source())).add(mark);
    }

    fn release_quiet(&mut self, stream: Id) {
        if let Some(marks) = self.quiet.remove(&stream) {
            self.events.extend(marks.into_events(stream));
        }
    }

    pub fn release_all_quiet(&mut self) {
        for (stream, marks) in std::mem::take(&mut self.quiet) {
            self.events.extend(marks.into_events(stream));
        }
    }

    /// Marks that are held back do not count, since nobody waits for them.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn take(&mut self) -> Vec<Event> {
        self.end_folds();
        self.release_all_quiet();
        self.presences = HashMap::default();
        std::mem::take(&mut self.events)
    }

    fn end_folds(&mut self) {
        if !self.folds.is_empty() {
            self.folds.clear();
            self.folds.shrink_to(64);
        }
    }
}
