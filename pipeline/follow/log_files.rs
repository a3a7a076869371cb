//! The files of one log, rotated and live, and how to tell which of them have been read.
//!
//! Neither a name nor an inode identifies a log: rotation changes the first, compression and
//! copying change the second, and a deleted file's inode is soon reused. So a [`Segment`] is known
//! by checksums of its first and last bytes read, and the inode only settles ties.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::file_reader::{FileReader, Likeness, Segment, is_corruption};

/// Which file this is, and its size and time of change. While these stay equal there is nothing new in it.
#[derive(Clone, Copy, PartialEq)]
pub struct FileState {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    changed: (i64, i64),
}

impl FileState {
    pub fn of(metadata: &Metadata) -> FileState {
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        FileState { device: metadata.dev(), inode: metadata.ino(), size: metadata.len(), changed }
    }

    /// `None` unless `path` leads to a regular file: opening a pipe would block.
    pub fn at(path: &Path) -> Option<FileState> {
        fs::metadata(path).ok().filter(Metadata::is_file).map(|metadata| FileState::of(&metadata))
    }

    pub fn is_same_file(&self, other: &FileState) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }
}

/// A file's place among the files of its log. The oldest sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    /// logrotate's `.2`, `.1`.
    Numbered(Reverse<u16>),
    /// logrotate's `-20260301`.
    Dated(String),
    /// The kubelet's `.20260301-120000`.
    Kubelet(String),
    Live,
}

/// The name that a rotated file had, and its age.
pub fn before_rotation(name: &str) -> Option<(&str, Age)> {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let are_digits = |text: &str, count: usize| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((base, suffix)) = name.rsplit_once('.') {
        if suffix.split_once('-').is_some_and(|(day, time)| are_digits(day, 8) && are_digits(time, 6)) {
            return Some((base, Age::Kubelet(suffix.into())));
        }
        if (1..=3).any(|count| are_digits(suffix, count)) {
            return Some((base, Age::Numbered(Reverse(suffix.parse().ok()?))));
        }
    }
    let (base, day) = name.rsplit_once('-').filter(|(_, day)| are_digits(day, 8))?;
    Some((base, Age::Dated(day.into())))
}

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
    pub fn list(live: &Path) -> io::Result<LogFiles> {
        let mut files = Vec::new();
        let entries = match fs::read_dir(live.parent().unwrap_or(live)) {
            Ok(entries) => Some(entries),
            // A folder that cannot be listed may still let its live file be read.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => None,
            Err(error) => return Err(error),
        };
        for entry in entries.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name();
            if let Some((base, age)) = name.to_str().and_then(before_rotation)
                && live.file_name() == Some(base.as_ref())
            {
                files.extend(FileState::at(&entry.path()).map(|state| LogFile { path: entry.path(), age, state }));
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotated_names_sort_oldest_first() {
        let names = ["a.log.10.gz", "a.log.2", "a.log-20260228", "a.log.20260301-110000.gz", "a.log.20260301-120000"];
        let rotations = names.map(|name| before_rotation(name).unwrap());
        assert!(rotations.iter().all(|(base, _)| *base == "a.log"));
        assert!(rotations.is_sorted());
        for name in ["0.log", "a.log.20260301-120000.tmp", "build-1", "a.tar.gz", "a.log.12345"] {
            assert_eq!(before_rotation(name), None, "{name}");
        }
    }
}
