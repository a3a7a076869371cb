//! Drives the engine for as long as the process runs: one loop for the sidecar and for both Kafka stages.
//!
//! The [`Driver`] is the loop, and a [`Worker`] joins it to an input and to sinks. A Kafka worker holds one stage of
//! the engine, and any other an [`Engine`] with both.

mod detection;
mod driver;
mod engine;
mod guard;

pub use detection::{Counts, Detection};
pub use driver::{Driver, InputState, Worker};
pub use engine::Engine;
pub use guard::survives;
