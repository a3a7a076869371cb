//! The tree that JSON, MessagePack and protobuf records are read into.

use std::borrow::Cow;

/// Containers nested deeper than this make a record undecodable.
pub(crate) const MAX_DEPTH: usize = 200;

pub(crate) type Entry<'a> = (Cow<'a, [u8]>, Value<'a>);

/// Text is bytes, since a runtime may cut a line in the middle of a character.
/// Numbers and booleans are kept as the text that they print as.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Text(Cow<'a, [u8]>),
    List(Vec<Value<'a>>),
    Map(Vec<Entry<'a>>),
    /// The JSON text of a batch's list that is too long for one tree. `json::for_each_item` reads it.
    UnreadList(&'a [u8]),
}

impl<'a> Value<'a> {
    pub fn printed(value: impl ToString) -> Self {
        Value::Text(Cow::Owned(value.to_string().into_bytes()))
    }

    pub fn entries(&self) -> &[Entry<'a>] {
        if let Value::Map(entries) = self { entries } else { &[] }
    }

    pub fn items(&self) -> &[Value<'a>] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// The value of `key`; of duplicates, the last.
    pub fn get(&self, key: &str) -> &Value<'a> {
        let found = self.entries().iter().rev().find(|(name, _)| **name == *key.as_bytes());
        found.map_or(&Value::Null, |(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), Value::Null)
    }

    /// The value at a dotted path. A key may itself hold dots.
    pub fn at(&self, path: &str) -> &Value<'a> {
        let nested = path.match_indices('.').map(|(dot, _)| (self.get(&path[..dot]), &path[dot + 1..]));
        let nested = nested.filter(|(inner, _)| matches!(inner, Value::Map(_))).map(|(inner, rest)| inner.at(rest));
        std::iter::once(self.get(path))
            .chain(nested)
            .find(|value| !matches!(value, Value::Null))
            .unwrap_or(&Value::Null)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// Text that is fit to be a name: valid and not empty.
    pub fn name(&self) -> Option<&str> {
        self.bytes().and_then(|text| str::from_utf8(text).ok()).filter(|text| !text.is_empty())
    }

    pub fn first_name(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key).name())
    }

    pub fn named_entries(&self) -> impl Iterator<Item = (&[u8], &str)> + Clone {
        self.entries().iter().filter_map(|(key, value)| Some((&**key, value.name()?)))
    }
}
