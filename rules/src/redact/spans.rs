//! The places of secrets in a text: carried over to its repeats and excerpts, and at last masked.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::names;

pub(super) const MASK: &str = "[REDACTED]";
/// Secrets past this many in one text are masked where they are marked as such, and not where they are repeated.
const MAX_REPEATED_SECRETS: usize = 128;

pub(super) type Span = Range<usize>;

/// A text and the places of its secrets.
pub(super) struct Marked<'a> {
    pub text: Cow<'a, str>,
    pub spans: Vec<Span>,
}

impl Marked<'_> {
    /// The same with one space for each run of whitespace.
    pub fn on_one_line(&self) -> Marked<'static> {
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        let mut copy_up_to = |end: usize| {
            let end = self.text.ceil_char_boundary(end);
            for character in self.text[done..end].chars() {
                if !character.is_ascii_whitespace() {
                    text.push(character);
                } else if !text.ends_with(' ') {
                    text.push(' ');
                }
            }
            done = end;
            text.len()
        };
        let mut spans = self.spans.clone();
        merge(&mut spans);
        for span in &mut spans {
            *span = copy_up_to(span.start)..copy_up_to(span.end);
        }
        copy_up_to(self.text.len());
        Marked { text: text.into(), spans }
    }

    /// Adds the places of these secrets in `excerpt`, which may hold only a part of one.
    pub fn find_secrets_in(&self, excerpt: &str, spans: &mut Vec<Span>) {
        let secrets = distinct(&self.text, &self.spans, |secret| secret.len() >= 4);
        find_repeats(excerpt, &secrets, spans);
        // A short excerpt could be found anywhere by chance.
        if excerpt.len() >= 8 {
            spans.extend(secrets.iter().any(|secret| secret.contains(excerpt)).then_some(0..excerpt.len()));
            if let Some(start) = self.text.find(excerpt) {
                spans.extend(within(&self.spans, start..start + excerpt.len()));
            }
        }
    }
}

/// Adds the places where a secret is printed again with nothing to mark it. A word such as `postgres` is left there.
pub(super) fn with_repeats(text: &str, mut spans: Vec<Span>) -> Vec<Span> {
    let secrets = distinct(text, &spans, |secret| names::looks_random(secret.as_bytes()));
    find_repeats(text, &secrets, &mut spans);
    spans
}

fn distinct<'a>(text: &'a str, spans: &[Span], is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let mut secrets = Vec::new();
    for secret in spans.iter().filter_map(|span| text.get(span.clone())) {
        let secret = secret.trim_matches(['"', '\\', '[', ']', '{', '}']);
        if secrets.len() < MAX_REPEATED_SECRETS && is_wanted(secret) && !secrets.contains(&secret) {
            secrets.push(secret);
        }
    }
    secrets
}

fn find_repeats(text: &str, secrets: &[&str], spans: &mut Vec<Span>) {
    for secret in secrets {
        spans.extend(memmem::find_iter(text.as_bytes(), secret).map(|start| start..start + secret.len()));
        // Secrets that are parts of each other would else leave many spans for each byte.
        if spans.len() > text.len() {
            merge(spans);
        }
    }
}

/// The parts of `spans` that are in `part`, counted from its start.
pub(super) fn within(spans: &[Span], part: Span) -> impl Iterator<Item = Span> {
    let inside = move |at: usize| at.clamp(part.start, part.end) - part.start;
    spans.iter().map(move |span| inside(span.start)..inside(span.end)).filter(|span| !span.is_empty())
}

/// Sorts `spans` and joins those that overlap or touch.
fn merge(spans: &mut Vec<Span>) {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let is_joined = next.start <= kept.end;
        if is_joined {
            kept.end = kept.end.max(next.end);
        }
        is_joined
    });
}

pub(super) fn mask(text: &str, mut spans: Vec<Span>) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    for span in &mut spans {
        *span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
    }
    merge(&mut spans);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        masked.push_str(&text[done..span.start]);
        masked.push_str(MASK);
        done = span.end;
    }
    masked.push_str(&text[done..]);
    masked.into()
}
