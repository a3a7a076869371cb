//! The fold stage: the events that wait to be taken, with equal matches of one stream and second as one.

use std::hash::BuildHasher;

use flakewatch_parsers::Moment;
use foldhash::HashMap;

use crate::event::{Finding, Kind, Role};
use crate::{Event, Id, Rule, RuleSet, mask};

/// Equal for the lines that one event can stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FoldKey(u64);

#[derive(Default)]
pub(super) struct PendingEvents {
    events: Vec<Event>,
    /// The index of the event that stands for each key.
    folds: HashMap<FoldKey, usize>,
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
            self.folds.insert(key, self.events.len());
            self.events.push(event);
        } else {
            self.push(event);
        }
    }

    /// No line is folded across `event`.
    pub fn push(&mut self, event: Event) {
        self.end_folds();
        self.events.push(event);
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn take(&mut self) -> Vec<Event> {
        self.end_folds();
        std::mem::take(&mut self.events)
    }

    fn end_folds(&mut self) {
        self.folds.clear();
        self.folds.shrink_to(64);
    }
}
