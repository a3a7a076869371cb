//! How far this process and its group have come. The stages and the monitor tell each other through this.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::cluster::Partition;
use super::stage::Slot;
use crate::service::lock;

/// Older ends prove nothing: the brokers may be away while records pile up.
const END_LIFETIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Progress(Mutex<State>);

#[derive(Default)]
struct State {
    owned: HashMap<Partition, Reached>,
    ends: HashMap<Partition, i64>,
    ends_seen_at: Option<Instant>,
    /// A time, and offsets of the matches topic that lie beyond all events of what was logged by then.
    detected: Option<(i64, Vec<i64>)>,
    published_to_ms: Option<i64>,
    is_flush_wanted: bool,
}

#[derive(Clone, Copy)]
struct Reached {
    read: i64,
    committed: i64,
}

impl State {
    fn lag(&self, partition: &Partition) -> Option<i64> {
        Some((self.ends.get(partition)? - self.owned.get(partition)?.read).max(0))
    }
}

impl Progress {
    /// Returns how many records the slots lag in all.
    pub(super) fn update(&self, slots: &[Slot]) -> i64 {
        let mut state = lock(&self.0);
        for slot in slots {
            state
                .owned
                .insert(slot.partition.clone(), Reached { read: slot.position, committed: slot.bookmark.read_to });
        }
        slots.iter().filter_map(|slot| state.lag(&slot.partition)).sum()
    }

    pub(super) fn forget(&self, partitions: &[Partition]) {
        lock(&self.0).owned.retain(|partition, _| !partitions.contains(partition));
    }

    pub(super) fn set_ends(&self, ends: HashMap<Partition, i64>) {
        let mut state = lock(&self.0);
        (state.ends, state.ends_seen_at) = (ends, Some(Instant::now()));
    }

    pub(super) fn is_at_end(&self, slot: &Slot) -> bool {
        let state = lock(&self.0);
        state.ends_seen_at.is_some_and(|at| at.elapsed() < END_LIFETIME)
            && state.ends.get(&slot.partition).is_some_and(|end| slot.position >= *end)
    }

    /// Of every owned partition.
    pub(super) fn lags(&self) -> HashMap<Partition, i64> {
        let state = lock(&self.0);
        state.owned.keys().filter_map(|partition| Some((partition.clone(), state.lag(partition)?))).collect()
    }

    pub(super) fn owns_part_of(&self, topic: &str) -> bool {
        lock(&self.0).owned.keys().any(|partition| partition.topic == topic)
    }

    /// `None` unless this process owns the partition.
    pub(super) fn committed_to(&self, partition: &Partition) -> Option<i64> {
        Some(lock(&self.0).owned.get(partition)?.committed)
    }

    pub(super) fn set_detected(&self, time_ms: i64, match_ends: Vec<i64>) {
        lock(&self.0).detected = Some((time_ms, match_ends));
    }

    /// A time, and the offset of this internal partition before which lie all events of what was logged by then.
    pub(super) fn detected_to(&self, number: i32) -> Option<(i64, i64)> {
        let state = lock(&self.0);
        let (time_ms, ends) = state.detected.as_ref()?;
        Some((*time_ms, *ends.get(number as usize)?))
    }

    pub(super) fn set_published_to(&self, time_ms: Option<i64>) {
        lock(&self.0).published_to_ms = time_ms;
    }

    pub(super) fn is_flush_wanted(&self) -> bool {
        lock(&self.0).is_flush_wanted
    }

    /// How many offsets of `topic` this process has passed, and how many it lags.
    pub fn read_and_lag(&self, topic: &str) -> (i64, i64) {
        let state = lock(&self.0);
        let owned = state.owned.iter().filter(|(partition, _)| partition.topic == topic);
        owned.fold((0, 0), |(read, lag), (partition, reached)| {
            (read + reached.read, lag + state.lag(partition).unwrap_or(0))
        })
    }

    /// Whether this process has published what follows from all that was logged by `time_ms`.
    pub fn has_published(&self, time_ms: i64) -> bool {
        lock(&self.0).published_to_ms >= Some(time_ms)
    }

    /// While set, no revision is held back.
    pub fn want_flush(&self, is_wanted: bool) {
        lock(&self.0).is_flush_wanted = is_wanted;
    }
}
