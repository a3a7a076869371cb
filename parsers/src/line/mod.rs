//! A decoded line: the one form that patterns see, whichever library printed it.

pub(crate) mod colour;
pub(crate) mod escapes;
pub(crate) mod header;
pub(crate) mod level;

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use escapes::Unquoted;
use level::Level;

use crate::Stamp;
use crate::record::json;
use crate::record::shippers::is_one_of;
use crate::record::value::{Entry, Value};

const MESSAGE_KEYS: &[&str] = &["msg", "message", "log", "M"];
const MAX_VALUES: usize = 4096;
const TIME_KEYS: &[&str] = &["ts", "time", "timestamp", "T"];
/// A buffer that grew past this for one huge line is given back.
const KEPT_BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The line as it was printed, less wrappers and colour. Of a JSON line, its message.
    pub printed: &'a str,
    /// The whole line with escapes undone, which may have made several lines of it.
    pub text: &'a str,
    values: Option<&'a [Range<usize>]>,
    /// A JSON line's time, which is no part of its text.
    time: Option<Stamp>,
    style: Style,
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Text,
    Json(Option<Level>),
}

impl<'a> Line<'a> {
    /// Decodes text that has no wrapper and lends it to `visit`.
    pub fn with<T>(text: &str, visit: impl FnOnce(&Line<'_>) -> T) -> T {
        Buffers::default().with_text(text.as_bytes(), visit)
    }

    /// The time that the line itself gives.
    pub fn stamp(&self) -> Option<Stamp> {
        self.time.or_else(|| header::stamp(self.printed))
    }

    /// Where the line or the innermost quoted value that holds `span` ends.
    pub fn end_of_value(&self, span: Range<usize>) -> usize {
        let row_end =
            memchr::memchr(b'\n', &self.text.as_bytes()[span.end..]).map_or(self.text.len(), |at| span.end + at);
        // Values are listed as they close, so the first that fits is the innermost.
        let value = self.values().find(|value| value.start <= span.end && span.end <= value.end);
        let value = value.filter(|value| value.start <= span.start || self.text[..value.start].ends_with("=\""));
        let outer = || self.values().find(|value| value.start <= span.start && span.end <= value.end);
        value.or_else(outer).map_or(row_end, |value| value.end.min(row_end))
    }

    /// Where a row, its message or a quoted value starts, in order.
    pub fn starts(&self) -> Vec<usize> {
        let mut starts: Vec<usize> = self.values().map(|value| value.start).collect();
        let mut row_start = 0;
        for row in self.text.split('\n').take(MAX_VALUES) {
            let indent = row.len() - row.trim_ascii_start().len();
            starts.extend([0, indent, row.len() - header::message(row).len()].map(|at| row_start + at));
            row_start += row.len() + 1;
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// The quoted values, as they close. In a line without escapes they are found only if a pattern asks.
    fn values(&self) -> impl Iterator<Item = Range<usize>> {
        let unescaped = if self.values.is_none() { self.text.as_bytes() } else { &[] };
        let mut quotes = memchr::memchr_iter(b'"', unescaped);
        let paired = std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next()?)).take(MAX_VALUES);
        self.values.unwrap_or_default().iter().cloned().chain(paired)
    }

    /// Whether only blanks lie between `at` and the end of the line or of a quoted value.
    pub fn is_end(&self, at: usize) -> bool {
        let blanks = self.text[at..].bytes().take(256).take_while(|byte| b" \t\r".contains(byte)).count();
        matches!(self.text.as_bytes().get(at + blanks), None | Some(b'\n'))
            || self.values().any(|value| value.end == at + blanks)
    }

    /// The value of the structured field `key`, written with its `=`: `pod=`.
    pub fn field(&self, key: &memchr::memmem::Finder<'_>) -> Option<&'a str> {
        let text = self.text;
        let at = key.find_iter(text.as_bytes()).find(|&at| at == 0 || text.as_bytes()[at - 1].is_ascii_whitespace())?;
        let value = &text[at + key.needle().len()..];
        let value = value.strip_prefix('"').unwrap_or(value);
        value.split(['"', ' ', ',', '\n']).next().filter(|value| !value.is_empty())
    }
}

/// Whether `text` is a command as `set -x`, GitLab or Travis echo it.
pub fn is_echo(text: &str) -> bool {
    // Kubernetes' scripts start their status lines with three pluses too, and then a time.
    let is_traced =
        text.starts_with('+') && text.trim_start_matches('+').starts_with(' ') && !text.starts_with("+++ [");
    is_traced || text.starts_with("$ ")
}

/// Reused from line to line, so that decoding seldom allocates.
#[derive(Clone, Default)]
pub(crate) struct Buffers(Unquoted);

impl Buffers {
    pub fn with_text<T>(&mut self, bytes: &[u8], visit: impl FnOnce(&Line<'_>) -> T) -> T {
        let printed = bytes.to_str_lossy();
        self.0.clear();
        if let Some((head, fields)) = zap_console(printed.as_bytes()) {
            self.0.push_text(head, 0);
            self.push_fields(fields.entries().iter(), b'\t');
        } else if memchr::memchr(b'\\', bytes).is_some() {
            self.0.push_text(printed.as_bytes(), 0);
        } else {
            return visit(&Line { printed: &printed, text: &printed, values: None, time: None, style: Style::Text });
        }
        self.visit(&printed, None, Style::Text, visit)
    }

    /// Writes a JSON line as klog would: the quoted message, then `key="value"` for each field.
    pub fn with_fields(&mut self, record: &Value<'_>, skipped: &[&str], visit: impl FnOnce(&Line<'_>)) {
        let record = Some(record.get("structured")).filter(|inner| !inner.entries().is_empty()).unwrap_or(record);
        let message_key = MESSAGE_KEYS.iter().find(|key| record.get(key).bytes().is_some());
        let message = message_key.and_then(|key| record.get(key).bytes()).unwrap_or_default();
        let uncoloured = colour::strip(message);
        let message = uncoloured.as_deref().unwrap_or(message).to_str_lossy();
        self.0.clear();
        self.0.push_value(message.as_bytes(), 0);
        let is_shown = |key: &[u8]| !is_one_of(key, skipped) && message_key.is_none_or(|name| name.as_bytes() != key);
        self.push_fields(record.entries().iter().filter(|(key, _)| is_shown(key)), b' ');
        let time = TIME_KEYS.iter().find_map(|key| Stamp::from_value(record.get(key).bytes()?));
        self.visit(message.trim_ascii_end(), time, Style::Json(Level::of_json(record)), visit);
    }

    /// Values of several lines come last, so that the first line holds all the others.
    fn push_fields<'v>(&mut self, entries: impl Iterator<Item = &'v Entry<'v>> + Clone, mut separator: u8) {
        for multi_line in [false, true] {
            for (key, value) in entries.clone() {
                self.push_field(key, value, multi_line, &mut separator);
            }
        }
    }

    fn push_field(&mut self, key: &[u8], value: &Value<'_>, multi_line: bool, separator: &mut u8) {
        match (value, value.get("namespace").name(), value.get("name").name()) {
            (Value::Map(entries), namespace, Some(name)) if entries.len() == 1 + usize::from(namespace.is_some()) => {
                let reference = namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"));
                self.push_field(key, &Value::printed(reference), multi_line, separator);
            }
            (Value::Map(entries), ..) => {
                entries.iter().for_each(|(key, value)| self.push_field(key, value, multi_line, separator));
            }
            (Value::List(items), ..) => {
                // The key is repeated for each item, so its length is bounded.
                let key = &key[..key.len().min(32)];
                items.iter().for_each(|item| self.push_field(key, item, multi_line, separator));
            }
            (Value::Text(text), ..) if text.trim_ascii_end().contains(&b'\n') == multi_line => {
                self.0.text.push(std::mem::replace(separator, b' '));
                self.0.text.extend_from_slice(key.to_str_lossy().as_bytes());
                self.0.text.push(b'=');
                self.0.push_value(text.to_str_lossy().as_bytes(), 0);
            }
            _ => {}
        }
    }

    fn visit<T>(&mut self, printed: &str, time: Option<Stamp>, style: Style, visit: impl FnOnce(&Line<'_>) -> T) -> T {
        let text = self.0.text.to_str_lossy();
        // Replacing a byte moves the values after it.
        let values = if matches!(text, Cow::Borrowed(_)) { &self.0.values[..] } else { &[] };
        let result = visit(&Line { printed, text: &text, values: Some(values), time, style });
        if self.0.text.capacity() > KEPT_BUFFER_BYTES {
            self.0 = Unquoted::default();
        }
        result
    }
}

/// zap's console encoder ends a line with its fields as JSON, after a tab.
fn zap_console(line: &[u8]) -> Option<(&[u8], Value<'_>)> {
    let tab = memchr::memrchr(b'\t', line.strip_suffix(b"}")?).filter(|&tab| tab > 0)?;
    Some((&line[..tab], json::parse(&line[tab + 1..]).filter(|fields| !fields.entries().is_empty())?))
}
