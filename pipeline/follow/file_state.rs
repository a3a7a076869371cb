//! Tells whether a file has changed, without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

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
