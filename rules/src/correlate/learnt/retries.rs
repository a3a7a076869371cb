//! Tells an object that fails again and again from one that fails, recovers and later fails anew.
//!
//! A controller logs no success. But a work queue retries within milliseconds after a success and ever more slowly
//! without one, so a burst of failures after a pause shows that the object was well in between.

use flakewatch_parsers::Moment;
use serde::{Deserialize, Serialize};

use super::incident::{self, Membership};
use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::{Sightings, value_of};
use crate::correlate::table::Row;
use crate::correlate::window::WRONG_CLOCK_MS;
use crate::event::Finding;
use crate::language::spec::Retried;
use crate::{Event, Rule};

/// Failures less than this apart are one round, and this long without any is a pause.
const ROUND_MS: i64 = 60_000;
/// With fewer, unrelated blips would add up to a long failure.
const MIN_ROUNDS: u32 = 4;
const BURST_MS: i64 = 2000;
const BURST_FAILURES: u64 = 5;

/// One object's failures since it was last well.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Retries {
    first: Moment,
    last: Moment,
    rounds: u32,
    round_start: Moment,
    /// Failures that no alert has counted.
    uncounted: u64,
    /// The first failure after a pause, and how many have come since.
    after_pause: Option<(Moment, u64)>,
    is_stuck: bool,
    /// The last failure had a wrong time, and was passed over.
    has_stray: bool,
    /// The incident that it last belonged to.
    member_of: Option<Membership>,
    pub kept_until_ms: i64,
}

impl Row for Retries {
    const KIND: &str = "retries";

    fn bytes(&self) -> usize {
        0
    }
}

impl Retries {
    fn starting(first: Moment, member_of: Option<Membership>) -> Retries {
        Retries {
            first,
            last: first,
            rounds: 1,
            round_start: first,
            uncounted: 0,
            after_pause: None,
            is_stuck: false,
            has_stray: false,
            member_of,
            kept_until_ms: 0,
        }
    }

    fn add(&mut self, retried: &Retried, first: Moment, last: Moment, count: u64) {
        let pause_ms = first.since(self.last);
        self.has_stray = pause_ms.abs() > WRONG_CLOCK_MS && self.rounds > 1 && !self.has_stray;
        if self.has_stray {
            return;
        } else if pause_ms.abs() > retried.gap.ms {
            *self = Retries::starting(first, self.member_of);
        } else if pause_ms >= ROUND_MS {
            self.after_pause = Some((first, 0));
        }
        self.uncounted = self.uncounted.saturating_add(count);
        if let Some((start, earlier)) = self.after_pause.take().filter(|(start, _)| last.since(*start) <= BURST_MS) {
            let failures = earlier.saturating_add(count);
            if failures >= BURST_FAILURES {
                *self = Retries { uncounted: count, ..Retries::starting(start, self.member_of) };
            } else {
                self.after_pause = Some((start, failures));
            }
        }
        if first.since(self.round_start) >= ROUND_MS {
            (self.rounds, self.round_start) = (self.rounds.saturating_add(1), first);
        }
        if last.since(self.last) > 0 {
            self.last = last;
        }
    }

    fn has_lasted(&self, retried: &Retried) -> bool {
        self.rounds >= MIN_ROUNDS && self.last.since(self.first) >= retried.duration.ms
    }
}

pub(super) fn add(ledger: &mut Ledger, event: &Event, finding: &Finding, rule: &Rule, retried: &Retried) {
    let Some((first, last, count)) = event.period() else { return };
    let value = |name: &String| value_of(name, &finding.fields, &event.source, event.stream).unwrap_or_default();
    let object: Vec<String> = retried.per.iter().map(value).collect();
    let id = ledger.id(&event.source, ["retries", &rule.id].into_iter().chain(object.iter().map(String::as_str)));
    let mut retries = ledger.learnt.retries.get(id).copied().unwrap_or_else(|| Retries::starting(first, None));
    retries.add(retried, first, last, count);
    retries.kept_until_ms = ledger.now_ms + 2 * retried.gap.ms;
    if retries.has_lasted(retried) {
        // An object stays in its incident while it fails, so errors that take turns are one alert.
        let membership = match retries.member_of {
            Some(membership) if retries.is_stuck => membership,
            _ => Membership::of(ledger, event, finding, rule),
        };
        let is_new_member = retries.member_of.replace(membership) != Some(membership);
        let seen = Sightings::new(event, finding, rule).since(retries.first, std::mem::take(&mut retries.uncounted));
        incident::add(ledger, membership, is_new_member, seen, retries.kept_until_ms);
        retries.is_stuck = true;
    }
    ledger.learnt.retries.put(id, Box::new(retries));
}
