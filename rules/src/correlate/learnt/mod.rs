//! Rules that judge another rule's matches by what came before them: `retried` and `novel`.
//!
//! What they go by is no alert and outlives alerts, so it has tables of its own. It is stored with the rest of the
//! correlator's state, and is the first to go when the budget is full.

mod incident;
mod novel;
mod releases;
mod retries;

use self::incident::Incident;
use self::novel::Workload;
pub(super) use self::novel::note_presence;
use self::retries::Retries;
use super::ledger::Ledger;
use super::losses::Losses;
use super::table::{Row, Table};
use crate::event::Finding;
use crate::language::fields::fields_from;
use crate::{Event, FormatError, Id, Rule, Severity};

/// The message under which a workload's errors are counted once it has too many kinds of them.
const FURTHER_KINDS: &str = "one of more kinds of error than are kept apart";

pub(super) struct Learnt {
    workloads: Table<Workload>,
    retries: Table<Retries>,
    incidents: Table<Incident>,
}

impl Learnt {
    pub fn new(tracks_changes: bool) -> Learnt {
        Learnt {
            workloads: Table::new(tracks_changes),
            retries: Table::new(tracks_changes),
            incidents: Table::new(tracks_changes),
        }
    }

    pub fn bytes(&self) -> usize {
        self.workloads.bytes + self.retries.bytes + self.incidents.bytes
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = (String, Option<Vec<u8>>)> {
        self.workloads.take_changes().chain(self.retries.take_changes()).chain(self.incidents.take_changes())
    }

    pub fn snapshot(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.workloads.snapshot().chain(self.retries.snapshot()).chain(self.incidents.snapshot())
    }

    pub fn has_kind(kind: &str) -> bool {
        [Workload::KIND, Retries::KIND, Incident::KIND].contains(&kind)
    }

    pub fn restore(&mut self, kind: &str, id: Id, value: Option<&[u8]>) -> Result<(), FormatError> {
        match kind {
            Workload::KIND => self.workloads.restore(id, value),
            Retries::KIND => self.retries.restore(id, value),
            _ => self.incidents.restore(id, value),
        }
    }

    /// Forgets the rows whose time is up.
    pub fn sweep(&mut self, now_ms: i64) {
        fn sweep<T: Row>(table: &mut Table<T>, is_over: impl Fn(&T) -> bool) {
            table.ids_where(is_over).into_iter().for_each(|id| drop(table.take(id)));
        }
        sweep(&mut self.workloads, |row| row.kept_until_ms <= now_ms);
        sweep(&mut self.retries, |row| row.kept_until_ms <= now_ms);
        sweep(&mut self.incidents, |row| row.kept_until_ms <= now_ms);
    }

    /// Frees up to `excess_bytes` of workloads. Objects that fail may yet become errors, so they only keep to their
    /// share of the budget.
    pub fn make_room(&mut self, excess_bytes: usize, budget_bytes: usize) -> Losses {
        let workloads_bytes = self.workloads.bytes.saturating_sub(excess_bytes);
        let workloads = self.workloads.shrink_to(workloads_bytes, |row| row.kept_until_ms).len() as u64;
        let incidents = self.incidents.shrink_to(budget_bytes / 16, |row| row.kept_until_ms).len() as u64;
        let retries = self.retries.shrink_to(budget_bytes / 8, |row| row.kept_until_ms).len() as u64;
        Losses { evidence: 0, state: workloads + incidents, possible_errors: retries }
    }
}

/// Shows a line's `finding` to the rules that judge the matches of its `rule`.
/// Returns what to file in its place, if it is routine and its workload has too many kinds of error.
pub(super) fn judge(
    ledger: &mut Ledger,
    event: &Event,
    finding: &Finding,
    rule: &Rule,
    is_in_test: bool,
) -> Option<Finding> {
    let (rules, mut has_room) = (ledger.rules.clone(), true);
    for judge in rule.judged_by.iter().map(|&index| rules.at(index)).filter(|_| finding.is_live_match()) {
        let finding = Finding { rule: judge.id.clone(), retry: judge.spec.retry, ..finding.clone() };
        match (&judge.spec.retried, &judge.spec.novel) {
            (Some(retried), _) => retries::add(ledger, event, &finding, judge, retried),
            (_, Some(novel)) if !is_in_test => has_room &= novel::add(ledger, event, &finding, judge, novel),
            _ => {}
        }
    }
    let is_surplus = !has_room && rule.spec.severity == Severity::Info;
    is_surplus.then(|| Finding { fields: fields_from([("message", FURTHER_KINDS)]), ..finding.clone() })
}

/// Sets or removes a field of the alert `id`, which no line gives.
fn set_field(ledger: &mut Ledger, id: Id, name: &str, value: Option<String>) {
    let seen = ledger.entries.get(id).and_then(|entry| entry.seen.as_ref());
    if seen.is_none_or(|seen| seen.sample.fields.get(name) == value.as_ref()) {
        return;
    }
    ledger.amend(id, |entry| {
        let Some(seen) = &mut entry.seen else { return };
        match value {
            Some(value) => seen.sample.fields.insert(name.to_owned(), value),
            None => seen.sample.fields.remove(name),
        };
    });
}

/// "and 2 other objects", or nothing for none.
fn others(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("and {count} other {noun}{}", if count == 1 { "" } else { "s" }))
}
