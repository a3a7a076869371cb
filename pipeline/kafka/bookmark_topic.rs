//! The compacted topic that holds each partition's bookmark, written in the transaction that the bookmark ends.
//!
//! A group's offsets cannot be the record. A group coordinator that gets its partition back while it is still loading
//! it serves what it has loaded so far: offsets that are seconds old, or that wait for ever on a finished transaction.
//! They are still committed, since they fence a replica that lost its partitions, and lag tools read them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::producer::BaseRecord;

use super::bookmark::{Bookmark, NewerBookmark};
use super::cluster::{self, Partition};
use super::membership::Membership;
use super::pipeline::Pipeline;
use super::pulse::Pulse;
use super::transaction::Transactions;
use super::{changelog, topic_id, trouble};

/// The last entry about a partition.
#[derive(Clone)]
enum Recorded {
    Nothing,
    At(Bookmark),
    /// It is about a topic of the same name that has been deleted.
    OfEarlierTopic,
}

/// One stage's partition of the topic.
pub struct BookmarkTopic {
    pipeline: Arc<Pipeline>,
    number: i32,
    /// As of the last load. They are part of the keys, so a topic that is made anew has no bookmarks.
    topic_ids: HashMap<String, u128>,
}

impl BookmarkTopic {
    pub fn new(pipeline: Arc<Pipeline>, number: i32) -> BookmarkTopic {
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
                self.topic_ids.insert(topic.clone(), topic_id::of(member, topic)?);
            }
        }
        let recorded = self.read(partitions, pulse)?;
        let committed = group_offsets(member, partitions, &recorded, pulse)?;
        recorded.into_iter().zip(committed).map(|(recorded, committed)| Ok(choose(recorded, committed)?)).collect()
    }

    fn read(&self, partitions: &[Partition], pulse: &Pulse) -> Result<Vec<Recorded>> {
        let topic = &self.pipeline.topics.bookmarks.name;
        let index_of: HashMap<&Partition, usize> = partitions.iter().zip(0..).collect();
        let mut recorded = vec![Recorded::Nothing; partitions.len()];
        changelog::read(&self.pipeline, topic, &[self.number], pulse, &mut |_, key, value| {
            let Some(value) = value else { return Ok(()) };
            // The value comes first, since a newer release may write other keys.
            let Some((bookmark, (partition, id))) = Bookmark::from_entry(value)?.zip(parse_key(key)) else {
                trouble::warn_rarely("corrupt", format_args!("skipping a record of topic {topic}: it is no bookmark"));
                self.pipeline.service.input_problem("undecodable_record", 1);
                return Ok(());
            };
            match index_of.get(&partition) {
                Some(&index) if self.topic_ids.get(&partition.topic) == Some(&id) => {
                    recorded[index] = Recorded::At(bookmark)
                }
                // A topic gets its first id when its brokers are upgraded.
                Some(&index) if id != 0 => recorded[index] = Recorded::OfEarlierTopic,
                _ => {}
            }
            Ok(())
        })?;
        Ok(recorded)
    }

    fn key_of(&self, Partition { topic, number }: &Partition) -> String {
        format!("{topic}/{:032x}/{number}", self.topic_ids.get(topic).unwrap_or(&0))
    }
}

fn parse_key(key: &str) -> Option<(Partition, u128)> {
    let (topic, rest) = key.split_once('/')?;
    let (id, number) = rest.split_once('/')?;
    Some((Partition { topic: topic.into(), number: number.parse().ok()? }, u128::from_str_radix(id, 16).ok()?))
}

fn choose(recorded: Recorded, committed: Option<(i64, String)>) -> Result<Option<Bookmark>, NewerBookmark> {
    let mut copy = None;
    if let Some((offset, metadata)) = committed {
        copy = Bookmark::from_metadata(offset, &metadata)?;
        if copy.is_none() {
            // Someone has reset the group's offsets.
            return Ok(Some(Bookmark::at(offset)));
        }
    }
    Ok(match recorded {
        Recorded::At(bookmark) => Some(bookmark),
        // A replica that had not noticed yet may have committed the old topic's offset under the new one's name.
        Recorded::OfEarlierTopic => None,
        Recorded::Nothing => copy,
    })
}

/// If the coordinator does not answer for all partitions, it is asked again only about those with nothing recorded.
fn group_offsets(
    member: &BaseConsumer<Membership>,
    partitions: &[Partition],
    recorded: &[Recorded],
    pulse: &Pulse,
) -> Result<Vec<Option<(i64, String)>>> {
    match cluster::committed(member, partitions) {
        Err(error) if is_timeout(&error) => {}
        answer => return answer,
    }
    let is_needed = || recorded.iter().map(|recorded| matches!(recorded, Recorded::Nothing));
    let needed = partitions.iter().zip(is_needed()).filter_map(|(partition, is_needed)| is_needed.then_some(partition));
    let needed: Vec<Partition> = needed.cloned().collect();
    let mut answers = pulse.retry(is_timeout, || cluster::committed(member, &needed))?.into_iter();
    trouble::warn_rarely(
        "offsets",
        "the group's offsets cannot be read; going on from the bookmarks, with nothing lost",
    );
    Ok(is_needed().map(|is_needed| if is_needed { answers.next().flatten() } else { None }).collect())
}

fn is_timeout(error: &anyhow::Error) -> bool {
    use RDKafkaErrorCode::{OperationTimedOut, TimedOutQueue, UnstableOffsetCommit};
    matches!(trouble::code_of(error), Some(OperationTimedOut | TimedOutQueue | UnstableOffsetCommit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_of_version_1_stays_readable() {
        let partition = Partition { topic: "ci.logs".into(), number: 11 };
        assert_eq!(parse_key("ci.logs/0000000000000000000000000000002a/11"), Some((partition, 42)));
        assert_eq!(parse_key("ci.logs/11"), None);
    }

    #[test]
    fn a_reset_beats_the_record_and_the_record_beats_its_copy() {
        let (copy, reset) = (Some((5, Bookmark::at(5).metadata())), Some((7, String::new())));
        let cases = [
            (Recorded::At(Bookmark::at(9)), &copy, Some(9)),
            (Recorded::At(Bookmark::at(9)), &None, Some(9)),
            (Recorded::At(Bookmark::at(9)), &reset, Some(7)),
            (Recorded::OfEarlierTopic, &copy, None),
            (Recorded::OfEarlierTopic, &reset, Some(7)),
            (Recorded::Nothing, &copy, Some(5)),
            (Recorded::Nothing, &None, None),
        ];
        for (recorded, committed, expected) in cases {
            assert_eq!(choose(recorded, committed.clone()), Ok(expected.map(Bookmark::at)), "{committed:?}");
        }
    }
}
