//! An assignment whose state is loaded: how far each partition has been read, and how far committed.

use std::time::Instant;

use anyhow::Result;
use foldhash::HashMap;

use super::bookmark::Bookmark;
use super::cluster::Partition;
use super::fetcher::Fetched;
use super::stage::{Slot, Stage};
use super::trouble::Failure;

pub struct Loaded {
    pub slots: Vec<Slot>,
    /// How many records the slots are behind in all.
    pub lag: i64,
    pub loaded_at: Instant,
    pub written_at: Instant,
    /// When the group was last given the offsets of all slots, moved or not.
    pub all_committed_at: Instant,
    /// Filled as records come, so that no topic's name is compared for each of them.
    slot_of: HashMap<(usize, i32), usize>,
    /// The brokers may not have the bookmarks that reading began with.
    is_unsaved: bool,
}

impl Loaded {
    pub fn new(slots: Vec<Slot>) -> Loaded {
        let now = Instant::now();
        Loaded {
            slots,
            lag: 0,
            loaded_at: now,
            written_at: now,
            all_committed_at: now,
            slot_of: HashMap::default(),
            is_unsaved: true,
        }
    }

    /// Pushes every record, since the consumer's position has passed them all. Returns the gravest failure among them.
    pub fn feed(&mut self, batch: &[Fetched], stage: &mut impl Stage) -> Result<Option<Failure>> {
        let mut failure: Option<Failure> = None;
        for record in batch {
            if let Some(code) = record.error() {
                let text = || String::from_utf8_lossy(record.value()).into_owned();
                failure = failure.filter(Failure::is_offset_gone).or_else(|| Some(Failure::new(code, text())));
            } else if let Some(slot) = self.slot(record) {
                stage.push(slot, record)?;
                self.slots[slot].position = record.offset() + 1;
            }
        }
        Ok(failure)
    }

    #[inline]
    fn slot(&mut self, record: &Fetched) -> Option<usize> {
        if let Some(&slot) = self.slot_of.get(&record.partition_id()) {
            return Some(slot);
        }
        let partition = record.partition()?;
        let slot = self.slots.iter().position(|slot| slot.partition == partition)?;
        self.slot_of.insert(record.partition_id(), slot);
        Some(slot)
    }

    /// Transaction markers take offsets and are never delivered. Only the consumer's positions pass them.
    pub fn pass_markers(&mut self, positions: Vec<(Partition, i64)>) {
        let positions: HashMap<_, _> = positions.into_iter().collect();
        for slot in &mut self.slots {
            slot.position = slot.position.max(positions.get(&slot.partition).copied().unwrap_or(0));
        }
    }

    /// The bookmarks that the brokers may not have.
    pub fn unsaved<'a>(&'a self, bookmarks: &'a [Bookmark]) -> impl Iterator<Item = (&'a Partition, &'a Bookmark)> {
        let changed = self.slots.iter().zip(bookmarks).filter(|(slot, new)| self.is_unsaved || slot.bookmark != **new);
        changed.map(|(slot, bookmark)| (&slot.partition, bookmark))
    }

    pub fn save(&mut self, bookmarks: Vec<Bookmark>) {
        for (slot, bookmark) in self.slots.iter_mut().zip(bookmarks) {
            slot.bookmark = bookmark;
        }
        (self.is_unsaved, self.written_at) = (false, Instant::now());
    }
}
