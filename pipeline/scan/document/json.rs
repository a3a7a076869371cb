//! Finds the objects in a JSON document by their braces alone, since the decoder reads what strict parsers refuse.

use std::io::{self, BufRead, Read};

use flakewatch_parsers::MAX_LINE_BYTES;
use memchr::{memchr_iter, memmem};

use super::Taker;

/// What has been read of one object, or of one line of other text.
#[derive(Default)]
struct Piece {
    printed: Vec<u8>,
    /// Without the blanks between its values.
    compact: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Record,
    /// It is the start of a list of Kubernetes objects, whose items follow.
    ListOpened,
    Text,
}

impl Piece {
    fn push(&mut self, byte: u8) -> Option<End> {
        self.printed.push(byte);
        if self.printed.len() > MAX_LINE_BYTES {
            return Some(End::Text);
        }
        if self.is_in_string {
            self.compact.push(byte);
            self.is_in_string = byte != b'"' || self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            return (byte == b'\n').then_some(End::Text);
        }
        if byte.is_ascii_whitespace() || (self.depth == 0 && byte == b',') {
            return (self.depth == 0 && byte == b'\n').then_some(End::Text);
        }
        self.compact.push(byte);
        match byte {
            b'{' => self.depth += 1,
            _ if self.depth == 0 => return Some(End::Text),
            b'}' => self.depth -= 1,
            b'"' => self.is_in_string = true,
            b'[' if self.depth == 1 && self.opens_list() => return Some(End::ListOpened),
            _ => {}
        }
        (self.depth == 0).then_some(End::Record)
    }

    fn opens_list(&self) -> bool {
        self.compact.ends_with(br#""items":["#) && memmem::find(&self.compact, br#""apiVersion":"#).is_some()
    }

    /// `None` at the end of `text`.
    fn read(text: &mut impl BufRead) -> io::Result<Option<(Piece, End)>> {
        let mut piece = Piece::default();
        for byte in text.by_ref().bytes() {
            if let Some(end) = piece.push(byte?) {
                if end == End::Text && !piece.printed.ends_with(b"\n") {
                    let room = MAX_LINE_BYTES.saturating_sub(piece.printed.len());
                    text.take(room as u64).read_until(b'\n', &mut piece.printed)?;
                }
                return Ok(Some((piece, end)));
            }
        }
        Ok((!piece.printed.is_empty()).then_some((piece, End::Text)))
    }
}

pub(super) fn read(mut text: impl BufRead, take: Taker<'_>) -> io::Result<()> {
    let mut line = 1 + skip_array_start(&mut text)?;
    // The rest of the line on which a record ends, or an array or a list starts, is no blank line.
    let mut is_in_line = true;
    while let Some((Piece { printed, mut compact, .. }, end)) = Piece::read(&mut text)? {
        let wants_more = match end {
            End::Record => {
                compact.push(b'\n');
                take(line, &compact)
            }
            End::ListOpened => true,
            End::Text => (is_in_line && compact.is_empty()) || take(line, &printed),
        };
        if !wants_more {
            break;
        }
        line += memchr_iter(b'\n', &printed).count() as u64;
        is_in_line = end != End::Text;
    }
    Ok(())
}

/// Returns how many lines were before the document.
fn skip_array_start(text: &mut impl BufRead) -> io::Result<u64> {
    let head = text.fill_buf()?;
    let blanks = head.len() - head.trim_ascii_start().len();
    let lines = memchr_iter(b'\n', &head[..blanks]).count();
    let length = blanks + usize::from(head.get(blanks) == Some(&b'['));
    text.consume(length);
    Ok(lines as u64)
}
