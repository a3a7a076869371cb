//! Text as rows with indentation, which is what delimits values in YAML and in Go's dumps.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr_iter, memrchr};

/// How far to look at something that may turn out to be no secret. This keeps the search linear.
pub(super) const PEEK: usize = 256;
/// go-cmp prints these in place of spaces in some builds.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

pub(super) struct Page<'a> {
    pub text: &'a [u8],
    /// `text` with escaped line breaks and tabs made real, and padded so that nothing moves.
    pub layout: Cow<'a, [u8]>,
}

/// A row's content, without its indentation, the mark of a diff or a list, and blanks at its end.
pub(super) struct Row {
    pub start: usize,
    pub content: Range<usize>,
    pub indent: usize,
    pub end: usize,
}

impl<'a> Page<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut layout = Cow::Borrowed(text);
        for at in memchr_iter(b'\\', text) {
            let real = match text.get(at + 1) {
                Some(b'n') => b'\n',
                Some(b't' | b'r') => b' ',
                _ => continue,
            };
            let backslashes = text[..=at].iter().rev().take_while(|&&byte| byte == b'\\').count();
            layout.to_mut()[at + 1 - backslashes..=at].fill(b' ');
            layout.to_mut()[at + 1] = real;
        }
        Page { text, layout }
    }

    pub fn peek(&self, at: usize) -> &[u8] {
        &self.layout[at..self.layout.len().min(at + PEEK)]
    }

    /// The first place from `at` whose byte is not one to skip, looking no further than [`PEEK`].
    pub fn skip(&self, at: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
        at + self.peek(at).iter().take_while(|&&byte| is_skipped(byte)).count()
    }

    pub fn skip_blanks(&self, at: usize) -> usize {
        self.skip(at, is_blank)
    }

    pub fn ends_row(&self, at: usize) -> bool {
        self.layout.get(self.skip_blanks(at)).is_none_or(|&byte| byte == b'\n')
    }

    pub fn starts_row(&self, at: usize) -> bool {
        let before = self.layout[..at].iter().rev().take(PEEK).find(|&&byte| !is_blank(byte) && !b"+-".contains(&byte));
        before.is_none_or(|&byte| byte == b'\n')
    }

    pub fn row_around(&self, at: usize) -> Row {
        self.row_from(memrchr(b'\n', &self.layout[..at]).map_or(0, |newline| newline + 1))
    }

    pub fn row_from(&self, start: usize) -> Row {
        self.row_escaped(start, usize::MAX)
    }

    /// How many backslashes spell the line break at `at`.
    fn escapes_at(&self, at: usize) -> usize {
        let is_escaped = self.text.get(at) == Some(&b'n');
        if is_escaped { self.text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() } else { 0 }
    }

    /// A line break with more than `escapes` backslashes is part of a string in the row, and does not end it.
    fn row_escaped(&self, start: usize, escapes: usize) -> Row {
        let mut breaks = memchr_iter(b'\n', &self.layout[start..]).map(|length| start + length);
        let end = breaks.find(|&at| self.escapes_at(at) <= escapes).unwrap_or(self.layout.len());
        let (mut rest, mut indent) = (self.layout[start..end].trim_ascii_end(), 0);
        let content_end = start + rest.len();
        loop {
            rest = match rest {
                [b' ' | b'\t', rest @ ..] => rest,
                [b'+' | b'-', after @ ..]
                    if matches!(after, [b' ' | b'\t', ..]) || after.starts_with(NO_BREAK_SPACE) =>
                {
                    after
                }
                _ if rest.starts_with(NO_BREAK_SPACE) => &rest[NO_BREAK_SPACE.len()..],
                _ => break,
            };
            indent += 1;
        }
        Row { start, content: content_end - rest.len()..content_end, indent, end }
    }

    /// The rows that are not blank, after the one that `at` is in.
    pub fn rows_after(&self, at: usize) -> impl Iterator<Item = Row> {
        let first_end = self.row_from(at).end;
        let escapes = self.escapes_at(first_end);
        let row_after = move |end: usize| (end < self.layout.len()).then(|| self.row_escaped(end + 1, escapes));
        std::iter::successors(row_after(first_end), move |row| row_after(row.end)).filter(|row| !row.content.is_empty())
    }

    /// The rows that are nested under the name at `name`, which ends its row.
    pub fn rows_under(&self, name: usize) -> impl Iterator<Item = Row> {
        let parent = self.row_around(name);
        let margin = &self.layout[parent.start..name];
        let has_header = parent.content.start + 1 < name;
        let parent_indent = parent.indent;
        self.rows_after(parent.end).map_while(move |row| {
            // A logger puts its header before every row, with only the digits changing.
            let alike =
                |(ours, theirs): (&u8, &u8)| ours == theirs || (ours.is_ascii_digit() && theirs.is_ascii_digit());
            let line = &self.layout[row.start..row.end];
            if has_header && line.len() > margin.len() && margin.iter().zip(line).all(alike) {
                return Some(self.row_escaped(row.start + margin.len(), self.escapes_at(row.end)))
                    .filter(|row| row.indent > 0);
            }
            (row.indent > parent_indent).then_some(row)
        })
    }
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}
