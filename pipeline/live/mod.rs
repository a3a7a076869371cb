//! Drives the engine for as long as the process runs: one loop for the sidecar and for both Kafka stages.
//!
//! The [`Driver`] is the loop, and a [`Worker`] joins it to an input and to sinks. Workers reach the engine only
//! through [`Detection`] and [`Correlation`], which are also where it is told the time.

mod correlation;
mod detection;
mod driver;
mod engine;

pub use correlation::{Correlation, Storage, correlator_settings};
pub use detection::{Counts, Detection};
pub use driver::{Driver, InputState, Worker};
pub use engine::Engine;
