//! What failures add up to over many runs: trends, the page that shows them, and drafts of rules.
//!
//! All of it is derived by the reader from alerts and run records, so the pipeline keeps no history of its own.

mod by_test;
mod draft;
mod history;
mod jobs;
mod order;
mod page;
mod rate;
mod reach;
mod replaced;
mod rows;
mod runs;
mod selection;
mod server;
mod table;
mod trends;
mod verdict;

#[cfg(test)]
mod samples;

use flakewatch_rules::{Alert, Severity, Status};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

pub use draft::draft;
pub use page::write_html;
pub use server::{UiArgs, serve_ui, spawn_ui};
pub use table::{TrendFormat, TrendsBy, write_trends};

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

/// A catch-all rule's summary only wraps the test's name or its message, so the message alone says more.
fn message_of(alert: &Alert) -> &str {
    alert.fields.get("message").filter(|_| CATCH_ALL_RULES.contains(&alert.rule.as_str())).unwrap_or(&alert.summary)
}

/// As alerts write their times.
fn milliseconds<S: Serializer>(time: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| format!("{time:.3}")).serialize(serializer)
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
