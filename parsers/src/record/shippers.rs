//! Tells the shapes of JSON and MessagePack records apart, and finds the text and source in each.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use super::value::Value;
use super::{Channel, event, journald};
use crate::labels::with_label_names;
use crate::{Labels, Stamp};

macro_rules! define_field_mapping {
    ($($label:ident),*) => {
        /// Where things are in records of a shape that is not built in. Each is a dotted path such as `event.text`.
        #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct FieldMapping {
            /// The log text. A record without it is detected as usual.
            pub message: String,
            pub time: Option<String>,
            $(pub $label: Option<String>,)*
        }

        impl FieldMapping {
            fn labels_of<'a>(&self, record: &'a Value<'_>) -> Labels<'a> {
                Labels { $($label: self.$label.as_ref().and_then(|path| record.at(path).name())),* }
            }
        }
    };
}
with_label_names!(define_field_mapping);

pub(super) struct Shipped<'a> {
    pub format: &'static str,
    pub payload: Payload<'a>,
    pub time: Option<Stamp>,
    pub labels: Labels<'a>,
    pub channel: Channel,
    /// For a record that may be a piece of a line: whether more follows.
    pub partial: Option<bool>,
    /// Separates output that shares a source, such as the packages of `go test -json`.
    pub substream: Option<&'a str>,
    pub test: Option<&'a str>,
}

pub(super) enum Payload<'a> {
    Text(Cow<'a, [u8]>),
    /// The record itself is the line. The listed keys are the shipper's, not the program's.
    Fields(&'static [&'static str]),
    Nothing,
}

/// Keys that shippers add beside a program's own.
const SHIPPER_KEYS: &[&str] = &[
    "kubernetes",
    "docker",
    "stream",
    "_p",
    "logtag",
    "time",
    "date",
    "timestamp",
    "@timestamp",
    "@metadata",
    "tag",
    "file",
    "source_type",
    "hostname",
    "openshift",
    "log_type",
    "log_source",
    "cluster",
    "input",
    "ecs",
    "agent",
];
/// CRI-O cuts a long line at this size, and containerd at twice that.
const RUNTIME_PIECE_BYTES: usize = 8192;
const ERROR_KEYS: &[&str] = &["error", "err", "msg", "stacktrace"];

/// `outermost` is false inside another wrapper, where the fast path cannot see that a line was cut.
pub(super) fn classify<'a>(record: &'a Value<'_>, mapping: Option<&FieldMapping>, outermost: bool) -> Shipped<'a> {
    mapping
        .and_then(|mapping| mapped(record, mapping))
        .or_else(|| event::read(record))
        .or_else(|| journald::read(record))
        .or_else(|| go_test(record, outermost))
        .or_else(|| stern(record))
        .unwrap_or_else(|| container_log(record, outermost))
}

impl<'a> Shipped<'a> {
    pub fn new(format: &'static str, payload: Payload<'a>, time: Option<Stamp>, labels: Labels<'a>) -> Self {
        Shipped { format, payload, time, labels, channel: Channel::Unknown, partial: None, substream: None, test: None }
    }
}

pub(super) fn first_time(record: &Value<'_>, paths: &[&str]) -> Option<Stamp> {
    paths.iter().find_map(|path| Stamp::from_value(record.at(path).bytes()?))
}

fn mapped<'a>(record: &'a Value<'_>, mapping: &FieldMapping) -> Option<Shipped<'a>> {
    let text = record.at(&mapping.message).bytes()?;
    let labels = mapping.labels_of(record);
    let time = mapping.time.as_ref().and_then(|path| first_time(record, &[path]));
    Some(Shipped::new("mapped JSON", Payload::Text(text.into()), time, labels))
}

fn go_test<'a>(record: &'a Value<'_>, outermost: bool) -> Option<Shipped<'a>> {
    record.get("Action").name()?;
    let substream = record.first_name(&["Package", "ImportPath"]);
    let output = record.get("Output").bytes();
    if output.is_none() && substream.is_none() && !record.has("Test") {
        return None;
    }
    let payload = output.map_or(Payload::Nothing, |text| Payload::Text(text.into()));
    let shipped = Shipped::new("go test -json", payload, first_time(record, &["Time"]), Labels::default());
    Some(Shipped {
        substream,
        test: record.get("Test").name(),
        partial: output.filter(|_| outermost).map(|text| !text.ends_with(b"\n")),
        ..shipped
    })
}

/// `stern --output json`.
fn stern<'a>(record: &'a Value<'_>) -> Option<Shipped<'a>> {
    const KEYS: &[&str] =
        &["message", "timestamp", "nodeName", "namespace", "podName", "containerName", "labels", "annotations"];
    let (pod, container) = (record.get("podName").name()?, record.get("containerName").name()?);
    // A program's own line about a pod has a level or the like besides.
    let text =
        record.get("message").bytes().filter(|_| record.entries().iter().all(|(key, _)| is_one_of(key, KEYS)))?;
    let pod_labels = ["annotations", "labels"].map(|key| record.get(key));
    let labels = Labels {
        namespace: record.get("namespace").name(),
        pod: Some(pod),
        container: Some(container),
        node: record.get("nodeName").name(),
        ..Labels::from_pod_labels(pod_labels.into_iter().flat_map(Value::named_entries))
    };
    Some(Shipped::new("stern JSON", Payload::Text(text.into()), first_time(record, &["timestamp"]), labels))
}

/// Fluent Bit, Fluentd, Vector, Filebeat, OpenShift and docker, or else a program's own JSON line.
fn container_log<'a>(record: &'a Value<'_>, outermost: bool) -> Shipped<'a> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| record.has(key));
    let tag = record.first_name(&["_p", "logtag"]);
    let is_shipped = tag.is_some() || has_any(&["kubernetes", "stream", "source_type", "@metadata", "log_type"]);
    let log = record.get("log").bytes().filter(|_| is_shipped || !has_any(ERROR_KEYS));
    let text = log.or_else(|| {
        let only_message =
            || record.entries().iter().all(|(key, _)| is_one_of(key, SHIPPER_KEYS) || **key == *b"message");
        let holds_whole_line = has_any(&["logtag", "source_type", "@metadata", "log_type"]) && !has_any(ERROR_KEYS);
        record.get("message").bytes().filter(|_| holds_whole_line || only_message())
    });
    let payload = match text {
        Some(text) => Payload::Text(text.into()),
        None => Payload::Fields(if is_shipped { SHIPPER_KEYS } else { &[] }),
    };
    // Only docker's own records, and Fluentd's copies of them, mark the end of a line with a newline.
    let from_docker = |text: &[u8]| {
        let only_docker_keys =
            record.entries().iter().all(|(key, _)| is_one_of(key, &["log", "stream", "time", "attrs"]));
        let log_is_first = record.entries().first().is_some_and(|(key, _)| **key == *b"log");
        let ends_or_may_be_cut =
            text.ends_with(b"\n") || text.len() == 16_384 || (only_docker_keys && record.has("time"));
        outermost && log_is_first && record.has("stream") && ends_or_may_be_cut
    };
    // Fluent Bit's `cri` parser joins pieces, and the line keeps the `_p` of its first. It gives up on a piece only
    // when the rest is late or in the next file, and such a piece has the size at which the runtime cuts.
    let is_joined = || record.has("_p") && log.is_some_and(|text| !text.len().is_multiple_of(RUNTIME_PIECE_BYTES));
    let partial = match tag {
        Some(tag) => Some(tag == "P" && !is_joined()),
        None => log.filter(|text| from_docker(text)).map(|text| !text.ends_with(b"\n")),
    };
    let format = if is_shipped { "shipper JSON" } else { "JSON" };
    let time = first_time(record, &["time", "timestamp", "@timestamp", "date"]);
    let labels = if is_shipped { kubernetes_labels(record) } else { Labels::default() };
    let stream = record.get("stream").name().or(record.get("kubernetes").get("container_iostream").name());
    Shipped { partial, channel: Channel::named(stream), ..Shipped::new(format, payload, time, labels) }
}

pub(crate) fn is_one_of(key: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| name.as_bytes() == key)
}

fn kubernetes_labels<'a>(record: &'a Value<'_>) -> Labels<'a> {
    let kubernetes = record.get("kubernetes");
    let name = |flat: &[&str], nested: &str| kubernetes.first_name(flat).or(kubernetes.get(nested).get("name").name());
    // Annotations come first because Prow cuts a job's name to 63 characters in its label.
    let pod_labels = ["annotations", "pod_annotations", "labels", "pod_labels"].map(|key| kubernetes.get(key));
    let named = Labels {
        cluster: record.first_name(&["cluster", "cluster_name"]).or_else(|| {
            ["orchestrator.cluster.name", "openshift.labels.cluster", "openshift.cluster_id"]
                .iter()
                .filter(|_| record.has("openshift") || record.has("orchestrator"))
                .find_map(|path| record.at(path).name())
        }),
        namespace: kubernetes.first_name(&["namespace_name", "pod_namespace", "namespace"]),
        pod: name(&["pod_name"], "pod"),
        container: name(&["container_name"], "container"),
        image: kubernetes.get("container_image").name().or(record.get("container").get("image").get("name").name()),
        node: name(&["host", "pod_node_name"], "node").or(record.get("hostname").name()),
        ..Labels::from_pod_labels(pod_labels.into_iter().flat_map(Value::named_entries))
    };
    if named.pod.is_some() {
        return named;
    }
    let path = record.first_name(&["file", "path", "tag"]).or(record.at("log.file.path").name());
    named.or(path.map(Labels::from_path).unwrap_or_default())
}
