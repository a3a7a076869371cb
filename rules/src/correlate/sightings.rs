//! Matches of one problem, added up so that the order in which streams arrive does not matter.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use flakewatch_parsers::Moment;
use serde::{Deserialize, Serialize};

use crate::event::{Basis, Finding, Kind, fields_bytes};
use crate::{Event, Fields, Id, Rule, Source, Spread, mask};

const MAX_KEY_BYTES: usize = 256;
const MAX_KEYS_PER_FIELD: usize = 32;
const SHED_EVIDENCE: &str = "(left out to save memory)";
/// The key that two findings in one line share.
pub(super) const SAME_LINE: &str = "source.line";

/// A field and its value.
pub(super) type Key = (String, String);

/// What a match is worth, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Grade {
    /// Another rule covers the same text better.
    Superseded,
    /// It was inside a test that passed.
    Provoked,
    /// It was in the dump that follows a failure.
    Dumped,
    Live,
}

/// The match that an alert shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sample {
    pub rule: Arc<str>,
    pub fields: Fields,
    pub retry: bool,
    /// That of the crash that it was found in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Id>,
    #[serde(serialize_with = "crate::stored::source::without_nulls")]
    pub source: Source,
    pub stream: Id,
    pub time: Option<Moment>,
    pub evidence: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<TestFacts>,
    #[serde(default, skip_serializing_if = "Basis::is_whole")]
    pub basis: Basis,
}

/// What the runner said of a failed test. A rule's fields may have the same names, and other values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TestFacts {
    pub name: Option<String>,
    pub account: Account,
    pub message: Option<String>,
    pub location: Option<String>,
    pub step: Option<String>,
    /// The failure's own text.
    pub text: String,
    pub duration_ms: Option<i64>,
}

/// Where a test's failure was read, from the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Account {
    NameOnly,
    Flake,
    Report,
    Log,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sightings {
    pub sample: Sample,
    pub grade: Grade,
    /// By [`Grade`].
    counts: [u64; 4],
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    /// What it can be linked by.
    pub keys: BTreeSet<Key>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_many_streams: bool,
    #[serde(default, skip_serializing_if = "Spread::is_empty")]
    pub spread: Spread,
}

pub(super) fn earliest(left: Option<Moment>, right: Option<Moment>) -> Option<Moment> {
    left.zip(right)
        .map(|(left, right)| if left.since(right) <= 0 { left.beside(right) } else { right.beside(left) })
        .or(left)
        .or(right)
}

pub(super) fn latest(left: Option<Moment>, right: Option<Moment>) -> Option<Moment> {
    left.zip(right)
        .map(|(left, right)| if left.since(right) >= 0 { left.beside(right) } else { right.beside(left) })
        .or(left)
        .or(right)
}

/// A field of a match, perhaps masked, or one of its source's values.
pub(super) fn value_of(name: &str, fields: &Fields, source: &Source, stream: Id) -> Option<String> {
    match name.strip_prefix("source.") {
        Some("stream") => Some(stream.to_string()),
        Some(name) => source.get(name).map(str::to_owned),
        None => match name.strip_prefix(mask::PREFIX) {
            Some(name) => mask::masked(name, fields),
            None => fields.get(name).cloned(),
        },
    }
}

impl Sightings {
    pub fn new(event: &Event, finding: &Finding, rule: &Rule) -> Sightings {
        let (count, last) =
            if let Kind::Lines(lines) = &event.kind { (lines.count, lines.last) } else { (1, event.time) };
        let grade = if finding.superseded_by.is_some() { Grade::Superseded } else { Grade::Live };
        let key = |name: &String| {
            // A crash is about the pod that printed it.
            let is_crash = rule.spec.exits || matches!(event.kind, Kind::Crash { .. });
            let own = || event.source.get(name).filter(|_| is_crash).map(str::to_owned);
            let value = value_of(name, &finding.fields, &event.source, event.stream).or_else(own)?;
            Some((name.clone(), value[..value.floor_char_boundary(MAX_KEY_BYTES)].to_owned()))
        };
        let mut keys: BTreeSet<_> = rule.link_fields.iter().filter_map(key).collect();
        if event.findings.len() > 1 && !rule.link_fields.is_empty() {
            let place = event.source.offset.or(event.source.line).unwrap_or_default();
            keys.insert((SAME_LINE.to_owned(), format!("{place:020} {}", event.stream)));
        }
        if rule.spec.exits {
            // The line may name another namespace too, such as its lease's.
            keys.extend(event.source.labels.namespace.clone().map(|own| ("namespace".to_owned(), own)));
        }
        let sample = Sample {
            rule: finding.rule.clone(),
            fields: finding.fields.clone(),
            retry: finding.retry,
            signature: finding.signature,
            source: event.source.clone(),
            stream: event.stream,
            time: event.time,
            evidence: event.evidence.clone(),
            test: None,
            basis: event.basis,
        };
        let (has_many_streams, spread) = Default::default();
        Sightings { sample, grade, counts: [count, 0, 0, 0], first: event.time, last, keys, has_many_streams, spread }
            .graded(grade)
    }

    /// These as the last of `count` matches that began at `first`.
    pub fn since(self, first: Moment, count: u64) -> Sightings {
        let grade = self.grade;
        Sightings { first: Some(first), counts: [count, 0, 0, 0], ..self }.graded(grade)
    }

    /// All of these matches at `grade`.
    pub fn graded(mut self, grade: Grade) -> Sightings {
        let count = std::mem::take(&mut self.counts).iter().sum();
        self.counts[grade as usize] = count;
        if matches!(grade, Grade::Superseded | Grade::Dumped) {
            self.keys.clear();
        }
        Sightings { grade, ..self }
    }

    /// Moves `count` matches to another grade, since their test's verdict was not what it seemed.
    pub fn regrade(&mut self, from: Grade, to: Grade, count: u64) {
        let count = count.min(self.counts[from as usize]);
        self.counts[from as usize] -= count;
        self.counts[to as usize] += count;
        let grades = [Grade::Live, Grade::Dumped, Grade::Provoked];
        self.grade = grades.into_iter().find(|&grade| self.counts[grade as usize] > 0).unwrap_or(self.grade);
    }

    pub fn has_evidence(&self) -> bool {
        self.sample.evidence.first().is_some_and(|line| line != SHED_EVIDENCE)
    }

    pub fn shed_evidence(&mut self) {
        self.sample.evidence = vec![SHED_EVIDENCE.to_owned()];
    }

    pub fn count(&self) -> u64 {
        if self.grade == Grade::Superseded { self.counts[0] } else { self.counts[1..].iter().sum() }
    }

    pub fn is_only_of(&self, stream: Id) -> bool {
        self.sample.stream == stream && !self.has_many_streams
    }

    pub fn merge(&mut self, mut other: Sightings) {
        // Of a test's accounts, one that offers no retry is believed first.
        let worth = |Sightings { grade, sample, .. }: &Sightings| {
            (*grade, sample.basis, sample.test.as_ref().map(|test| (test.account, !sample.retry)))
        };
        let lateness = |seen: &Sightings, than: &Sightings| {
            (
                seen.sample.time.is_none(),
                seen.sample.time.zip(than.sample.time).map(|(own, other)| own.since(other)),
                seen.sample.stream,
            )
        };
        if (worth(&other), Reverse(lateness(&other, self))) > (worth(self), Reverse(lateness(self, &other))) {
            std::mem::swap(self, &mut other);
        }
        self.has_many_streams |= other.has_many_streams || other.sample.stream != self.sample.stream;
        self.sample.retry &= other.sample.retry || worth(&other) < worth(self);
        self.counts.iter_mut().zip(other.counts).for_each(|(ours, theirs)| *ours = ours.saturating_add(theirs));
        if other.grade > Grade::Superseded || self.grade == Grade::Superseded {
            (self.first, self.last) = (earliest(self.first, other.first), latest(self.last, other.last));
            self.spread.merge(&self.sample.source, &other.spread, &other.sample.source);
        }
        other.keys.into_iter().for_each(|(field, value)| self.add_key(field, value));
    }

    /// Past the limit the least values stay, whichever came first.
    pub fn add_key(&mut self, field: String, value: String) {
        let key = (field, value);
        if !self.keys.contains(&key) {
            let field = key.0.clone();
            self.keys.insert(key);
            let surplus = self.values(&field).nth(MAX_KEYS_PER_FIELD).map(str::to_owned);
            if let Some(value) = surplus {
                self.keys.remove(&(field, value));
            }
        }
    }

    pub fn values<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.keys.iter().filter(move |(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    pub fn bytes(&self) -> usize {
        let Sample { fields, source, evidence, test, .. } = &self.sample;
        let evidence: usize = evidence.iter().map(|line| line.len() + 40).sum();
        let keys: usize = self.keys.iter().map(|(field, value)| field.len() + value.len() + 80).sum();
        let test = test.as_ref().map_or(0, |TestFacts { name, message, location, step, text, .. }| {
            text.len() + [name, message, location, step].into_iter().flatten().map(String::len).sum::<usize>()
        });
        // The source itself is part of the entry, which is counted already.
        let sources = source.bytes() - size_of::<Source>() + self.spread.bytes();
        fields_bytes(fields) + sources + evidence + keys + test + if self.keys.is_empty() { 0 } else { 500 }
    }
}
