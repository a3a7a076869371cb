//! What the two stages have in common: each turns owned partitions into records that commit with their offsets.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::bookmark::Bookmark;
use super::cluster::Partition;
use super::fetcher::Fetched;
use super::transaction::Transactions;
use crate::service::{Heartbeat, Service};

/// Longer than a crashed replica's transaction can stay open: its timeout, and the brokers' next sweep.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// An owned partition. Stages know it by its index in the assignment.
pub struct Slot {
    pub partition: Partition,
    /// The last one committed, or where reading began.
    pub bookmark: Bookmark,
    /// The next offset to read.
    pub position: i64,
}

pub trait Stage {
    /// In thread names, transactional ids and the log.
    const NAME: &'static str;

    /// Whether an assigned partition is this stage's business.
    fn reads(_: &Partition) -> bool {
        true
    }

    /// Reads what state the stage keeps in a topic. It comes before the wait for the bookmarks, so that the two overlap.
    fn restore(&mut self, _: &[Partition], _: &Pulse) -> Result<()> {
        Ok(())
    }

    /// Prepares to read the restored partitions from their bookmarks.
    fn resume(&mut self, slots: &[Slot]) -> Result<()>;

    fn push(&mut self, slot: usize, record: &Fetched) -> Result<()>;

    /// Whether it holds as much as one transaction should.
    fn is_full(&self) -> bool;

    /// Lets time pass. Returns whether there is output that someone waits for.
    fn tick(&mut self, slots: &[Slot]) -> bool;

    /// Sends all output, and returns each slot's bookmark. `is_last` is set before the partitions are given up.
    fn write(&mut self, slots: &[Slot], transaction: &mut Transactions, is_last: bool) -> Result<Vec<Bookmark>>;

    /// What was written is now committed, and may be counted and passed on.
    fn committed(&mut self);

    /// The commit got no clear answer. What was written is counted, since it may never be read again, and not passed on.
    fn may_have_committed(&mut self);

    /// Forgets all state, committed or not.
    fn unload(&mut self);
}

/// Keeps a waiting thread healthy and lets it notice a shutdown.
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
