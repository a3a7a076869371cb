//! A [`Source`] as JSON. Serde's own reading of flattened labels buffers them all, which took most of a match's time.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serializer};

use crate::Source;

/// For what only flakewatch reads.
pub(crate) fn without_nulls<S: Serializer>(source: &Source, serializer: S) -> Result<S::Ok, S::Error> {
    let Source { labels, file, line, topic, partition, offset } = source;
    let mut map = serializer.serialize_map(None)?;
    labels.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
    file.iter().try_for_each(|value| map.serialize_entry("file", value))?;
    line.iter().try_for_each(|value| map.serialize_entry("line", value))?;
    topic.iter().try_for_each(|value| map.serialize_entry("topic", value))?;
    partition.iter().try_for_each(|value| map.serialize_entry("partition", value))?;
    offset.iter().try_for_each(|value| map.serialize_entry("offset", value))?;
    map.end()
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct SourceVisitor;

impl<'de> Visitor<'de> for SourceVisitor {
    type Value = Source;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a source")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Source, A::Error> {
        let mut source = Source::default();
        while let Some(Name(name)) = map.next_key()? {
            match &*name {
                "file" => source.file = map.next_value()?,
                "line" => source.line = map.next_value()?,
                "topic" => source.topic = map.next_value()?,
                "partition" => source.partition = map.next_value()?,
                "offset" => source.offset = map.next_value()?,
                label => match source.labels.slot(label) {
                    Some(slot) => *slot = map.next_value()?,
                    None => map.next_value().map(|IgnoredAny| ())?,
                },
            }
        }
        Ok(source)
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Source, D::Error> {
        deserializer.deserialize_map(SourceVisitor)
    }
}

#[cfg(test)]
mod tests {
    use flakewatch_parsers::OwnedLabels;

    use super::*;

    #[test]
    fn a_source_comes_back_whole_with_or_without_its_nulls() {
        let labels = OwnedLabels::from_fn(|name| Some(format!("a \"{name}\"")));
        let (file, topic) = (Some("f".into()), Some("t".into()));
        let full = Source { labels, file, line: Some(1), topic, partition: Some(2), offset: Some(3) };
        for source in [full, Source::default()] {
            let mut short = without_nulls(&source, serde_json::value::Serializer).unwrap();
            assert!(!short.to_string().contains("null"));
            short["of_a_later_release"] = serde_json::json!([{}]);
            assert_eq!(Source::deserialize(short).unwrap(), source);
            assert_eq!(serde_json::from_str::<Source>(&serde_json::to_string(&source).unwrap()).unwrap(), source);
        }
    }
}
