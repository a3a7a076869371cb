//! Turns globs into the logs to follow.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use flakewatch_parsers::Labels;
use glob::{MatchOptions, Pattern};

use super::file_state::FileState;
use crate::rotation::{Age, before_rotation};

/// Our alerts quote the lines that they matched, so reading them back would never end.
const OWN_CONTAINER: &str = "flakewatch";
const NOT_TEXT: &[&str] = &["gz", "tmp", "zst", "zip", "tgz"];
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

pub struct Discovery {
    patterns: Vec<Pattern>,
    state_files: Vec<PathBuf>,
    own_output: Vec<FileState>,
    /// What each matched path led to, since resolving symlinks takes a call for every folder on the way.
    resolved: HashMap<OsString, (u64, PathBuf)>,
}

#[derive(Default)]
pub struct Found {
    /// The real path of each live file, which need not exist, and the name that it goes by.
    pub logs: BTreeMap<PathBuf, String>,
    /// The state of each file that matched, by its real path.
    pub states: HashMap<OsString, FileState>,
    /// The first folder that could not be listed.
    pub error: Option<String>,
}

impl Discovery {
    pub fn new(globs: &[String], state_files: Vec<PathBuf>) -> Result<Discovery> {
        let compile = |glob: &String| {
            // A folder stands for the files in it.
            let is_folder = glob.ends_with('/') || Path::new(glob).is_dir();
            let whole = if is_folder { format!("{}/**/*", glob.trim_end_matches('/')) } else { glob.clone() };
            Pattern::new(whole.trim_start_matches("./"))
                .map_err(|error| anyhow!("the glob `{glob}` cannot be read: {}", error.msg))
        };
        let state = |output: BorrowedFd<'_>| {
            Some(FileState::of(&File::from(output.try_clone_to_owned().ok()?).metadata().ok()?))
        };
        Ok(Discovery {
            patterns: globs.iter().map(compile).collect::<Result<_>>()?,
            state_files,
            own_output: [state(io::stdout().as_fd()), state(io::stderr().as_fd())].into_iter().flatten().collect(),
            resolved: HashMap::new(),
        })
    }

    pub fn covers(&self, name: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches_with(name, OPTIONS))
    }

    pub fn look(&mut self, is_followed: impl Fn(&Path) -> bool) -> Found {
        let mut found = Found::default();
        let mut known = std::mem::take(&mut self.resolved);
        for pattern in &self.patterns {
            // A log may have been rotated before it was ever seen, and have no live file just now.
            let rotated = format!("{pattern}.[0-9]*-[0-9]*");
            for entry in [pattern.as_str(), &rotated].into_iter().filter_map(|glob| glob::glob(glob).ok()).flatten() {
                let path = match entry {
                    Ok(path) => path,
                    Err(error) if error.error().kind() == io::ErrorKind::NotFound => continue,
                    Err(error) => {
                        found.error.get_or_insert_with(|| format!("cannot list {:?}: {}", error.path(), error.error()));
                        continue;
                    }
                };
                let is_ours = |state: &FileState| self.own_output.iter().any(|own| own.is_same_file(state));
                let Some(state) = FileState::at(&path).filter(|state| !is_ours(state)) else { continue };
                let cached =
                    known.remove(path.as_os_str()).filter(|(inode, _)| *inode == state.inode).map(|(_, real)| real);
                let Some(real) = cached.or_else(|| fs::canonicalize(&path).ok()) else { continue };
                if let Some((live, name)) = self.log_of(&path, &real, &is_followed) {
                    found.logs.entry(live).or_insert(name);
                }
                found.states.insert(real.clone().into(), state);
                self.resolved.insert(path.into(), (state.inode, real));
            }
        }
        found
    }

    /// The live path and the name of the log that a file belongs to.
    fn log_of(&self, path: &Path, real: &Path, is_followed: impl Fn(&Path) -> bool) -> Option<(PathBuf, String)> {
        let name = path.to_string_lossy();
        if Labels::from_path(&name).container == Some(OWN_CONTAINER) || self.state_files.iter().any(|own| own == real) {
            return None;
        }
        if let Some((live, age)) = real.to_str().and_then(before_rotation)
            && let Some((base, _)) = before_rotation(&name)
            // `worker.1` is a log of its own unless there is a `worker`.
            && (matches!(age, Age::Kubelet(_)) || FileState::at(live.as_ref()).is_some() || is_followed(live.as_ref()))
            && self.covers(base)
        {
            return Some((live.into(), base.to_owned()));
        }
        let is_text = !path.extension().is_some_and(|extension| NOT_TEXT.iter().any(|other| extension == *other));
        (is_text && self.covers(&name)).then(|| (real.to_owned(), name.into_owned()))
    }
}
