//! Finds the Events in what `kubectl get events -o yaml` prints: the items of a list, or one document after another.

use std::io::{self, BufRead, Read};

use flakewatch_parsers::MAX_LINE_BYTES;
use serde_json::Value;

use super::Taker;

/// An item or a document as one line of JSON, if it is an Event.
fn as_event(yaml: &[u8]) -> Option<Vec<u8>> {
    let value: Value = serde_saphyr::from_str(&String::from_utf8_lossy(yaml)).ok()?;
    let event = value.get(0).unwrap_or(&value);
    let is_event = event.get("involvedObject").or(event.get("regarding")).is_some();
    is_event.then(|| format!("{event}\n").into_bytes())
}

pub(super) fn read(mut text: impl BufRead, take: Taker<'_>) -> io::Result<()> {
    let (mut part, mut part_start) = (Vec::new(), 1);
    let (mut line, mut is_in_list) = (Vec::new(), false);
    for number in 1.. {
        line.clear();
        let read = text.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line);
        let is_over = !matches!(read, Ok(1..));
        let is_outermost = line.first().is_some_and(|first| !first.is_ascii_whitespace());
        let starts_part = line.starts_with(b"---") || (is_in_list && is_outermost);
        if is_over || starts_part || part.len() + line.len() > MAX_LINE_BYTES {
            let wants_more = part.is_empty() || take(part_start, as_event(&part).as_ref().unwrap_or(&part));
            if is_over || !wants_more {
                return read.map(drop);
            }
            part.clear();
            part_start = number;
        }
        if is_outermost {
            is_in_list = line.trim_ascii_end() == b"items:" || (is_in_list && line.starts_with(b"- "));
        }
        part.extend_from_slice(&line);
    }
    Ok(())
}
