//! Where records come from, and how a line's stream and source follow from that.

use flakewatch_parsers::{Envelope, Labels, OwnedLabels, Position};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Id, Source, printable, stable_hash};

pub(super) const MAX_LABEL_BYTES: usize = 253;
const MAX_PATH_BYTES: usize = 4096;
const MAX_URL_BYTES: usize = 2048;

#[derive(Clone, Debug)]
pub enum Origin {
    /// `modified_ms` places times that have no year.
    File {
        path: String,
        modified_ms: i64,
    },
    Partition {
        topic: String,
        partition: i32,
    },
}

/// One Kafka record, or a file that is one record.
pub struct Record<'a> {
    pub value: &'a [u8],
    pub key: Option<&'a [u8]>,
    pub offset: u64,
    pub timestamp_ms: Option<i64>,
    /// Called only for a record that is decoded.
    pub headers: &'a dyn Fn() -> Labels<'a>,
}

/// The hash of a Kafka record's key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Key(u64);

impl Record<'_> {
    pub(super) fn hashed_key(&self) -> Option<Key> {
        self.key.filter(|key| !key.is_empty()).map(|key| Key(xxh3_64(key)))
    }
}

/// What a key says: a kubelet path, a Fluent Bit tag, or `namespace/pod/container`.
pub(super) fn labels_of_key(key: &[u8]) -> Labels<'_> {
    let key = str::from_utf8(key).unwrap_or_default();
    let is_name = |name: &&str| {
        !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    let mut names = key.splitn(3, '/').map(|name| Some(name).filter(is_name));
    match [names.next().flatten(), names.next().flatten(), names.next().flatten()] {
        [namespace @ Some(_), pod @ Some(_), container @ Some(name)] if !name.contains('.') => {
            Labels { namespace, pod, container, ..Labels::default() }
        }
        _ => Labels::from_path(key),
    }
}

/// `labels` as alerts show them: printable, and of a bounded length.
pub(crate) fn shown_labels(labels: Labels<'_>) -> OwnedLabels {
    // The start of an address leads to another page, so one that is too long is left out.
    let url = labels.url.filter(|url| url.len() <= MAX_URL_BYTES).map(|url| printable(url).into_owned());
    let cut = |text: &&str| printable(&text[..text.floor_char_boundary(MAX_LABEL_BYTES)]).into_owned();
    OwnedLabels { url, ..Labels { url: None, ..labels }.map(cut) }
}

/// An origin, with what is true of all its records.
pub(super) struct Input {
    origin: Origin,
    pub labels: OwnedLabels,
    /// The stream of a line that says nothing of itself.
    pub own_stream: Id,
    name: u64,
    /// The files in which a rotated log goes on, each with the offset at which it starts.
    later_files: Vec<(u64, String)>,
}

impl Input {
    pub fn new(origin: Origin, labels: &OwnedLabels) -> Input {
        let (name, of_path) = match &origin {
            Origin::File { path, .. } => (path, Labels::from_path(path)),
            Origin::Partition { topic, .. } => (topic, Labels::default()),
        };
        let (labels, name) = (shown_labels(of_path.or(labels.borrowed())), stable_hash([name.as_str()]));
        let input = Input { origin, labels, name, own_stream: Id::default(), later_files: Vec::new() };
        Input { own_stream: input.stream(&input.labels.borrowed(), None, None), ..input }
    }

    pub fn continue_in(&mut self, path: &str, offset: u64) {
        self.later_files.push((offset, path.to_owned()));
    }

    /// Where each file after the first starts.
    pub fn later_starts(&self) -> impl Iterator<Item = Position> {
        self.later_files.iter().map(|(offset, _)| Position::in_file(*offset, 1))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.origin, Origin::File { .. })
    }

    /// A container is one stream wherever its lines are. Without a pod, the file, key or partition is all there is to go by.
    fn stream(&self, labels: &Labels<'_>, substream: Option<&str>, key: Option<Key>) -> Id {
        let hash = |names: &[Option<&str>]| stable_hash(names.iter().map(|name| name.unwrap_or_default()));
        if labels.pod.is_some() {
            return Id(hash(&[labels.cluster, labels.run, labels.namespace, labels.pod, labels.container, substream]));
        }
        let mut id = match (key, &self.origin) {
            (Some(Key(key)), _) => self.name ^ key,
            (None, Origin::Partition { partition, .. }) => self.name ^ *partition as u64,
            (None, Origin::File { .. }) => self.name,
        };
        let names = [labels.cluster, labels.run, labels.node, labels.container, substream];
        if names.iter().any(Option::is_some) {
            id ^= hash(&names);
        }
        Id(id)
    }

    pub fn source(&self, labels: OwnedLabels, position: Position) -> Source {
        match &self.origin {
            Origin::File { path, .. } => {
                let later = self.later_files.iter().rfind(|(start, _)| *start <= position.offset);
                let path = later.map_or(path, |(_, path)| path);
                let file = Some(printable(&path[..path.floor_char_boundary(MAX_PATH_BYTES)]).into_owned());
                Source { labels, file, line: Some(position.line.map_or(1, u64::from)), ..Source::default() }
            }
            Origin::Partition { topic, partition } => Source {
                labels,
                topic: Some(topic.clone()),
                partition: Some(*partition),
                offset: Some(position.offset),
                ..Source::default()
            },
        }
    }
}

/// What is known of the record at hand from outside its bytes.
#[derive(Clone, Copy)]
pub(super) struct RecordFacts<'a> {
    pub input: &'a Input,
    pub position: Position,
    /// The part of a file's chunk before the record.
    pub before: &'a [u8],
    pub length: usize,
    pub key: Option<Key>,
    /// What its headers and key say.
    pub outer_labels: Option<&'a Labels<'a>>,
    /// When it was produced or read, if that was about when it was logged.
    pub arrival_ms: Option<i64>,
    pub has_many_lines: bool,
    /// If it is a step, it will be found again when that is wanted.
    pub can_wait_as_step: bool,
    /// The stream that its lines belong to, whatever they say.
    pub stream: Option<Id>,
}

impl<'a> RecordFacts<'a> {
    pub fn at(input: &'a Input, position: Position) -> RecordFacts<'a> {
        let (before, length, key, outer_labels, arrival_ms, has_many_lines, stream) = Default::default();
        RecordFacts {
            input,
            position,
            before,
            length,
            key,
            outer_labels,
            arrival_ms,
            has_many_lines,
            can_wait_as_step: input.is_file(),
            stream,
        }
    }

    /// Whether it is a Kafka record with no key, so that its stream may be spread over partitions.
    pub fn is_unkeyed(&self) -> bool {
        self.key.is_none() && !self.input.is_file()
    }

    fn labels<'b>(&'b self, envelope: &Envelope<'b>) -> Labels<'b> {
        let of_record = self.outer_labels.map_or(envelope.labels, |outer| envelope.labels.or(*outer));
        of_record.or(self.input.labels.borrowed())
    }

    pub fn names_pod(&self, envelope: &Envelope<'_>) -> bool {
        self.labels(envelope).pod.is_some()
    }

    pub fn stream_id(&self, envelope: &Envelope<'_>) -> Id {
        match self.stream {
            Some(id) => id,
            None if envelope.is_bare() && self.outer_labels.is_none() => self.input.own_stream,
            None => self.input.stream(&self.labels(envelope), envelope.substream, self.key),
        }
    }

    pub fn shown_labels(&self, envelope: &Envelope<'_>) -> OwnedLabels {
        shown_labels(self.labels(envelope).completed())
    }

    pub fn source(&self, envelope: &Envelope<'_>) -> Source {
        self.input.source(self.shown_labels(envelope), self.position)
    }
}
