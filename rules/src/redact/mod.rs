//! Makes log text fit to leave the detector: no secrets, no control characters, a bounded length.

mod kinds;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use regex::bytes::Regex;

use crate::Fields;

const MASK: &str = "[REDACTED]";
const MAX_FIELD_BYTES: usize = 2048;
const MAX_EVIDENCE_LINE_BYTES: usize = 2048;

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
        shortened(&printable(&self.mask(&text[..text.floor_char_boundary(limit + (8 << 10))])), limit).into_owned()
    }

    /// Cleans `fields` that were cut out of `text`, where a secret may have lost the words that mark it as one.
    pub(crate) fn clean_fields(&self, fields: &mut Fields, text: &str) {
        if fields.is_empty() {
            return;
        }
        let secrets: Vec<&str> = self
            .secrets(text)
            .into_iter()
            .take(64)
            .filter_map(|span| text.get(span))
            .filter(|secret| secret.len() >= 4)
            .collect();
        for value in fields.values_mut() {
            if value.len() >= 8 && secrets.iter().any(|secret| secret.contains(value.as_str())) {
                MASK.clone_into(value);
            }
            let masked = secrets.iter().fold(std::mem::take(value), |value, secret| value.replace(secret, MASK));
            *value = self.clean(&masked, MAX_FIELD_BYTES);
        }
    }

    /// Cleans lines together, since a private key spans many.
    pub(crate) fn clean_lines(&self, lines: &[String]) -> Vec<String> {
        if lines.is_empty() {
            return Vec::new();
        }
        let masked = self.mask(&lines.join("\n")).into_owned();
        // The lines before a match may start in the middle of a key, with no header to go by.
        let mut lines: Vec<&str> = masked.split('\n').map(|line| if is_key_body(line) { MASK } else { line }).collect();
        for end in 1..lines.len() {
            if lines[end].contains("-----END") && lines[end].contains("PRIVATE KEY") && !lines[end].contains(MASK) {
                lines[end - 1] = MASK;
            }
        }
        lines.into_iter().map(|line| shortened(&printable(line), MAX_EVIDENCE_LINE_BYTES).into_owned()).collect()
    }

    fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let secrets = self.secrets(text);
        if secrets.is_empty() {
            return text.into();
        }
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        for span in secrets {
            if span.start >= done {
                masked.extend_from_slice(&text.as_bytes()[done..span.start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            done = done.max(span.end);
        }
        masked.extend_from_slice(&text.as_bytes()[done..]);
        String::from_utf8_lossy(&masked).into_owned().into()
    }

    /// Where the secrets in `text` are, in order of their starts.
    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let custom = self.custom.as_deref().unwrap_or_default();
        let mut spans = Vec::new();
        for found in kinds::possible_in(text).chain(custom).flat_map(|regex| regex.captures_iter(text.as_bytes())) {
            let groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
            spans.extend(groups.map(|group| group.range()).filter(|span| !span.is_empty()));
        }
        spans.sort_unstable_by_key(|span| span.start);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_lost_its_context_is_still_cleaned() {
        let mut fields =
            Fields::from([("value".to_owned(), "hunter2!".to_owned()), ("id".to_owned(), "x-77".to_owned())]);
        Redactor::new(&[r"x-(\d+)".into()]).unwrap().clean_fields(&mut fields, "x-77 --password=hunter2!");
        assert_eq!(fields.into_values().collect::<Vec<_>>(), ["x-[REDACTED]", MASK]);
    }

    #[test]
    fn a_keys_line_is_removed_after_a_loggers_header_and_a_long_name_is_not() {
        let body = &"AbCdEfGh12".repeat(7)[..64];
        let lines =
            [format!("I0102 10:00:00.000000 1 dump.go:7] {body}"), format!("=== RUN {}", "TestAllOfIt".repeat(6))];
        assert_eq!(Redactor::default().clean_lines(&lines), [MASK, &lines[1]]);
    }

    #[test]
    fn a_key_cut_off_from_its_header_is_removed() {
        let lines = [
            "AbCdEfGh12".repeat(7)[..64].to_owned(),
            "Zm9v".into(),
            "-----END PRIVATE KEY-----".into(),
            "a\x07b".into(),
        ];
        assert_eq!(Redactor::default().clean_lines(&lines), [MASK, MASK, "-----END PRIVATE KEY-----", "a\u{fffd}b"]);
    }
}
