//! One followed log: its files, one after another, as the input of one detector.
//!
//! The detector's offsets run on across rotations, so a block may begin in one file and end in
//! the next. The price is that a restart must find those files again, whatever they are now called.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use flakewatch_rules::{Cursor, Detector};
use tracing::warn;

use super::checkpoint::SavedFile;
use super::file_reader::{FileReader, Likeness, Segment};
use super::file_state::FileState;
use super::listing::Listing;
use super::log_files::{LogFile, LogFiles};
use super::reasons::{FILE_GONE, UNREADABLE_FILE};
use crate::lines::FollowedChunk;
use crate::live::Detection;
use crate::rotation::Age;
use crate::service::Service;

/// Writes reach a renamed file for a moment, even after its successor has begun.
const LINGER: Duration = Duration::from_secs(1);
/// How often a folder is listed for a path whose live file is missing or empty.
const SEARCH_PERIOD: Duration = Duration::from_secs(2);
/// A deleted file's space is freed only when we close it.
const HOLD_DELETED: Duration = Duration::from_secs(5);
const MAX_SEGMENTS: usize = 16;

/// What all logs share, lent to the one that is being read.
pub struct ReadContext<'a> {
    pub detection: &'a mut Detection,
    pub chunk: &'a mut FollowedChunk,
    pub listing: &'a mut Listing,
    pub service: &'a Service,
}

impl ReadContext<'_> {
    fn push_chunk(&mut self, detector: &mut Detector) {
        self.detection.push_lines(detector, self.chunk.lines(), self.chunk.skipped_bytes);
    }
}

pub struct FollowedLog {
    /// The path as the glob gave it, which may be a symlink.
    pub name: String,
    pub detector: Detector,
    live: PathBuf,
    /// Oldest first, and none empty.
    segments: Vec<Segment>,
    /// Bytes given to the detector.
    offset: u64,
    /// After a restart: the offset of the oldest block that was open, until the detector has been fed from there.
    replay_from: Option<u64>,
    current: Option<OpenFile>,
    last_search: Option<(Instant, Vec<FileState>)>,
    last_growth: Instant,
    is_failing: bool,
    /// The live file as it was when it last had nothing more to read.
    drained: Option<FileState>,
    /// The live file was closed to spare a descriptor.
    is_let_go: bool,
}

struct OpenFile {
    reader: FileReader,
    /// The file as it was when its end was last reached.
    drained: Option<FileState>,
    /// Since when a newer file has had lines.
    replaced: Option<Instant>,
}

impl OpenFile {
    fn new(reader: FileReader) -> OpenFile {
        OpenFile { reader, drained: None, replaced: None }
    }
}

impl FollowedLog {
    pub fn new(name: String, live: PathBuf, detector: Detector) -> FollowedLog {
        FollowedLog {
            name,
            detector,
            live,
            segments: Vec::new(),
            offset: 0,
            replay_from: None,
            current: None,
            last_search: None,
            last_growth: Instant::now(),
            is_failing: false,
            drained: None,
            is_let_go: false,
        }
    }

    pub fn resume(&mut self, cursor: Cursor, segments: Vec<Segment>) {
        (self.replay_from, self.offset, self.segments) = (Some(cursor.resume_offset()), cursor.next_offset(), segments);
        self.detector.resume(cursor);
    }

    /// The detector's events must have been taken, or a restart would lose them.
    pub fn save(&self) -> Option<SavedFile> {
        let cursor = self.detector.cursor()?.encode();
        Some(SavedFile { name: self.name.clone(), path: self.live.clone(), cursor, segments: self.segments.clone() })
    }

    /// Whether `file` is one of this log's, under another name.
    pub fn has_read(&self, file: &LogFile) -> bool {
        if let Some(current) = &self.current
            && let Ok(held) = current.reader.metadata()
            && FileState::of(&held).is_same_file(&file.state)
        {
            return true;
        }
        let holds =
            |segment| matches!(file.open().and_then(|mut reader| reader.seek_past(segment)), Ok(Likeness::Same));
        self.segments.iter().filter(|segment| segment.inode == file.state.inode).any(holds)
    }

    /// Whether all of its files are deleted and closed.
    pub fn is_gone(&self) -> bool {
        self.current.is_none()
            && self.last_search.as_ref().is_some_and(|(_, states)| states.is_empty())
            && self.is_quiet()
    }

    pub fn is_quiet(&self) -> bool {
        self.last_growth.elapsed() > HOLD_DELETED
    }

    /// Whether reading would find nothing, given that its live file is in `state`.
    pub fn has_nothing_new(&self, state: FileState) -> bool {
        let is_in_live_file = self.current.as_ref().is_none_or(|current| current.drained == Some(state));
        self.drained == Some(state) && is_in_live_file && self.detector.open_bytes() == 0 && self.is_quiet()
    }

    pub fn inodes(&self) -> impl Iterator<Item = u64> {
        let held = self.current.as_ref().and_then(|current| current.drained).map(|state| state.inode);
        self.segments.iter().map(|segment| segment.inode).chain(held)
    }

    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// Closes the live file until it is next read. A rotated one is kept open, since it may soon have no name.
    pub fn let_go(&mut self) {
        let held = self.current.as_ref().and_then(|current| current.reader.metadata().ok());
        if held
            .is_some_and(|held| FileState::at(&self.live).is_some_and(|live| live.is_same_file(&FileState::of(&held))))
        {
            (self.current, self.last_search, self.is_let_go) = (None, None, true);
        }
    }

    /// Reads a chunk or moves to the next file, and tells whether there is more to do at once.
    /// In a `hurry` it waits for nothing.
    pub fn advance(&mut self, context: &mut ReadContext<'_>, hurry: bool) -> bool {
        let live = FileState::at(&self.live);
        self.drained = None;
        match self.try_to_advance(live, context, hurry) {
            Ok(has_more) => {
                (self.is_failing, self.is_let_go, self.drained) = (false, false, live.filter(|_| !has_more));
                has_more
            }
            // A rotation is under way, and the next look will see its result.
            Err(error) if error.kind() == ErrorKind::NotFound => hurry,
            Err(error) => {
                if !std::mem::replace(&mut self.is_failing, true) {
                    warn!("cannot read {:?}, and will keep trying: {error}", self.name);
                    context.service.input_problem(UNREADABLE_FILE, 1);
                }
                false
            }
        }
    }

    fn try_to_advance(
        &mut self,
        live: Option<FileState>,
        context: &mut ReadContext<'_>,
        hurry: bool,
    ) -> io::Result<bool> {
        if let Some(from) = self.replay_from {
            self.replay(from, context)?;
        }
        if let Some(current) = &self.current {
            let metadata = current.reader.metadata()?;
            let state = FileState::of(&metadata);
            if current.drained != Some(state) || hurry {
                if self.read(context, false)? {
                    return Ok(true);
                }
                if let Some(current) = &mut self.current {
                    current.drained = Some(state);
                }
            }
            if live.is_some_and(|live| live.is_same_file(&state)) {
                return Ok(false);
            }
            if self.current.as_ref().is_some_and(|current| current.reader.position() == 0) {
                // The file was rotated with half a line in it at most. That half is read now, since a file of which
                // nothing was read has no segment, and its compressed copy would be taken for a new one.
                self.read(context, true)?;
            }
            if metadata.nlink() == 0 && self.is_quiet() {
                self.close(context)?;
            }
        }
        let is_due = self.last_search.as_ref().is_none_or(|(time, _)| time.elapsed() > SEARCH_PERIOD);
        if is_due || hurry || live.is_some_and(|live| live.size > 0) { self.search(context, hurry) } else { Ok(false) }
    }

    /// Tells whether there may be more, in this file or, after a truncation, in another.
    fn read(&mut self, context: &mut ReadContext<'_>, is_final: bool) -> io::Result<bool> {
        let Some(OpenFile { reader, .. }) = &mut self.current else { return Ok(false) };
        let (before, was_corrupt) = (reader.position(), reader.is_corrupt);
        if !reader.read(context.chunk, u64::MAX, is_final)? {
            (self.current, self.last_search) = (None, None);
            return Ok(true);
        }
        if reader.is_corrupt && !was_corrupt {
            warn!("a compressed ancestor of {:?} is corrupt after {} bytes", self.name, reader.position());
            context.service.input_problem(UNREADABLE_FILE, 1);
        }
        if reader.position() > before {
            let segment = reader.segment(self.offset - before)?;
            if before == 0 {
                self.detector.restart_line_numbers();
                self.segments.drain(..(self.segments.len() + 1).saturating_sub(MAX_SEGMENTS));
            } else {
                self.segments.pop();
            }
            self.offset = segment.start + segment.length;
            self.segments.push(segment);
            self.last_growth = Instant::now();
            context.push_chunk(&mut self.detector);
        }
        Ok(!context.chunk.is_last)
    }

    /// Reads the current file to its very end.
    fn close(&mut self, context: &mut ReadContext<'_>) -> io::Result<()> {
        while self.read(context, true)? {}
        (self.current, self.last_search) = (None, None);
        Ok(())
    }

    /// Looks for the file that holds the next unread byte.
    fn search(&mut self, context: &mut ReadContext<'_>, hurry: bool) -> io::Result<bool> {
        let replaced = self.current.as_ref().and_then(|current| current.replaced);
        let files = LogFiles::list(&self.live, context.listing)?;
        if let Some((time, states)) = &mut self.last_search
            && *states == files.states()
        {
            *time = Instant::now();
            return Ok(false);
        }
        let last_read = self.last_read(&files)?;
        let next = match (last_read, self.segments.last()) {
            (Some((index, true)), Some(segment)) if self.current.is_none() => {
                let mut reader = files.0[index].open()?;
                if reader.seek_past(segment)? != Likeness::Same {
                    return Err(ErrorKind::NotFound.into());
                }
                Some((index, reader))
            }
            _ => self.first_unread(&files, last_read.map_or(0, |(index, _)| index + 1), context)?,
        };
        // A listing that was made during a rotation may lack a file.
        if !files.has_same_files(&LogFiles::list(&self.live, context.listing)?) {
            return Err(ErrorKind::NotFound.into());
        }
        let Some((index, reader)) = next else {
            self.last_search = Some((Instant::now(), files.states()));
            return Ok(false);
        };
        if let Some(current) = &mut self.current {
            let may_still_grow = files.0[index].age == Age::Live && !current.reader.is_compressed() && !hurry;
            if may_still_grow && replaced.is_none_or(|since| since.elapsed() < LINGER) {
                current.replaced.get_or_insert_with(Instant::now);
                return Ok(false);
            }
        }
        self.close(context)?;
        self.current = Some(OpenFile::new(reader));
        self.read(context, false).map(|_| true)
    }

    /// The newest file that has been read, and whether reading stopped in it.
    fn last_read(&mut self, files: &LogFiles) -> io::Result<Option<(usize, bool)>> {
        let Some(last) = self.segments.last() else { return Ok(None) };
        if let Some(index) = files.find_by_inode(last)? {
            return Ok(Some((index, true)));
        }
        let places = files.locate(&self.segments)?;
        let is_last = places.last().is_some_and(|place| matches!(place, Some((_, Likeness::Same))));
        // Each truncation of the live file leaves a segment that no file holds. Those are dropped, except the newest
        // segment, or they would push the segments of rotated files out of the bounded list.
        let live = files.0.last().filter(|file| file.age == Age::Live).map(|file| file.state.inode);
        let mut is_worth_keeping =
            places.iter().enumerate().map(|(at, place)| place.is_some() || at + 1 == places.len());
        self.segments.retain(|segment| is_worth_keeping.next() == Some(true) || Some(segment.inode) != live);
        Ok(places.into_iter().flatten().last().map(|(index, _)| (index, is_last)))
    }

    fn first_unread(
        &self,
        files: &LogFiles,
        from: usize,
        context: &ReadContext<'_>,
    ) -> io::Result<Option<(usize, FileReader)>> {
        let held = self
            .current
            .as_ref()
            .map(|current| current.reader.metadata())
            .transpose()?
            .map(|held| FileState::of(&held));
        for (index, file) in files.0.iter().enumerate().skip(from) {
            if file.state.size == 0 || held.is_some_and(|held| held.is_same_file(&file.state)) {
                continue;
            }
            match file.open().and_then(|mut reader| reader.seek(1).map(|()| reader.position())) {
                Ok(0) => {}
                Ok(_) => return Ok(Some((index, file.open()?))),
                Err(error) if file.is_beyond_reading(&error) => {
                    warn!("skipping {:?}: {error}", file.path);
                    context.service.input_problem(UNREADABLE_FILE, 1);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Feeds the detector again the blocks that were open at the checkpoint. It repeats none of its events.
    fn replay(&mut self, from: u64, context: &mut ReadContext<'_>) -> io::Result<()> {
        let files = LogFiles::list(&self.live, context.listing)?;
        let mut readers = Vec::new();
        let places = files.locate(&self.segments)?;
        for (segment, place) in self.segments.iter().zip(&places).filter(|(segment, _)| !segment.ends_by(from)) {
            if let Some((index, Likeness::Same)) = place {
                readers.push((segment, files.0[*index].open()?));
            }
        }
        if !files.has_same_files(&LogFiles::list(&self.live, context.listing)?) {
            return Err(ErrorKind::NotFound.into());
        }
        if places.last().is_some_and(Option::is_none) && fs::exists(self.live.parent().unwrap_or(&self.live))? {
            warn!(
                "{:?} was deleted or truncated while flakewatch was down; its last lines may not have been read",
                self.name
            );
            context.service.input_problem(FILE_GONE, 1);
        }
        let mut offset = from;
        // Whatever cannot be read again is skipped, so that the detector's offsets still agree with its cursor.
        let skip_to = |offset: &mut u64, end: u64, detector: &mut Detector| {
            if end > *offset {
                detector.skip_bytes(end - std::mem::replace(offset, end));
            }
        };
        for (segment, mut reader) in readers {
            skip_to(&mut offset, segment.start, &mut self.detector);
            if offset == segment.start {
                self.detector.restart_line_numbers();
            }
            let mut is_readable = reader.seek(offset - segment.start).is_ok();
            while is_readable && reader.position() < segment.length {
                let before = reader.position();
                is_readable = reader.read(context.chunk, segment.length - before, true).unwrap_or(false)
                    && reader.position() > before;
                if is_readable {
                    offset += reader.position() - before;
                    context.push_chunk(&mut self.detector);
                }
            }
        }
        skip_to(&mut offset, self.offset, &mut self.detector);
        // All of it was counted before.
        self.detector.take_tally();
        self.replay_from = None;
        Ok(())
    }

    /// Ends the input: takes a last line that has no newline, and closes blocks.
    pub fn finish(&mut self, context: &mut ReadContext<'_>) {
        if self.replay_from.is_some() {
            return;
        }
        if self.is_let_go {
            self.advance(context, true);
        }
        let (before, events) = (self.segments.clone(), self.detector.pending_events());
        if self.read(context, true).is_ok()
            && self.detector.pending_events() == events
            && !context.chunk.lines().contains(&b'\n')
        {
            // The writer may be in mid-line. This half matched nothing, so it is noted as unread, and a restart reads
            // the line whole. The detector's offset cannot go back, so the segment is moved to end there.
            self.segments = before;
            if let Some(last) = self.segments.last_mut() {
                last.start = self.offset - last.length;
            }
        }
        context.detection.finish(&mut self.detector);
    }
}
