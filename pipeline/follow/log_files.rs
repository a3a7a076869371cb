//! The files of one log, rotated and live, and how to tell which of them have been read.
//!
//! Neither a name nor an inode identifies a log: rotation changes the first, compression and
//! copying change the second, and a deleted file's inode is soon reused. So a [`Segment`] is known
//! by checksums of its first and last bytes read, and the inode only settles ties.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::file_reader::{FileReader, Likeness, Segment, is_corruption};
use super::file_state::FileState;
use super::listing::Listing;
use crate::rotation::Age;

#[derive(Clone)]
pub struct LogFile {
    pub path: PathBuf,
    pub age: Age,
    pub state: FileState,
}

impl LogFile {
    pub fn is_compressed(&self) -> bool {
        self.age != Age::Live && self.path.extension().is_some_and(|extension| extension == "gz")
    }

    /// Fails with `NotFound` if the name has passed to another file since it was listed.
    pub fn open(&self) -> io::Result<FileReader> {
        let file = File::open(&self.path)?;
        if !FileState::of(&file.metadata()?).is_same_file(&self.state) {
            return Err(ErrorKind::NotFound.into());
        }
        FileReader::new(file, self.is_compressed())
    }

    fn likeness(&self, segment: &Segment) -> io::Result<Likeness> {
        // A new live file is unread even if it begins alike, as when a test is run again.
        if self.age == Age::Live && self.state.inode != segment.inode {
            return Ok(Likeness::Other);
        }
        match self.open().and_then(|mut reader| reader.seek_past(segment)) {
            Ok(Likeness::Shorter) if self.age == Age::Live => Ok(Likeness::Other),
            Err(error) if self.is_beyond_reading(&error) => Ok(Likeness::Other),
            likeness => likeness,
        }
    }

    /// Whether `error` will not pass, so that the file should be skipped. The live file is always waited for.
    pub fn is_beyond_reading(&self, error: &io::Error) -> bool {
        self.age != Age::Live && (error.kind() == ErrorKind::PermissionDenied || is_corruption(error))
    }
}

/// Oldest first, and the live file last.
#[derive(Clone, Default)]
pub struct LogFiles(pub Vec<LogFile>);

impl LogFiles {
    pub fn list(live: &Path, listing: &mut Listing) -> io::Result<LogFiles> {
        let present = |(path, age): &(PathBuf, Age)| {
            Some(LogFile { state: FileState::at(path)?, path: path.clone(), age: age.clone() })
        };
        let mut files: Vec<LogFile> = listing.rotations_of(live)?.iter().filter_map(present).collect();
        // While a file is being compressed both forms exist, and the plain one is whole.
        files.sort_by_key(|file| (file.age.clone(), file.is_compressed()));
        files.dedup_by(|later, earlier| later.age == earlier.age);
        files.extend(FileState::at(live).map(|state| LogFile { path: live.into(), age: Age::Live, state }));
        Ok(LogFiles(files))
    }

    pub fn has_same_files(&self, other: &LogFiles) -> bool {
        self.0
            .iter()
            .map(|file| (&file.path, file.state.inode))
            .eq(other.0.iter().map(|file| (&file.path, file.state.inode)))
    }

    pub fn states(&self) -> Vec<FileState> {
        self.0.iter().map(|file| file.state).collect()
    }

    /// The index of the file that each segment is, if it still exists.
    pub fn locate(&self, segments: &[Segment]) -> io::Result<Vec<Option<(usize, Likeness)>>> {
        let mut from = 0;
        let locate = |segment| {
            // Files may be alike, so each is sought after the one before it first.
            let found = match self.find(segment, from)? {
                None if from > 0 => self.find(segment, 0)?,
                found => found,
            };
            from = found.map_or(from, |(index, _)| index + 1);
            Ok(found)
        };
        segments.iter().map(locate).collect()
    }

    /// The file that has the segment's inode and its bytes. This finds it without unpacking anything.
    pub fn find_by_inode(&self, segment: &Segment) -> io::Result<Option<usize>> {
        let Some(index) = self.0.iter().position(|file| file.state.inode == segment.inode) else { return Ok(None) };
        Ok((self.0[index].likeness(segment)? == Likeness::Same).then_some(index))
    }

    fn find(&self, segment: &Segment, from: usize) -> io::Result<Option<(usize, Likeness)>> {
        if let Some(index) = self.find_by_inode(segment)?.filter(|&index| index >= from) {
            return Ok(Some((index, Likeness::Same)));
        }
        let mut shorter = None;
        for (index, file) in self.0.iter().enumerate().skip(from) {
            match file.likeness(segment)? {
                Likeness::Same => return Ok(Some((index, Likeness::Same))),
                Likeness::Shorter => shorter = shorter.or(Some((index, Likeness::Shorter))),
                Likeness::Other => {}
            }
        }
        Ok(shorter)
    }
}
