//! Walks the fields of a protobuf message in place, with no copy and no list of them.

use prost::encoding::decode_varint;

pub(super) enum Field<'a> {
    Varint(u64),
    Fixed64(u64),
    /// Text, bytes or a message.
    Delimited(&'a [u8]),
    Fixed32,
}

/// Yields each field with its number, and stops before one that is malformed.
pub(super) struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub fn of(message: &'a [u8]) -> Self {
        Fields(message)
    }

    pub fn is_at_end(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (u64, Field<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = self.0;
        let key = varint(&mut rest)?;
        let (number, wire_type) = (key >> 3, key & 7);
        let field = match wire_type {
            _ if number == 0 => return None,
            0 => Field::Varint(varint(&mut rest)?),
            1 => Field::Fixed64(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length = usize::try_from(varint(&mut rest)?).ok()?;
                Field::Delimited(rest.split_off(..length)?)
            }
            5 => rest.split_off(..4).map(|_| Field::Fixed32)?,
            _ => return None,
        };
        self.0 = rest;
        Some((number, field))
    }
}

fn varint(input: &mut &[u8]) -> Option<u64> {
    // prost allocates an error for empty input, which is how every message ends.
    if input.is_empty() { None } else { decode_varint(input).ok() }
}

/// The contents of every length-delimited field of `message` that has the number `wanted`.
pub(super) fn delimited(message: &[u8], wanted: u64) -> impl Iterator<Item = &[u8]> {
    Fields::of(message).filter_map(move |(number, field)| match field {
        Field::Delimited(contents) if number == wanted => Some(contents),
        _ => None,
    })
}
