//! Keeps a correlator within its budget, by giving things up in order of their worth.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::entry::Entry;
use super::intake::Intake;
use super::ledger::Ledger;
use super::stream::Stream;
use crate::{Id, RuleSet, Severity, Status};

/// So many alerts of each rule keep their evidence for as long as they are kept.
const EXAMPLES_PER_RULE: usize = 3;

/// What must go to make room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evicted {
    Evidence(Id),
    Entry(Id),
    Run(Id),
    Stream(Id),
}

/// What is lost with it, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Routine,
    Over,
    /// Of the alert at this place among its rule's.
    Evidence(Severity, Reverse<usize>),
    Warning,
    /// An error that has been published, or a stream's memory of its errors.
    Told,
    MayBecomeError,
    Error,
}

fn worth_of_entry(entry: &Entry, rules: &RuleSet) -> Worth {
    let has_window =
        entry.rule(rules).is_some_and(|rule| rule.spec.severity == Severity::Error && !rule.is_shapeless());
    let is_told = entry.shown.is_some_and(|shown| (shown.status, shown.severity) == (Status::Firing, Severity::Error));
    match entry.state(rules, false) {
        Some((Status::Firing, Severity::Error)) if is_told => Worth::Told,
        Some((Status::Firing, Severity::Error)) => Worth::Error,
        _ if has_window && !entry.expired => Worth::MayBecomeError,
        Some((Status::Firing, _)) => Worth::Warning,
        Some((Status::Resolved, _)) if entry.is_test() => Worth::Warning,
        Some(_) => Worth::Over,
        None => Worth::Routine,
    }
}

fn worth_of_stream(stream: &Stream) -> Worth {
    match (stream.awaits_verdict(), stream.has_accounts()) {
        // Without it, its failed tests would be filed again from their summary.
        (true, _) => Worth::Error,
        // Without them, a sign that only repeats an error would become another.
        (_, true) => Worth::Told,
        _ => Worth::Routine,
    }
}

impl Intake {
    fn bytes(&self) -> usize {
        let Ledger { entries, forgotten, runs, learnt, .. } = &self.ledger;
        entries.bytes + forgotten.bytes + runs.bytes + learnt.bytes() + self.streams.bytes
    }

    pub fn is_full(&self) -> bool {
        self.bytes() > self.ledger.settings.budget_bytes
    }

    /// Frees an eighth of the budget. `tell` hears of a row before it goes, and of evidence once it has gone.
    pub fn make_room(&mut self, mut tell: impl FnMut(&mut Ledger, Evicted)) {
        let budget_bytes = self.ledger.settings.budget_bytes;
        let target_bytes = budget_bytes / 8 * 7;
        let excess_bytes = self.bytes().saturating_sub(target_bytes);
        let ledger = &mut self.ledger;
        ledger.losses.add(ledger.learnt.make_room(excess_bytes, budget_bytes));
        ledger.released.extend(ledger.forgotten.shrink_to(budget_bytes / 4, |row| row.until_ms));
        for (worth, _, row) in self.least_worth_first() {
            if self.bytes() <= target_bytes {
                break;
            }
            let ledger = &mut self.ledger;
            match row {
                Evicted::Evidence(id) => {
                    ledger.entries.edit(id, |entry| entry.seen.iter_mut().for_each(|seen| seen.shed_evidence()));
                    ledger.losses.evidence += 1;
                }
                _ => ledger.losses.count(worth >= Worth::MayBecomeError),
            }
            tell(ledger, row);
            match row {
                Evicted::Evidence(_) => {}
                Evicted::Entry(id) => drop(ledger.entries.take(id)),
                Evicted::Run(id) => drop(ledger.runs.take(id)),
                Evicted::Stream(id) => drop(self.streams.take(id)),
            }
        }
    }

    /// Each with when it was last touched, so that among equals the oldest goes first.
    fn least_worth_first(&self) -> Vec<(Worth, i64, Evicted)> {
        let Ledger { entries, runs, rules, .. } = &self.ledger;
        let mut oldest_first: Vec<_> = entries.iter().collect();
        oldest_first.sort_by_key(|(_, entry)| entry.touched_ms);
        let (mut rows, mut alerts_of_rule) = (Vec::new(), HashMap::<&str, usize>::default());
        for (id, entry) in oldest_first {
            let worth = worth_of_entry(entry, rules);
            rows.push((worth, entry.touched_ms, Evicted::Entry(id)));
            let Some(seen) = entry.seen.as_ref().filter(|seen| worth >= Worth::Warning && seen.has_evidence()) else {
                continue;
            };
            let place = alerts_of_rule.entry(&seen.sample.rule).or_default();
            *place += 1;
            if *place > EXAMPLES_PER_RULE {
                let severity = if worth == Worth::Warning { Severity::Warning } else { Severity::Error };
                rows.push((Worth::Evidence(severity, Reverse(*place)), entry.touched_ms, Evicted::Evidence(id)));
            }
        }
        rows.extend(self.streams.iter().map(|(id, row)| (worth_of_stream(row), row.touched_ms, Evicted::Stream(id))));
        rows.extend(runs.iter().map(|(id, row)| (Worth::Warning, row.touched_ms, Evicted::Run(id))));
        rows.sort_unstable();
        rows
    }
}
