//! What the two stages have in common: each turns owned partitions into records that commit with their offsets.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::Setup;

use super::bookmark::Bookmark;
use super::cluster::Partition;
use super::fetcher::Fetched;
use super::pulse::Pulse;
use super::transaction::Transactions;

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

    /// What it should be reading now.
    fn topics(&self) -> Arc<BTreeSet<String>>;

    /// Whether an assigned partition is this stage's business.
    fn reads(_: &Partition) -> bool {
        true
    }

    fn set_setup(&mut self, setup: &Arc<Setup>);

    /// Reads what state the stage keeps in a topic. It comes before the wait for the bookmarks, so that the two overlap.
    fn restore(&mut self, _: &[Partition], _: &Pulse) -> Result<()> {
        Ok(())
    }

    /// Prepares to read the restored partitions from their bookmarks.
    fn resume(&mut self, slots: &[Slot]) -> Result<()>;

    fn push(&mut self, slot: usize, record: &Fetched) -> Result<()>;

    /// Whether it holds as much as one transaction should.
    fn is_full(&self) -> bool;

    fn pass_time(&mut self, slots: &[Slot]);

    /// Whether there is output that someone waits for. Finding out may take work, so in a backlog nobody asks.
    fn is_awaited(&mut self) -> bool;

    /// Sends all output, and returns each slot's bookmark. `is_last` is set before the partitions are given up.
    fn write(&mut self, slots: &[Slot], transaction: &mut Transactions, is_last: bool) -> Result<Vec<Bookmark>>;

    /// What was written is now committed, and may be counted and passed on.
    fn committed(&mut self);

    /// The commit got no clear answer. What was written is counted, since it may never be read again, and not passed on.
    fn may_have_committed(&mut self);

    /// Forgets all state, committed or not.
    fn unload(&mut self);
}
