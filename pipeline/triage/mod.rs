//! What failures add up to over many runs: trends, the page that shows them, and drafts of rules.
//!
//! All of it is derived by the reader from alerts and run records, so the pipeline keeps no history of its own.

mod draft;
mod history;
mod page;
mod runs;
mod server;
mod table;
mod trends;
mod verdict;

#[cfg(test)]
mod samples;

use flakewatch_rules::{Alert, Severity, Status};

pub use draft::draft;
pub use page::write_html;
pub use server::{UiArgs, serve_ui, spawn_ui};
pub use table::{TrendFormat, write_trends};

/// The rules that say only that something failed or ran out of time.
const CATCH_ALL_RULES: &[&str] = &[
    "ci.run-abandoned",
    "ci.step-failed",
    "ginkgo.eventually-timeout",
    "ginkgo.spec-failed",
    "ginkgo.suite-failed",
    "ginkgo.timeout",
    "go.test-exited",
    "go.test-failed",
    "test.failed",
];

/// Whether an alert counts against its run. One that was resolved or flaked still happened.
fn is_hit(alert: &Alert) -> bool {
    alert.status != Status::Superseded && alert.severity != Severity::Info
}

fn is_failure(alert: &Alert) -> bool {
    is_hit(alert) && (alert.severity == Severity::Error || alert.outcome.is_some())
}

fn is_unexplained(alert: &Alert) -> bool {
    is_failure(alert) && alert.caused_by.is_none() && CATCH_ALL_RULES.contains(&alert.rule.as_str())
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::{RuleChanges, RuleSet};

    #[test]
    fn every_catch_all_rule_is_in_the_pack() {
        let rules = RuleSet::load(&RuleChanges::default()).unwrap();
        for id in super::CATCH_ALL_RULES {
            assert!(rules.get(id).is_some(), "{id}");
        }
    }
}
