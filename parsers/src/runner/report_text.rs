//! A report file's text, with the place that reading has reached. Unlike std's `BufReader` it can look ahead.

use std::io::{self, BufRead, Read};

use crate::block::Position;

const READ_BYTES: u64 = 32 << 10;

pub(crate) struct ReportText<R> {
    reader: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been consumed.
    start: usize,
    /// What went wrong in a read, kept until the bytes before it have been consumed.
    error: Option<io::Error>,
    offset: u64,
    line: u64,
}

impl<R: Read> ReportText<R> {
    pub fn new(reader: R) -> Self {
        ReportText { reader, buffer: Vec::new(), start: 0, error: None, offset: 0, line: 1 }
    }

    pub fn position(&self) -> Position {
        Position::in_file(self.offset, self.line)
    }

    /// What comes next: at least `count` bytes, unless the text ends before that.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.buffer.len() - self.start < count {
            self.buffer.drain(..std::mem::take(&mut self.start));
            if self.error.is_none() {
                self.error = self.reader.by_ref().take(READ_BYTES).read_to_end(&mut self.buffer).err();
            }
            if let Some(error) = self.error.take_if(|_| self.buffer.is_empty()) {
                return Err(error);
            }
        }
        Ok(&self.buffer[self.start..])
    }

    /// Consumes the text before `end`, or all of it, and shows it to `take` in pieces.
    pub fn pass_until(&mut self, end: &[u8], take: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        loop {
            let ahead = self.peek(end.len())?;
            let last_piece = memchr::memmem::find(ahead, end).or((ahead.len() < end.len()).then_some(ahead.len()));
            // The last bytes may be the start of `end`.
            let length = last_piece.unwrap_or_else(|| ahead.len() + 1 - end.len());
            take(&ahead[..length]);
            self.consume(length);
            if last_piece.is_some() {
                return Ok(());
            }
        }
    }
}

impl<R: Read> Read for ReportText<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

impl<R: Read> BufRead for ReportText<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, amount: usize) {
        let end = self.buffer.len().min(self.start + amount);
        self.line += self.buffer[self.start..end].iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.offset += (end - self.start) as u64;
        self.start = end;
    }
}
