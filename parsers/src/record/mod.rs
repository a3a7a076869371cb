//! Peels the wrappers off a record, however they nest, until plain lines are left.

mod event;
mod journald;
pub(crate) mod json;
mod marks;
mod msgpack;
mod otlp;
mod prefix;
mod protobuf;
mod room;
pub(crate) mod shippers;
#[cfg(test)]
mod size_tests;
pub(crate) mod value;

use schemars::JsonSchema;
use serde::Deserialize;

use event::Watched;
pub(crate) use marks::ENCODING_MARKS;
pub use marks::hides_text;
pub use shippers::FieldMapping;
use shippers::Payload;
use value::Value;

use crate::line::{Buffers, colour};
use crate::{Labels, Line, MAX_LINE_BYTES, Stamp};

/// Wrappers nested deeper than this are matched as they are.
const MAX_LAYERS: usize = 12;

/// How records are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Detect it for each record.
    #[default]
    Auto,
    /// Lines of text, with no shipper's JSON around them.
    Text,
    /// JSON; anything else is counted as undecodable.
    Json,
    Msgpack,
    OtlpProtobuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Channel {
    #[default]
    Unknown,
    Stdout,
    Stderr,
}

impl Channel {
    fn named(name: Option<&str>) -> Channel {
        match name {
            Some("stdout") => Channel::Stdout,
            Some("stderr") => Channel::Stderr,
            _ => Channel::Unknown,
        }
    }
}

/// What the wrappers around a line said about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Envelope<'a> {
    pub labels: Labels<'a>,
    pub substream: Option<&'a str>,
    /// The test that the record says printed the line.
    pub test: Option<&'a str>,
    /// The innermost wrapper's time.
    pub time: Option<Stamp>,
    /// The CI system marked the line as an error.
    pub is_flagged: bool,
    pub(crate) channel: Channel,
    formats: Formats<'a>,
    depth: usize,
}

/// The wrappers peeled so far, innermost first, as a list on the stack.
#[derive(Clone, Copy, Debug, Default)]
struct Formats<'a>(Option<(&'static str, &'a Formats<'a>)>);

impl<'a> Envelope<'a> {
    /// Whether the line had no wrapper.
    pub fn is_bare(&self) -> bool {
        self.formats.0.is_none()
    }

    /// Whether the line is a Kubernetes Event, which is whole in itself and needs no order.
    pub fn is_event(&self) -> bool {
        self.substream == Some(event::SUBSTREAM)
    }

    /// The names of the wrappers, outermost first.
    pub fn formats(&self) -> Vec<&'static str> {
        let layers = std::iter::successors(self.formats.0, |(_, outer)| outer.0);
        let mut names: Vec<_> = layers.map(|(name, _)| name).collect();
        names.reverse();
        names
    }

    fn inside<'b>(&'b self, format: &'static str, labels: Labels<'b>, time: Option<Stamp>) -> Envelope<'b> {
        Envelope {
            labels: self.labels.or(labels),
            time: time.or(self.time),
            formats: Formats(Some((format, &self.formats))),
            depth: self.depth + 1,
            ..*self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Problem {
    /// The record looked like an encoding that it is not. It was matched as plain text.
    /// Or it held more values than a record may, and was matched without some of its shortest.
    Undecodable,
    /// A line was cut to [`MAX_LINE_BYTES`].
    LineTooLong,
}

/// Receives what a record decodes to.
pub trait Sink {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>);

    /// Keeps a piece of a line for which more follows. `slot` tells apart the lines that one stream has under way.
    fn keep_piece(&mut self, _envelope: &Envelope<'_>, _slot: usize, _piece: &[u8]) {}

    /// Gives back the pieces kept in `slot`, joined.
    fn take_pieces(&mut self, _envelope: &Envelope<'_>, _slot: usize) -> Option<Vec<u8>> {
        None
    }

    fn problem(&mut self, _problem: Problem) {}
}

/// Whether a file that starts with `head` holds MessagePack or protobuf records, not lines.
pub fn is_binary_record(head: &[u8]) -> bool {
    msgpack::starts_map(head) || (otlp::starts_request(head) && head.iter().take(64).any(|byte| (1..8).contains(byte)))
}

/// Whether `text` starts as a JSON array of objects does.
pub fn is_record_array(text: &[u8]) -> bool {
    text.strip_prefix(b"[").is_some_and(|items| starts_object(items.trim_ascii_start()))
}

fn starts_object(text: &[u8]) -> bool {
    text.strip_prefix(b"{").is_some_and(|members| members.trim_ascii_start().starts_with(b"\""))
}

/// Whether `record` starts as JSON with a line for each value does.
fn is_pretty_printed(record: &[u8]) -> bool {
    matches!(record, [b'{' | b'[', b'\n' | b'\r', ..] | [b'[', b'{', b'\n' | b'\r', ..])
}

/// Counts a record that was read without some of its values.
fn count_unless(is_whole: bool, sink: &mut impl Sink) {
    if !is_whole {
        sink.problem(Problem::Undecodable);
    }
}

#[derive(Clone, Default)]
pub struct Decoder {
    format: Format,
    mapping: Option<FieldMapping>,
    buffers: Buffers,
}

impl Decoder {
    pub fn new(format: Format, mapping: Option<FieldMapping>) -> Self {
        Decoder { format, mapping, buffers: Buffers::default() }
    }

    pub fn decode(&mut self, record: &[u8], envelope: &Envelope<'_>, sink: &mut impl Sink) {
        let is_auto = self.format == Format::Auto;
        let mut undecoded = record;
        if self.format == Format::Msgpack || (is_auto && msgpack::starts_map(record)) {
            let mut rest = record;
            while let Some((map @ Value::Map(_), is_whole)) = msgpack::read(&mut rest) {
                count_unless(is_whole, sink);
                self.structured(&map, &envelope.inside("MessagePack", Labels::default(), None), sink);
                undecoded = rest;
            }
            if undecoded.is_empty() {
                return;
            }
            sink.problem(Problem::Undecodable);
        } else if self.format == Format::OtlpProtobuf || (is_auto && otlp::starts_request(record)) {
            if otlp::is_request(record) {
                let is_whole = otlp::read_protobuf(record, |labels, record| self.otlp(labels, record, envelope, sink));
                return count_unless(is_whole, sink);
            }
            if !is_auto || is_binary_record(record) {
                sink.problem(Problem::Undecodable);
            }
        } else if self.format != Format::Text && is_pretty_printed(record) {
            if let Some((pretty_printed, is_whole)) = json::parse_record(record, true) {
                count_unless(is_whole, sink);
                if record.starts_with(b"[") {
                    return self.array(&pretty_printed, envelope, sink);
                }
                return self.structured(&pretty_printed, &envelope.inside("JSON", Labels::default(), None), sink);
            }
        } else if self.format == Format::Json && !matches!(record, [] | [b'{', ..]) && !is_record_array(record) {
            sink.problem(Problem::Undecodable);
        }
        self.lines(undecoded, envelope, sink);
    }

    /// Decodes text that has already lost its outer wrappers, such as pieces whose line never ended.
    pub fn lines(&mut self, text: &[u8], envelope: &Envelope<'_>, sink: &mut impl Sink) {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let mut line = &text[start..end];
            start = end + 1;
            if line.len() > MAX_LINE_BYTES {
                sink.problem(Problem::LineTooLong);
                line = &line[..MAX_LINE_BYTES];
            }
            self.peel(line, envelope, sink);
        }
    }

    fn peel(&mut self, mut line: &[u8], envelope: &Envelope<'_>, sink: &mut impl Sink) {
        while let Some(shorter) = line.strip_suffix(b"\r") {
            line = shorter;
        }
        if envelope.depth < MAX_LAYERS {
            if self.peel_json(line, envelope, sink) {
                return;
            }
            if let Some(prefixed) = prefix::strip(line) {
                let mut inner = envelope.inside(prefixed.format, prefixed.labels, prefixed.time);
                inner.is_flagged |= prefixed.is_flagged;
                // A byte order mark is no wrapper: what follows it is still the outermost record.
                inner.depth -= usize::from(envelope.depth == 0 && line.starts_with(b"\xef\xbb\xbf{"));
                let Some((channel, partial)) = prefixed.piece else { return self.peel(prefixed.text, &inner, sink) };
                return self.piece(prefixed.text, partial, &Envelope { channel, ..inner }, sink);
            }
            // GitLab gives its headings the colour that Actions gives a script.
            let may_be_of_actions =
                envelope.time.is_some() && envelope.formats.0.is_some_and(|(name, _)| name != "GitLab");
            if let Some(script) = prefix::echoed_script(line).filter(|_| may_be_of_actions) {
                let traced = [b"+ ", colour::strip(script).as_deref().unwrap_or(script)].concat();
                return self.buffers.with_text(&traced, |line| {
                    sink.line(&envelope.inside("GitHub Actions script", Labels::default(), None), line)
                });
            }
            // Colour goes only now, because a runtime may cut a line in the middle of a colour code.
            if let Some(plain) = colour::strip(line) {
                return self.peel(&plain, &envelope.inside("colour", Labels::default(), None), sink);
            }
            if memchr::memchr(b'\r', line).is_some() {
                let inner = envelope.inside("carriage returns", Labels::default(), None);
                return line.split(|&byte| byte == b'\r').for_each(|part| self.peel(part, &inner, sink));
            }
        }
        self.buffers.with_text(line, |line| sink.line(envelope, line));
    }

    fn peel_json(&mut self, line: &[u8], envelope: &Envelope<'_>, sink: &mut impl Sink) -> bool {
        let is_outermost = envelope.depth == 0;
        let is_object = line.starts_with(b"{\"") || line.starts_with(b"{ \"");
        let is_string = is_outermost && self.format != Format::Text && line.starts_with(b"\"") && line.ends_with(b"\"");
        let is_array = is_outermost && self.format != Format::Text && is_record_array(line);
        if !is_object && !is_string && !is_array {
            return false;
        }
        let Some((record, is_whole)) = json::parse_record(line, self.format != Format::Text) else {
            if !is_string && is_outermost {
                sink.problem(Problem::Undecodable);
            }
            return false;
        };
        count_unless(is_whole, sink);
        match record {
            Value::Text(text) => self.lines(&text, &envelope.inside("JSON string", Labels::default(), None), sink),
            _ if is_array => self.array(&record, envelope, sink),
            _ if self.format == Format::Text => self.fields(&record, &[], envelope, sink),
            _ => self.structured(&record, envelope, sink),
        }
        true
    }

    fn array(&mut self, records: &Value<'_>, envelope: &Envelope<'_>, sink: &mut impl Sink) {
        // An array is no wrapper: each of its items is an outermost record.
        let inner = Envelope { depth: envelope.depth, ..envelope.inside("JSON array", Labels::default(), None) };
        let is_whole = json::for_each_item(records, |record| match record {
            Value::Map(_) => self.structured(record, &inner, sink),
            Value::Text(text) => self.lines(text, &inner.inside("JSON string", Labels::default(), None), sink),
            Value::List(_) | Value::UnreadList(_) => sink.problem(Problem::Undecodable),
            Value::Null => {}
        });
        count_unless(is_whole, sink);
    }

    fn structured(&mut self, record: &Value<'_>, envelope: &Envelope<'_>, sink: &mut impl Sink) {
        if record.has("resourceLogs") {
            let is_whole = otlp::read_json(record, |labels, record| self.otlp(labels, record, envelope, sink));
            return count_unless(is_whole, sink);
        }
        let events = record.get("items");
        let starts_with_event = events.items().first().is_some_and(event::is_event);
        if envelope.depth < MAX_LAYERS && (starts_with_event || matches!(events, Value::UnreadList(_))) {
            let inner = envelope.inside("Event list", Labels::default(), None);
            let is_whole = json::for_each_item(events, |event| self.structured(event, &inner, sink));
            return count_unless(is_whole, sink);
        }
        match event::watched(record).filter(|_| envelope.depth < MAX_LAYERS) {
            Some(Watched::Happened(event)) => {
                let labels = Labels { cluster: event::cluster(record), ..Labels::default() };
                return self.structured(event, &envelope.inside("watch", labels, None), sink);
            }
            Some(Watched::Deleted) => return,
            None => {}
        }
        let shipped = shippers::classify(record, self.mapping.as_ref(), envelope.depth == 0);
        let mut inner = envelope.inside(shipped.format, shipped.labels, shipped.time);
        inner.substream = inner.substream.or(shipped.substream);
        inner.test = shipped.test.or(inner.test);
        if shipped.channel != Channel::Unknown {
            inner.channel = shipped.channel;
        }
        match (shipped.payload, shipped.partial) {
            (Payload::Text(text), Some(partial)) => self.piece(&text, partial, &inner, sink),
            (Payload::Text(text), None) => self.lines(&text, &inner, sink),
            (Payload::Fields(shipper_keys), _) => self.fields(record, shipper_keys, &inner, sink),
            (Payload::Nothing, _) => {}
        }
    }

    fn fields(&mut self, record: &Value<'_>, skipped: &[&str], envelope: &Envelope<'_>, sink: &mut impl Sink) {
        self.buffers.with_fields(record, skipped, |line| sink.line(envelope, line));
    }

    fn otlp(&mut self, labels: Labels<'_>, record: &otlp::Record<'_>, envelope: &Envelope<'_>, sink: &mut impl Sink) {
        let path = record.attributes.get("log.file.path").name().filter(|_| labels.pod.is_none());
        let labels = labels.or(path.map(Labels::from_path).unwrap_or_default());
        let mut inner = envelope.inside("OpenTelemetry", labels, record.time);
        inner.channel = Channel::named(record.attributes.get("log.iostream").name());
        match &record.body {
            Value::Text(text) => self.lines(text, &inner, sink),
            body @ Value::Map(_) if inner.depth < MAX_LAYERS => self.structured(body, &inner, sink),
            _ => {}
        }
    }

    fn piece(&mut self, piece: &[u8], partial: bool, envelope: &Envelope<'_>, sink: &mut impl Sink) {
        let slot = envelope.depth * 3 + envelope.channel as usize;
        if partial {
            return sink.keep_piece(envelope, slot, piece);
        }
        match sink.take_pieces(envelope, slot) {
            Some(mut whole) => {
                whole.extend_from_slice(piece);
                self.lines(&whole, envelope, sink);
            }
            None => self.lines(piece, envelope, sink),
        }
    }
}
