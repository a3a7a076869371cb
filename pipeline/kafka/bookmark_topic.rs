//! The compacted topic that holds each partition's bookmark, written in the transaction that the bookmark ends.
//!
//! A group's offsets cannot be the record. A group coordinator that gets its partition back while it is still loading
//! it serves what it has loaded so far: offsets that are seconds old, or that wait for ever on a finished transaction.
//! They are still committed, since they fence a replica that lost its partitions, and lag tools read them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::producer::BaseRecord;

use super::bookmark::Bookmark;
use super::cluster::{self, Partition};
use super::membership::Membership;
use super::stage::Pulse;
use super::transaction::Transactions;
use super::{Pipeline, changelog, topic_id, trouble};

/// One stage's partition of the topic.
pub struct BookmarkTopic {
    pipeline: Arc<Pipeline>,
    number: i32,
    /// As of the last load. They are part of the keys, so a topic that is made anew has no bookmarks.
    topic_ids: HashMap<String, u128>,
}

impl BookmarkTopic {
    pub(super) fn new(pipeline: Arc<Pipeline>, number: i32) -> BookmarkTopic {
        BookmarkTopic { pipeline, number, topic_ids: HashMap::new() }
    }

    pub fn write(&self, transaction: &mut Transactions, partition: &Partition, bookmark: &Bookmark) -> Result<()> {
        let (key, value) = (self.key_of(partition), bookmark.entry());
        let record = BaseRecord::to(&self.pipeline.topics.bookmarks.name).partition(self.number);
        transaction.send(record.key(key.as_str()).payload(value.as_bytes()))
    }

    /// Where each partition goes on, once the transactions of its earlier owners have ended. `None` if it is new.
    pub fn load(
        &mut self,
        member: &BaseConsumer<Membership>,
        partitions: &[Partition],
        pulse: &Pulse,
    ) -> Result<Vec<Option<Bookmark>>> {
        self.topic_ids.clear();
        for Partition { topic, .. } in partitions {
            if !self.topic_ids.contains_key(topic) {
                self.topic_ids.insert(topic.clone(), topic_id::of(member.client(), topic)?);
            }
        }
        let recorded = self.read(partitions, pulse)?;
        let committed = group_offsets(member, partitions, &recorded, pulse)?;
        let choose = |(recorded, committed): (Option<Bookmark>, Option<(i64, String)>)| {
            let Some((offset, metadata)) = committed else { return Ok(recorded) };
            Ok(Some(match Bookmark::from_metadata(offset, &metadata)? {
                Some(committed) => recorded.unwrap_or(committed),
                // Someone has reset the group's offsets.
                None => Bookmark::at(offset),
            }))
        };
        recorded.into_iter().zip(committed).map(choose).collect()
    }

    fn read(&self, partitions: &[Partition], pulse: &Pulse) -> Result<Vec<Option<Bookmark>>> {
        let topic = &self.pipeline.topics.bookmarks.name;
        let index_of: HashMap<String, usize> =
            partitions.iter().map(|partition| self.key_of(partition)).zip(0..).collect();
        let mut recorded = vec![None; partitions.len()];
        changelog::read(&self.pipeline, topic, &[self.number], pulse, &mut |_, key, value| {
            // Whatever the key, since a newer release may write other keys.
            let bookmark = value.map(Bookmark::from_entry).transpose()?.flatten();
            if value.is_some() && bookmark.is_none() {
                trouble::warn_rarely("corrupt", format_args!("skipping a record of topic {topic}: it is no bookmark"));
                self.pipeline.service.input_problem("undecodable_record", 1);
            }
            if let Some(&index) = index_of.get(key) {
                recorded[index] = bookmark;
            }
            Ok(())
        })?;
        Ok(recorded)
    }

    fn key_of(&self, Partition { topic, number }: &Partition) -> String {
        format!("{topic}/{:032x}/{number}", self.topic_ids.get(topic).unwrap_or(&0))
    }
}

/// If the coordinator does not answer for all partitions, only those with no bookmark wait for it.
fn group_offsets(
    member: &BaseConsumer<Membership>,
    partitions: &[Partition],
    recorded: &[Option<Bookmark>],
    pulse: &Pulse,
) -> Result<Vec<Option<(i64, String)>>> {
    match cluster::committed(member, partitions) {
        Err(error) if is_timeout(&error) => {}
        answer => return answer,
    }
    let unrecorded = partitions.iter().zip(recorded).filter(|(_, bookmark)| bookmark.is_none());
    let unrecorded: Vec<Partition> = unrecorded.map(|(partition, _)| partition.clone()).collect();
    let mut answers = pulse.retry(is_timeout, || cluster::committed(member, &unrecorded))?.into_iter();
    trouble::warn_rarely(
        "offsets",
        "the group's offsets cannot be read; going on from the bookmarks, with nothing lost",
    );
    Ok(recorded.iter().map(|bookmark| if bookmark.is_none() { answers.next().flatten() } else { None }).collect())
}

fn is_timeout(error: &anyhow::Error) -> bool {
    use RDKafkaErrorCode::{OperationTimedOut, TimedOutQueue, UnstableOffsetCommit};
    matches!(trouble::code_of(error), Some(OperationTimedOut | TimedOutQueue | UnstableOffsetCommit))
}
