//! Streams whose records have no key, and so may be scattered over partitions.
//!
//! Such a stream is taken to be in order until it is seen on a second partition, since a topic may have only one.
//! From then on it claims only what single records show. That may be long after its first lines were read, so the
//! standalone events are kept until then, and what was concluded from the order of its lines is taken back.

mod claims;
mod endings;
mod named_tests;

use serde::{Deserialize, Serialize};

use self::claims::Claims;
use super::entry::Entry;
use super::ledger::Ledger;
use super::sightings::Sightings;
use super::suite_claim::SuiteClaim;
use crate::event::{Basis, Kind};
use crate::{Event, Id, Rule, RunResult, Source};

/// Past this a stream's standalone events are not kept. Matches in lines get half, since they tell least.
const MAX_WAITING_BYTES: usize = 192 << 10;
const TRACKED_STREAMS: usize = 4096;

/// Where some streams were last seen. Most have no row to note that in, and a newer one may take an older one's place.
#[derive(Default)]
pub(super) struct LastPartitions(Vec<(Id, Option<i32>)>);

impl LastPartitions {
    pub fn replace(&mut self, stream: Id, partition: Option<i32>) -> Option<i32> {
        self.0.resize(TRACKED_STREAMS, Default::default());
        let (earlier, last) = std::mem::replace(&mut self.0[stream.0 as usize % TRACKED_STREAMS], (stream, partition));
        last.filter(|_| earlier == stream)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Scatter {
    /// That of its last event.
    partition: Option<i32>,
    is_known: bool,
    /// What it will claim if it proves to be scattered.
    waiting: Vec<Event>,
    claims: Claims,
}

/// Whether it may have been put together from several records.
fn needs_order(entry: &Entry, seen: &Sightings, rule: &Rule) -> bool {
    let matches_lines = rule.spec.all_matchers().any(|(matcher, _)| matcher.block.is_none());
    let is_only_of_blocks = !matches_lines && rule.block_kinds().next().is_some();
    let is_of_block = seen.sample.test.is_some() || seen.sample.signature.is_some() || is_only_of_blocks;
    is_of_block || entry.step.is_some() || rule.is_sign()
}

/// The lines before a match are its partition's, and need not be those that its container printed before it.
fn drop_context(evidence: &mut Vec<String>) {
    evidence.drain(..evidence.len().saturating_sub(1));
}

impl Scatter {
    pub fn is_unused(&self) -> bool {
        self.partition.is_none()
    }

    pub fn is_idle(&self) -> bool {
        !self.is_known && self.waiting.is_empty()
    }

    pub fn is_known(&self) -> bool {
        self.is_known
    }

    pub fn is_among_tests(&self) -> bool {
        self.is_known && self.claims.runs_tests
    }

    /// Whether a later record may change an alert of its own.
    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.waiting.iter().map(Event::bytes).sum::<usize>() + self.claims.bytes()
    }

    /// Whether `partition` is another than the stream's last.
    pub fn moves_to(&mut self, partition: Option<i32>, last_without_row: Option<i32>) -> bool {
        let last = std::mem::replace(&mut self.partition, partition).or(last_without_row);
        last.is_some() && last != partition
    }

    /// Keeps what will be needed of `event` if the stream proves to be scattered. Returns whether that is anything.
    pub fn keep(&mut self, event: &Event) -> bool {
        self.claims.runs_tests |= claims::shows_tests(event);
        let most_bytes = match &event.kind {
            Kind::Standalone(shown) if matches!(shown.kind, Kind::Lines(_)) => MAX_WAITING_BYTES / 2,
            Kind::Standalone(_) => MAX_WAITING_BYTES,
            Kind::Sign(sign) if endings::is_ending(sign) => MAX_WAITING_BYTES,
            _ => return false,
        };
        let has_room = self.bytes() + event.bytes() <= most_bytes;
        if has_room {
            self.waiting.push(event.clone());
        }
        has_room
    }

    /// Takes back the alerts of `stream` that rest on the order of its lines. Returns the events to take in their place.
    pub fn start_over(&mut self, ledger: &mut Ledger, stream: Id, source: &Source) -> Vec<Event> {
        self.is_known = true;
        let (rules, mut retracted_rules) = (ledger.rules.clone(), Vec::new());
        let is_own = |entry: &Entry| entry.seen.as_ref().is_some_and(|seen| seen.sample.stream == stream);
        for id in ledger.entries.ids_where(is_own) {
            ledger.amend(id, |entry| {
                let Some((seen, rule)) = entry.seen.as_ref().zip(entry.rule(&rules)) else { return };
                let needs_order = needs_order(entry, seen, rule);
                if needs_order && seen.is_only_of(stream) {
                    retracted_rules.push(rule.id.clone());
                    entry.retract();
                    (entry.suite, entry.step) = (SuiteClaim::Unknown, None);
                }
                let Some(Sightings { sample, .. }) = &mut entry.seen else { return };
                sample.basis = Basis::OneRecord;
                sample.retry &= !needs_order && rule.spec.all_matchers().all(|(matcher, _)| !matcher.before_script);
                if !needs_order {
                    drop_context(&mut sample.evidence);
                }
            });
            self.claims.note_match(ledger, id, stream);
        }
        if ledger.runs.get(ledger.run_id(source)).is_some() {
            ledger.touch_run(source, |run| {
                // Readers may have been told that it was abandoned, so it needs some result to tell them otherwise.
                run.result = run.result.or((run.abandoned > 0).then_some(RunResult::Unknown));
                (run.abandoned, run.unseen_failures, run.executed) = Default::default();
                run.rules.retain(|rule| retracted_rules.iter().all(|retracted| **retracted != **rule));
            });
        }
        self.claims.review(ledger, stream);
        std::mem::take(&mut self.waiting)
    }

    pub fn take(&mut self, ledger: &mut Ledger, event: Event) {
        self.claims.take(ledger, event);
    }
}
