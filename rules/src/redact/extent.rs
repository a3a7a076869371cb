//! Finds where a value ends: a word, a quoted string, a list or map in brackets, or the rows under a name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::bytes;
use super::page::{Page, Row};

/// What fmt, spew, Gomega and go-cmp print between a name and its value.
static TYPES: LazyLock<Regex> = LazyLock::new(|| {
    let regex = concat!(
        // spew: `(string) (len=16) `, `(*string)(0xc000012345)(`, `<*>`.
        r"^(?:\((?:\(?len=[\w =]+|0x[0-9a-f]+|\**(?:string|u?int\d*|bool|interface \{\}|(?:\[\d*\]|map\[|\w+\.)[\w.*\[\] {}]+))\) ?",
        // Gomega: `<string>`, `<[]uint8 | len:16, cap:16>: `.
        r"|<(?:\*|string|[\w.*\[\] {}]*[.\]*][\w.*\[\] {}]*(?: \| [\w:, ]+)?)>(?:: )?)*",
        // The type of a literal or a conversion: `[]uint8{`, `string(`, `&v1.Token{`, `bytes.Join(`, `map[`.
        r#"(?:&?(?:(?:\[\d*\]|map\[\w+\])(?:interface \{\}|[\w.*\[\]])+|string|[a-z]\w*\.[A-Z]\w*)[{(]|&\w+\{|map\[|&\\*"|b['"])?"#,
    );
    RegexBuilder::new(regex).unicode(false).build().expect("a tested regex")
});

/// Where the value starts, if types are printed at `at`.
pub(super) fn skip_types(page: &Page<'_>, at: usize) -> usize {
    let text = page.peek(at);
    let first_word = text.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    if matches!(text.first(), Some(b'"' | b'\\')) || !first_word.iter().any(|byte| b"([{<\"'".contains(byte)) {
        return at;
    }
    let types = TYPES.find(text).map_or(&[][..], |found| found.as_bytes());
    // The bracket or quote that ends a type belongs to the value, with the backslashes before it.
    let opener = usize::from(types.last().is_some_and(|last| b"{([\"'".contains(last)));
    let backslashes = types.iter().rev().skip(opener).take_while(|&&byte| byte == b'\\').count();
    at + types.len() - opener - backslashes
}

#[derive(Clone, Copy)]
pub(super) struct Quote {
    mark: u8,
    /// Each round of escaping doubles these and adds one.
    backslashes: usize,
    pub content: usize,
}

impl Quote {
    pub fn at(page: &Page<'_>, at: usize) -> Option<Quote> {
        let mark_at = page.skip(at, |byte| byte == b'\\');
        let mark = *page.text.get(mark_at).filter(|byte| b"\"'`".contains(byte))?;
        Some(Quote { mark, backslashes: mark_at - at, content: mark_at + 1 })
    }

    /// Where the content ends and where the closing quote does. A string that is cut off ends with its line.
    pub fn close(self, text: &[u8]) -> (usize, usize) {
        let (mut backslashes, mut at) = (0, self.content);
        while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n') {
            let is_unescaped = backslashes % (2 * self.backslashes + 2) == self.backslashes;
            // A decoded line has lost its escapes, so a quote that text follows is part of the value.
            let text_follows = text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
            if byte == self.mark && (is_unescaped || backslashes < self.backslashes) && !text_follows {
                return (at - backslashes.min(self.backslashes), at + 1);
            }
            backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
            at += 1;
        }
        (at, at)
    }

    /// The rows of a string whose opening quote ends its row, up to the one that starts with the closing quote.
    pub fn rows(self, page: &Page<'_>) -> impl Iterator<Item = Row> {
        page.rows_after(self.content).take_while(move |row| page.text[row.content.start] != self.mark)
    }
}

/// The length of the unquoted value that starts `text`. Punctuation ends it unless more of a password follows.
pub(super) fn word_length(text: &[u8]) -> usize {
    let is_boundary = |at: usize| {
        let after = &text[at + 1..];
        let name =
            after.iter().take(64).take_while(|byte| byte.is_ascii_alphanumeric() || b"_.- ".contains(byte)).count();
        // A connection string has names such as `User Id`.
        let is_capitalised = after.first().is_some_and(u8::is_ascii_uppercase);
        let starts_pair =
            matches!(after.get(name), Some(b'=' | b':')) && (is_capitalised || !after[..name].contains(&b' '));
        match text[at] {
            b'"' | b'\'' => !after.first().is_some_and(u8::is_ascii_alphanumeric),
            b',' | b';' | b'&' => {
                at == 0 || starts_pair || after.first().is_none_or(|next| b" \t\n\"'\\&)]}".contains(next))
            }
            byte => byte.is_ascii_whitespace(),
        }
    };
    (0..text.len()).find(|&at| is_boundary(at)).unwrap_or(text.len())
}

/// Follows brackets through `range` from `depth`, and returns the place after the one that closes the last.
pub(super) fn close_brackets(page: &Page<'_>, range: Range<usize>, depth: &mut usize) -> Option<usize> {
    let text = &page.text[..range.end];
    let mut at = range.start;
    while at < text.len() && page.layout[at] != b'\n' {
        match text[at] {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' if *depth <= 1 => return Some(at + 1),
            b')' | b']' | b'}' => *depth -= 1,
            b'"' | b'\\' | b'`' => {
                if let Some(quote) = Quote::at(page, at) {
                    at = quote.close(text).1;
                    continue;
                }
            }
            _ => {}
        }
        at += 1;
    }
    None
}

/// The rows inside `depth` brackets that end the row at `at`. A diff may leave out the row that closes them.
pub(super) fn rows_in_brackets(page: &Page<'_>, at: usize, mut depth: usize) -> Vec<Row> {
    let parent = page.row_around(at);
    let mut rows = Vec::new();
    for row in page.rows_after(parent.end).take_while(|row| row.indent >= parent.indent) {
        let content = &page.text[row.content.clone()];
        // Text is printed raw in a hex dump and between triple quotes, so only a row that is not nested can close.
        let is_nested = row.indent > parent.indent;
        if !is_nested && b")]}".contains(&content[0]) {
            break;
        }
        let is_last = !bytes::is_dump_row(content)
            && close_brackets(page, row.content.clone(), &mut depth).is_some()
            && !is_nested;
        rows.push(row);
        if is_last {
            break;
        }
    }
    rows
}

/// The length of the key and colon that start a row of a map.
pub(super) fn key_length(page: &Page<'_>, row: &Row) -> Option<usize> {
    let start = skip_types(page, row.content.start);
    let is_in_key = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-/\"\\".contains(&byte);
    let colon = page.skip(start, is_in_key);
    let is_key = colon > start && matches!(page.peek(colon), [b':'] | [b':', b' ' | b'\t' | b'\n', ..]);
    is_key.then(|| page.skip_blanks(colon + 1).min(row.content.end) - row.content.start)
}
