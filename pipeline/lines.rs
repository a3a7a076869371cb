//! Cuts a byte stream into chunks of whole lines: all of an input for `scan`, or the next of a file that may grow.
//!
//! Bytes are read straight into one reused buffer, and only the end of each read is searched for a
//! line end. The buffer never holds more than the longest line and one read.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use flakewatch_parsers::MAX_LINE_BYTES;
use memchr::{memchr, memchr2, memrchr};

/// Small enough to stay in the CPU's cache between the read and the match.
const READ_BYTES: usize = 256 << 10;
/// Smaller, because the sidecar has all the alerts of one chunk in memory at once.
const FOLLOWED_READ_BYTES: usize = 8 << 10;
/// What is left of a line that is too long, with its line end.
const CUT_LINE_BYTES: usize = MAX_LINE_BYTES + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineEnds {
    /// LF or CRLF, until a line that is too long turns out to hold CRs.
    LineFeed,
    /// LF or CRLF, whatever comes.
    OnlyLineFeed,
    /// A bare CR ends a line too.
    CarriageReturn,
}

pub struct Chunk<'a> {
    /// Only the input's last line may lack its `\n`.
    pub lines: &'a [u8],
    /// How much was dropped from the end of the chunk's only line, which was too long.
    pub dropped_bytes: u64,
}

pub struct LineReader<'a> {
    reader: &'a mut dyn Read,
    ends: LineEnds,
    read_bytes: usize,
    buffer: &'a mut Vec<u8>,
    /// `buffer[start..end]` has been read and not yet handed out.
    start: usize,
    end: usize,
    /// How reading ended, kept until the bytes before that have been handed out.
    ending: Option<io::Result<()>>,
}

/// What the buffer begins with.
enum Split {
    /// This many bytes of whole lines.
    Lines(usize),
    /// What is left of a line that was too long.
    CutLine { dropped_bytes: u64 },
    /// All that remained of the input, with no line end. It may be nothing.
    Rest,
}

impl<'a> LineReader<'a> {
    pub fn new(reader: &'a mut dyn Read, ends: LineEnds, buffer: &'a mut Vec<u8>) -> Self {
        LineReader { reader, ends, read_bytes: READ_BYTES, buffer, start: 0, end: 0, ending: None }
    }

    /// Makes chunks smaller.
    pub fn reading_at_most(self, read_bytes: usize) -> Self {
        LineReader { read_bytes, ..self }
    }

    pub fn next_chunk(&mut self) -> io::Result<Option<Chunk<'_>>> {
        let (length, dropped_bytes) = match self.split(&mut |_| {}) {
            Split::Lines(length) => (length, 0),
            Split::CutLine { dropped_bytes } => (CUT_LINE_BYTES, dropped_bytes),
            Split::Rest if self.end > 0 => (self.end, 0),
            Split::Rest => return self.ending.replace(Ok(())).unwrap_or(Ok(())).map(|()| None),
        };
        Ok(Some(Chunk { lines: &self.buffer[..length], dropped_bytes }))
    }

    /// Gives away the buffer, which begins with the last chunk, and goes on in `spare`.
    pub fn swap_buffer(&mut self, mut spare: Vec<u8>) -> Vec<u8> {
        let rest = &self.buffer[self.start..self.end];
        spare.resize(spare.len().max(rest.len()), 0);
        spare[..rest.len()].copy_from_slice(rest);
        (self.start, self.end) = (0, rest.len());
        std::mem::replace(self.buffer, spare)
    }

    /// Reads until the buffer holds a line end. `on_long_line` is shown all of a line that is cut, piece by piece.
    fn split(&mut self, on_long_line: &mut dyn FnMut(&[u8])) -> Split {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let mut searched = 0;
        loop {
            if self.ends == LineEnds::CarriageReturn {
                self.translate_returns(searched);
            }
            if let Some(at) = memrchr(b'\n', &self.buffer[searched..self.end]) {
                self.start = searched + at + 1;
                return Split::Lines(self.start);
            }
            if self.end > MAX_LINE_BYTES {
                // Megabytes of CRs and no LF are many lines, whatever the file began with.
                if self.ends != LineEnds::LineFeed || memchr(b'\r', &self.buffer[..MAX_LINE_BYTES]).is_none() {
                    return self.cut_long_line(on_long_line);
                }
                (self.ends, searched) = (LineEnds::CarriageReturn, 0);
                continue;
            }
            // The last byte is looked at again: whether a CR is bare depends on what follows.
            searched = self.end.saturating_sub(1);
            let count = self.read_at(self.end, self.read_bytes.min(CUT_LINE_BYTES - self.end));
            if count == 0 {
                self.start = self.end;
                return Split::Rest;
            }
            self.end += count;
        }
    }

    /// Returns 0 once the input has ended or failed.
    fn read_at(&mut self, at: usize, limit: usize) -> usize {
        if self.buffer.len() < at + limit {
            self.buffer.resize(at + limit, 0);
        }
        while self.ending.is_none() {
            match self.reader.read(&mut self.buffer[at..at + limit]) {
                Ok(0) => self.ending = Some(Ok(())),
                Ok(count) => return count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.ending = Some(Err(error)),
            }
        }
        0
    }

    fn translate_returns(&mut self, mut from: usize) {
        while let Some(at) = memchr(b'\r', &self.buffer[from..self.end]) {
            from += at + 1;
            if from < self.end && self.buffer[from] != b'\n' {
                self.buffer[from - 1] = b'\n';
            }
        }
    }

    /// Reads on to the end of a line that is too long. A line end takes the place of its first byte past the limit.
    fn cut_long_line(&mut self, on_long_line: &mut dyn FnMut(&[u8])) -> Split {
        on_long_line(&self.buffer[..CUT_LINE_BYTES]);
        self.buffer[MAX_LINE_BYTES] = b'\n';
        let other_end = if self.ends == LineEnds::CarriageReturn { b'\r' } else { b'\n' };
        let mut dropped_bytes = 1;
        loop {
            let count = self.read_at(CUT_LINE_BYTES, self.read_bytes);
            let piece = &self.buffer[CUT_LINE_BYTES..CUT_LINE_BYTES + count];
            let line_end = memchr2(b'\n', other_end, piece);
            let in_line = line_end.map_or(count, |at| at + 1);
            on_long_line(&piece[..in_line]);
            dropped_bytes += line_end.unwrap_or(count) as u64;
            if line_end.is_some() || count == 0 {
                (self.start, self.end) = (CUT_LINE_BYTES + in_line, CUT_LINE_BYTES + count);
                return Split::CutLine { dropped_bytes };
            }
        }
    }
}

/// One chunk of a file that may still grow. Nothing is kept from one fill to the next, so many files can share it.
#[derive(Default)]
pub struct FollowedChunk {
    buffer: Vec<u8>,
    length: usize,
    surplus: Range<usize>,
    /// How many more bytes of the file it stands for than it holds, since its line was too long or it is a hole.
    pub skipped_bytes: u64,
    /// The file has no more for now.
    pub is_last: bool,
}

impl FollowedChunk {
    pub fn lines(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// What was read beyond the chunk, and must be given to the next fill again.
    pub fn surplus(&self) -> &[u8] {
        &self.buffer[self.surplus.clone()]
    }

    /// A last line with no line end is left for later, unless `is_final`. `on_taken` is shown exactly the bytes that
    /// the chunk stands for, as they are in the file.
    pub fn fill(&mut self, file: &mut dyn Read, is_final: bool, on_taken: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        (self.length, self.surplus, self.skipped_bytes) = (0, 0..0, 0);
        // One long line must not cost its memory for good.
        self.buffer.truncate(2 * FOLLOWED_READ_BYTES);
        self.buffer.shrink_to(2 * FOLLOWED_READ_BYTES);
        let mut reader =
            LineReader::new(file, LineEnds::OnlyLineFeed, &mut self.buffer).reading_at_most(FOLLOWED_READ_BYTES);
        // A short read does not yet show that the end is reached.
        while reader.end < FOLLOWED_READ_BYTES && reader.ending.is_none() {
            reader.end += reader.read_at(reader.end, FOLLOWED_READ_BYTES - reader.end);
        }
        // A writer that keeps its offset after a truncation leaves a hole, which reads as NULs and is no part of a line.
        let hole = reader.buffer[..reader.end].iter().take_while(|byte| **byte == 0).count();
        if hole > 0 {
            on_taken(&reader.buffer[..hole]);
            (self.surplus, self.skipped_bytes, self.is_last) = (hole..reader.end, hole as u64, false);
            return Ok(());
        }
        let mut long_line_bytes = 0;
        let split = reader.split(&mut |piece| {
            long_line_bytes += piece.len() as u64;
            on_taken(piece);
        });
        let LineReader { start, end, ending, .. } = reader;
        self.is_last = ending.transpose()?.is_some();
        let length = match split {
            Split::CutLine { .. } => {
                (self.length, self.surplus) = (CUT_LINE_BYTES, start..end);
                self.skipped_bytes = long_line_bytes - CUT_LINE_BYTES as u64;
                return Ok(());
            }
            _ if self.is_last && is_final => end,
            Split::Lines(length) => length,
            Split::Rest => 0,
        };
        (self.length, self.surplus) = (length, length..end);
        on_taken(self.lines());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives at most `step` bytes at a time.
    struct Trickle<'a> {
        bytes: &'a [u8],
        step: usize,
    }

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let limit = buffer.len().min(self.step);
            self.bytes.read(&mut buffer[..limit])
        }
    }

    /// The text and the dropped bytes.
    fn read_all(bytes: &[u8], step: usize, ends: LineEnds) -> (Vec<u8>, u64) {
        let (mut trickle, mut buffer) = (Trickle { bytes, step }, Vec::new());
        let mut reader = LineReader::new(&mut trickle, ends, &mut buffer);
        let (mut text, mut dropped) = (Vec::new(), 0);
        while let Some(chunk) = reader.next_chunk().unwrap() {
            assert!(text.is_empty() || text.ends_with(b"\n"), "a chunk ended inside a line");
            text.extend(chunk.lines);
            dropped += chunk.dropped_bytes;
        }
        assert!(buffer.len() <= MAX_LINE_BYTES + 1 + READ_BYTES);
        (text, dropped)
    }

    #[test]
    fn the_size_of_reads_does_not_change_the_lines() {
        let text = b"one\r\ntwo\rthree\n\n\r\rlast";
        for step in 1..=text.len() {
            assert_eq!(read_all(text, step, LineEnds::LineFeed).0, text);
            assert_eq!(read_all(text, step, LineEnds::CarriageReturn).0, b"one\r\ntwo\nthree\n\n\n\nlast");
        }
    }

    #[test]
    fn only_a_line_past_the_limit_is_cut() {
        let line = |length| vec![b'x'; length];
        for excess in [0, 1, 2, READ_BYTES + 1, 3 * READ_BYTES] {
            let text = [b"first\n", &*line(MAX_LINE_BYTES + excess), b"\nnext\nlast"].concat();
            let (read, dropped) = read_all(&text, 50_000, LineEnds::LineFeed);
            assert!(read == [b"first\n", &*line(MAX_LINE_BYTES), b"\nnext\nlast"].concat(), "{excess} bytes too long");
            assert_eq!(dropped, excess as u64);
        }
        assert_eq!(read_all(&line(MAX_LINE_BYTES + 9), 50_000, LineEnds::LineFeed).1, 9);
    }

    #[test]
    fn carriage_returns_that_start_late_lose_nothing() {
        let text = [&b"header\n"[..], &b"a line of some length\r".repeat(300_000)].concat();
        let (read, dropped) = read_all(&text, usize::MAX, LineEnds::LineFeed);
        assert_eq!((memchr::memchr_iter(b'\n', &read).count(), dropped), (300_000, 0));
    }

    /// The lines of a followed file, and how many of its bytes they stand for.
    fn follow(bytes: &[u8], is_final: bool) -> (Vec<u8>, usize) {
        let (mut chunk, mut lines, mut taken) = (FollowedChunk::default(), Vec::new(), Vec::new());
        let mut offset = 0;
        while !chunk.is_last {
            let mut file = Trickle { bytes: &bytes[offset..], step: 3000 };
            chunk.fill(&mut file, is_final, &mut |piece| taken.extend_from_slice(piece)).unwrap();
            lines.extend_from_slice(chunk.lines());
            offset += chunk.lines().len() + chunk.skipped_bytes as usize;
            assert!([chunk.surplus(), file.bytes].concat() == bytes[offset..], "bytes are lost after {offset}");
        }
        assert!(taken == bytes[..offset], "other bytes were shown than the file has");
        (lines, offset)
    }

    #[test]
    fn half_a_line_of_a_followed_file_waits_until_the_file_is_final() {
        for (whole_lines, half_line) in [(0, 1), (1, 0), (1, 5), (5000, 5), (3, 3 * FOLLOWED_READ_BYTES)] {
            let lines = b"one\rline\r\n".repeat(whole_lines);
            let text = [lines.clone(), vec![b'x'; half_line]].concat();
            assert!(follow(&text, false) == (lines.clone(), lines.len()), "{whole_lines} and {half_line}");
            assert!(follow(&text, true) == (text.clone(), text.len()), "{whole_lines} and {half_line}");
        }
    }

    #[test]
    fn a_hole_is_no_part_of_the_line_after_it() {
        for length in [1, FOLLOWED_READ_BYTES, MAX_LINE_BYTES + 9] {
            let text = [&vec![0; length][..], b"first\nnext\n"].concat();
            assert!(follow(&text, false) == (b"first\nnext\n".to_vec(), text.len()), "a hole of {length}");
        }
    }

    #[test]
    fn a_long_line_of_a_followed_file_is_cut_and_every_offset_stays_true() {
        let line = |length| [&b"\r"[..], &vec![b'x'; length - 1]].concat();
        let cut = [b"first\n", &*line(MAX_LINE_BYTES), b"\n"].concat();
        for excess in [1, 2, FOLLOWED_READ_BYTES + 1] {
            let unended = [b"first\n", &*line(MAX_LINE_BYTES + excess)].concat();
            assert!(follow(&unended, false) == (cut.clone(), unended.len()), "{excess} bytes too long");
            let text = [&unended[..], b"\nnext\n"].concat();
            assert!(follow(&text, false) == ([&cut[..], b"next\n"].concat(), text.len()), "{excess} bytes too long");
        }
    }
}
