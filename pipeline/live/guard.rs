//! Keeps a bug that one record meets from ending the process: after a restart it would meet that record again.

use std::panic::{self, AssertUnwindSafe};

use crate::service::Service;

/// Returns false if `work` panicked, and counts that. The panic has printed its message and place.
#[inline]
pub fn survives(service: &Service, work: impl FnOnce()) -> bool {
    let has_survived = panic::catch_unwind(AssertUnwindSafe(work)).is_ok();
    if !has_survived {
        service.input_problem("internal_error", 1);
    }
    has_survived
}
