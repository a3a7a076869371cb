//! Where records come from, and how a line's stream, source and time follow from that.

use flakewatch_parsers::{Envelope, Labels, Moment, Position, Stamp, clip};
use jiff::tz::TimeZone;

use crate::{Id, Source, printable, stable_hash};

pub(super) const MAX_LABEL_BYTES: usize = 253;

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

pub(super) fn labels_of(source: &Source) -> Labels<'_> {
    Labels {
        cluster: source.cluster.as_deref(),
        job: source.job.as_deref(),
        run: source.run.as_deref(),
        pull_request: source.pull_request.as_deref(),
        namespace: source.namespace.as_deref(),
        pod: source.pod.as_deref(),
        container: source.container.as_deref(),
        node: source.node.as_deref(),
    }
}

pub(crate) fn with_labels(labels: Labels<'_>) -> Source {
    let own = |label: Option<&str>| label.map(|text| printable(clip(text, MAX_LABEL_BYTES)).into_owned());
    Source {
        cluster: own(labels.cluster),
        job: own(labels.job),
        run: own(labels.run),
        pull_request: own(labels.pull_request),
        namespace: own(labels.namespace),
        pod: own(labels.pod),
        container: own(labels.container),
        node: own(labels.node),
        ..Source::default()
    }
}

/// An origin, with what is true of all its records.
pub(super) struct Input {
    pub origin: Origin,
    pub labels: Source,
    /// The stream of a line that says nothing of itself.
    pub own_stream: Id,
    name: u64,
}

impl Input {
    pub fn new(origin: Origin, labels: &Source) -> Input {
        let (name, of_path) = match &origin {
            Origin::File { path, .. } => (path, Labels::from_path(path)),
            Origin::Partition { topic, .. } => (topic, Labels::default()),
        };
        let (labels, name) = (with_labels(of_path.or(labels_of(labels))), stable_hash([name.as_str()]));
        let input = Input { origin, labels, name, own_stream: Id::default() };
        Input { own_stream: input.stream(&labels_of(&input.labels), &Envelope::default(), 0), ..input }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.origin, Origin::File { .. })
    }

    /// A container is one stream wherever its lines are. Without a pod, the file, key or partition is all there is to go by.
    pub fn stream(&self, labels: &Labels<'_>, envelope: &Envelope<'_>, key: u64) -> Id {
        let hash = |names: &[Option<&str>]| stable_hash(names.iter().map(|name| name.unwrap_or_default()));
        if labels.pod.is_some() {
            return Id(hash(&[
                labels.cluster,
                labels.run,
                labels.namespace,
                labels.pod,
                labels.container,
                envelope.substream,
            ]));
        }
        let place = match self.origin {
            Origin::Partition { partition, .. } if key == 0 => partition as u64,
            _ => key,
        };
        let names = [labels.cluster, labels.run, labels.node, labels.container, envelope.substream];
        Id(self.name ^ place ^ if names == [None; 5] { 0 } else { hash(&names) })
    }

    pub fn locate(&self, labelled: Source, position: Position) -> Source {
        match &self.origin {
            Origin::File { path, .. } => Source {
                file: Some(printable(clip(path, 4096)).into_owned()),
                line: Some(position.line.max(1)),
                ..labelled
            },
            Origin::Partition { topic, partition } => Source {
                topic: Some(topic.clone()),
                partition: Some(*partition),
                offset: Some(position.offset),
                ..labelled
            },
        }
    }
}

/// The time of a line that printed `stamp` inside a wrapper that gave `outer`. `near` gives the year if neither does.
pub(crate) fn place(stamp: Option<Stamp>, outer: Option<Stamp>, near: Moment, zone: &TimeZone) -> Option<Moment> {
    const HALF_HOUR_MS: i64 = 1_800_000;
    let outer = outer.and_then(|outer| outer.place(near, zone));
    let inner = stamp.and_then(|stamp| stamp.place(outer.unwrap_or(near), zone));
    let is_local_time = inner.zip(outer).is_some_and(|(inner, outer)| {
        let apart = (inner.ms - outer.ms).abs() + 2000;
        !matches!(stamp, Some(Stamp::Exact(_)))
            && (2..=28).contains(&(apart / HALF_HOUR_MS))
            && apart % HALF_HOUR_MS <= 4000
    });
    if is_local_time { outer } else { inner.or(outer) }
}
