//! Lets a thread wait for Kafka without seeming stalled, and without missing a shutdown.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::service::{Heartbeat, Service};

/// Longer than a crashed replica's transaction can stay open: its timeout, and the brokers' next sweep.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub struct Pulse {
    pub service: Service,
    pub heartbeat: Heartbeat,
}

impl Pulse {
    /// Repeats `attempt` until it succeeds, patience runs out or the process is stopping.
    pub fn retry<T>(
        &self,
        is_passing: fn(&anyhow::Error) -> bool,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        loop {
            self.heartbeat.beat();
            match attempt() {
                Err(error) if is_passing(&error) && started.elapsed() < PATIENCE && !self.service.is_stopping() => {
                    std::thread::sleep(Duration::from_millis(100));
                }
                result => return result,
            }
        }
    }
}
