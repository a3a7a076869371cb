//! Opens an input and peels off compression, archives and UTF-16, without writing to disk.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flakewatch_rules::printable;
use flate2::read::MultiGzDecoder;
use jiff::Timestamp;
use zip::ZipArchive;

use super::document::Syntax;
use super::inputs::Input;
use super::notices::Notice;
use super::progress::Progress;
use super::sniff::{Kind, Peeked};
use crate::lines::LineEnds;

/// Of compression and archives together. An archive can be made to contain itself.
const MAX_LAYERS: usize = 8;
/// For what must be whole in memory: a zip that is not a file of its own, and a file of binary records.
const MAX_HELD_BYTES: usize = 64 << 20;
const MAX_TAR_HEADER_BYTES: usize = 1 << 20;

/// A file, or a member of an archive.
pub struct Member {
    pub name: String,
    /// Places times that name no year.
    pub modified_ms: i64,
}

pub enum Content<'a> {
    Text(&'a mut dyn Read, LineEnds),
    Report(&'a mut dyn Read),
    Document(&'a mut dyn Read, Syntax),
    /// MessagePack or protobuf.
    Records(&'a [u8]),
}

pub trait Visitor {
    /// An error means that the member could not be read to its end.
    fn content(&mut self, member: &Member, content: Content<'_>) -> io::Result<()>;
    fn notice(&mut self, notice: Notice);
    fn wants_more(&self) -> bool;
}

/// What the layers so far have left to those inside them.
#[derive(Clone, Copy)]
struct Allowance {
    layers: usize,
    held_bytes: usize,
}

/// Shows `visitor` everything in `input`. What cannot be read becomes a notice, and the rest is still read.
pub fn visit(input: &Input, progress: &Progress, visitor: &mut dyn Visitor) {
    for file in std::iter::once(input).chain(&input.continued_in) {
        if visitor.wants_more()
            && let Err(error) = open(file, progress, visitor)
        {
            visitor.notice(Notice::unread(&file.name, &error));
        }
    }
}

fn open(input: &Input, progress: &Progress, visitor: &mut dyn Visitor) -> io::Result<()> {
    let allowance = Allowance { layers: MAX_LAYERS, held_bytes: MAX_HELD_BYTES };
    let member = |modified: SystemTime| Member {
        name: input.name.clone(),
        modified_ms: Timestamp::try_from(modified).unwrap_or_default().as_millisecond(),
    };
    let Some(path) = &input.path else {
        return peel(&member(SystemTime::now()), &mut progress.watch(io::stdin().lock()), allowance, visitor);
    };
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let member = member(metadata.modified().unwrap_or_else(|_| SystemTime::now()));
    let mut peeked = Peeked::new(progress.watch(&file));
    match peeked.kind() {
        Kind::Zip if metadata.is_file() => {
            zip_members(&member, BufReader::new(progress.watch(&file)), allowance, visitor)
        }
        kind => peel_kind(&member, kind, &mut peeked, allowance, visitor),
    }
}

fn peel(member: &Member, reader: &mut dyn Read, allowance: Allowance, visitor: &mut dyn Visitor) -> io::Result<()> {
    let Some(layers) = allowance.layers.checked_sub(1) else {
        return Err(io::Error::other(format!(
            "it lies under more than {MAX_LAYERS} layers of archives and compression"
        )));
    };
    let mut peeked = Peeked::new(reader);
    peel_kind(member, peeked.kind(), &mut peeked, Allowance { layers, ..allowance }, visitor)
}

fn peel_kind(
    member: &Member,
    kind: Kind,
    reader: &mut dyn Read,
    allowance: Allowance,
    visitor: &mut dyn Visitor,
) -> io::Result<()> {
    match kind {
        Kind::Text(ends) => visitor.content(member, Content::Text(reader, ends)),
        Kind::Report => visitor.content(member, Content::Report(reader)),
        Kind::Document(syntax) => visitor.content(member, Content::Document(reader, syntax)),
        Kind::Gzip => peel(member, &mut MultiGzDecoder::new(reader), allowance, visitor),
        Kind::Zstd => peel(member, &mut zstd::Decoder::new(reader)?, allowance, visitor),
        Kind::Utf16 { missing_bom } => {
            let mut decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(missing_bom.chain(reader));
            peel(member, &mut decoded, allowance, visitor)
        }
        Kind::Tar => tar_members(member, reader, allowance, visitor),
        Kind::Zip => {
            // A zip's index is at its end, and the sizes in front of its members may be blank.
            let mut bytes = Vec::new();
            hold(reader, &mut bytes, allowance, "a zip in a pipe or in another archive")?;
            let allowance = Allowance { held_bytes: allowance.held_bytes - bytes.len(), ..allowance };
            zip_members(member, io::Cursor::new(bytes), allowance, visitor)
        }
        Kind::Records => {
            let mut bytes = Vec::new();
            let held = hold(reader, &mut bytes, allowance, "a MessagePack or protobuf file");
            visitor.content(member, Content::Records(&bytes)).and(held)
        }
        Kind::Unsupported(why) => {
            visitor.notice(Notice::Skipped { name: member.name.clone(), why });
            Ok(())
        }
    }
}

fn hold(reader: &mut dyn Read, bytes: &mut Vec<u8>, allowance: Allowance, what: &str) -> io::Result<()> {
    if reader.take(allowance.held_bytes as u64 + 1).read_to_end(bytes)? > allowance.held_bytes {
        return Err(io::Error::other(format!("{what} may have at most {} MiB", MAX_HELD_BYTES >> 20)));
    }
    Ok(())
}

fn tar_members(
    archive: &Member,
    reader: &mut dyn Read,
    allowance: Allowance,
    visitor: &mut dyn Visitor,
) -> io::Result<()> {
    // The tar crate reads a member's name and attributes into memory, however long they claim to be.
    let ration = Cell::new(MAX_TAR_HEADER_BYTES);
    for entry in tar::Archive::new(Rationed { reader, ration: &ration }).entries()? {
        let mut entry = entry?;
        ration.set(usize::MAX);
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_gnu_sparse() || kind.is_contiguous() {
            let mut member = archive.inside(&String::from_utf8_lossy(&entry.path_bytes()));
            // Reproducible archives set the time to zero.
            let modified = entry.header().mtime().ok().filter(|&seconds| seconds > 0);
            let modified = modified.and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
            member.modified_ms = modified.map_or(archive.modified_ms, Timestamp::as_millisecond);
            if let Err(error) = peel(&member, &mut entry, allowance, visitor) {
                visitor.notice(Notice::unread(&member.name, &error));
            }
        }
        if !visitor.wants_more() {
            return Ok(());
        }
        io::copy(&mut entry, &mut io::sink())?;
        ration.set(MAX_TAR_HEADER_BYTES);
    }
    // The checksum of the compression around the archive comes after its last member.
    io::copy(reader, &mut io::sink()).map(drop)
}

fn zip_members(
    archive: &Member,
    reader: impl Read + Seek,
    allowance: Allowance,
    visitor: &mut dyn Visitor,
) -> io::Result<()> {
    let mut zip = ZipArchive::new(reader).map_err(io::Error::other)?;
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(io::Error::other)?;
        if !entry.is_file() {
            continue;
        }
        let member = archive.inside(&String::from_utf8_lossy(entry.name_raw()));
        let file = zip.by_index(index).map_err(io::Error::other);
        if let Err(error) = file.and_then(|mut file| peel(&member, &mut file, allowance, visitor)) {
            visitor.notice(Notice::unread(&member.name, &error));
        }
        if !visitor.wants_more() {
            break;
        }
    }
    Ok(())
}

/// Fails once `ration` bytes have been read.
struct Rationed<'a> {
    reader: &'a mut dyn Read,
    ration: &'a Cell<usize>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let left = self.ration.get().checked_sub(count);
        self.ration.set(left.ok_or_else(|| io::Error::other("a member's header is longer than 1 MiB"))?);
        Ok(count)
    }
}

impl Member {
    fn inside(&self, path: &str) -> Member {
        const MAX_PATH_BYTES: usize = 4096;
        let path = path.trim_start_matches("./").trim_start_matches('/');
        let path = &path[..path.floor_char_boundary(MAX_PATH_BYTES)];
        Member { name: format!("{}!/{}", self.name, printable(path)), modified_ms: self.modified_ms }
    }
}
