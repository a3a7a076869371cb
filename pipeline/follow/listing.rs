//! The rotated files of a folder. Thousands of logs may share one, so it is not listed again while it stays the same.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::file_state::FileState;
use crate::rotation::{Age, before_rotation};

/// A folder's time of change may be this coarse, so a listing made sooner may lack a change that has the same time.
const SETTLING: Duration = Duration::from_millis(1100);

/// That of the folder that was last asked about.
#[derive(Default)]
pub struct Listing {
    /// The folder's state, and when it was first seen in that.
    folder: Option<(FileState, Instant)>,
    is_settled: bool,
    /// By the name of the live file.
    rotated: HashMap<OsString, Vec<(PathBuf, Age)>>,
}

impl Listing {
    pub fn rotations_of(&mut self, live: &Path) -> io::Result<&[(PathBuf, Age)]> {
        let folder = live.parent().unwrap_or(live);
        let state = fs::metadata(folder).ok().map(|metadata| FileState::of(&metadata));
        if self.folder.map(|(known, _)| known) != state || state.is_none() {
            (self.folder, self.is_settled) = (state.map(|state| (state, Instant::now())), false);
        }
        if !self.is_settled {
            let is_settled = self.folder.is_some_and(|(_, since)| since.elapsed() > SETTLING);
            self.list(folder)?;
            self.is_settled = is_settled;
        }
        Ok(live.file_name().and_then(|name| self.rotated.get(name)).map_or(&[], Vec::as_slice))
    }

    fn list(&mut self, folder: &Path) -> io::Result<()> {
        self.rotated.clear();
        let entries = match fs::read_dir(folder) {
            // A folder that cannot be listed may still let its live file be read.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => return Ok(()),
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            if let Some((base, age)) = entry.file_name().to_str().and_then(before_rotation) {
                self.rotated.entry(base.into()).or_default().push((entry.path(), age));
            }
        }
        Ok(())
    }
}
