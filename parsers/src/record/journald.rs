//! journald's entries, as `journalctl -o json` and the shippers give them.

use std::borrow::Cow;

use super::Channel;
use super::shippers::{Payload, Shipped, first_time};
use super::value::Value;
use crate::Labels;

pub(super) fn read<'a>(record: &'a Value<'_>) -> Option<Shipped<'a>> {
    let text = match record.get("MESSAGE") {
        Value::Text(text) => Cow::Borrowed(&**text),
        // journalctl prints a message with colour or invalid UTF-8 as a list of bytes.
        Value::List(bytes) => bytes.iter().filter_map(|byte| byte.name()?.parse::<u8>().ok()).collect(),
        _ => return None,
    };
    let labels = Labels {
        cluster: record.get("cluster").name(),
        node: record.first_name(&["_HOSTNAME", "HOSTNAME"]),
        container: record.first_name(&["SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT", "_COMM"]),
        ..Labels::default()
    };
    let time = first_time(record, &["__REALTIME_TIMESTAMP", "_SOURCE_REALTIME_TIMESTAMP", "@timestamp"]);
    // All of a runtime's containers may log under one name, and it gives stderr the priority of an error.
    let container = record.get("CONTAINER_ID").name();
    let channel = match record.get("PRIORITY").name().filter(|_| container.is_some()) {
        Some("3") => Channel::Stderr,
        Some(_) => Channel::Stdout,
        None => Channel::Unknown,
    };
    let is_cut_by_runtime = record.get("CONTAINER_PARTIAL_MESSAGE").name() == Some("true");
    let is_cut_by_journald = record.first_name(&["_LINE_BREAK", "LINE_BREAK"]) == Some("line-max");
    Some(Shipped {
        partial: Some(is_cut_by_runtime || is_cut_by_journald),
        substream: container,
        channel,
        ..Shipped::new("journald JSON", Payload::Text(text), time, labels)
    })
}
