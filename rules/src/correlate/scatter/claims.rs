//! What a scattered stream claims: the matches, crashes, failed tests and endings that single records show.
//!
//! Its records come in any order, so each only adds to a few facts, and the alerts are reviewed by those. They end
//! the same whichever partition is read first.

use flakewatch_parsers::{Mark, SuiteResult};
use serde::{Deserialize, Serialize};

use super::drop_context;
use super::endings::Endings;
use super::named_tests::NamedTests;
use crate::correlate::learnt;
use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::Grade;
use crate::event::{Basis, Kind};
use crate::{Event, Id, Severity};

/// An error beyond these stays one even if its stream proves to run tests, or its job to pass.
const MAX_ERRORS: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Claims {
    pub runs_tests: bool,
    /// Its matches and crashes whose rules are errors.
    errors: Vec<Id>,
    tests: NamedTests,
    endings: Endings,
}

pub(super) fn shows_tests(event: &Event) -> bool {
    match &event.kind {
        Kind::Standalone(shown) => shows_tests(shown),
        // Any program may draw a rule, or print `FAIL`.
        Kind::Mark { mark, .. } => !matches!(mark, Mark::TestBoundary | Mark::TestFailing | Mark::LastTestEnded),
        Kind::Failure(failure) => failure.test.is_some(),
        Kind::Lines(lines) => lines.test.is_some(),
        _ => false,
    }
}

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.tests.is_empty() && self.endings.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.errors.len() * size_of::<Id>() + self.tests.bytes()
    }

    /// That of its matches and crashes.
    fn basis(&self) -> Basis {
        match (self.endings.has_job_passed(), self.runs_tests) {
            (true, _) => Basis::Unconfirmed,
            (false, true) => Basis::AmongTests,
            (false, false) => Basis::OneRecord,
        }
    }

    pub fn take(&mut self, ledger: &mut Ledger, event: Event) {
        let (stream, ran_tests) = (event.stream, self.runs_tests);
        self.runs_tests |= shows_tests(&event);
        let (mut event, is_standalone) = match event.kind {
            Kind::Standalone(shown) => (*shown, true),
            _ => (event, false),
        };
        event.basis = self.basis();
        let mut is_news = self.runs_tests != ran_tests;
        let mut may_end_run = false;
        match &event.kind {
            Kind::Presence => learnt::note_presence(ledger, &event),
            Kind::Lines(lines) if is_standalone || !lines.is_of_block => {
                drop_context(&mut event.evidence);
                is_news |= self.file_matches(ledger, &mut event);
            }
            Kind::Crash { .. } if is_standalone => is_news |= self.file_matches(ledger, &mut event),
            Kind::Failure(failure) if is_standalone => {
                self.endings.note_attempt(failure);
                self.tests.file(ledger, &event, failure);
                (is_news, may_end_run) = (true, true);
            }
            Kind::Sign(sign) => may_end_run = self.endings.note_sign(ledger, &event, sign),
            Kind::Mark { runner, mark } if is_standalone => {
                self.endings.note_mark(ledger, &event, runner, mark);
                may_end_run = true;
            }
            Kind::Mark { mark, .. } if mark.is_about_suite() => {
                count_in_run(ledger, &event, mark);
                may_end_run = true;
            }
            // The rest was assembled from lines that need not belong together.
            _ => {}
        }
        if is_news || may_end_run {
            self.review(ledger, stream);
        }
        if may_end_run {
            self.endings.settle_run(ledger, &event, self.runs_tests);
        }
        ledger.touched.clear();
    }

    /// Returns whether that may have raised an error.
    fn file_matches(&mut self, ledger: &mut Ledger, event: &mut Event) -> bool {
        event.findings.retain(|finding| finding.sign.is_none());
        // Whether the job's script has started is a matter of order.
        event.findings.iter_mut().for_each(|finding| finding.retry &= !finding.before_script);
        let is_line = matches!(event.kind, Kind::Lines(_));
        if is_line {
            learnt::note_presence(ledger, event);
        }
        for (finding, rule) in ledger.rules.clone().in_force(&event.findings) {
            let substitute = is_line.then(|| learnt::judge(ledger, event, finding, rule, self.runs_tests)).flatten();
            ledger.add_finding(event, substitute.as_ref().unwrap_or(finding), rule);
        }
        let errors = ledger.touched.iter().filter(|id| self.note_match(ledger, **id, event.stream));
        errors.count() > 0
    }

    /// Remembers the entry `id` if it is an error that `stream` shows. Returns whether it is.
    pub fn note_match(&mut self, ledger: &Ledger, id: Id, stream: Id) -> bool {
        let is_error = ledger.entries.get(id).is_some_and(|entry| {
            let is_own =
                entry.view().is_some_and(|seen| seen.sample.stream == stream && seen.grade > Grade::Superseded);
            is_own && entry.rule(&ledger.rules).is_some_and(|rule| rule.spec.severity == Severity::Error)
        });
        if is_error && self.errors.len() < MAX_ERRORS && !self.errors.contains(&id) {
            self.errors.push(id);
        }
        is_error
    }

    pub fn review(&self, ledger: &mut Ledger, stream: Id) {
        for &id in &self.errors {
            ledger.rebase(id, stream, self.basis(), None);
        }
        self.tests.review(ledger, stream, &self.endings);
        let is_error = |id: &Id| ledger.entries.get(*id).is_some_and(|entry| entry.is_firing_error(&ledger.rules));
        let error = self.tests.ids().chain(self.errors.iter().copied()).find(is_error);
        self.endings.review(ledger, stream, self.runs_tests, error);
    }
}

/// A suite's totals and a program's last line are each one record.
fn count_in_run(ledger: &mut Ledger, event: &Event, mark: &Mark) {
    ledger.touch_run(&event.source, |run| {
        match *mark {
            Mark::SuiteEnded(result) => run.add_suite(&result, false),
            Mark::ProgramEnded { passed, .. } => {
                run.add_suite(&SuiteResult { success: passed, ..Default::default() }, false)
            }
            _ => {}
        }
        run.extend(event.time, event.time);
    });
}

impl Ledger {
    /// Gives the entry `id` this basis, and perhaps this grade, if the match that it shows is that of `stream`.
    pub(super) fn rebase(&mut self, id: Id, stream: Id, basis: Basis, grade: Option<Grade>) {
        let Some(seen) = self.entries.get(id).and_then(|entry| entry.seen.as_ref()) else { return };
        let grade = grade.filter(|grade| *grade != seen.grade);
        if seen.sample.stream == stream && (seen.sample.basis != basis || grade.is_some()) {
            self.amend(id, |entry| {
                entry.seen = entry.seen.take().map(|mut seen| {
                    seen.sample.basis = basis;
                    if let Some(grade) = grade { seen.graded(grade) } else { seen }
                });
            });
        }
    }
}
