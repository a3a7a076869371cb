//! Kubernetes Events, of the core API and of `events.k8s.io`: alone, in a list, or in a watch's notice.

use super::shippers::{Payload, Shipped, first_time};
use super::value::Value;
use crate::Labels;

/// An Event about a test's pod is no part of what that pod printed.
pub(super) const SUBSTREAM: &str = "events";

/// When it last happened. Which of these are set depends on the API and on who reported it.
const TIMES: &[&str] = &[
    "series.lastObservedTime",
    "lastTimestamp",
    "deprecatedLastTimestamp",
    "firstTimestamp",
    "eventTime",
    "metadata.creationTimestamp",
];

/// What a watch says of an Event.
pub(super) enum Watched<'a, 'b> {
    Happened(&'a Value<'b>),
    /// The API server deletes an Event an hour after it last happened, and sends it whole once more.
    Deleted,
}

fn subject<'a, 'b>(record: &'a Value<'b>) -> Option<&'a Value<'b>> {
    ["involvedObject", "regarding"].into_iter().map(|key| record.get(key)).find(|subject| subject.has("kind"))
}

pub(super) fn is_event(record: &Value<'_>) -> bool {
    record.has("involvedObject") || record.has("regarding")
}

pub(super) fn watched<'a, 'b>(notice: &'a Value<'b>) -> Option<Watched<'a, 'b>> {
    let event = Some(notice.get("object")).filter(|object| is_event(object))?;
    match notice.get("type").name()? {
        "ADDED" | "MODIFIED" => Some(Watched::Happened(event)),
        "DELETED" => Some(Watched::Deleted),
        _ => None,
    }
}

pub(super) fn cluster<'a>(record: &'a Value<'_>) -> Option<&'a str> {
    record.first_name(&["cluster", "clusterName"])
}

pub(super) fn read<'a>(record: &'a Value<'_>) -> Option<Shipped<'a>> {
    let reason = record.get("reason").name()?;
    let subject = subject(record)?;
    let kind = subject.get("kind").name()?.to_ascii_lowercase();
    let (namespace, name) = (subject.get("namespace").name(), subject.get("name").name());
    let reference = [namespace, name].into_iter().flatten().collect::<Vec<_>>().join("/");
    let level = record.get("type").name().unwrap_or("Normal");
    let mut text = format!("{level} {reason} {kind}=\"{reference}\" ").into_bytes();
    text.extend(record.get("message").bytes().or(record.get("note").bytes()).unwrap_or_default());
    let container = subject.get("fieldPath").name().and_then(|path| path.split_once('{')?.1.strip_suffix('}'));
    let labels = Labels {
        cluster: cluster(record),
        namespace,
        pod: name.filter(|_| kind == "pod"),
        container,
        node: record.at("source.host").name().or(record.at("deprecatedSource.host").name()),
        ..Labels::from_pod_labels(subject.get("labels").named_entries())
    };
    let shipped = Shipped::new("Kubernetes Event", Payload::Text(text.into()), first_time(record, TIMES), labels);
    Some(Shipped { substream: Some(SUBSTREAM), ..shipped })
}
