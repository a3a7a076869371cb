//! What a stage commits for a partition, and where it therefore begins.

use anyhow::{Result, bail};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::{Offset, TopicPartitionList};

use super::client::Context;
use super::cluster::{self, Partition};
use super::trouble::Failure;
use crate::config::StartFrom;

const PREFIX: &str = "flakewatch";
const VERSION: u32 = 1;

/// How far a partition is committed. As offset metadata it is `flakewatch;VERSION;READ_TO;CURSOR`, and as an entry of
/// the bookmarks topic the same after `OFFSET;`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bookmark {
    /// Where to begin again. An open block holds it back.
    pub offset: i64,
    /// Everything before this was read. Unlike a cursor it passes transaction markers, so it reaches a partition's end.
    pub read_to: i64,
    /// The detector's, or empty.
    pub cursor: String,
}

impl Bookmark {
    pub fn at(offset: i64) -> Bookmark {
        Bookmark { offset, read_to: offset, cursor: String::new() }
    }

    pub fn metadata(&self) -> String {
        format!("{PREFIX};{VERSION};{};{}", self.read_to, self.cursor)
    }

    pub fn entry(&self) -> String {
        format!("{};{}", self.offset, self.metadata())
    }

    /// `None` for metadata that another tool left, as after a reset of the group's offsets.
    pub fn from_metadata(offset: i64, metadata: &str) -> Result<Option<Bookmark>, NewerBookmark> {
        let mut parts = metadata.splitn(4, ';');
        let (Some(PREFIX), Some(Ok(version))) = (parts.next(), parts.next().map(str::parse)) else { return Ok(None) };
        if version > VERSION {
            return Err(NewerBookmark(version));
        }
        Ok(match (parts.next().map(str::parse::<i64>), parts.next()) {
            (Some(Ok(read_to)), Some(cursor)) if (0..=read_to).contains(&offset) => {
                Some(Bookmark { offset, read_to, cursor: cursor.into() })
            }
            _ => None,
        })
    }

    /// `None` if it is corrupt.
    pub fn from_entry(entry: &[u8]) -> Result<Option<Bookmark>, NewerBookmark> {
        let parts = str::from_utf8(entry).ok().and_then(|text| text.split_once(';'));
        let Some((Ok(offset), metadata)) = parts.map(|(offset, metadata)| (offset.parse(), metadata)) else {
            return Ok(None);
        };
        Bookmark::from_metadata(offset, metadata)
    }
}

/// What a group commits for these bookmarks.
pub fn offsets<'a>(bookmarks: impl IntoIterator<Item = (&'a Partition, &'a Bookmark)>) -> Result<TopicPartitionList> {
    let mut offsets = TopicPartitionList::new();
    for (partition, bookmark) in bookmarks {
        let mut entry = offsets.add_partition(&partition.topic, partition.number);
        entry.set_offset(Offset::Offset(bookmark.offset))?;
        entry.set_metadata(bookmark.metadata());
    }
    Ok(offsets)
}

#[derive(Debug, PartialEq)]
pub struct NewerBookmark(u32);

impl std::fmt::Display for NewerBookmark {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = self.0;
        write!(
            formatter,
            "a bookmark or the offset metadata has version {version}, newer than this flakewatch reads ({VERSION}); upgrade it"
        )
    }
}

impl std::error::Error for NewerBookmark {}

/// Commits the starting offsets of a group that has none.
///
/// Doing so once, for all partitions, means that a partition with no offset is always one that was added later, to be
/// read from its start. Brokers take a commit from outside a group only while it has no members, so a replica that
/// comes second cannot undo the work of the first.
pub fn start_new_group(outsider: &BaseConsumer<Context>, partitions: &[Partition], from: StartFrom) -> Result<()> {
    let is_new = cluster::committed(outsider, partitions)?.iter().all(Option::is_none);
    if !is_new || from == StartFrom::Oldest || partitions.is_empty() {
        return Ok(());
    }
    let starts: Vec<Bookmark> = cluster::starts(outsider, partitions, from)?.into_iter().map(Bookmark::at).collect();
    match outsider.commit(&offsets(partitions.iter().zip(&starts))?, CommitMode::Sync).map_err(Failure::from) {
        Ok(()) => Ok(()),
        Err(Failure {
            code: Some(RDKafkaErrorCode::UnknownMemberId | RDKafkaErrorCode::RebalanceInProgress), ..
        }) => Ok(()),
        Err(failure) => bail!(failure),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_stays_readable() {
        let bookmark = Bookmark { offset: 40, read_to: 57, cursor: "any;text".into() };
        assert_eq!(bookmark.metadata(), "flakewatch;1;57;any;text");
        assert_eq!(bookmark.entry(), "40;flakewatch;1;57;any;text");
        assert_eq!(Bookmark::from_metadata(40, "flakewatch;1;57;any;text"), Ok(Some(bookmark.clone())));
        assert_eq!(Bookmark::from_entry(b"40;flakewatch;1;57;any;text"), Ok(Some(bookmark)));
    }

    #[test]
    fn a_newer_version_is_refused_by_name() {
        for result in [Bookmark::from_metadata(40, "flakewatch;2;who knows"), Bookmark::from_entry(b"40;flakewatch;2")]
        {
            let error = result.unwrap_err().to_string();
            assert!(error.contains("version 2"), "{error}");
        }
    }

    #[test]
    fn another_tools_metadata_is_no_bookmark() {
        for metadata in ["", "connect;9;x", "flakewatch;1", "flakewatch;1;3;behind the offset"] {
            assert_eq!(Bookmark::from_metadata(40, metadata), Ok(None), "{metadata}");
        }
    }

    #[test]
    fn a_corrupt_entry_is_no_bookmark() {
        for entry in [&b""[..], b"40", b"\xff;flakewatch;1;57;", b"-1;flakewatch;1;57;", b"flakewatch;1;57;"] {
            assert_eq!(Bookmark::from_entry(entry), Ok(None), "{entry:?}");
        }
    }
}
