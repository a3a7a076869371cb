//! Matches that wait for the verdict of the test that they are in: negative tests provoke errors on purpose.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::sightings::{Grade, Sightings};
use crate::{Id, Severity};

const MAX_HELD: usize = 64;
/// A stream's state must fit in one Kafka message.
const MAX_HELD_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiting {
    id: Id,
    /// The test that was running. `None` in a suite whose runner does not say when a test starts.
    test: Option<String>,
    seen: Sightings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Held(Vec<Waiting>);

/// Matches that were published with a failure, and are taken back if its test passes after all.
pub(super) type Released = Vec<(Id, Grade, u64)>;

impl Held {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|waiting| size_of::<Waiting>() + waiting.seen.bytes() + waiting.test.as_ref().map_or(0, String::len))
            .sum()
    }

    pub fn hold(&mut self, ledger: &mut Ledger, id: Id, test: Option<&str>, seen: Sightings) {
        match self
            .0
            .iter_mut()
            .find(|waiting| waiting.id == id && waiting.test.as_deref() == test && waiting.seen.grade == seen.grade)
        {
            Some(waiting) => waiting.seen.merge(seen),
            None => self.0.push(Waiting { id, test: test.map(str::to_owned), seen }),
        }
        while self.0.len() > MAX_HELD || self.bytes() > MAX_HELD_BYTES {
            // A routine match loses only its chance to be a suspect.
            let is_routine = |waiting: &Waiting| {
                ledger
                    .rules
                    .get(&waiting.seen.sample.rule)
                    .is_none_or(|rule| rule.spec.severity == Severity::Info && !rule.is_sign())
            };
            let routine = self.0.iter().position(is_routine);
            ledger.evictions += u64::from(routine.is_none());
            let Waiting { id, seen, .. } = self.0.remove(routine.unwrap_or(0));
            ledger.add(id, seen.graded(Grade::Provoked));
        }
    }

    /// The tests that `is_judged` passed.
    pub fn pass(&mut self, ledger: &mut Ledger, is_judged: impl Fn(Option<&str>) -> bool) {
        for Waiting { id, seen, .. } in self.0.extract_if(.., |waiting| is_judged(waiting.test.as_deref())) {
            ledger.add(id, seen.graded(Grade::Provoked));
        }
    }

    /// The tests that `is_judged` failed, or gave no verdict. What `covered` lists is the failure itself, printed early.
    pub fn fail(&mut self, ledger: &mut Ledger, covered: &[Id], is_judged: impl Fn(Option<&str>) -> bool) -> Released {
        let judged = self.0.extract_if(.., |waiting| is_judged(waiting.test.as_deref()));
        let release = |Waiting { id, seen, .. }| {
            let released = (id, seen.grade, seen.count());
            ledger.add(id, seen);
            released
        };
        judged.filter(|waiting| !covered.contains(&waiting.id)).map(release).collect()
    }
}
