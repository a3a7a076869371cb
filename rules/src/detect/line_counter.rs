//! Counts the lines that a reader has passed, for formats that are not read line by line.

use std::io::{self, BufRead, Read};

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

pub(super) struct LineCounter<R> {
    pub reader: R,
    pub line: u64,
}

impl<R: BufRead> Read for LineCounter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.line += count_lines(&buffer[..length]);
        Ok(length)
    }
}

impl<R: BufRead> BufRead for LineCounter<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        // The bytes are buffered already, so this reads nothing.
        if let Some(consumed) = (amount > 0).then(|| self.reader.fill_buf().ok()?.get(..amount)).flatten() {
            self.line += count_lines(consumed);
        }
        self.reader.consume(amount);
    }
}
