//! Makes log text fit to leave the detector: no secrets, no control characters, a bounded length.
//!
//! Every search only finds spans of the original text, and those are masked once at the end. Replacing as one goes
//! would search the masks too, and a secret that is part of the mask would then multiply it.

mod bytes;
mod extent;
mod joint;
mod kinds;
mod manifest;
mod named;
mod names;
mod page;
mod spans;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use regex::bytes::Regex;

use crate::Fields;
use spans::{MASK, Marked, Span, mask, with_repeats, within};

const MAX_FIELD_BYTES: usize = 2048;
const MAX_EVIDENCE_LINE_BYTES: usize = 2048;
/// Read past the part of a text that is shown, so that a secret which starts in that part is seen whole.
const LOOKAHEAD_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    custom: Option<Arc<[Regex]>>,
}

impl Redactor {
    /// Also removes what `patterns` match: a pattern's groups if it has any, else all of it.
    pub fn new(patterns: &[String]) -> Result<Redactor, (String, regex::Error)> {
        let compile = |pattern: &String| Regex::new(pattern).map_err(|error| (pattern.clone(), error));
        Ok(Redactor { custom: Some(patterns.iter().map(compile).collect::<Result<_, _>>()?) })
    }

    /// `text` on one line, with no secret, cut to `limit` bytes.
    pub fn clean(&self, text: &str, limit: usize) -> String {
        let text = &text[..text.floor_char_boundary(limit.saturating_add(LOOKAHEAD_BYTES))];
        shortened(&printable(&mask(text, self.secrets(text))), limit).into_owned()
    }

    /// Cleans `fields` that were cut out of `text`, where a secret may have lost the words that mark it as one.
    pub(crate) fn clean_fields(&self, fields: &mut Fields, text: &str) {
        if fields.is_empty() {
            return;
        }
        let printed = Marked { spans: self.secrets(text), text: text.into() };
        // A failure's message is its text on one line, with one space between words.
        let sources = if printed.spans.is_empty() { Vec::new() } else { vec![printed.on_one_line(), printed] };
        for value in fields.values_mut() {
            let shown = &value[..value.floor_char_boundary(MAX_FIELD_BYTES + LOOKAHEAD_BYTES)];
            let mut spans = self.secrets(shown);
            sources.iter().for_each(|source| source.find_secrets_in(shown, &mut spans));
            *value = shortened(&printable(&mask(shown, spans)), MAX_FIELD_BYTES).into_owned();
        }
    }

    /// Cleans lines together, since a value may span many.
    pub(crate) fn clean_lines(&self, lines: &[String]) -> Vec<String> {
        self.clean_lines_after(&[], lines)
    }

    /// Cleans `lines`, whose secrets may have their names in the `earlier` lines. Those are not returned.
    pub(crate) fn clean_lines_after(&self, earlier: &[String], lines: &[String]) -> Vec<String> {
        if lines.is_empty() {
            return Vec::new();
        }
        let text = earlier.iter().chain(lines).map(String::as_str).collect::<Vec<_>>().join("\n");
        let start: usize = earlier.iter().map(|line| line.len() + 1).sum();
        let mut spans = self.marked_secrets(text.as_bytes());
        // The header of a key that never ends would hide every line. The lines of a key are known by their shape.
        spans.retain(|span| span.start >= start || span.end < text.len());
        let spans = with_repeats(&text, spans);
        let masked = mask(&text[start..], within(&spans, start..text.len()).collect());
        // The lines before a match may start in the middle of a key, with no header to go by.
        let mut lines: Vec<&str> = masked.split('\n').map(|line| if is_key_body(line) { MASK } else { line }).collect();
        for end in 1..lines.len() {
            if lines[end].contains("-----END") && lines[end].contains("PRIVATE KEY") && !lines[end].contains(MASK) {
                lines[end - 1] = MASK;
            }
        }
        lines.into_iter().map(|line| shortened(&printable(line), MAX_EVIDENCE_LINE_BYTES).into_owned()).collect()
    }

    /// Where the secrets in `text` are. The spans may overlap.
    fn secrets(&self, text: &str) -> Vec<Span> {
        with_repeats(text, self.marked_secrets(text.as_bytes()))
    }

    /// The secrets that something marks as such, in `text` or in the bytes that it spells as numbers.
    fn marked_secrets(&self, text: &[u8]) -> Vec<Span> {
        let mut spans = self.plain_secrets(text);
        bytes::find(text, |decoded| !self.plain_secrets(decoded).is_empty(), &mut spans);
        spans
    }

    fn plain_secrets(&self, text: &[u8]) -> Vec<Span> {
        let custom = self.custom.as_deref().unwrap_or_default();
        let mut spans = Vec::new();
        for found in kinds::possible_in(text).chain(custom).flat_map(|regex| regex.captures_iter(text)) {
            let groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
            spans.extend(groups.map(|group| group.range()));
        }
        named::find(text, &mut spans);
        spans.retain(|span| !span.is_empty());
        spans
    }
}

/// Whether the line is one of a PEM file's, alone or after the header of a logger.
fn is_key_body(line: &str) -> bool {
    let line = line.trim_ascii_end().as_bytes();
    let length = line.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)).count();
    let (header, body) = line.split_at(line.len() - length);
    (60..=76).contains(&length)
        && header.last().is_none_or(u8::is_ascii_whitespace)
        && body.iter().filter(|byte| byte.is_ascii_uppercase()).count() > 12
        && body.iter().any(u8::is_ascii_lowercase)
        && (header.trim_ascii().is_empty() || body.iter().any(u8::is_ascii_digit))
}

/// `text` with nothing that a terminal would act on or that reorders what is shown. Tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unfit = |character: char| {
        (character.is_control() && character != '\t')
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte)) || !text.contains(is_unfit) {
        return text.into();
    }
    let fit = |character: char| match character {
        '\n' | '\r' => ' ',
        _ if is_unfit(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(fit).collect::<String>().into()
}

/// `text`, or its first `limit` bytes and an ellipsis.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() > limit { format!("{}…", &text[..text.floor_char_boundary(limit)]).into() } else { text.into() }
}
