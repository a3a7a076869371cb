//! Records that Kafka deleted before they were read. They cannot be had back, so they are reported loudly.

use std::collections::HashMap;
use std::ops::Range;

use super::bookmark::Bookmark;
use super::cluster::Partition;
use crate::service::Service;

const REASON: &str = "offsets_gone";

#[derive(Default)]
pub struct Gaps {
    /// Where each partition's last reported gap ended, so that loading twice does not count it twice.
    reported_to: HashMap<Partition, i64>,
    /// A broker has refused an offset. Until then an end that seems too early may only be a new leader's.
    is_expected: bool,
}

impl Gaps {
    pub fn expect_one(&mut self) {
        self.is_expected = true;
    }

    /// Every partition has been looked at since the refusal.
    pub fn expect_none(&mut self) {
        self.is_expected = false;
    }

    /// Moves a committed bookmark to where the partition, which now holds `held`, can be read.
    pub fn bridge(
        &mut self,
        partition: &Partition,
        bookmark: Bookmark,
        held: Range<i64>,
        service: &Service,
    ) -> Bookmark {
        let Bookmark { offset, read_to, .. } = bookmark;
        if read_to > held.end && self.is_expected {
            tracing::error!(
                "{partition} now ends at offset {}, before the committed {read_to}: it was truncated or made anew, and is \
                 read from its start, so counts may be too high",
                held.end
            );
            service.input_problem(REASON, (read_to - held.end) as u64);
            return Bookmark::at(held.start);
        }
        if offset >= held.start {
            return bookmark;
        }
        let reported_to = self.reported_to.insert(partition.clone(), held.start).unwrap_or(0);
        if read_to >= held.start {
            if reported_to != held.start {
                tracing::warn!(
                    "{partition}: retention deleted the start of a block that was still open, at offset {offset}"
                );
            }
            return Bookmark { offset: held.start, ..bookmark };
        }
        let from = read_to.max(reported_to);
        if from < held.start {
            let count = held.start - from;
            tracing::error!(
                "{partition}: {count} records (offsets {from} to {}) were deleted before they were read, and failures in \
                 them are missed; raise the topic's retention or add replicas",
                held.start - 1
            );
            service.input_problem(REASON, count as u64);
        }
        Bookmark::at(held.start)
    }
}
