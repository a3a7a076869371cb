//! All that a batch found.

use std::collections::BTreeSet;

use super::losses::Losses;
use crate::{Alert, Id, RunRecord};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub alerts: Vec<Alert>,
    /// Signs of failure that no error accounts for, and that prove too little to be errors themselves.
    pub doubts: Vec<Alert>,
    /// The job's exit status or closing line says that it passed.
    pub job_passed: bool,
    pub runs: Vec<RunRecord>,
    /// Failures that a suite counted and no log shows.
    pub unseen_failures: u32,
    /// Streams on Kafka whose tests have no verdict yet.
    pub still_running: u64,
    /// How often a stream went on in another partition. Such a stream may hide a failure.
    pub scattered: u64,
    pub losses: Losses,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.alerts.iter().any(Alert::is_firing_error)
    }

    /// Whether there are errors, all are transient or caused by something transient, and nothing was missed.
    pub fn is_worth_retrying(&self) -> bool {
        let transient: BTreeSet<Id> = self.alerts.iter().filter(|alert| alert.retry).map(|alert| alert.id).collect();
        let is_excused = |alert: &Alert| alert.retry || alert.caused_by.is_some_and(|cause| transient.contains(&cause));
        let is_complete = self.doubts.is_empty()
            && self.unseen_failures == 0
            && self.still_running == 0
            && self.scattered == 0
            && !self.losses.may_hide_failure();
        self.has_errors() && is_complete && self.alerts.iter().filter(|alert| alert.is_firing_error()).all(is_excused)
    }
}
