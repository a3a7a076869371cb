//! Finds the test that hung in the goroutines that follow a timeout. Before Go 1.20 nothing else names it.

use super::trace::{function, goroutine_header, location};

/// A goroutine in one of these only waits for other tests.
const WAITS: &[&str] = &["testing.(*T).Run", "testing.(*T).Parallel", "testing.tRunner.func1"];

#[derive(Clone, Default)]
pub(super) struct Search {
    /// The outermost test function so far in the goroutine that is being printed.
    test: Option<String>,
    is_waiting: bool,
}

pub(super) enum Step {
    Found(String),
    GoesOn,
    /// The line is no part of the dump.
    Ended,
}

impl Search {
    pub fn push(&mut self, text: &str) -> Step {
        if goroutine_header(text).is_some() {
            *self = Search::default();
            return Step::GoesOn;
        }
        if text.is_empty() || text.starts_with("created by ") || text.ends_with("elided...") || location(text).is_some()
        {
            return Step::GoesOn;
        }
        let Some(function) = function(text) else { return Step::Ended };
        self.is_waiting |= WAITS.contains(&function);
        let in_package = function.rsplit('/').next().unwrap_or(function);
        if let Some(name) = in_package.split('.').nth(1).filter(|name| name.starts_with("Test")) {
            self.test = Some(name.to_owned());
        }
        match self.test.take_if(|_| function == "testing.tRunner" && !self.is_waiting) {
            Some(test) => Step::Found(test),
            None => Step::GoesOn,
        }
    }
}
