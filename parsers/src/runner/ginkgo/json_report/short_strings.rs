//! Cuts long strings out of JSON as it is read, since serde_json holds each whole.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use crate::block::Position;
use crate::runner::report_text::ReportText;

pub(super) const MAX_STRING_BYTES: usize = 128 << 10;
/// `\u003c` is the longest escape.
pub(super) const MAX_ESCAPE_BYTES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    InString,
    AfterBackslash,
    /// With the number of digits still to come.
    InUnicodeEscape(u8),
}

pub(super) struct ShortStrings<'a, R> {
    text: ReportText<R>,
    /// How far the text has been read.
    position: &'a Cell<Position>,
    cutter: Cutter,
}

impl<'a, R: Read> ShortStrings<'a, R> {
    pub fn new(text: ReportText<R>, position: &'a Cell<Position>) -> Self {
        ShortStrings { text, position, cutter: Cutter { state: State::Outside, string_bytes: 0, is_cutting: false } }
    }
}

struct Cutter {
    state: State,
    string_bytes: usize,
    is_cutting: bool,
}

impl Cutter {
    fn keeps(&mut self, byte: u8) -> bool {
        let starts_character = self.state == State::InString && byte & 0xc0 != 0x80;
        self.is_cutting |= starts_character && self.string_bytes >= MAX_STRING_BYTES;
        self.string_bytes += 1;
        self.state = match (self.state, byte) {
            (State::Outside, b'"') => State::InString,
            (State::Outside, _) | (State::InString, b'"') => State::Outside,
            (State::InString, b'\\') => State::AfterBackslash,
            (State::AfterBackslash, b'u') => State::InUnicodeEscape(4),
            (State::InUnicodeEscape(digits @ 2..), _) => State::InUnicodeEscape(digits - 1),
            _ => State::InString,
        };
        if self.state == State::Outside {
            (self.string_bytes, self.is_cutting) = (0, false);
        }
        !self.is_cutting
    }
}

impl<R: Read> Read for ShortStrings<'_, R> {
    /// Stops after each brace, so that a buffer above it does not put the position ahead of the parser.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = 0;
        while length == 0 {
            let ahead = self.text.fill_buf()?;
            let ahead = &ahead[..ahead.len().min(buffer.len())];
            let piece = &ahead[..memchr::memchr2(b'{', b'}', ahead).map_or(ahead.len(), |at| at + 1)];
            if piece.is_empty() {
                break;
            }
            for &byte in piece.iter().filter(|&&byte| self.cutter.keeps(byte)) {
                buffer[length] = byte;
                length += 1;
            }
            let consumed = piece.len();
            self.text.consume(consumed);
        }
        self.position.set(self.text.position());
        Ok(length)
    }
}
