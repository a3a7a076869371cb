//! What /healthz and /readyz know: whether each loop still turns, and whether it has its input.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::lock;

/// Longer than any call to Kafka may block, so that a broker's outage restarts no pod.
const STALLED_AFTER: Duration = Duration::from_secs(90);

#[derive(Default)]
pub struct Health {
    loops: Mutex<Vec<(&'static str, Heartbeat)>>,
}

#[derive(Clone)]
pub struct Heartbeat(Arc<Mutex<LoopState>>);

struct LoopState {
    last: Instant,
    ready: bool,
}

impl Heartbeat {
    pub fn beat(&self) {
        lock(&self.0).last = Instant::now();
    }

    pub fn set_ready(&self, ready: bool) {
        lock(&self.0).ready = ready;
    }
}

impl Health {
    /// A loop that starts again takes the place of its earlier self.
    pub fn register(&self, name: &'static str) -> Heartbeat {
        let heartbeat = Heartbeat(Arc::new(Mutex::new(LoopState { last: Instant::now(), ready: false })));
        let mut loops = lock(&self.loops);
        loops.retain(|(other, _)| *other != name);
        loops.push((name, heartbeat.clone()));
        heartbeat
    }

    pub fn alive(&self) -> Result<(), String> {
        self.alive_at(Instant::now())
    }

    fn alive_at(&self, now: Instant) -> Result<(), String> {
        self.none_is("stalled", |state| now.saturating_duration_since(state.last) > STALLED_AFTER)
    }

    pub fn ready(&self) -> Result<(), String> {
        if lock(&self.loops).is_empty() {
            return Err("starting".into());
        }
        self.alive().and_then(|()| self.none_is("not ready", |state| !state.ready))
    }

    fn none_is(&self, fault: &str, has_fault: impl Fn(&LoopState) -> bool) -> Result<(), String> {
        let loops = lock(&self.loops);
        let names: Vec<_> = loops.iter().filter(|(_, beat)| has_fault(&lock(&beat.0))).map(|(name, _)| *name).collect();
        if names.is_empty() { Ok(()) } else { Err(format!("{fault}: {}", names.join(", "))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_loop_is_named() {
        let health = Health::default();
        health.register("detect").beat();
        assert_eq!(health.alive(), Ok(()));
        assert_eq!(health.alive_at(Instant::now() + 2 * STALLED_AFTER), Err("stalled: detect".into()));
    }

    #[test]
    fn readiness_needs_every_loop() {
        let health = Health::default();
        assert_eq!(health.ready(), Err("starting".into()));
        let (detect, correlate) = (health.register("detect"), health.register("correlate"));
        detect.set_ready(true);
        assert_eq!(health.ready(), Err("not ready: correlate".into()));
        correlate.set_ready(true);
        assert_eq!(health.ready(), Ok(()));
    }
}
