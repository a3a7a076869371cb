//! The rotated files of a folder. Thousands of logs may share one, so it is not listed again while it stays the same.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::file_state::FileState;

/// A folder's time of change may be this coarse, so a listing made sooner may lack a change that has the same time.
const SETTLING: Duration = Duration::from_millis(1100);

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
