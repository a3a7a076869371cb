//! Follows one suite from its start to its result: which tests failed, and whether its own counts agree.

use flakewatch_parsers::{BlockKind, Failure, Mention, Moment, RunnerName, SuiteResult, Verdict};
use serde::{Deserialize, Serialize};

use super::failed_test::{self, FailedTest};
use super::held::{Held, Released};
use super::ledger::Ledger;
use super::sightings::{Grade, earliest, latest};
use super::suite_claim::SuiteClaim;
use crate::event::Kind;
use crate::executed::TestList;
use crate::{Event, Id, Source, stable_hash};

const MAX_FAILED_TESTS: usize = 1000;
const MAX_RELEASED: usize = 1000;
const MAX_NAMESPACES: usize = 16;
const MAX_LETTERS_BYTES: usize = 160;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Suite {
    pub runner: RunnerName,
    name: Option<String>,
    /// The suite's first line, if that was seen.
    start: Option<Event>,
    pub has_progress: bool,
    first_time: Option<Moment>,
    /// The running test has failed, so what is printed now is the dump that follows a failure.
    pub is_failing: bool,
    /// Those of the running test.
    namespaces: Vec<String>,
    failed: Vec<Filed>,
    /// Failures beyond those that are remembered.
    further_failures: u32,
    /// A failure whose report never came.
    unconfirmed: Option<Box<Event>>,
    /// The alerts that say that it was abandoned.
    abandoned: Option<Vec<Id>>,
    #[serde(default)]
    pub ran: TestList,
}

/// A test that has been filed as failed, and may yet be repeated in a summary or pass at a later attempt.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Filed {
    id: Id,
    /// Enough of its name to recognise it in a summary that spells it differently.
    letters: String,
    location: Id,
    /// Some runners print a report for each attempt.
    reports: u32,
    is_excused: bool,
    released: Released,
}

fn letters(failure: &Failure) -> String {
    let mut letters = failure.test.as_deref().unwrap_or_default().replace(|mark: char| !mark.is_alphanumeric(), "");
    letters.truncate(letters.floor_char_boundary(MAX_LETTERS_BYTES));
    letters
}

fn location(failure: &Failure) -> Id {
    Id(stable_hash(failure.location.as_deref()))
}

/// Whether a match that waits for `owner` is judged with the suite's running test.
fn is_unnamed(owner: Option<&str>) -> bool {
    owner.is_none()
}

impl Suite {
    pub fn new(runner: RunnerName) -> Suite {
        let (name, start, has_progress, first_time, is_failing, namespaces) = Default::default();
        let (failed, further_failures, unconfirmed, abandoned, ran) = Default::default();
        Suite {
            runner,
            name,
            start,
            has_progress,
            first_time,
            is_failing,
            namespaces,
            failed,
            further_failures,
            unconfirmed,
            abandoned,
            ran,
        }
    }

    pub fn bytes(&self) -> usize {
        let failed = self.failed.iter().map(|test| size_of::<Filed>() + test.letters.len() + 24 * test.released.len());
        let events = self.start.iter().chain(self.unconfirmed.as_deref()).map(Event::bytes);
        size_of::<Suite>() + failed.chain(events).sum::<usize>() + 300 * self.namespaces.len() + self.ran.bytes()
    }

    /// Parallel processes may each print a first line, before any test has run.
    pub fn is_replaced_by(&self, name: &str) -> bool {
        self.has_progress || self.name.as_ref().is_some_and(|own| own != name)
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.is_some()
    }

    pub fn note_time(&mut self, time: Option<Moment>) {
        self.first_time = earliest(self.first_time, time);
    }

    pub fn start(&mut self, name: &str, event: &Event) {
        self.name = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.start = Some(event.clone());
    }

    pub fn add_namespace(&mut self, name: &str) {
        if self.namespaces.len() < MAX_NAMESPACES {
            self.namespaces.push(name.to_owned());
        }
    }

    /// Takes a report file's list of tests, each with its class.
    pub fn list_tests(&mut self, tests: &[(String, Option<String>)]) {
        self.ran.is_complete = true;
        for (test, class) in tests {
            match class {
                Some(class) => self.ran.add_of_class(test, class, self.name.as_deref()),
                None => self.ran.add(test),
            }
        }
    }

    /// The running test is over.
    pub fn next_test(&mut self) {
        (self.has_progress, self.is_failing) = (true, false);
        self.namespaces.clear();
    }

    /// The running test's failure, as it would be filed.
    pub fn failed_test(&self, ledger: &Ledger, event: &Event, failure: &Failure) -> Option<FailedTest> {
        let mut test = FailedTest::new(ledger, event, failure, self.name.as_deref())?;
        for name in &self.namespaces {
            test.seen.add_key("namespace".into(), name.clone());
        }
        Some(test)
    }

    pub fn fail(&mut self, ledger: &mut Ledger, held: &mut Held, event: &Event, failure: &Failure) {
        if failure.mention == Mention::Unconfirmed {
            self.unconfirmed.get_or_insert_with(|| Box::new(event.clone()));
            return;
        }
        let Some(test) = self.failed_test(ledger, event, failure) else { return };
        if failure.mention == Mention::Summary && self.is_repeat(test.id, failure) {
            // It may still say why.
            if failure.message.is_some() && self.failed.iter().any(|filed| filed.id == test.id) {
                test.file(ledger, failure, event.from_report);
            }
            return;
        }
        self.next_test();
        // A report file lists its tests at its end.
        if let Some(test) = failure.test.as_deref().filter(|_| !event.from_report) {
            self.ran.add(test);
        }
        let is_judged = |owner: Option<&str>| is_unnamed(owner) || owner == failure.test.as_deref();
        if failure.flaked {
            held.pass(ledger, is_judged);
            return test.file(ledger, failure, event.from_report);
        }
        let (id, released) = (test.id, held.fail(ledger, &test.covers, is_judged));
        test.file(ledger, failure, event.from_report);
        self.remember(ledger, id, failure, released);
    }

    /// Whether a summary's entry is about a test that has had its report.
    fn is_repeat(&self, id: Id, failure: &Failure) -> bool {
        let (letters, place) = (letters(failure), location(failure));
        let is_alike = |filed: &Filed| {
            let is_same_place = failure.location.is_some() && filed.location == place;
            is_same_place && (filed.letters.contains(&letters) || letters.contains(&filed.letters))
        };
        self.further_failures > 0 || self.failed.iter().any(|filed| filed.id == id || is_alike(filed))
    }

    fn remember(&mut self, ledger: &mut Ledger, id: Id, failure: &Failure, mut released: Released) {
        released.truncate(MAX_RELEASED.saturating_sub(self.failed.iter().map(|filed| filed.released.len()).sum()));
        if let Some(filed) = self.failed.iter_mut().find(|filed| filed.id == id && !filed.is_excused) {
            filed.reports = filed.reports.saturating_add(1);
            filed.released.append(&mut released);
            ledger.amend(id, |entry| entry.attempts.most = entry.attempts.most.max(filed.reports));
        } else if self.failed.len() < MAX_FAILED_TESTS {
            let (letters, location) = (letters(failure), location(failure));
            self.failed.push(Filed { id, letters, location, reports: 1, is_excused: false, released });
        } else {
            self.further_failures = self.further_failures.saturating_add(1);
        }
    }

    /// The test `name`, if it failed, did not in the end.
    pub fn excuse(&mut self, ledger: &mut Ledger, event: &Event, name: &str, class: Option<&str>, verdict: Verdict) {
        let suite = SuiteClaim::of_log(class.or(self.name.as_deref()));
        let id = failed_test::test_id(ledger, &event.source, event.stream, name, &suite);
        self.failed.iter_mut().filter(|filed| filed.id == id).for_each(|filed| filed.excuse(ledger, verdict));
    }

    /// Returns whether any failed test was seen.
    pub fn end(mut self, ledger: &mut Ledger, held: &mut Held, event: &Event, result: &SuiteResult) -> bool {
        if result.hides_flakes {
            self.excuse_hidden_flakes(ledger, result);
        }
        let failed = self.failed.iter().filter(|filed| !filed.is_excused);
        // Tests may share a name, and then each has its report.
        let reports = failed.map(|filed| if result.flaked > 0 { 1 } else { filed.reports });
        let mut found = reports.fold(self.further_failures, u32::saturating_add);
        if !result.success && found < result.failed.max(1) && self.file_unconfirmed(ledger, held) {
            found += 1;
        }
        if result.success || found > 0 {
            held.pass(ledger, is_unnamed);
        } else {
            held.fail(ledger, &[], is_unnamed);
            ledger.add_suite_block(BlockKind::FailedSuite, self.name.as_deref(), Some(result.failed), event.clone());
        }
        for &id in self.abandoned.iter().flatten() {
            ledger.amend(id, |entry| entry.withdraw());
        }
        let unseen = result.failed.saturating_sub(found).max((result.failed_itself && found > 0).into());
        let has_passes = result.passed > 0 || result.flaked > 0 || (result.success && result.skipped == 0);
        let is_cut_short = !has_passes || unseen > 0 || result.failed_itself || result.stopped_early;
        ledger.touch_run(&event.source, |run| {
            run.executed.add_tests(self.name.as_deref(), self.ran);
            run.executed.edit_suite(self.name.as_deref(), |suite| {
                let earlier = suite.cut_short.saturating_sub(self.abandoned.is_some().into());
                suite.cut_short = earlier.saturating_add(is_cut_short.into());
                if !event.from_report {
                    suite.tests = suite.tests.saturating_add(result.passed).saturating_add(result.failed);
                    suite.failed = suite.failed.saturating_add(result.failed);
                }
            });
            run.add_suite(result, event.from_report);
            run.abandoned = run.abandoned.saturating_sub(self.abandoned.is_some().into());
            run.unseen_failures = run.unseen_failures.saturating_add(unseen);
            run.extend(self.first_time.or(event.time), event.time);
        });
        found > 0
    }

    /// Where a retry that passes prints nothing, only the counts show it, and which tests used up their attempts.
    fn excuse_hidden_flakes(&mut self, ledger: &mut Ledger, result: &SuiteResult) {
        let reports = || self.failed.iter().filter(|filed| !filed.is_excused).map(|filed| filed.reports);
        let most = if result.success { u32::MAX } else { reports().max().unwrap_or(0) };
        let flaked = reports().filter(|&count| count < most).count();
        let failed = reports().count() - flaked;
        let has_no_counts = result.success && result.passed == 0;
        let flakes_agree = has_no_counts || flaked <= result.flaked as usize;
        let failures_agree =
            result.success || (failed >= result.failed as usize && failed + flaked > result.failed as usize);
        if flakes_agree && failures_agree {
            let flakes = self.failed.iter_mut().filter(|filed| filed.reports < most);
            flakes.for_each(|filed| filed.excuse(ledger, Verdict::Passed));
        }
    }

    /// Returns whether there was one.
    fn file_unconfirmed(&mut self, ledger: &mut Ledger, held: &mut Held) -> bool {
        let Some(event) = self.unconfirmed.take() else { return false };
        let Kind::Failure(failure) = &event.kind else { return false };
        let Some(test) = FailedTest::new(ledger, &event, failure, self.name.as_deref()) else { return false };
        held.fail(ledger, &test.covers, is_unnamed);
        test.file(ledger, failure, false);
        true
    }

    /// No result has come. If one still does, the alert is resolved.
    pub fn abandon(&mut self, ledger: &mut Ledger, held: &mut Held, source: &Source, time: Option<Moment>) {
        self.file_unconfirmed(ledger, held);
        held.fail(ledger, &[], is_unnamed);
        let Some(start) = self.start.clone().filter(|start| !start.from_report && self.abandoned.is_none()) else {
            return;
        };
        let time = latest(time, start.time);
        let name = self.name.as_deref();
        self.abandoned = Some(ledger.add_suite_block(BlockKind::AbandonedSuite, name, None, Event { time, ..start }));
        ledger.touch_run(source, |run| {
            run.abandoned = run.abandoned.saturating_add(1);
            run.executed.add_tests(name, std::mem::take(&mut self.ran));
            run.executed.edit_suite(name, |suite| suite.cut_short = suite.cut_short.saturating_add(1));
            run.extend(self.first_time, time);
        });
    }
}

impl Filed {
    fn excuse(&mut self, ledger: &mut Ledger, verdict: Verdict) {
        if std::mem::replace(&mut self.is_excused, true) {
            return;
        }
        failed_test::excuse(ledger, self.id, self.reports, verdict);
        for (id, grade, count) in self.released.drain(..) {
            ledger.amend(id, |entry| {
                entry.seen.iter_mut().for_each(|seen| seen.regrade(grade, Grade::Provoked, count));
                entry.excused = true;
            });
        }
    }
}
