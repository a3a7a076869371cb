//! Matches that wait for the verdict of the test that they are in: negative tests provoke errors on purpose.

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::sightings::{Grade, Sightings};
use super::spilled::Spilled;
use crate::{Id, Rule, Severity};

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
#[serde(default)]
pub(super) struct Held {
    #[serde(rename = "held")]
    waiting: Vec<Waiting>,
    #[serde(skip_serializing_if = "Spilled::is_empty")]
    spilled: Spilled,
}

/// Matches that were published with a failure, and are taken back if its test passes after all.
pub(super) type Released = Vec<(Id, Grade, u64)>;

impl Held {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.spilled.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.waiting_bytes() + self.spilled.bytes()
    }

    fn waiting_bytes(&self) -> usize {
        self.waiting
            .iter()
            .map(|waiting| size_of::<Waiting>() + waiting.seen.bytes() + waiting.test.as_ref().map_or(0, String::len))
            .sum()
    }

    pub fn hold(&mut self, ledger: &mut Ledger, id: Id, test: Option<&str>, seen: Sightings) {
        match self
            .waiting
            .iter_mut()
            .find(|waiting| waiting.id == id && waiting.test.as_deref() == test && waiting.seen.grade == seen.grade)
        {
            Some(waiting) => waiting.seen.merge(seen),
            None => self.waiting.push(Waiting { id, test: test.map(str::to_owned), seen }),
        }
        while self.waiting.len() > MAX_HELD || self.waiting_bytes() > MAX_HELD_BYTES {
            self.spill_least(ledger);
        }
    }

    fn spill_least(&mut self, ledger: &mut Ledger) {
        let rules = ledger.rules.clone();
        // A routine match loses only its chance to be a suspect.
        let is_telling = |rule: &&Rule| rule.spec.severity > Severity::Info || rule.is_sign();
        let rule_of = |waiting: &Waiting| rules.get(&waiting.seen.sample.rule).filter(is_telling);
        let worth = |at: &usize| rule_of(&self.waiting[*at]).map(|rule| (rule.is_sign(), rule.spec.severity));
        let Some(least) = (0..self.waiting.len()).min_by_key(worth) else { return };
        let rule = rule_of(&self.waiting[least]);
        let Waiting { id, test, seen } = self.waiting.remove(least);
        if let Some(rule) = rule {
            self.spilled.add(ledger, id, test, &seen, rule);
        }
        ledger.add(id, seen.graded(Grade::Provoked));
    }

    /// The tests that `is_judged` passed.
    pub fn pass(&mut self, ledger: &mut Ledger, is_judged: impl Fn(Option<&str>) -> bool) {
        self.spilled.pass(&is_judged);
        for Waiting { id, seen, .. } in self.waiting.extract_if(.., |waiting| is_judged(waiting.test.as_deref())) {
            ledger.add(id, seen.graded(Grade::Provoked));
        }
    }

    /// The tests that `is_judged` failed, or gave no verdict. What `covered` lists is the failure itself, printed early.
    pub fn fail(&mut self, ledger: &mut Ledger, covered: &[Id], is_judged: impl Fn(Option<&str>) -> bool) -> Released {
        let mut released = self.spilled.fail(ledger, covered, &is_judged);
        let judged = self.waiting.extract_if(.., |waiting| is_judged(waiting.test.as_deref()));
        let release = |Waiting { id, seen, .. }| {
            let released = (id, seen.grade, seen.count());
            ledger.add(id, seen);
            released
        };
        released.extend(judged.filter(|waiting| !covered.contains(&waiting.id)).map(release));
        released
    }
}
