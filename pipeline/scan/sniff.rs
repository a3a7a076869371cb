//! Tells what a file holds from its first bytes. Names say too little: CI systems rename and recompress artifacts.

use std::io::{self, Read};

use flakewatch_parsers::{is_binary_record, is_report_file};

use super::document::Syntax;
use crate::lines::LineEnds;

const HEAD_BYTES: u64 = 4096;
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gzip,
    Zstd,
    Zip,
    Tar,
    Utf16 {
        missing_bom: &'static [u8],
    },
    /// A runner's report on its tests, such as JUnit XML.
    Report,
    /// Records that do not come one a line.
    Document(Syntax),
    Records,
    Text(LineEnds),
    Unsupported(&'static str),
}

/// A reader whose first bytes have been looked at and are still to be read.
pub struct Peeked<R> {
    head: io::Cursor<Vec<u8>>,
    /// What went wrong while peeking, kept until the bytes before it have been read.
    error: Option<io::Error>,
    /// `None` once the end is known: a terminal would have to be told of it twice.
    rest: Option<R>,
}

impl<R: Read> Peeked<R> {
    pub fn new(mut reader: R) -> Self {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        let error = reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
        let rest = (head.len() as u64 == HEAD_BYTES).then_some(reader);
        if head.starts_with(UTF8_BOM) {
            head.drain(..UTF8_BOM.len());
        }
        Peeked { head: io::Cursor::new(head), error, rest }
    }

    pub fn kind(&self) -> Kind {
        kind_of(self.head.get_ref())
    }
}

impl<R: Read> Read for Peeked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if !buffer.is_empty() => match self.error.take() {
                Some(error) => Err(error),
                None => self.rest.as_mut().map_or(Ok(0), |rest| rest.read(buffer)),
            },
            count => Ok(count),
        }
    }
}

fn kind_of(head: &[u8]) -> Kind {
    const BINARY: Kind = Kind::Unsupported("it is a binary file");
    match head {
        [0x1f, 0x8b, ..] => Kind::Gzip,
        // The second form is a skippable frame, which parallel compressors put first.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Kind::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
        _ if matches!(head.get(257..264), Some(b"ustar\x000" | b"ustar  ")) => Kind::Tar,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Kind::Utf16 { missing_bom: b"" },
        [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]
        | [4, 0x22, 0x4d, 0x18, ..] => {
            Kind::Unsupported("it is compressed with xz, bzip2 or lz4; decompress it into `flakewatch scan -`")
        }
        [0x7f, b'E', b'L', b'F', ..] | [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => BINARY,
        [b'%', b'P', b'D', b'F', b'-', ..] => BINARY,
        _ if is_binary_record(head) => Kind::Records,
        _ if is_report_file(head) => Kind::Report,
        _ if is_utf16(head, u16::from_le_bytes) => Kind::Utf16 { missing_bom: b"\xff\xfe" },
        _ if is_utf16(head, u16::from_be_bytes) => Kind::Utf16 { missing_bom: b"\xfe\xff" },
        _ if is_binary(head) => BINARY,
        _ if head.contains(&b'\r') && !head.trim_ascii_end().contains(&b'\n') => Kind::Text(LineEnds::CarriageReturn),
        _ => Syntax::of(head).map_or(Kind::Text(LineEnds::LineFeed), Kind::Document),
    }
}

/// Whether nine in ten 16-bit units are ASCII text.
fn is_utf16(head: &[u8], unit: fn([u8; 2]) -> u16) -> bool {
    let (pairs, _) = head.as_chunks::<2>();
    let ascii = pairs.iter().filter(|pair| matches!(unit(**pair), 9..=13 | 27 | 32..=126)).count();
    ascii >= 4 && ascii * 10 >= pairs.len() * 9
}

/// Whether over a twentieth of the bytes are controls that no terminal output holds; in random data a tenth are.
/// A run of NULs counts as one byte, since truncating a log under its writer leaves a long one.
fn is_binary(head: &[u8]) -> bool {
    let bytes = head.chunk_by(|left, right| (*left, *right) == (0, 0)).map(|run| run[0]);
    let (all, odd) =
        bytes.fold((0, 0), |(all, odd), byte| (all + 1, odd + usize::from(matches!(byte, 0..=6 | 14..=26 | 28..=31))));
    odd >= 16 && odd * 20 > all
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: Kind = Kind::Text(LineEnds::LineFeed);

    #[test]
    fn text_with_stray_bytes_is_still_text() {
        assert_eq!(kind_of(b"key=\0\0 \xff\xfe\xc3(\n"), TEXT);
        assert_eq!(kind_of(&[&[0; 4000][..], b"after a truncation\n"].concat()), TEXT);
        assert_eq!(kind_of(&b"\x1b[1mbold\x1b[0m\x08\x07\n".repeat(100)), TEXT);
        assert_eq!(kind_of(b""), TEXT);
    }

    #[test]
    fn random_bytes_are_binary() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let head: Vec<u8> = b"data".iter().copied().chain((0..4000).map(|_| random.u8(..))).collect();
            assert!(matches!(kind_of(&head), Kind::Unsupported(_)));
        }
    }

    #[test]
    fn a_progress_bar_among_lines_does_not_change_the_line_ends() {
        assert_eq!(kind_of(b"start\n10%\r20%\rdone\n"), TEXT);
        assert_eq!(kind_of(b"one\rtwo\r\n"), Kind::Text(LineEnds::CarriageReturn));
    }
}
