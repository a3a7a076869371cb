//! Reads whole lines from one plain or gzipped file, and notices when its bytes are no longer those read.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};

use flate2::Crc;
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use crate::lines::FollowedChunk;

/// Part of the checkpoint's format.
const MARK_BYTES: usize = 1024;

/// The part of one file that has been read. What has been read of a log is a series of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    /// The detector's offset of the file's first byte.
    pub start: u64,
    pub length: u64,
    pub inode: u64,
    /// CRC-32 of the first and of the last `MARK_BYTES` read.
    head: u32,
    tail: u32,
}

impl Segment {
    pub fn ends_by(&self, offset: u64) -> bool {
        self.start.checked_add(self.length).is_some_and(|end| end <= offset)
    }
}

/// How a file compares with a [`Segment`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    Same,
    /// It begins alike and ends early: a copy taken before the last lines were written.
    Shorter,
    Other,
}

pub struct FileReader {
    file: File,
    unpacker: Option<Unpacker>,
    marks: Marks,
    /// The compressed data broke off here.
    pub is_corrupt: bool,
}

/// How far a file has been read, and the bytes at both ends of that.
#[derive(Clone, Default)]
struct Marks {
    length: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Marks {
    fn extend(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.head.extend(&bytes[..bytes.len().min(MARK_BYTES - self.head.len())]);
        self.tail.drain(..(self.tail.len() + bytes.len()).saturating_sub(MARK_BYTES).min(self.tail.len()));
        self.tail.extend(&bytes[bytes.len().saturating_sub(MARK_BYTES)..]);
    }
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

impl FileReader {
    pub fn new(file: File, is_compressed: bool) -> io::Result<FileReader> {
        let unpacker = if is_compressed { Some(Unpacker::new(file.try_clone()?)) } else { None };
        Ok(FileReader { file, unpacker, marks: Marks::default(), is_corrupt: false })
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    pub fn position(&self) -> u64 {
        self.marks.length
    }

    /// A compressed file has all the bytes that it will ever have.
    pub fn is_compressed(&self) -> bool {
        self.unpacker.is_some()
    }

    pub fn segment(&self, start: u64) -> io::Result<Segment> {
        let Marks { length, head, tail } = &self.marks;
        Ok(Segment {
            start,
            length: *length,
            inode: self.metadata()?.ino(),
            head: checksum(head),
            tail: checksum(tail),
        })
    }

    /// Moves a new reader to the end of `segment`, if this file is that segment.
    pub fn seek_past(&mut self, segment: &Segment) -> io::Result<Likeness> {
        let head_length = segment.length.min(MARK_BYTES as u64);
        self.seek(head_length)?;
        if self.position() != head_length || checksum(&self.marks.head) != segment.head {
            return Ok(Likeness::Other);
        }
        self.seek(segment.length)?;
        Ok(match self.position() == segment.length {
            true if checksum(&self.marks.tail) == segment.tail => Likeness::Same,
            true => Likeness::Other,
            false => Likeness::Shorter,
        })
    }

    /// Moves forward to `position`, or stops short of it if the file does.
    pub fn seek(&mut self, position: u64) -> io::Result<()> {
        let mut bytes = Vec::new();
        while self.position() < position {
            if self.unpacker.is_none() && self.marks.head.len() == MARK_BYTES {
                self.marks.length = self.position().max(position.saturating_sub(MARK_BYTES as u64));
            }
            let count = (position - self.position()).min(MARK_BYTES as u64);
            bytes.clear();
            match &mut self.unpacker {
                Some(unpacker) => unpacker.take(count).read_to_end(&mut bytes)?,
                None => at(&self.file, self.marks.length)?.take(count).read_to_end(&mut bytes)?,
            };
            if bytes.is_empty() {
                break;
            }
            self.marks.extend(&bytes);
        }
        Ok(())
    }

    /// Fills `chunk` from the next `limit` bytes at most. A last line with no newline is left for later
    /// unless `is_final`. Gives false, and does not move, if the file was truncated or rewritten.
    pub fn read(&mut self, chunk: &mut FollowedChunk, limit: u64, is_final: bool) -> io::Result<bool> {
        let mut marks = self.marks.clone();
        let mut extend_marks = |bytes: &[u8]| marks.extend(bytes);
        match &mut self.unpacker {
            Some(unpacker) => {
                let mut input = UntilCorrupt { unpacker, is_corrupt: &mut self.is_corrupt }.take(limit);
                chunk.fill(&mut input, true, &mut extend_marks)?;
                unpacker.put_back(chunk.surplus());
            }
            None => {
                chunk.fill(&mut at(&self.file, self.marks.length)?.take(limit), is_final, &mut extend_marks)?;
                // Checked after the read, so that a truncation during it is seen too.
                let Marks { length, head, tail } = &self.marks;
                if !(self.holds(head, 0)? && self.holds(tail, length - tail.len() as u64)?) {
                    return Ok(false);
                }
            }
        }
        self.marks = marks;
        Ok(true)
    }

    fn holds(&self, bytes: &[u8], position: u64) -> io::Result<bool> {
        let found = &mut [0; MARK_BYTES][..bytes.len()];
        match self.file.read_exact_at(found, position) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
            result => result.map(|()| found == bytes),
        }
    }
}

fn at(mut file: &File, position: u64) -> io::Result<&File> {
    file.seek(SeekFrom::Start(position)).map(|_| file)
}

pub fn is_corruption(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
}

/// The text of a gzipped file. It cannot seek, so what was read too early is put back.
struct Unpacker {
    unread: VecDeque<u8>,
    decoder: MultiGzDecoder<File>,
}

impl Unpacker {
    fn new(file: File) -> Unpacker {
        Unpacker { unread: VecDeque::new(), decoder: MultiGzDecoder::new(file) }
    }

    fn put_back(&mut self, bytes: &[u8]) {
        self.unread.extend(bytes);
        self.unread.rotate_right(bytes.len());
    }
}

impl Read for Unpacker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() { self.decoder.read(buffer) } else { self.unread.read(buffer) }
    }
}

/// Ends where compressed data breaks off, so that the lines before are kept.
struct UntilCorrupt<'a> {
    unpacker: &'a mut Unpacker,
    is_corrupt: &'a mut bool,
}

impl Read for UntilCorrupt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if *self.is_corrupt {
            return Ok(0);
        }
        match self.unpacker.read(buffer) {
            Err(error) if is_corruption(&error) => {
                *self.is_corrupt = true;
                Ok(0)
            }
            result => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    fn reader_of(bytes: &[u8], is_compressed: bool) -> FileReader {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        file.rewind().unwrap();
        FileReader::new(file, is_compressed).unwrap()
    }

    fn read_all(reader: &mut FileReader) -> Vec<u8> {
        let (mut chunk, mut text) = (FollowedChunk::default(), Vec::new());
        while !chunk.is_last {
            assert!(reader.read(&mut chunk, u64::MAX, true).unwrap());
            text.extend(chunk.lines());
        }
        text
    }

    fn numbered_lines() -> Vec<u8> {
        (0..20_000).flat_map(|number| format!("line {number}\n").into_bytes()).collect()
    }

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(text).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn a_segment_has_the_checksums_of_both_ends_whether_the_file_is_compressed_or_not() {
        let text = numbered_lines();
        for mut reader in [reader_of(&text, false), reader_of(&gzip(&text), true)] {
            assert!(read_all(&mut reader) == text);
            let Segment { length, head, tail, .. } = reader.segment(0).unwrap();
            assert_eq!(length, text.len() as u64);
            assert_eq!((head, tail), (checksum(&text[..1024]), checksum(&text[text.len() - 1024..])));
        }
    }

    #[test]
    fn the_lines_before_a_break_in_compressed_data_are_kept() {
        let text = numbered_lines();
        let packed = gzip(&text);
        let mut reader = reader_of(&packed[..packed.len() / 2], true);
        let read = read_all(&mut reader);
        assert!(reader.is_corrupt && read.len() > text.len() / 3 && text.starts_with(&read));
    }
}
