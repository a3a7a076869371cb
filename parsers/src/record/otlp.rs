//! OpenTelemetry log batches, in protobuf and JSON.
//!
//! Records are read and handed on one at a time, so a batch costs the memory of its largest. That is why
//! protobuf is walked field by field: opentelemetry-proto would build the whole batch first, and its strings
//! refuse a whole batch for one line of invalid UTF-8.

use std::borrow::Cow;

use super::json::for_each_item;
use super::protobuf::{Field, Fields, delimited};
use super::room::Room;
use super::value::{MAX_DEPTH, Value};
use crate::{Labels, Stamp};

pub(super) struct Record<'a> {
    pub time: Option<Stamp>,
    pub body: Value<'a>,
    pub attributes: Value<'a>,
}

fn labels_of<'a>(resource: &'a Value<'_>) -> Labels<'a> {
    let pod_labels = resource.named_entries().map(|(key, value)| {
        let label = key.strip_prefix(b"k8s.pod.label.").or_else(|| key.strip_prefix(b"k8s.pod.labels."));
        (label.unwrap_or(key), value)
    });
    let first_tag = resource.get("container.image.tags").items().first().and_then(Value::name);
    let named = Labels {
        cluster: resource.first_name(&["k8s.cluster.name", "cluster"]),
        job: resource.get("cicd.pipeline.name").name(),
        run: resource.get("cicd.pipeline.run.id").name(),
        pull_request: resource.get("vcs.change.id").name(),
        commit: resource.get("vcs.ref.head.revision").name(),
        url: resource.get("cicd.pipeline.run.url.full").name(),
        namespace: resource.get("k8s.namespace.name").name(),
        pod: resource.get("k8s.pod.name").name(),
        container: resource.get("k8s.container.name").name(),
        node: resource.get("k8s.node.name").name(),
        image: first_tag.or(resource.first_name(&["container.image.tag", "container.image.name"])),
        ..Labels::default()
    };
    named.with_origin_of_run().or(Labels::from_pod_labels(pod_labels))
}

/// Visits each record with its resource's labels. Returns whether every value had room.
pub(super) fn read_json(request: &Value<'_>, mut visit: impl FnMut(Labels<'_>, &Record<'_>)) -> bool {
    fn attributes<'a>(list: &'a Value<'_>) -> Value<'a> {
        let entry = |pair: &'a Value<'_>| Some((Cow::Borrowed(pair.get("key").bytes()?), any(pair.get("value"))));
        Value::Map(list.items().iter().filter_map(entry).collect())
    }
    fn any<'a>(value: &'a Value<'_>) -> Value<'a> {
        match value.entries().first() {
            Some((_, Value::Text(text))) => Value::Text(Cow::Borrowed(text)),
            Some((kind, inner)) if **kind == *b"kvlistValue" => attributes(inner.get("values")),
            Some((_, inner)) => Value::List(inner.get("values").items().iter().map(any).collect()),
            None => Value::Null,
        }
    }
    let (mut scopes_are_whole, mut records_are_whole) = (true, true);
    let resources_are_whole = for_each_item(request.get("resourceLogs"), |logs| {
        let resource = attributes(logs.get("resource").get("attributes"));
        let labels = labels_of(&resource);
        scopes_are_whole &= for_each_item(logs.get("scopeLogs"), |scope| {
            records_are_whole &= for_each_item(scope.get("logRecords"), |record| {
                let time = ["timeUnixNano", "observedTimeUnixNano"]
                    .iter()
                    .find_map(|key| Stamp::from_value(record.get(key).bytes()?));
                let body = any(record.get("body"));
                visit(labels, &Record { time, body, attributes: attributes(record.get("attributes")) });
            });
        });
    });
    resources_are_whole && scopes_are_whole && records_are_whole
}

/// Whether `record` starts like a request: field 1, a length that fits, and in it field 1 or 2.
pub(super) fn starts_request(record: &[u8]) -> bool {
    let Some(mut rest) = record.strip_prefix(b"\n") else { return false };
    prost::decode_length_delimiter(&mut rest).is_ok() && matches!(rest.first(), Some(0x0a | 0x12))
}

// Field numbers, from logs.proto and common.proto.
const RESOURCE_LOGS: u64 = 1;
const RESOURCE: u64 = 1;
const SCOPE_LOGS: u64 = 2;
const LOG_RECORDS: u64 = 2;
const TIME: u64 = 1;
const BODY: u64 = 5;
const ATTRIBUTES: u64 = 6;
const OBSERVED_TIME: u64 = 11;
/// The members of an array, of a list of pairs and of a resource.
const MEMBERS: u64 = 1;
const KEY: u64 = 1;
const VALUE: u64 = 2;

/// Whether `request` is well formed down to the fields of its records, and has a record.
pub(super) fn is_request(request: &[u8]) -> bool {
    fn count_records(message: &[u8], path: &[u64]) -> Option<usize> {
        let (mut fields, mut records) = (Fields::of(message), usize::from(path.is_empty()));
        for (number, field) in &mut fields {
            if path.first() == Some(&number) {
                let Field::Delimited(inner) = field else { return None };
                records += count_records(inner, &path[1..])?;
            }
        }
        fields.is_at_end().then_some(records)
    }
    count_records(request, &[RESOURCE_LOGS, SCOPE_LOGS, LOG_RECORDS]).is_some_and(|records| records > 0)
}

/// Visits each record with its resource's labels. Returns whether every value was well formed and had room.
pub(super) fn read_protobuf(request: &[u8], mut visit: impl FnMut(Labels<'_>, &Record<'_>)) -> bool {
    let mut is_whole = true;
    for logs in delimited(request, RESOURCE_LOGS) {
        let mut room = Room::default();
        let resource = pairs(delimited(logs, RESOURCE).flat_map(|resource| delimited(resource, MEMBERS)), 0, &mut room);
        is_whole &= room.is_whole();
        let labels = labels_of(&resource);
        for record in delimited(logs, SCOPE_LOGS).flat_map(|scope| delimited(scope, LOG_RECORDS)) {
            let mut room = Room::default();
            visit(labels, &log_record(record, &mut room));
            is_whole &= room.is_whole();
        }
    }
    is_whole
}

fn log_record<'a>(message: &'a [u8], room: &mut Room) -> Record<'a> {
    let (mut time, mut observed_time, mut body) = (0, 0, &[][..]);
    for field in Fields::of(message) {
        match field {
            (TIME, Field::Fixed64(ns)) => time = ns,
            (OBSERVED_TIME, Field::Fixed64(ns)) => observed_time = ns,
            (BODY, Field::Delimited(value)) => body = value,
            _ => {}
        }
    }
    Record {
        time: [time, observed_time].into_iter().find(|&ns| ns > 0).map(|ns| Stamp::Exact((ns / 1_000_000) as i64)),
        body: any_value(body, 0, room),
        attributes: pairs(delimited(message, ATTRIBUTES), 0, room),
    }
}

fn pairs<'a>(messages: impl Iterator<Item = &'a [u8]>, depth: usize, room: &mut Room) -> Value<'a> {
    let mut entries = Vec::new();
    for pair in messages {
        let (mut key, mut value) = (&[][..], &[][..]);
        for field in Fields::of(pair) {
            match field {
                (KEY, Field::Delimited(bytes)) => key = bytes,
                (VALUE, Field::Delimited(bytes)) => value = bytes,
                _ => {}
            }
        }
        let before = room.used();
        let value = any_value(value, depth + 1, room);
        if room.admits(&value, before, entries.len(), depth) {
            entries.push((Cow::Borrowed(key), value));
        }
    }
    Value::Map(room.fitted(entries))
}

fn array<'a>(message: &'a [u8], depth: usize, room: &mut Room) -> Value<'a> {
    let mut items = Vec::new();
    for item in delimited(message, MEMBERS) {
        let before = room.used();
        let item = any_value(item, depth + 1, room);
        if room.admits(&item, before, items.len(), depth) {
            items.push(item);
        }
    }
    Value::List(room.fitted(items))
}

/// The fields of an `AnyValue` are string, bool, int, double, array, list of pairs and bytes, numbered from 1.
fn any_value<'a>(message: &'a [u8], depth: usize, room: &mut Room) -> Value<'a> {
    let mut fields = Fields::of(message);
    let last = fields.by_ref().filter(|(number, _)| *number <= 7).last();
    if depth > MAX_DEPTH || !fields.is_at_end() {
        room.note_loss();
        return Value::Null;
    }
    match last {
        Some((1 | 7, Field::Delimited(text))) => Value::Text(Cow::Borrowed(text)),
        Some((2, Field::Varint(value))) => Value::printed(value != 0),
        Some((3, Field::Varint(value))) => Value::printed(value.cast_signed()),
        Some((4, Field::Fixed64(bits))) => Value::printed(f64::from_bits(bits)),
        Some((5, Field::Delimited(items))) => array(items, depth, room),
        Some((6, Field::Delimited(list))) => pairs(delimited(list, MEMBERS), depth, room),
        _ => Value::Null,
    }
}
