//! How large a record each topic takes, learnt from its refusals.
//!
//! Asking at the start would not do: a limit can be lowered at any time, and not every Kafka user may ask.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::client::{Connection, Settings};
use super::topics;

/// The brokers' default, which holds for a topic that someone else created.
const USUAL_LIMIT: usize = 1_000_000;
/// A limit counts a batch's header, and a record's own and its key.
const FRAMING_BYTES: usize = 128;
/// A limit may have been raised since.
const TRUSTED_FOR: Duration = Duration::from_secs(600);

/// Records that a topic refused for their size.
#[derive(Clone)]
pub struct TooLarge {
    pub topic: String,
    /// Of all of them, since the limit is on a batch.
    pub bytes: usize,
}

#[derive(Clone)]
pub struct SizeLimits {
    unless_learnt: usize,
    learnt: BTreeMap<String, (usize, Instant)>,
}

impl SizeLimits {
    pub fn new(connection: &Connection) -> SizeLimits {
        SizeLimits { unless_learnt: USUAL_LIMIT.min(connection.largest_message()), learnt: BTreeMap::new() }
    }

    fn limit(&self, topic: &str) -> usize {
        let learnt = self.learnt.get(topic).filter(|(_, at)| at.elapsed() < TRUSTED_FOR);
        learnt.map_or(self.unless_learnt, |(limit, _)| self.unless_learnt.min(*limit))
    }

    /// The most bytes that a record's value should have.
    pub fn room(&self, topic: &str) -> usize {
        self.limit(topic).saturating_sub(FRAMING_BYTES)
    }

    /// Returns whether there is now less room, so that trying again may help.
    pub fn learn(&mut self, connection: &Connection, TooLarge { topic, bytes }: TooLarge) -> bool {
        let before = self.limit(&topic);
        let stated = topics::setting(connection, &topic, "max.message.bytes").and_then(|text| text.parse().ok());
        let limit = stated.unwrap_or(before.min(bytes + FRAMING_BYTES) / 2);
        self.learnt.insert(topic, (limit, Instant::now()));
        limit < before
    }

    /// Keeps a producer from joining records that fit into a batch that does not.
    pub fn applied_to(&self, settings: Settings) -> Settings {
        match self.learnt.keys().map(|topic| self.room(topic)).min() {
            Some(room) => settings.fix("batch.size", room.max(1)),
            None => settings,
        }
    }
}
