//! The sidecar's state on disk: one JSON file, replaced whole, so that its parts always agree.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use flakewatch_rules::{Alert, FormatError, RunRecord, StoredFormat};
use serde::{Deserialize, Serialize};
use tracing::warn;

use super::file_reader::Segment;

const FORMAT: StoredFormat = StoredFormat::new("checkpoint", 1);
const CHECKPOINT: &str = "checkpoint.json";
const UNFINISHED: &str = "checkpoint.json.tmp";
const SET_ASIDE: &str = "checkpoint.json.corrupt";
const LOCK: &str = "checkpoint.lock";

#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub files: Vec<SavedFile>,
    /// The correlator's entries, each versioned by itself.
    pub correlator: BTreeMap<String, String>,
    /// Alerts that may not have reached stdout.
    pub unprinted: Vec<Arc<Alert>>,
    pub unsent: Vec<Unsent>,
}

/// A result that Kafka has not acknowledged.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unsent {
    Alert(Arc<Alert>),
    Run(Arc<RunRecord>),
}

#[derive(Serialize, Deserialize)]
pub struct SavedFile {
    pub name: String,
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    pub cursor: String,
    pub segments: Vec<Segment>,
}

/// One file whose name is not UTF-8 must not cost the others their checkpoint.
fn lossy_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub struct StateDir {
    folder: PathBuf,
    /// Held until the process ends, however it ends.
    _lock: File,
}

impl StateDir {
    pub fn open(folder: &Path) -> Result<StateDir> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK)));
        let lock = lock.with_context(|| format!("cannot write to the state folder {}", folder.display()))?;
        // Some network volumes have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another flakewatch is using {}; give each its own --state-dir", folder.display());
        }
        Ok(StateDir { folder: folder.canonicalize()?, _lock: lock })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        [CHECKPOINT, UNFINISHED, SET_ASIDE, LOCK].map(|name| self.folder.join(name)).into()
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(CHECKPOINT)
    }

    /// `None` if the checkpoint is corrupt. Reading everything again repeats alerts, which beats a crash loop.
    pub fn load(&self) -> Result<Option<Checkpoint>> {
        let path = self.path();
        let context = || format!("cannot resume from {}", path.display());
        match fs::read(&path).map(|bytes| FORMAT.decode(&bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(Checkpoint::default())),
            Ok(Err(error @ FormatError::Corrupt { .. })) => {
                fs::rename(&path, self.folder.join(SET_ASIDE)).with_context(context)?;
                warn!("{error}; it is now {SET_ASIDE}, and every file is read from its start");
                Ok(None)
            }
            read => Ok(Some(read.with_context(context)?.with_context(context)?)),
        }
    }

    pub fn save(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        let unfinished = self.folder.join(UNFINISHED);
        // It quotes logs, which other users of the volume may have no right to read.
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&unfinished)?;
        let mut writer = BufWriter::new(file);
        FORMAT.write(&mut writer, checkpoint)?;
        writer.into_inner()?.sync_data()?;
        fs::rename(unfinished, self.path())
    }
}
