//! What Ginkgo's report files say of a whole suite, beside its specs.

use crate::block::SuiteResult;

/// The suite that did fail has a report of its own.
const NOT_RUN_AFTER_FAILURE: &str = "Suite did not run because prior suites failed";
const MAX_REASON_LINES: usize = 20;
const MAX_REASON_LINE_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(crate) struct SuiteVerdict {
    pub succeeded: bool,
    /// Why it failed, where no spec shows that: it did not compile, was interrupted, or has pending specs.
    pub reasons: String,
}

impl SuiteVerdict {
    /// Adds this to the `result` that the specs give.
    pub fn amend(&self, result: &mut SuiteResult) {
        if !self.succeeded && !self.reasons.starts_with(NOT_RUN_AFTER_FAILURE) {
            (result.success, result.failed_itself) = (false, !self.reasons.is_empty());
        }
    }

    pub fn evidence(&self) -> Vec<String> {
        let lines = self.reasons.lines().take(MAX_REASON_LINES);
        lines.map(|line| line[..line.floor_char_boundary(MAX_REASON_LINE_BYTES)].to_owned()).collect()
    }
}
