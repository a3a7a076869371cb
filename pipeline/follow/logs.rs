//! The followed logs as the sidecar's input: they come and go, and take turns to be read.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use flakewatch_parsers::{Labels, OwnedLabels};
use flakewatch_rules::{Cursor, Detector, FormatError, Origin};
use tracing::{info, warn};

use super::checkpoint::{Checkpoint, SavedFile};
use super::discovery::Discovery;
use super::edges::Input;
use super::file_state::FileState;
use super::listing::Listing;
use super::log::{FollowedLog, ReadContext};
use super::log_files::LogFile;
use super::reasons::{CORRUPT_CHECKPOINT, TOO_MANY_FILES, UNREADABLE_FILE};
use crate::lines::FollowedChunk;
use crate::live::Engine;
use crate::rotation::Age;
use crate::service::{Service, now_ms};

const MAX_LOGS: usize = 20_000;
/// A process often has 1024 descriptors.
const MAX_OPEN_LOGS: usize = 800;
/// Of more logs than this, the quiet ones are left alone until a look finds them changed.
const MAX_POLLED_LOGS: usize = 200;
const LOOK_PERIOD: Duration = Duration::from_secs(1);
/// Looking at thousands of files takes no more than this part of the time.
const LOOK_SHARE: u32 = 25;
/// For each log, so that a busy one cannot starve the others.
const CHUNKS_PER_ROUND: usize = 64;

pub struct FollowedLogs {
    /// By the real path of the live file.
    by_path: BTreeMap<PathBuf, FollowedLog>,
    /// Those that are not resting.
    polled: Vec<PathBuf>,
    open_logs: usize,
    /// What the open blocks of all logs hold.
    open_bytes: usize,
    /// A round that was broken off because the engine was full.
    unfinished_round: Option<Round>,
    chunk: FollowedChunk,
    listing: Listing,
    is_in_hurry: bool,
    discovery: Discovery,
    labels: OwnedLabels,
    budget_bytes: usize,
    service: Service,
    next_look: Instant,
    has_looked: bool,
    /// The problems of the last look, which are reported only when they begin.
    listing_error: Option<String>,
    left_out: usize,
}

/// One pass over all logs.
struct Round {
    began_ms: i64,
    waiting: VecDeque<PathBuf>,
    /// Of the first log that is waiting.
    chunks_read: usize,
    is_any_behind: bool,
}

impl Input for FollowedLogs {
    fn read(&mut self, engine: &mut Engine) -> Result<Option<i64>> {
        let mut round = self.unfinished_round.take().unwrap_or_else(|| self.begin_round(engine));
        while let Some(path) = round.waiting.front() {
            if engine.is_full() {
                self.unfinished_round = Some(round);
                return Ok(None);
            }
            let has_more = self.read_chunk(path, engine);
            round.chunks_read += 1;
            if !has_more || round.chunks_read == CHUNKS_PER_ROUND {
                round.is_any_behind |= has_more;
                self.end_turn(path);
                round.waiting.pop_front();
                round.chunks_read = 0;
            }
        }
        Ok((!round.is_any_behind).then_some(round.began_ms))
    }

    fn hurry(&mut self) {
        // Files may have appeared or grown since this round began.
        (self.is_in_hurry, self.unfinished_round, self.next_look) = (true, None, Instant::now());
    }

    fn finish(&mut self, engine: &mut Engine) -> bool {
        for (path, mut log) in std::mem::take(&mut self.by_path) {
            self.finish_log(&mut log, engine);
            log.let_go();
            self.by_path.insert(path, log);
        }
        // A sidecar is stopped after the containers that it follows.
        true
    }

    fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.files = self.by_path.values().filter_map(FollowedLog::save).collect();
    }

    fn resume(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        if !checkpoint.files.is_empty() {
            info!("resuming from the checkpoint");
        }
        for file in std::mem::take(&mut checkpoint.files) {
            self.resume_log(file)?;
        }
        Ok(())
    }
}

impl FollowedLogs {
    pub fn new(discovery: Discovery, labels: OwnedLabels, budget_bytes: usize, service: &Service) -> FollowedLogs {
        FollowedLogs {
            by_path: BTreeMap::new(),
            polled: Vec::new(),
            open_logs: 0,
            open_bytes: 0,
            unfinished_round: None,
            chunk: FollowedChunk::default(),
            listing: Listing::default(),
            is_in_hurry: false,
            discovery,
            labels,
            budget_bytes,
            service: service.clone(),
            next_look: Instant::now(),
            has_looked: false,
            listing_error: None,
            left_out: 0,
        }
    }

    fn begin_round(&mut self, engine: &mut Engine) -> Round {
        let began_ms = now_ms();
        if Instant::now() >= self.next_look {
            for mut ended in self.look() {
                self.finish_log(&mut ended, engine);
                engine.mark_changed();
            }
        }
        Round { began_ms, waiting: self.polled.iter().cloned().collect(), chunks_read: 0, is_any_behind: false }
    }

    /// Returns whether the log has more to read at once.
    fn read_chunk(&mut self, path: &Path, engine: &mut Engine) -> bool {
        let Some(log) = self.by_path.get_mut(path) else { return false };
        let (was_open, open_bytes) = (log.is_open(), log.detector.open_bytes());
        let (chunk, listing, service) = (&mut self.chunk, &mut self.listing, &self.service);
        let has_more = log
            .advance(&mut ReadContext { detection: &mut engine.detection, chunk, listing, service }, self.is_in_hurry);
        engine.detection.tick(&mut log.detector, !has_more);
        engine.correlate(&mut log.detector);
        self.open_logs = self.open_logs + usize::from(log.is_open()) - usize::from(was_open);
        self.open_bytes = self.open_bytes + log.detector.open_bytes() - open_bytes;
        while self.open_bytes > self.budget_bytes
            && let Some(fullest) = self.by_path.values_mut().max_by_key(|log| log.detector.open_bytes())
        {
            self.open_bytes -= engine.detection.end_oldest_block(&mut fullest.detector);
            engine.correlate(&mut fullest.detector);
        }
        has_more
    }

    fn end_turn(&mut self, path: &Path) {
        if self.open_logs > MAX_OPEN_LOGS
            && let Some(log) = self.by_path.get_mut(path).filter(|log| log.is_open())
        {
            log.let_go();
            log.detector.shrink_history();
            self.open_logs -= usize::from(!log.is_open());
        }
    }

    fn finish_log(&mut self, log: &mut FollowedLog, engine: &mut Engine) {
        let (chunk, listing, service) = (&mut self.chunk, &mut self.listing, &self.service);
        log.finish(&mut ReadContext { detection: &mut engine.detection, chunk, listing, service });
        engine.correlate(&mut log.detector);
    }

    fn resume_log(&mut self, file: SavedFile) -> Result<(), FormatError> {
        match Cursor::decode(&file.cursor) {
            Err(newer @ FormatError::Newer { .. }) => return Err(newer),
            Ok(cursor) if file.segments.iter().all(|segment| segment.ends_by(cursor.next_offset())) => {
                self.add(file.path, file.name).resume(cursor, file.segments);
            }
            _ => {
                warn!("the checkpoint of {:?} is unreadable, so the file is read from its start", file.name);
                self.service.input_problem(CORRUPT_CHECKPOINT, 1);
            }
        }
        Ok(())
    }

    /// Expands the globs and starts on new logs. Returns those that have ended, for the caller to finish.
    fn look(&mut self) -> Vec<FollowedLog> {
        let began = Instant::now();
        let found = self.discovery.look(|path| self.by_path.contains_key(path));
        if found.error != self.listing_error
            && let Some(error) = &found.error
        {
            warn!("{error}");
            self.service.input_problem(UNREADABLE_FILE, 1);
        }
        let has_ended = |path: &PathBuf, log: &FollowedLog| {
            let is_found = found.states.contains_key(path.as_os_str()) || found.logs.contains_key(path);
            !is_found && (log.is_gone() || (log.is_quiet() && !self.is_still_named(path, log)))
        };
        let ended: Vec<_> =
            self.by_path.iter().filter(|(path, log)| has_ended(path, log)).map(|(path, _)| path.clone()).collect();
        let ended = ended.iter().filter_map(|path| self.by_path.remove(path)).collect();

        let inodes: HashSet<u64> = self.by_path.values().flat_map(FollowedLog::inodes).collect();
        let mut left_out = 0;
        for (path, name) in found.logs {
            if self.by_path.contains_key(&path) || self.is_alias(&path, &inodes) {
                continue;
            }
            if self.by_path.len() < MAX_LOGS {
                info!("following {name:?}");
                self.add(path, name);
            } else {
                left_out += 1;
            }
        }
        if left_out > self.left_out {
            self.service.input_problem(TOO_MANY_FILES, (left_out - self.left_out) as u64);
            if self.left_out == 0 {
                warn!("more than {MAX_LOGS} files match; the others wait until some are deleted");
            }
        }
        if !self.has_looked && self.by_path.is_empty() {
            info!("no file matches yet; waiting");
        }
        self.choose_polled(|path| found.states.get(path.as_os_str()).copied());
        (self.next_look, self.has_looked) = (Instant::now() + LOOK_PERIOD.max(began.elapsed() * LOOK_SHARE), true);
        (self.listing_error, self.left_out) = (found.error, left_out);
        ended
    }

    fn choose_polled(&mut self, state_of: impl Fn(&Path) -> Option<FileState>) {
        let count = self.by_path.len();
        self.polled.clear();
        for (path, log) in &mut self.by_path {
            let may_rest = count > MAX_POLLED_LOGS && !self.is_in_hurry;
            if !(may_rest && state_of(path).is_some_and(|state| log.has_nothing_new(state))) {
                self.polled.push(path.clone());
            } else if count > MAX_OPEN_LOGS {
                log.let_go();
                log.detector.shrink_history();
            }
        }
        self.open_logs = self.by_path.values().filter(|log| log.is_open()).count();
        self.open_bytes = self.by_path.values().map(|log| log.detector.open_bytes()).sum();
    }

    /// False once the globs have changed, or a symlink leads elsewhere. A name that leads nowhere may be rotating.
    fn is_still_named(&self, path: &Path, log: &FollowedLog) -> bool {
        self.discovery.covers(&log.name) && !Path::new(&log.name).canonicalize().is_ok_and(|real| real != path)
    }

    /// Whether this is a followed file, renamed or linked.
    fn is_alias(&self, path: &Path, known_inodes: &HashSet<u64>) -> bool {
        let state = FileState::at(path).filter(|state| known_inodes.contains(&state.inode));
        let file = state.map(|state| LogFile { path: path.into(), age: Age::Live, state });
        file.is_some_and(|file| self.by_path.values().any(|log| log.has_read(&file)))
    }

    fn add(&mut self, path: PathBuf, name: String) -> &mut FollowedLog {
        let origin = Origin::File { path: name.clone(), modified_ms: modified_ms(&path) };
        let detector = Detector::new(origin, self.labels_of(&name), self.budget_bytes);
        self.by_path.entry(path.clone()).or_insert(FollowedLog::new(name, path, detector))
    }

    /// A kubelet's path names its pod. Any other file belongs to the pod that we run in.
    fn labels_of(&self, name: &str) -> OwnedLabels {
        let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
        let mut labels = self.labels.clone();
        labels.node = labels.node.or_else(|| variable("NODE_NAME"));
        if Labels::from_path(name).pod.is_none() {
            labels.pod = labels.pod.or_else(|| variable("POD_NAME"));
            labels.namespace = labels.namespace.or_else(|| variable("POD_NAMESPACE"));
        }
        labels
    }
}

fn modified_ms(path: &Path) -> i64 {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map_or_else(now_ms, |time| time.as_millisecond())
}
