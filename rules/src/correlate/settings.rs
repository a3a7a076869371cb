//! What a correlator is told when it starts.

use crate::Event;

#[derive(Clone, Debug)]
pub struct CorrelatorSettings {
    /// The names of a source's values that make its scope.
    pub scope: Vec<String>,
    pub budget_bytes: usize,
}

impl CorrelatorSettings {
    /// Events with equal keys must reach the same correlator.
    pub fn scope_key(&self, event: &Event) -> String {
        let values: Vec<&str> = self.scope.iter().map(|name| event.source.get(name).unwrap_or_default()).collect();
        format!("/{}", values.join("/"))
    }
}

/// What a way out needs of the ledger.
#[derive(Clone, Copy)]
pub(super) struct LedgerOptions {
    /// It notes what changes, to be published and stored.
    pub tracks_changes: bool,
    /// It also files the matches that lost to another rule, which `--all` shows.
    pub keeps_superseded: bool,
    /// A suite whose records name no run takes its pod as its run.
    pub pod_names_run: bool,
}
