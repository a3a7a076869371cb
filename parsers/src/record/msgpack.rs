//! MessagePack records, as Fluent Bit and Fluentd send them.

use std::borrow::Cow;

use rmp::{Marker, decode};

use super::room::Room;
use super::value::{MAX_DEPTH, Value};

/// Whether `record` starts like a map. No UTF-8 text starts with 0x80 to 0x8f, nor with 0xde and then a zero.
pub(super) fn starts_map(record: &[u8]) -> bool {
    matches!(record, [0x81..=0x8f, 0xa0..=0xbf | 0xd9, ..] | [0xde | 0xdf, 0, ..])
}

/// Reads one value and moves `input` past it. Also says whether every value in it had room.
pub(super) fn read<'a>(input: &mut &'a [u8]) -> Option<(Value<'a>, bool)> {
    let mut room = Room::default();
    Some((value(input, 0, &mut room)?, room.is_whole()))
}

fn value<'a>(input: &mut &'a [u8], depth: usize, room: &mut Room) -> Option<Value<'a>> {
    if depth > MAX_DEPTH {
        return None;
    }
    let text =
        |length: u32, input: &mut &'a [u8]| Some(Value::Text(Cow::Borrowed(input.split_off(..length as usize)?)));
    match Marker::from_u8(*input.first()?) {
        Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
            let mut entries = Vec::new();
            for _ in 0..decode::read_map_len(input).ok()? {
                let before = room.used();
                let Value::Text(key) = value(input, depth + 1, room)? else { return None };
                let value = value(input, depth + 1, room)?;
                if room.admits(&value, before, entries.len(), depth) {
                    entries.push((key, value));
                }
            }
            Some(Value::Map(room.fitted(entries)))
        }
        Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
            let mut items = Vec::new();
            for _ in 0..decode::read_array_len(input).ok()? {
                let before = room.used();
                let item = value(input, depth + 1, room)?;
                if room.admits(&item, before, items.len(), depth) {
                    items.push(item);
                }
            }
            Some(Value::List(room.fitted(items)))
        }
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            text(decode::read_str_len(input).ok()?, input)
        }
        Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => text(decode::read_bin_len(input).ok()?, input),
        Marker::Null => decode::read_nil(input).ok().map(|()| Value::Null),
        Marker::True | Marker::False => decode::read_bool(input).ok().map(Value::printed),
        Marker::F32 => decode::read_f32(input).ok().map(Value::printed),
        Marker::F64 => decode::read_f64(input).ok().map(Value::printed),
        Marker::FixExt1 | Marker::FixExt2 | Marker::FixExt4 | Marker::FixExt8 | Marker::FixExt16 => extension(input),
        Marker::Ext8 | Marker::Ext16 | Marker::Ext32 => extension(input),
        _ => decode::read_int::<i128, _>(input).ok().map(Value::printed),
    }
}

/// Fluentd's EventTime is extension 0: seconds, then nanoseconds. Others are skipped.
fn extension<'a>(input: &mut &'a [u8]) -> Option<Value<'a>> {
    let meta = decode::read_ext_meta(input).ok()?;
    Some(match (meta.typeid, <[u8; 8]>::try_from(input.split_off(..meta.size as usize)?)) {
        (0, Ok(bytes)) => {
            let time = u64::from_be_bytes(bytes);
            Value::printed((time >> 32) * 1000 + (time & 0xffff_ffff) / 1_000_000)
        }
        _ => Value::Null,
    })
}
