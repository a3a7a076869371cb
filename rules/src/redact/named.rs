//! Finds the values that their names give away, however a test or a tool printed them.
//!
//! A regex can find where such a value starts, but not where it ends: that takes counting brackets, backslashes
//! and indentation. Each look at a value either masks all that it read or reads a bounded stretch.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::LazyLock;

use super::extent::{self, Quote};
use super::joint::Joint;
use super::manifest::SecretDocuments;
use super::names::{self, Name};
use super::page::{PEEK, Page, Row, is_blank};
use super::{bytes, joint};
use crate::prefilter::CaselessWords;

/// The type of a Secret's data. Little else has it, so it stands for a name when that is printed alone.
const DATA_TYPES: [&str; 2] = ["map[string][]uint8", "map[string][]byte"];
const MAX_NAME_BYTES: usize = 96;

static WORDS: LazyLock<CaselessWords> =
    LazyLock::new(|| CaselessWords::new(DATA_TYPES.iter().chain(names::WORDS).copied()));

pub(super) fn find(text: &[u8], spans: &mut Vec<Range<usize>>) {
    let mut words = Vec::new();
    WORDS.find(text, |index, place| words.push((place, index)));
    if words.is_empty() {
        return;
    }
    words.sort_unstable_by_key(|(place, _)| place.start);
    let page = Page::new(text);
    let mut search = Search { page: &page, spans, masked_to: 0, secret_documents: OnceCell::new() };
    let mut name_end = 0;
    for (word, index) in words {
        // A name near the end of what is masked may have its value beyond it.
        if word.start < name_end || word.end + PEEK < search.masked_to {
            continue;
        }
        if index < DATA_TYPES.len() {
            search.after_data_type(word);
            continue;
        }
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        name_end = word.end + page.layout[word.end..].iter().take_while(|&&byte| is_in_name(byte)).count();
        let before = page.layout[..word.start].iter().rev().take(MAX_NAME_BYTES).take_while(|&&byte| is_in_name(byte));
        search.after_name((word.start - before.count()).max(name_end.saturating_sub(MAX_NAME_BYTES))..name_end);
    }
    search.dump_rows();
}

struct Search<'a> {
    page: &'a Page<'a>,
    spans: &'a mut Vec<Range<usize>>,
    masked_to: usize,
    secret_documents: OnceCell<SecretDocuments>,
}

/// A name, and how it is joined to its value.
#[derive(Clone, Copy)]
struct Label {
    name: Name,
    start: usize,
    joint: Joint,
}

impl Label {
    /// Whether a value that starts with `start` is a secret.
    fn covers(self, start: &[u8], is_quoted: bool) -> bool {
        match self.name {
            Name::Certain => true,
            Name::Token if self.joint == Joint::Argument => true,
            Name::Token => names::looks_like_token(start, is_quoted || self.joint == Joint::Equals),
            Name::Doubtful => names::looks_random(start),
            Name::Faint | Name::Header => names::looks_generated(start),
            Name::Data | Name::SecretData => false,
        }
    }
}

impl Search<'_> {
    fn mask(&mut self, span: Range<usize>) {
        self.masked_to = self.masked_to.max(span.end);
        self.spans.push(span);
    }

    fn after_name(&mut self, span: Range<usize>) {
        let page = self.page;
        let Some((joint, mut value)) = joint::after(page, &span) else { return };
        let spelled = str::from_utf8(&page.text[span.clone()]).unwrap_or_default();
        let Some(mut name) = names::classify(spelled) else { return };
        if joint == Joint::Sentence {
            if matches!(name, Name::Data | Name::SecretData) {
                return;
            }
            name = Name::Faint;
        } else if name == Name::Data {
            if !self.secret_documents.get_or_init(|| SecretDocuments::of(&page.layout)).hold(span.start) {
                return;
            }
            name = Name::SecretData;
        }
        // A header such as `X-Auth-Token` is never the start of a sentence.
        let is_header = spelled.to_ascii_lowercase().ends_with("private-token") || spelled.starts_with(['x', 'X']);
        let joint = if name == Name::Token && joint == Joint::Colon && is_header { Joint::Equals } else { joint };
        let label = Label { name, start: span.start, joint };
        match joint {
            Joint::Matcher => self.compared_values(label, value),
            Joint::ValueField => {
                // A diff prints the field twice: as it was and as it is.
                for _ in 0..2 {
                    let end = self.value(Label { start: value, ..label }, value).unwrap_or(value);
                    let Some(next) = joint::value_field(page, end) else { break };
                    value = next;
                }
            }
            Joint::Sentence if self.page.ends_row(value) => {}
            _ => {
                self.value(label, value);
            }
        }
    }

    fn after_data_type(&mut self, span: Range<usize>) {
        let is_enclosed = span.start > 0 && b"(<".contains(&self.page.text[span.start - 1]);
        let label = Label { name: Name::SecretData, start: span.start, joint: Joint::Colon };
        self.value(label, span.start - usize::from(is_enclosed));
    }

    /// Masks the value at `at` if it is a secret, and returns where it ends.
    fn value(&mut self, label: Label, at: usize) -> Option<usize> {
        let page = self.page;
        let start = extent::skip_types(page, at);
        if page.ends_row(start) {
            return self.under_name(label);
        }
        if let Some(quote) = Quote::at(page, start) {
            return self.quoted(label, quote);
        }
        if b"([{".contains(&page.text[start]) {
            return self.bracketed(label, at, start);
        }
        let after_indicator = page.skip(start + 1, |byte| b"+-".contains(&byte) || byte.is_ascii_digit());
        if b"|>".contains(&page.text[start]) && page.peek(after_indicator).first().is_none_or(u8::is_ascii_whitespace) {
            return self.block(label, after_indicator);
        }
        self.word(label, start)
    }

    fn word(&mut self, label: Label, start: usize) -> Option<usize> {
        let page = self.page;
        let peeked = &page.peek(start)[..extent::word_length(page.peek(start))];
        if label.name == Name::SecretData || names::is_placeholder(peeked) {
            return None;
        }
        let mut end = start;
        let may_be_bytes = !matches!(label.name, Name::Faint | Name::Header);
        if let Some(length) = may_be_bytes.then(|| bytes::list_length(&page.text[start..])).flatten() {
            end += length;
        } else if !label.covers(peeked, false) || (names::is_path(peeked) && label.joint != Joint::Colon) {
            return None;
        }
        end = end.max(start + extent::word_length(&page.text[start..]));
        if label.name != Name::Certain {
            end -= page.text[start..end].iter().rev().take_while(|byte| b")]}>\\".contains(byte)).count();
        } else if label.joint == Joint::Colon && is_blank(page.layout[start - 1]) && page.starts_row(label.start) {
            // YAML needs no quotes around several words.
            end = end.max(page.row_from(start).content.end);
        }
        self.mask(start..end);
        Some(end)
    }

    fn quoted(&mut self, label: Label, quote: Quote) -> Option<usize> {
        let page = self.page;
        let after_triple = page.skip(quote.content, |byte| byte == b'"');
        if after_triple != quote.content + 1 && page.text.get(after_triple) == Some(&b'\n') {
            return self.rows_if_covered(label, quote.rows(page));
        }
        let peeked = page.peek(quote.content);
        let first_word = peeked.split(|byte| b"\"'`\\\n".contains(byte)).next().unwrap_or_default();
        if !label.covers(first_word.trim_ascii_end(), true) {
            return None;
        }
        let (content_end, end) = quote.close(page.text);
        self.mask(quote.content..content_end);
        Some(end)
    }

    /// `start` is the first bracket, and `at` the start of the type before it.
    fn bracketed(&mut self, label: Label, at: usize, start: usize) -> Option<usize> {
        let page = self.page;
        let inside = page.skip(start, |byte| b"([{".contains(&byte));
        if page.ends_row(inside) {
            let first = page.rows_after(inside).next()?;
            if label.name == Name::Header || self.covers_members(label, first.content.start) {
                return self.mask_rows(label, extent::rows_in_brackets(page, inside, inside - start).into_iter());
            }
            return None;
        }
        if page.peek(inside).first().is_some_and(|byte| b")]}".contains(byte)) || !self.covers_members(label, inside) {
            return None;
        }
        let end = match extent::close_brackets(page, start..page.text.len(), &mut 0) {
            // A password may itself start with a bracket.
            Some(end) if page.peek(end).first().is_some_and(|next| !b" \t\n,;:.\"'\\)]}".contains(next)) => {
                end + extent::word_length(&page.text[end..])
            }
            Some(end) => end,
            None => page.row_from(start).content.end,
        };
        self.mask(at..end);
        Some(end)
    }

    /// Whether a list or map whose first member is at `first` is a secret.
    fn covers_members(&self, label: Label, first: usize) -> bool {
        let start = extent::skip_types(self.page, first);
        let quote = Quote::at(self.page, start);
        let member = self.page.peek(quote.map_or(start, |quote| quote.content));
        let word = member.split(|byte| b" \n\"'`\\,:)]}".contains(byte)).next().unwrap_or_default();
        let is_key = member[word.len()..].iter().find(|byte| !b"\"\\".contains(byte)) == Some(&b':');
        let is_reference = ["name", "key", "secretKeyRef", "secretName", "valueFrom", "LocalObjectReference"]
            .iter()
            .any(|key| word.eq_ignore_ascii_case(key.as_bytes()));
        match label.name {
            Name::SecretData => true,
            Name::Header => false,
            Name::Certain => !(is_key && is_reference),
            _ if bytes::is_dump_row(member) || bytes::list_length(member).is_some() => true,
            _ => !is_key && (member.starts_with(b"\"\"\n") || label.covers(word, quote.is_some())),
        }
    }

    /// A YAML block, whose `|` or `>` ends at `at`.
    fn block(&mut self, label: Label, at: usize) -> Option<usize> {
        let page = self.page;
        if label.joint != Joint::Colon || label.name == Name::SecretData {
            None
        } else if matches!(label.name, Name::Faint | Name::Header) {
            page.ends_row(at).then(|| self.rows_if_covered(label, page.rows_under(label.start)))?
        } else if page.ends_row(at) {
            let next_row = page.rows_after(at).take(1);
            self.mask_rows(label, page.rows_under(label.start)).or_else(|| self.mask_rows(label, next_row))
        } else {
            // The rows of a message are joined into one.
            let rest = page.row_from(at).content;
            self.mask(rest.clone());
            Some(rest.end)
        }
    }

    /// The value of a name that ends its row.
    fn under_name(&mut self, label: Label) -> Option<usize> {
        let page = self.page;
        if let Some(first) = page.rows_under(label.start).next() {
            let is_map = extent::key_length(page, &first).is_some();
            if is_map && label.name == Name::Certain {
                let value = joint::value_field(page, first.start).filter(|&value| !page.ends_row(value))?;
                return self.value(Label { start: first.content.start, ..label }, value);
            }
            if is_map != (label.name == Name::SecretData) {
                return None;
            }
            return self.rows_if_covered(label, page.rows_under(label.start));
        }
        let next = page.rows_after(label.start).next()?;
        let content = &page.text[next.content.clone()];
        let is_lone_value = names::looks_random(content) && extent::key_length(page, &next).is_none();
        (is_lone_value && label.covers(content, false)).then(|| self.mask_rows(label, std::iter::once(next)))?
    }

    fn rows_if_covered(&mut self, label: Label, rows: impl Iterator<Item = Row>) -> Option<usize> {
        let mut rows = rows.peekable();
        let is_covered = label.name == Name::Header || self.covers_members(label, rows.peek()?.content.start);
        is_covered.then(|| self.mask_rows(label, rows))?
    }

    /// Masks each row by itself, so that the shape of a diff stays. The keys of a Secret's data stay too.
    fn mask_rows(&mut self, label: Label, rows: impl Iterator<Item = Row>) -> Option<usize> {
        let (mut end, mut key_indent) = (None, None);
        for row in rows {
            let has_key = label.name == Name::SecretData && row.indent <= *key_indent.get_or_insert(row.indent);
            let key = has_key.then(|| extent::key_length(self.page, &row)).flatten().unwrap_or(0);
            let value = row.content.start + key..row.content.end;
            if !self.page.text[value.clone()].iter().all(|byte| b"()[]{},\"|- ".contains(byte)) {
                let comma = usize::from(self.page.text[value.end - 1] == b',');
                self.mask(value.start..value.end - comma);
            }
            self.masked_to = self.masked_to.max(row.end);
            end = Some(row.end);
        }
        end
    }

    /// What Gomega prints under `Value for field 'Password' failed to satisfy matcher.`
    fn compared_values(&mut self, label: Label, at: usize) {
        let page = self.page;
        if !page.ends_row(at) {
            return;
        }
        for row in page.rows_after(at).take(4) {
            let start = extent::skip_types(page, row.content.start).min(row.content.end);
            if start > row.content.start && label.covers(&page.text[start..row.content.end], true) {
                self.mask(start..row.content.end);
            }
        }
    }

    /// A hunk of a diff may show bytes without their name, so beside a secret no hex dump is shown.
    fn dump_rows(&mut self) {
        let page = self.page;
        if self.masked_to > 0 {
            let rows = page.rows_after(0).map(|row| row.content);
            self.spans.extend(rows.filter(|row| bytes::is_dump_row(&page.text[row.clone()])));
        }
    }
}
