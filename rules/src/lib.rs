//! The rule language, the matcher and the correlator.
//!
//! A [`Detector`] turns one file's or partition's records into [`Event`]s, and a
//! [`BatchCorrelator`] or a [`LiveCorrelator`] turns events into [`Alert`]s. Neither does I/O or reads a clock:
//! time is an argument, and what must be sent or stored is a return value.
//!
//! This crate serves the `flakewatch` program, whose commands and formats are the
//! stable interface. Its items are public for that program alone.
#![doc(hidden)]

mod alert;
mod batch;
mod correlate;
mod deadline;
mod detect;
mod event;
mod examples;
mod executed;
mod explain;
mod explanation;
mod fingerprint;
mod language;
mod level_gate;
mod log_url;
mod mask;
mod policy;
mod prefilter;
mod redact;
mod rule;
mod ruleset;
mod setup;
mod sign;
mod spread;
mod stored;
#[cfg(test)]
mod tests;

pub use alert::{Alert, Fields, Id, Outcome, RunRecord, RunResult, Severity, Source, Status};
pub use batch::{FileScan, analyse};
pub use correlate::{
    BatchCorrelator, CorrelatorSettings, JobEnd, LiveCorrelator, Losses, OpenAlert, Output, Published, Report,
    RunUpdate,
};
pub use detect::{Cursor, Detector, DetectorSettings, Found, Origin, Record, Scanner, Tally};
pub use event::Event;
pub use examples::test_examples;
pub use executed::{Executed, SuiteKey, SuiteRun, TestKey};
pub use explain::{Explanation, NearMiss, explain};
pub use explanation::Baseline;
pub use fingerprint::varying_spans;
pub use language::diagnostic::{Diagnostic, parse_yaml};
pub use language::load::{RuleChanges, RuleFile};
pub use language::spec::{Adjustment, RuleSpec, Span};
pub use language::suggest::suggestion;
pub use log_url::LogUrl;
pub use policy::{KnownIssue, Mute, Policy};
pub use prefilter::Prefilter;
pub use redact::{Redactor, printable, shortened};
pub use rule::Rule;
pub use ruleset::RuleSet;
pub use setup::Setup;
pub use spread::Spread;
pub use stored::{FormatError, StoredFormat};

/// A hash of `parts` that is the same on every machine and in every release.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    parts.into_iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

/// A pattern in which `*` stands for any text. Tests' names hold question marks, so NUL has that one's meaning.
pub type Wildcards = wildmatch::WildMatchPattern<'*', '\0'>;
