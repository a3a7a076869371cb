//! What a correlator gave up to stay within its bounds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Losses {
    /// Alerts that lost only their evidence.
    pub evidence: u64,
    /// Whatever may have been a cause or a warning, or had been published already.
    pub state: u64,
    /// Errors that nobody was told of, and what might have become one.
    pub possible_errors: u64,
}

impl Losses {
    pub fn add(&mut self, other: Losses) {
        self.evidence += other.evidence;
        self.state += other.state;
        self.possible_errors += other.possible_errors;
    }

    /// Whether a failure or a cause may be missing.
    pub fn may_hide_failure(&self) -> bool {
        self.state + self.possible_errors > 0
    }

    /// Each count with its reason in [`crate::Tally::EVICTIONS`].
    pub fn by_reason(&self) -> [(&'static str, u64); 3] {
        [("evidence", self.evidence), ("correlator_state", self.state), ("possible_error", self.possible_errors)]
    }

    pub(super) fn count(&mut self, may_be_error: bool) {
        *(if may_be_error { &mut self.possible_errors } else { &mut self.state }) += 1;
    }
}
