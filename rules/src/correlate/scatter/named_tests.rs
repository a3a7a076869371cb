//! The failed tests of a scattered stream: those that one record names in full.

use std::collections::BTreeSet;

use flakewatch_parsers::{BlockKind, Failure, Memories, News, Report};
use serde::{Deserialize, Serialize};

use super::endings::Endings;
use crate::correlate::failed_test::FailedTest;
use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::Grade;
use crate::event::Basis;
use crate::{Event, Id, stable_hash};

/// A test beyond these stays failed, even if it proves to have been tried again or only to wrap others.
const MAX_TESTS: usize = 1000;
const MAX_PARENTS_PER_TEST: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct NamedTests {
    tests: Vec<NamedTest>,
    /// The hashed names of the tests that have a failed subtest.
    parents: BTreeSet<Id>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct NamedTest {
    id: Id,
    /// Hashed.
    name: Id,
    /// It is of a kind in which another runner's suite may run.
    may_wrap_suite: bool,
}

fn hashed(name: &str) -> Id {
    Id(stable_hash([name]))
}

/// `failure` as its runner tells it with nothing before it. `None` if that needs another line, as for its full name.
fn told_at_once(event: &Event, failure: &Failure) -> Option<Failure> {
    // A Go test's package is no part of its name, and a Java test's class is.
    if failure.awaits_suite && failure.kind != BlockKind::GoTestFailure {
        return None;
    }
    let (position, time, evidence) = (event.source.position(), event.time, Vec::new());
    let report = Report { failure: failure.clone(), position, time, evidence, matches: () };
    let told = Memories::default().hear(News::Failure(Box::new(report)));
    told.into_iter().find_map(|news| if let News::Failure(report) = news { Some(report.failure) } else { None })
}

impl NamedTests {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.tests.len() * size_of::<NamedTest>() + self.parents.len() * 2 * size_of::<Id>()
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.tests.iter().map(|test| test.id)
    }

    pub fn file(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure) {
        let Some(failure) = told_at_once(event, failure) else { return };
        // Its other lines may hold another failure, so it earns no retry, nor a cause that would lend it one.
        let failure = Failure { partial: true, awaits_suite: false, ..failure };
        let (Some(name), Some(mut test)) = (&failure.test, FailedTest::new(ledger, event, &failure, None)) else {
            return;
        };
        test.seen.keys.clear();
        test.seen.sample.test.iter_mut().for_each(|facts| (facts.text, facts.step) = Default::default());
        test.seen.sample.basis = Basis::OneRecord;
        let id = test.id;
        test.file(ledger, &failure, false);
        if self.tests.len() < MAX_TESTS && self.ids().all(|known| known != id) {
            let may_wrap_suite = failure.kind == BlockKind::GoTestFailure && !name.contains('/');
            self.tests.push(NamedTest { id, name: hashed(name), may_wrap_suite });
            self.parents.extend(name.match_indices('/').take(MAX_PARENTS_PER_TEST).map(|(at, _)| hashed(&name[..at])));
        }
    }

    pub fn review(&self, ledger: &mut Ledger, stream: Id, endings: &Endings) {
        let may_only_repeat =
            |test: &NamedTest| self.parents.contains(&test.name) || (test.may_wrap_suite && endings.has_failed_suite());
        let named = self.tests.iter().filter(|test| !may_only_repeat(test)).count();
        let basis = if endings.may_excuse_some_of(named) { Basis::Unconfirmed } else { Basis::OneRecord };
        for test in &self.tests {
            ledger.rebase(test.id, stream, basis, may_only_repeat(test).then_some(Grade::Superseded));
        }
    }
}
