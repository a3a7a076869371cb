//! What is left of a firing alert that had to make room.
//!
//! It has not ended, so its readers are not told that it has. And with more alerts than fit, each match would bring
//! one back and push another out, so for a while its matches are only counted.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::table::Row;
use crate::{RuleSet, Severity, Status};

const ONLY_COUNTED_MS: i64 = 5 * 60_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Forgotten {
    severity: Severity,
    is_test: bool,
    pub count: u64,
    forgotten_ms: i64,
    /// When it would have expired.
    pub until_ms: i64,
}

impl Row for Forgotten {
    const KIND: &str = "forgotten";

    fn bytes(&self) -> usize {
        0
    }
}

impl Forgotten {
    /// `None` unless `entry` was firing when last published.
    pub fn of(entry: &Entry, rules: &RuleSet, now_ms: i64) -> Option<Forgotten> {
        let shown = entry.shown.filter(|shown| shown.status == Status::Firing)?;
        let until_ms = entry.touched_ms + entry.rule(rules).map_or(0, |rule| rule.expiry_ms());
        let (severity, is_test, count) = (shown.severity, entry.is_test(), entry.count());
        Some(Forgotten { severity, is_test, count, forgotten_ms: now_ms, until_ms })
    }

    /// Counts `fresh`, a new entry under the same id, unless that is worth publishing again.
    pub fn absorbs(&mut self, fresh: &Entry, rules: &RuleSet, now_ms: i64) -> bool {
        let Some(rule) = fresh.rule(rules) else { return true };
        // A test's later mentions say less than its report did.
        let is_due = !self.is_test && now_ms - self.forgotten_ms >= ONLY_COUNTED_MS;
        if is_due || rule.spec.severity > self.severity {
            return false;
        }
        self.count = self.count.saturating_add(fresh.seen.as_ref().map_or(0, |seen| seen.count()));
        self.until_ms = now_ms + rule.expiry_ms();
        true
    }
}
