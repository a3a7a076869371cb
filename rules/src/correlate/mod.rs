//! Events in, alerts out: counting, tests' verdicts, shapes over time, causes and expiry.
//!
//! Events are filed in one ledger, which has two ways out. A [`BatchCorrelator`] reports once, at the end of its
//! input. A [`LiveCorrelator`] publishes revisions as they come, lets alerts expire, and can be stored.

mod accounts;
mod batch;
mod budget;
mod candidates;
mod entry;
mod exit;
mod failed_test;
mod forgotten;
mod handover;
mod held;
mod intake;
mod learnt;
mod ledger;
mod links;
mod live;
mod losses;
mod program;
mod publish;
mod relink;
mod report;
mod runs;
mod scatter;
mod settings;
mod sightings;
mod spilled;
mod step_alert;
mod stream;
mod suite;
mod suite_claim;
mod table;
mod test_progress;
mod window;
mod years;

pub use batch::{BatchCorrelator, JobEnd};
pub use handover::OpenAlert;
pub use live::LiveCorrelator;
pub use losses::Losses;
pub use publish::{Output, Published};
pub use report::Report;
pub use runs::RunUpdate;
pub use settings::CorrelatorSettings;
