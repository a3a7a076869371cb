//! Matches that wait for a test's verdict and had no room among the held ones.
//!
//! They are filed as provoked at once, and only their ids are kept, to make them count again if the test fails.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::losses::Losses;
use super::sightings::{Grade, Sightings};
use crate::{Id, Rule, Severity};

/// A stream's state must fit in one Kafka message. Warnings may take half of these.
const MAX_MATCHES: usize = 2000;
const MAX_TESTS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spilled(Vec<OfTest>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct OfTest {
    test: Option<String>,
    matches: Vec<Match>,
    /// What is lost if the test fails.
    dropped: Losses,
}

/// Its id, grade and count, and whether it is an error.
type Match = (Id, Grade, u64, bool);

impl Spilled {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        let bytes = |of: &OfTest| of.test.as_ref().map_or(0, String::len) + size_of::<Match>() * of.matches.capacity();
        self.0.iter().map(|of| size_of::<OfTest>() + bytes(of)).sum()
    }

    pub fn add(&mut self, ledger: &mut Ledger, id: Id, test: Option<String>, seen: &Sightings, rule: &Rule) {
        let is_error = rule.spec.severity == Severity::Error;
        let total: usize = self.0.iter().map(|of| of.matches.len()).sum();
        let at = self.0.iter().position(|of| of.test == test).unwrap_or(self.0.len());
        if at == MAX_TESTS {
            return ledger.losses.count(is_error);
        } else if at == self.0.len() {
            self.0.push(OfTest { test, ..OfTest::default() });
        }
        let OfTest { matches, dropped, .. } = &mut self.0[at];
        let has_room = total < if is_error { MAX_MATCHES } else { MAX_MATCHES / 2 };
        match matches.iter_mut().find(|(own, grade, ..)| (*own, *grade) == (id, seen.grade)) {
            Some((_, _, count, _)) => *count = count.saturating_add(seen.count()),
            // A rate would need the match's time as well.
            None if has_room && rule.is_shapeless() => matches.push((id, seen.grade, seen.count(), is_error)),
            None => dropped.count(is_error),
        }
    }

    pub fn pass(&mut self, is_judged: impl Fn(Option<&str>) -> bool) {
        self.0.retain(|of| !is_judged(of.test.as_deref()));
    }

    /// Returns the matches that count again.
    pub fn fail(
        &mut self,
        ledger: &mut Ledger,
        covered: &[Id],
        is_judged: impl Fn(Option<&str>) -> bool,
    ) -> Vec<(Id, Grade, u64)> {
        let mut released = Vec::new();
        for OfTest { matches, dropped, .. } in self.0.extract_if(.., |of| is_judged(of.test.as_deref())) {
            ledger.losses.add(dropped);
            for (id, grade, count, is_error) in matches.into_iter().filter(|(id, ..)| !covered.contains(id)) {
                let Some(seen) = ledger.entries.get(id).and_then(|entry| entry.seen.as_ref()) else {
                    ledger.losses.count(is_error);
                    continue;
                };
                ledger.touch(id, &seen.sample.source.clone(), |entry| {
                    entry.seen.iter_mut().for_each(|seen| seen.regrade(Grade::Provoked, grade, count));
                    entry.excused = false;
                });
                released.push((id, grade, count));
            }
        }
        released
    }
}
