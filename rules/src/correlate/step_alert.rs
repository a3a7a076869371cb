//! Files what a sign of failure amounts to: a failed step's alert, or a doubt that only forbids a retry.

use flakewatch_parsers::BlockKind;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::ledger::Ledger;
use super::sightings::{Grade, Sightings};
use crate::event::Kind;
use crate::language::fields::fields_from;
use crate::language::matcher::BlockView;
use crate::sign::{Reason, Sign};
use crate::{Event, Id, RunResult, Source};

/// What only a failed step's entry has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StepFacts {
    /// The match in the lines that explain it.
    pub cause: Option<Id>,
    pub has_transient_cause: bool,
    weight: u8,
}

/// What the rules make of a block of `kind`, and the id that it has by their grouping.
fn sightings(
    ledger: &Ledger,
    kind: BlockKind,
    event: &Event,
    message: &str,
    evidence: &[String],
) -> Option<(Id, Sightings)> {
    let fields = fields_from([("message", message)]);
    let (block, mut findings) = (BlockView { kind, message, frames: &[], fields: &fields }, Vec::new());
    ledger.rules.find_in_block(&block, &|| event.source.clone(), &mut findings);
    ledger.rules.settle(&mut findings);
    let live = ledger.rules.in_force(&findings).filter(|(finding, _)| finding.is_live_match());
    let (finding, rule) = live.min_by_key(|(finding, rule)| (rule.spec.rank, finding.retry))?;
    let mut seen = Sightings::new(event, finding, rule);
    seen.sample.evidence = evidence.to_vec();
    Some((ledger.match_id(event, finding, rule), seen))
}

/// The sign as a doubt, and its id.
pub(super) fn as_doubt(ledger: &Ledger, event: &Event, sign: &Sign) -> Option<(Id, Sightings)> {
    let reason = sign.of_gap.as_ref().or(sign.of_step.as_ref());
    let message = reason.map_or(&sign.text, |reason| &reason.message);
    sightings(ledger, BlockKind::UnexplainedSign, event, message, reason.map_or(&[], |reason| &reason.evidence))
}

pub(super) fn doubt(ledger: &mut Ledger, event: &Event, sign: &Sign) {
    if let Some((id, seen)) = as_doubt(ledger, event, sign) {
        ledger.add(id, seen);
    }
}

pub(super) fn failed_step(
    ledger: &Ledger,
    event: &Event,
    sign: &Sign,
    reason: Option<&Reason>,
) -> Option<(Sightings, StepFacts)> {
    let own_line = Vec::from_iter(Some(sign.text.clone()).filter(|text| !text.is_empty()));
    let (message, evidence) = reason.map_or((&sign.text, &own_line), |reason| (&reason.message, &reason.evidence));
    let (_, seen) = sightings(ledger, BlockKind::FailedStep, event, message, evidence)?;
    let cause = reason.and_then(|reason| cause_of(ledger, event, reason));
    let transient = |id| ledger.entries.get(id).is_some_and(|entry| entry.is_transient());
    let weight = reason.map_or(0, |reason| reason.weight);
    Some((seen, StepFacts { cause, has_transient_cause: cause.is_some_and(transient), weight }))
}

/// The entry in which the match that explains the step was filed.
fn cause_of(ledger: &Ledger, event: &Event, reason: &Reason) -> Option<Id> {
    let finding = reason.cause.as_ref()?;
    let rule = ledger.rules.get(&finding.rule)?;
    // Outside a test, a line's run is not named after its pod as a sign's is.
    let mut unnamed = Event::new(event.stream, event.source.clone(), event.kind.clone());
    unnamed.source.labels.run.take_if(|run| Some(&*run) == event.source.labels.pod.as_ref());
    let ids = [event, &unnamed].map(|event| ledger.match_id(event, finding, rule));
    ids.into_iter().find(|id| ledger.entries.get(*id).is_some_and(|entry| entry.seen.is_some()))
}

/// If no rule wants to alert on failed steps, the sign still forbids a retry.
pub(super) fn add(ledger: &mut Ledger, id: Id, event: &Event, sign: &Sign, reason: Option<&Reason>) {
    let Some((seen, facts)) = failed_step(ledger, event, sign, reason) else { return doubt(ledger, event, sign) };
    // The id is that of a place in the stream, which an earlier job may have used.
    ledger.amend(id, |entry| drop(entry.seen.take_if(|_| entry.excused || entry.expired)));
    let is_new = ledger.entries.get(id).is_none_or(|entry| entry.seen.is_none());
    ledger.add(id, seen);
    ledger.amend(id, |entry| match &mut entry.step {
        Some(known) if !is_new && known.cause != facts.cause => *known = StepFacts::default(),
        step => *step = Some(facts),
    });
    ledger.touch_run(&event.source, |run| run.end_with(RunResult::Failed, event.time));
}

fn bare_end_id(ledger: &Ledger, source: &Source) -> Id {
    ledger.id(source, ["bare end"])
}

/// A job's closing line that gives no reason. Another log of its run may give one.
pub(super) fn add_bare_end(ledger: &mut Ledger, event: &Event, sign: &Sign) {
    add(ledger, bare_end_id(ledger, &event.source), event, sign, sign.of_step.as_ref());
}

/// A bare end is an error only while its run has no other, whichever arrives first.
/// Returns the id of the one in the run of `touched`, if it has one.
pub(super) fn review_bare_end(ledger: &mut Ledger, touched: Id) -> Option<Id> {
    let may_matter = |entry: &&Entry| entry.is_test() || entry.step.is_some() || entry.is_firing_error(&ledger.rules);
    let source = &ledger.entries.get(touched).filter(may_matter)?.view()?.sample.source;
    let (id, run) = (bare_end_id(ledger, source), ledger.run_id(source));
    let end = ledger.entries.get(id).filter(|end| !end.expired)?;
    let is_other_error = |&(other, entry): &(Id, &Entry)| {
        let is_in_run = || entry.view().is_some_and(|seen| ledger.run_id(&seen.sample.source) == run);
        other != id && !entry.expired && entry.is_firing_error(&ledger.rules) && is_in_run()
    };
    let known = end.superseded_by.and_then(|other| Some((other, ledger.entries.get(other)?)));
    let other = known.into_iter().chain(ledger.entries.iter()).find(is_other_error).map(|(other, _)| other);
    if other != end.superseded_by || touched == id {
        let grade = if other.is_some() { Grade::Superseded } else { Grade::Live };
        ledger.amend(id, |end| (end.seen, end.superseded_by) = (end.seen.take().map(|seen| seen.graded(grade)), other));
    }
    Some(id)
}

/// The job failed with no sign of it. A file's last lines are only a guess at why, so they earn no retry.
pub(super) fn add_ending(ledger: &mut Ledger, event: &Event) {
    let Kind::Sign(sign) = &event.kind else { return };
    add(ledger, ledger.id(&event.source, ["exit"]), event, sign, sign.of_step.as_ref());
    doubt(ledger, event, sign);
}

/// Gives the alert `id` another reason, unless that tells less.
pub(super) fn replace(ledger: &mut Ledger, id: Id, event: &Event, sign: &Sign, reason: &Reason) {
    let Some((seen, facts)) = failed_step(ledger, event, sign, Some(reason)) else { return };
    ledger.amend(id, |entry| {
        if let (Some(known), Some(step)) = (&mut entry.seen, &mut entry.step)
            && step.weight <= facts.weight
        {
            (known.sample, *step) = (seen.sample, facts);
        }
    });
}
