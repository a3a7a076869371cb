//! A JSON reader for log records.
//!
//! serde_json refuses what shippers really send: invalid UTF-8, lone surrogates
//! and raw control characters inside strings. Such a record must keep its pod and
//! its time, so this reader takes strings as bytes.

use std::borrow::Cow;

use nom::bytes::complete::take_while1;

use super::event::is_event;
use super::room::Room;
use super::value::{MAX_DEPTH, Value};
use crate::line::escapes::{closing_quote, unescape};

/// The value that fills `text`, or `None` if it is not JSON or is nested too deeply.
pub(crate) fn parse(text: &[u8]) -> Option<Value<'_>> {
    parse_record(text, false).map(|(value, _)| value)
}

/// Like [`parse`], and also says whether every value had room.
/// With `is_batched`, a long list of records or of Events may be left for [`for_each_item`] to read.
pub(super) fn parse_record(text: &[u8], is_batched: bool) -> Option<(Value<'_>, bool)> {
    let mut reader = Reader::new(text, is_batched);
    let value = reader.value(0, b"")?;
    reader.rest.trim_ascii_start().is_empty().then_some((value, reader.room.is_whole()))
}

/// Visits the items of a list, read or unread. Returns whether every value had room.
pub(super) fn for_each_item(list: &Value<'_>, mut visit: impl FnMut(&Value<'_>)) -> bool {
    let Value::UnreadList(text) = list else {
        list.items().iter().for_each(visit);
        return true;
    };
    let mut is_whole = true;
    let end = Reader::new(text, true).members(b']', |reader| {
        reader.room = Room::default();
        visit(&reader.value(0, b"")?);
        is_whole &= reader.room.is_whole();
        Some(())
    });
    is_whole && end.is_some()
}

/// Whether the items of the list under `key` are records, or hold records, that can be handled one at a time.
fn is_batch(key: &[u8], depth: usize, items: &[Value<'_>]) -> bool {
    match key {
        b"resourceLogs" => depth == 1,
        b"scopeLogs" | b"logRecords" => true,
        b"items" => depth == 1 && items.first().is_some_and(is_event),
        _ => depth == 0,
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    room: Room,
    is_batched: bool,
}

// The small steps run for every value of every record, so they are inlined.
impl<'a> Reader<'a> {
    fn new(text: &'a [u8], is_batched: bool) -> Self {
        Reader { rest: text, room: Room::default(), is_batched }
    }

    /// `key` is the one that the value stands under, if any.
    fn value(&mut self, depth: usize, key: &[u8]) -> Option<Value<'a>> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat(b'"') {
            self.string().map(Value::Text)
        } else if self.eat(b'{') {
            self.map(depth)
        } else if self.eat(b'[') {
            self.list(depth, key)
        } else {
            let scalar = self.scalar()?;
            Some(if scalar == b"null" { Value::Null } else { Value::Text(Cow::Borrowed(scalar)) })
        }
    }

    #[inline(always)]
    fn map(&mut self, depth: usize) -> Option<Value<'a>> {
        let mut entries = Vec::new();
        self.members(b'}', |reader| {
            let before = reader.room.used();
            let key = reader.key()?;
            let value = reader.value(depth + 1, &key)?;
            if reader.room.admits(&value, before, entries.len(), depth) {
                // OTLP wraps each value in a map of one entry, for which `push` would make room for four.
                if entries.is_empty() && reader.rest.starts_with(b"}") {
                    entries = Vec::with_capacity(1);
                }
                entries.push((key, value));
            }
            Some(())
        })?;
        Some(Value::Map(self.room.fitted(entries)))
    }

    fn list(&mut self, depth: usize, key: &[u8]) -> Option<Value<'a>> {
        let (start, room_at_start) = (self.rest, self.room);
        let (mut items, mut is_left_unread) = (Vec::new(), false);
        self.members(b']', |reader| {
            if is_left_unread {
                return reader.skip(depth + 1);
            }
            let before = reader.room.used();
            let item = reader.value(depth + 1, b"")?;
            if reader.room.admits(&item, before, items.len(), depth) {
                items.push(item);
            }
            is_left_unread = reader.room.is_full() && reader.is_batched && is_batch(key, depth, &items);
            Some(())
        })?;
        if is_left_unread {
            self.room = room_at_start;
            return Some(Value::UnreadList(&start[..start.len() - self.rest.len()]));
        }
        Some(Value::List(self.room.fitted(items)))
    }

    /// Checks a value and moves past it, without building it.
    fn skip(&mut self, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat(b'"') {
            self.rest = &self.rest[closing_quote(self.rest)?.0 + 1..];
            Some(())
        } else if self.eat(b'{') {
            self.members(b'}', |reader| reader.key().and_then(|_| reader.skip(depth + 1)))
        } else if self.eat(b'[') {
            self.members(b']', |reader| reader.skip(depth + 1))
        } else {
            self.scalar().map(drop)
        }
    }

    #[inline(always)]
    fn members(&mut self, close: u8, mut read_member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let mut is_first = true;
        while !self.eat(close) {
            if !is_first && !self.eat(b',') {
                return None;
            }
            read_member(self)?;
            is_first = false;
        }
        Some(())
    }

    #[inline(always)]
    fn key(&mut self) -> Option<Cow<'a, [u8]>> {
        self.eat(b'"').then_some(())?;
        let key = self.string()?;
        self.eat(b':').then_some(key)
    }

    #[inline(always)]
    fn scalar(&mut self) -> Option<&'a [u8]> {
        let in_scalar = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
        let (rest, scalar) = take_while1::<_, _, ()>(in_scalar)(self.rest).ok()?;
        self.rest = rest;
        Some(scalar)
    }

    #[inline(always)]
    fn string(&mut self) -> Option<Cow<'a, [u8]>> {
        let (end, escaped) = closing_quote(self.rest)?;
        let text = &self.rest[..end];
        self.rest = &self.rest[end + 1..];
        Some(if escaped { Cow::Owned(unescape(text)) } else { Cow::Borrowed(text) })
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let found = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(found)..];
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_survive_what_strict_json_refuses() {
        let value = parse(b"{\"a\": \"x\xff\\ud800\x1b\\/\\uD83D\\ude00\"}").unwrap();
        assert_eq!(value.get("a").bytes().unwrap(), b"x\xff\xef\xbf\xbd\x1b/\xf0\x9f\x98\x80");
    }

    #[test]
    fn nesting_is_bounded_above_128_levels() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(nested(130).as_bytes()).is_some());
        assert!(parse(nested(100_000).as_bytes()).is_none());
    }
}
