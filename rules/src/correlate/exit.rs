//! Test programs that failed for more than their failed tests: they exited early, were killed, or their log stops.

use flakewatch_parsers::{Failure, Mention};
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::failed_test::FailedTest;
use super::ledger::Ledger;
use super::sightings::Sightings;
use super::suite_claim::{SuiteClaim, one_ends_the_other};
use crate::language::fields::fields_from;
use crate::language::matcher::BlockView;
use crate::{Event, Id, fingerprint};

/// Alerts beyond these are not taken back.
const MAX_PROGRAMS: usize = 64;

/// The alerts that later lines may overturn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Exits {
    /// A test with no result. That may still come, or the subtest that it only waited for.
    unfinished: Option<(String, Id)>,
    /// Programs, by suite, that showed no failed test. A summary may still name theirs.
    programs: Vec<(String, Id)>,
}

/// `event` with what the rules make of the exit. Its message is known only to the runner's memory, after the detector.
pub(super) fn with_findings(ledger: &Ledger, event: &Event, failure: &Failure) -> Event {
    let message = failure.message.as_deref().unwrap_or_default();
    let fields = fields_from([("suite", failure.suite.as_deref().unwrap_or_default()), ("message", message)]);
    let (block, mut findings) = (BlockView { kind: failure.kind, message, frames: &[], fields: &fields }, Vec::new());
    ledger.rules.find_in_block(&block, &|| event.source.clone(), &mut findings);
    ledger.rules.settle(&mut findings);
    Event { findings, ..event.clone() }
}

impl Exits {
    pub fn is_empty(&self) -> bool {
        self.unfinished.is_none() && self.programs.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.programs.iter().chain(&self.unfinished).map(|(name, _)| size_of::<(String, Id)>() + name.len()).sum()
    }

    /// Files an exit outside any test. Without `may_have_cause`, a crash in the same stream is another program's.
    pub fn file_program(&mut self, ledger: &mut Ledger, event: &Event, failure: &Failure, may_have_cause: bool) {
        for (finding, rule) in ledger.rules.clone().in_force(&event.findings) {
            let (id, mut seen) = (ledger.match_id(event, finding, rule), Sightings::new(event, finding, rule));
            seen.keys.retain(|_| may_have_cause);
            ledger.add(id, seen);
            ledger.amend(id, |entry| entry.suite = SuiteClaim::of_log(failure.suite.as_deref()));
            let says_nothing = failure.mention == Mention::Unconfirmed && !failure.sounds_like_failure;
            if says_nothing && self.programs.len() < MAX_PROGRAMS {
                self.programs.push((failure.suite.clone().unwrap_or_default(), id));
            }
        }
    }

    /// The failure of the test that was running.
    pub fn failed_test(
        &mut self,
        ledger: &Ledger,
        event: &Event,
        failure: &Failure,
        may_have_cause: bool,
    ) -> Option<FailedTest> {
        let (mut test, name) = (FailedTest::new(ledger, event, failure, None)?, failure.test.as_deref()?);
        test.seen.keys.retain(|_| may_have_cause);
        // "signal: killed" says nothing of which failure it is.
        test.seen.sample.signature = Some(fingerprint::of_text([name, failure.message.as_deref().unwrap_or_default()]));
        if ledger.entries.get(test.id).is_none() {
            self.unfinished = Some((name.to_owned(), test.id));
        }
        Some(test)
    }

    /// The tests that `has_result` accepts have got one after all.
    pub fn retract_unfinished(&mut self, ledger: &mut Ledger, has_result: impl Fn(&str) -> bool) {
        if let Some((_, id)) = self.unfinished.take_if(|(test, _)| has_result(test)) {
            ledger.amend(id, Entry::retract);
        }
    }

    pub fn end_program(&mut self) {
        self.unfinished = None;
    }

    /// A summary names a failed test of `suite`, which accounts for its program's exit.
    pub fn retract_program(&mut self, ledger: &mut Ledger, suite: Option<&str>) {
        let Some(suite) = suite else { return };
        for (_, id) in self.programs.extract_if(.., |(own, _)| one_ends_the_other(own, suite)) {
            ledger.amend(id, Entry::retract);
        }
    }
}
