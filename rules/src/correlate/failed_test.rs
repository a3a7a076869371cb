//! A failed test: the rule that names it, the id that it is filed under, and its attempts.
//!
//! An id must hold from the first revision, and some runners name a test's suite only minutes after its failure. So the
//! first test of a name in a run has the id of that name alone, and another suite's test of that name adds its suite.

use flakewatch_parsers::{Failure, Mention, Verdict};

use super::ledger::Ledger;
use super::sightings::{Account, Grade, Sightings, TestFacts};
use super::suite_claim::{NamedIn, SuiteClaim};
use crate::event::{Finding, Role};
use crate::language::fields::add_absent;
use crate::{Event, Id, Rule, Severity, Source, Status};

/// A failed test, ready to be filed.
pub(super) struct FailedTest {
    pub id: Id,
    pub seen: Sightings,
    pub suite: SuiteClaim,
    /// The ids under which the same findings are filed when they are in a line.
    pub covers: Vec<Id>,
    losers: Vec<(Id, Sightings)>,
}

pub(super) fn test_id(ledger: &Ledger, source: &Source, stream: Id, name: &str, suite: &SuiteClaim) -> Id {
    let of_name = ledger.id(source, ["test", name]);
    let of_suite = match suite {
        SuiteClaim::Unknown => return of_name,
        SuiteClaim::Awaited(stream) => ledger.id(source, ["test", name, "stream", &stream.to_string()]),
        SuiteClaim::Named(suite, _) => ledger.id(source, ["test", name, "suite", suite]),
    };
    let is_filed_by_suite = ledger.entries.get(of_suite).is_some_and(|entry| entry.suite != SuiteClaim::Unknown);
    let name_is_ours = ledger.entries.get(of_name).is_none_or(|entry| entry.suite.admits(suite, stream));
    if name_is_ours && !is_filed_by_suite { of_name } else { of_suite }
}

fn suite_of(event: &Event, failure: &Failure, running_suite: Option<&str>) -> SuiteClaim {
    let place = match failure.mention {
        _ if event.from_report => NamedIn::Report,
        Mention::Summary if failure.suite.is_some() => NamedIn::Summary,
        _ => NamedIn::Log,
    };
    match failure.suite.as_deref().or(running_suite) {
        Some(name) => SuiteClaim::Named(name.to_owned(), place),
        None if failure.awaits_suite => SuiteClaim::Awaited(event.stream),
        None => SuiteClaim::Unknown,
    }
}

/// The finding that explains a failure best.
fn best<'a>(known: &[(&'a Finding, &'a Rule)]) -> Option<(&'a Finding, &'a Rule)> {
    // One line does not show that a state lasted, or what followed it.
    let can_name = known.iter().copied().filter(|(_, rule)| rule.is_shapeless() || rule.spec.rate.is_some());
    can_name.min_by_key(|(finding, rule)| {
        let gravity = std::cmp::Reverse(rule.spec.severity);
        (finding.superseded_by.is_some(), rule.spec.rank, finding.retry, gravity, &rule.id)
    })
}

impl FailedTest {
    /// `None` if no rule fits, not even a fallback.
    pub fn new(ledger: &Ledger, event: &Event, failure: &Failure, running_suite: Option<&str>) -> Option<FailedTest> {
        let known: Vec<_> =
            ledger.rules.in_force(&event.findings).filter(|(finding, _)| finding.role == Role::Match).collect();
        let (winner, rule) = best(&known)?;
        let mut finding = Finding { superseded_by: None, retry: winner.retry && !failure.partial, ..winner.clone() };
        add_absent(&mut finding.fields, failure.fields());
        let mut seen = Sightings::new(event, &finding, rule);
        let account = match failure.message {
            None => Account::NameOnly,
            Some(_) if failure.flaked => Account::Flake,
            Some(_) if event.from_report => Account::Report,
            Some(_) => Account::Log,
        };
        let Failure { test: name, message, location, step, text, duration_ms, .. } = failure.clone();
        seen.sample.test = Some(TestFacts { name, account, message, location, step, text, duration_ms });
        let suite = suite_of(event, failure, running_suite);
        let id = match &failure.test {
            Some(name) => test_id(ledger, &event.source, event.stream, name, &suite),
            None => {
                let [location, message] =
                    [&failure.location, &failure.message].map(|text| text.as_deref().unwrap_or(""));
                ledger.id(&event.source, ["failure", location, message])
            }
        };
        let mut test = FailedTest { id, seen, suite, covers: Vec::new(), losers: Vec::new() };
        let keeps_losers = ledger.options.keeps_superseded && failure.mention != Mention::Summary;
        for (finding, rule) in known {
            let id = ledger.match_id(event, finding, rule);
            test.covers.push(id);
            if keeps_losers && finding.rule != winner.rule {
                test.losers.push((id, Sightings::new(event, finding, rule)));
            }
        }
        Some(test)
    }

    pub fn file(self, ledger: &mut Ledger, failure: &Failure, from_report: bool) {
        let FailedTest { id, seen, suite, losers, .. } = self;
        ledger.touch(id, &seen.sample.source.clone(), |entry| {
            entry.attempts.add(failure, from_report);
            entry.suite.learn(suite);
            entry.add(seen);
        });
        for (loser, seen) in losers {
            ledger.add_superseded(loser, seen, Some(id));
        }
    }
}

/// The test `id` did not fail in the end: after `failed_attempts` it got `verdict`.
pub(super) fn excuse(ledger: &mut Ledger, id: Id, failed_attempts: u32, verdict: Verdict) {
    ledger.amend(id, |entry| {
        let attempts = &mut entry.attempts;
        attempts.in_log = attempts.in_log.max(failed_attempts);
        attempts.excused = attempts.excused.saturating_add(failed_attempts);
        attempts.most = attempts.most.max(failed_attempts.saturating_add(1));
        attempts.skipped |= verdict == Verdict::Skipped;
    });
}

/// A test outside any suite has got `verdict` from a later program, which ran it again because it had failed.
pub(super) fn excuse_after_rerun(
    ledger: &mut Ledger,
    event: &Event,
    name: &str,
    suite: Option<String>,
    verdict: Verdict,
) {
    let suite = suite.map_or(SuiteClaim::Unknown, |suite| SuiteClaim::Named(suite, NamedIn::Summary));
    let id = test_id(ledger, &event.source, event.stream, name, &suite);
    let Some(attempts) = ledger.entries.get(id).map(|entry| entry.attempts) else { return };
    let counted = attempts.in_log.saturating_sub(attempts.excused);
    // A summary's entries are not counted as they come, but each has the number of its attempt.
    let failed_attempts = if counted > 0 { counted } else { attempts.most.max(1) };
    excuse(ledger, id, failed_attempts, verdict);
    let run = ledger.run_id(&event.source);
    let has_other_error = ledger.entries.iter().any(|(_, entry)| {
        entry.standing(&ledger.rules) == Some((Status::Firing, Severity::Error))
            && entry.view().is_some_and(|seen| ledger.run_id(&seen.sample.source) == run)
    });
    ledger.touch_run(&event.source, |run| run.excuse_test(counted, has_other_error));
}

/// A summary adds no attempt to a failure, but one that names a test that had flaked tells of a new failure.
pub(super) fn reopen_flake(ledger: &mut Ledger, id: Id) {
    ledger.amend(id, |entry| {
        let attempts = &mut entry.attempts;
        if attempts.excused > 0 {
            attempts.in_log = attempts.in_log.max(attempts.excused.saturating_add(1));
        }
    });
}

/// The program in `stream` has ended, and has named the suite of the test `id` or never will.
pub(super) fn settle_suite(ledger: &mut Ledger, id: Id, stream: Id, suite: Option<&str>) {
    let Some(entry) = ledger.entries.get(id).filter(|entry| entry.suite == SuiteClaim::Awaited(stream)) else { return };
    let Some(seen) = entry.seen.clone() else { return };
    let (suite, attempts, source) = (SuiteClaim::of_log(suite), entry.attempts, seen.sample.source.clone());
    let name = seen.sample.test.as_ref().and_then(|test| test.name.as_deref()).unwrap_or_default();
    let settled_id = test_id(ledger, &source, stream, name, &suite);
    if settled_id == id {
        return ledger.amend(id, |entry| entry.suite = suite);
    }
    ledger.touch(settled_id, &source, |entry| {
        entry.attempts.merge(attempts);
        entry.suite.learn(suite);
        entry.add(seen);
    });
    if ledger.entries.get(id).is_some_and(|entry| entry.shown.is_none()) {
        ledger.entries.take(id);
    }
    ledger.amend(id, |entry| {
        entry.seen = entry.seen.take().map(|seen| seen.graded(Grade::Superseded));
        (entry.superseded_by, entry.suite, entry.attempts) =
            (Some(settled_id), SuiteClaim::Unknown, Default::default());
    });
}
