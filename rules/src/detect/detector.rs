//! Reads one file or partition: selects its records, and decides when open blocks must end.

use std::io::{self, BufRead};
use std::num::NonZeroU64;
use std::ops::Range;

use flakewatch_parsers::{Envelope, OwnedLabels, Position, is_binary_record, is_record_array, read_report_file};

use super::assemble::{Assembly, Silence};
use super::clock::Clock;
use super::cursor::Cursor;
use super::flow::{Closing, Flow, Stages};
use super::origin::{Input, Key, Origin, Record, RecordFacts, labels_of_key};
use super::presence::{bytes_to_sample, is_sampled};
use super::scanner::{Found, Scanner};
use super::surroundings::Past;
use super::tally::Tally;
use crate::event::Kind;
use crate::{Event, Id};

/// The first records of a file are decoded whatever they hold, for their year and labels.
const SAMPLED_RECORDS: u32 = 32;
const PROVISIONAL_AFTER_MS: i64 = 500;
const CLOSE_AFTER_MS: i64 = 5 * 60_000;
/// A block's largest span, which bounds the replay after a restart.
const MAX_SPAN_RECORDS: u64 = 1_000_000;
const MAX_SPAN_BYTES: u64 = 256 << 20;
const SHRUNK_HISTORY_BYTES: usize = 1024;
/// Keeps a provisional event within the size of a Kafka message.
const MAX_PROVISIONAL_EVENTS: usize = 4;

pub struct Detector {
    input: Input,
    stages: Stages,
    /// For its open blocks.
    budget_bytes: usize,
    /// What the records that it keeps to look back on are a part of.
    history_budget_bytes: usize,
    records_to_sample: u32,
    /// Where the next record is expected.
    next: Option<Position>,
    /// The time, while a followed file is read as it is written.
    live_ms: Option<i64>,
    clean_end: CleanEnd,
}

/// How many bytes at the end of the last record hold none of an index's anchors.
#[derive(Default)]
struct CleanEnd {
    bytes: usize,
    index: u64,
}

impl Detector {
    /// `labels` fill in what the records and the path do not say.
    pub fn new(origin: Origin, labels: OwnedLabels, budget_bytes: usize) -> Detector {
        let (modified_ms, records_to_sample) = match origin {
            Origin::File { modified_ms, .. } => (modified_ms, SAMPLED_RECORDS),
            Origin::Partition { .. } => (0, 0),
        };
        let (streams, steps, events, tally, replay, first_source, known, credit) = Default::default();
        let past = Past::new(Clock::new(modified_ms));
        let stages = Stages { streams, past, steps, events, tally, replay, first_source, known, credit };
        let input = Input::new(origin, &labels);
        Detector {
            input,
            stages,
            budget_bytes,
            history_budget_bytes: budget_bytes,
            records_to_sample,
            next: None,
            live_ms: None,
            clean_end: CleanEnd::default(),
        }
    }

    /// Sets what its open blocks may hold.
    pub fn set_budget(&mut self, bytes: usize) {
        self.budget_bytes = bytes;
    }

    /// What [`Detector::end_oldest_block`] could free. A block that is being read again must be left to end by itself.
    pub fn open_bytes(&self) -> usize {
        if self.is_replaying() { 0 } else { self.stages.streams.bytes }
    }

    /// Makes room for another detector that shares its budget.
    pub fn end_oldest_block(&mut self, scanner: &mut Scanner) {
        self.evict_oldest(scanner, self.position());
    }

    /// Gives up all but the last few lines that it could look back on.
    pub fn shrink_history(&mut self) {
        self.stages.past.history.shrink(SHRUNK_HISTORY_BYTES);
    }

    /// Prepares to be fed from the cursor's resume offset, and to say nothing twice.
    pub fn resume(&mut self, cursor: Cursor) {
        self.next = Some(cursor.resume);
        self.stages.steps.first_new_offset = cursor.next_offset();
        self.stages.replay = Some(cursor);
    }

    fn position(&self) -> Position {
        self.next.unwrap_or(Position::in_file(0, 1))
    }

    pub fn next_offset(&self) -> u64 {
        self.position().offset
    }

    /// Everything before this offset was emitted and counted before a restart.
    fn replayed_to(&self) -> u64 {
        self.stages.replay.as_ref().map_or(0, Cursor::next_offset)
    }

    fn is_replaying(&self) -> bool {
        self.position().offset < self.replayed_to()
    }

    /// Takes whole lines of a file.
    pub fn push_lines(&mut self, scanner: &mut Scanner, chunk: &[u8]) {
        scanner.selector.find_hits(&scanner.index, chunk, chunk.len(), &mut self.stages.steps.hits);
        self.follow_hits(scanner, chunk);
    }

    /// The same for lines that `scanner`, or a clone of it on another thread, has searched.
    pub fn push_searched(&mut self, scanner: &mut Scanner, chunk: &[u8], found: Found) {
        (scanner.selector.hits, self.stages.steps.hits) = (found.hits, found.steps);
        self.follow_hits(scanner, chunk);
    }

    fn follow_hits(&mut self, scanner: &mut Scanner, chunk: &[u8]) {
        let (offset, first_line) = (self.position().offset, self.position().line.map_or(1, u64::from));
        let (mut line, mut start, mut next_hit) = (first_line, 0, 0);
        while start < chunk.len() {
            let later_hits = &scanner.selector.hits[next_hit..];
            let needs_all = self.records_to_sample > 0 || scanner.index.needs_every_line();
            if !needs_all && self.stages.streams.is_empty() {
                let hit = later_hits.first().map_or(chunk.len(), |hit| hit.start);
                let hit = hit.min(start + bytes_to_sample(offset + start as u64));
                if let Some(last_end) = memchr::memrchr(b'\n', &chunk[start..hit]) {
                    line += count_lines(&chunk[start..=start + last_end]);
                    start += last_end + 1;
                }
                if start == chunk.len() {
                    break;
                }
            }
            let end = memchr::memchr(b'\n', &chunk[start..]).map_or(chunk.len(), |at| start + at);
            let hits = next_hit..next_hit + later_hits.iter().take_while(|hit| hit.start <= end).count();
            next_hit = hits.end;
            let record = &chunk[start..end];
            let position = Position::in_file(offset + start as u64, line);
            let is_selected = !hits.is_empty() || needs_all || is_sampled(position, record.len());
            if is_selected || self.stages.streams.may_own(record, None) {
                let facts = RecordFacts::at(&self.input, position);
                let facts = RecordFacts { before: &chunk[..start], arrival_ms: self.live_ms, ..facts };
                decode(record, hits, facts, self.records_to_sample > 0, &mut self.stages, scanner);
                self.after_decoding(scanner, position);
            }
            (start, line) = (end + 1, line + 1);
        }

        let end = Position::in_file(offset + chunk.len() as u64, line);
        let facts = RecordFacts { before: chunk, ..RecordFacts::at(&self.input, end) };
        Flow::new(facts, &mut self.stages, scanner).0.steps().decode_noted(None);
        self.stages.steps.forget_hits();
        self.stages.past.history.keep_end_of(chunk);
        let replayed = &chunk[..self.replayed_to().saturating_sub(offset).min(chunk.len() as u64) as usize];
        self.stages.tally.records += (line - first_line).saturating_sub(count_lines(replayed));
        self.stages.tally.bytes += (chunk.len() - replayed.len()) as u64;
        self.next = Some(end);
        self.close_older_than(scanner, MAX_SPAN_BYTES);
    }

    /// Steps over the rest of a line that was too long to push.
    pub fn skip_bytes(&mut self, count: u64) {
        if !self.is_replaying() {
            self.stages.tally.problem("line_too_long");
        }
        self.step_over(count);
    }

    /// Steps over bytes of a file that are no lines.
    pub fn step_over(&mut self, count: u64) {
        let position = self.position();
        if !self.is_replaying() {
            self.stages.tally.bytes += count;
        }
        self.next = Some(Position { offset: position.offset + count, ..position });
    }

    /// The file was rotated.
    pub fn restart_line_numbers(&mut self) {
        self.go_to_line(1);
    }

    /// What is pushed next starts on this line of the file.
    pub fn go_to_line(&mut self, line: u64) {
        self.next = Some(Position::in_file(self.position().offset, line));
    }

    /// The log goes on in another file, since this one was rotated. Open blocks and cut lines go on with it.
    pub fn continue_in(&mut self, path: &str, modified_ms: i64) {
        self.stages.events.release_all_quiet();
        self.input.continue_in(path, self.position().offset);
        self.stages.past.clock = Clock::new(modified_ms);
        self.records_to_sample = SAMPLED_RECORDS;
        self.restart_line_numbers();
    }

    pub fn push_record(&mut self, scanner: &mut Scanner, record: &Record<'_>) {
        let (key, has_open) = (record.hashed_key(), !self.stages.streams.is_empty());
        self.search_record(scanner, record.value);
        let has_step = !self.stages.steps.hits.is_empty();
        self.stages.steps.forget_hits();
        let position = Position::in_partition(record.offset);
        let is_selected = !scanner.selector.hits.is_empty()
            || scanner.index.needs_every_line()
            || is_sampled(position, record.value.len())
            || (has_open && self.stages.streams.may_own(record.value, key));
        if is_selected || has_step {
            let can_wait_as_step = self.decode_unless_step(scanner, record, key, is_selected);
            if let Some(key) = key.filter(|_| has_step && can_wait_as_step && record.offset >= self.replayed_to()) {
                self.stages.steps.records.keep(key, record);
                if self.stages.steps.records.is_full(self.history_budget_bytes) {
                    self.decode_steps(scanner);
                }
            }
        }
        self.stages.past.history.keep(record.value, key, self.history_budget_bytes);
        if record.offset >= self.replayed_to() {
            self.stages.tally.records += 1;
            self.stages.tally.bytes += record.value.len() as u64;
        }
        self.next = Some(Position::in_partition(record.offset.saturating_add(1)));
        if has_open {
            self.close_older_than(scanner, MAX_SPAN_RECORDS);
        }
    }

    /// Decodes a record that `is_selected`, or whose step cannot wait. Returns whether a step in it is left for later.
    fn decode_unless_step(
        &mut self,
        scanner: &mut Scanner,
        record: &Record<'_>,
        key: Option<Key>,
        is_selected: bool,
    ) -> bool {
        let of_headers = (record.headers)();
        // Only its key and its value would be kept.
        let can_be_kept = key.is_some() && of_headers.iter().next().is_none() && !scanner.index.needs_every_line();
        if can_be_kept && !is_selected && !may_hold_many_lines(record.value) {
            return true;
        }
        let (position, can_wait_as_step) = (Position::in_partition(record.offset), can_be_kept && is_selected);
        let labels = of_headers.or(record.key.map(labels_of_key).unwrap_or_default());
        let facts = RecordFacts { key, can_wait_as_step, ..RecordFacts::at(&self.input, position) };
        let facts = RecordFacts { outer_labels: Some(&labels), arrival_ms: record.timestamp_ms, ..facts };
        let was_shown = decode(record.value, 0..scanner.selector.hits.len(), facts, false, &mut self.stages, scanner);
        self.after_decoding(scanner, position);
        can_wait_as_step && was_shown
    }

    fn search_record(&mut self, Scanner { index, selector, .. }: &mut Scanner, value: &[u8]) {
        let clean_bytes = if self.clean_end.index == index.id { self.clean_end.bytes } else { 0 };
        let searched = index.overhang.bytes_to_search(value, self.stages.past.history.end_of_newest(clean_bytes));
        let bytes = selector.find_hits(index, value, searched, &mut self.stages.steps.hits);
        self.clean_end = CleanEnd { bytes, index: index.id };
    }

    /// Decodes the records that were only kept as possible steps. Call it before taking the events that go with a cursor.
    pub fn decode_steps(&mut self, scanner: &mut Scanner) {
        let facts = RecordFacts::at(&self.input, self.position());
        Flow::new(facts, &mut self.stages, scanner).0.steps().decode_records(None, &[]);
    }

    /// Takes a runner's report on its tests, such as JUnit XML.
    pub fn push_report(&mut self, scanner: &mut Scanner, report: impl BufRead) -> io::Result<()> {
        let input = &self.input;
        let (mut flow, _) = Flow::new(RecordFacts::at(input, Position::default()), &mut self.stages, scanner);
        let emit = |block| {
            let (labels, mut assembly) = (input.labels.clone(), Assembly::default());
            for event in flow.block_events(input.own_stream, labels, &mut assembly, block, None) {
                flow.emit(Event { from_report: true, ..event });
            }
        };
        read_report_file(report, emit)
    }

    fn after_decoding(&mut self, scanner: &mut Scanner, position: Position) {
        self.records_to_sample = self.records_to_sample.saturating_sub(1);
        while self.stages.streams.bytes > self.budget_bytes {
            self.evict_oldest(scanner, position);
        }
    }

    fn evict_oldest(&mut self, scanner: &mut Scanner, position: Position) {
        if let Some((_, oldest)) = self.stages.streams.oldest() {
            *self.stages.tally.evictions.entry("open_block").or_default() += 1;
            self.close(scanner, oldest, position, Closing::ForRoom);
        }
    }

    fn close_older_than(&mut self, scanner: &mut Scanner, span: u64) {
        let position = self.position();
        while let Some((since, id)) = self.stages.streams.oldest()
            && position.offset.saturating_sub(since.offset) > span
        {
            self.close(scanner, id, position, Closing::ForRoom);
        }
    }

    /// Ends a stream's unfinished lines and open blocks.
    fn close(&mut self, scanner: &mut Scanner, id: Id, position: Position, why: Closing) {
        let Some(mut stream) = self.stages.streams.take(id) else { return };
        let (pieces, labels, key) = (std::mem::take(&mut stream.pieces), stream.labels.clone(), stream.key);
        self.stages.streams.put(id, stream);
        let labels = labels.borrowed();
        let facts = RecordFacts::at(&self.input, position);
        let facts = RecordFacts { key, outer_labels: Some(&labels), stream: Some(id), ..facts };
        let (mut flow, decoder) = Flow::new(facts, &mut self.stages, scanner);
        for (_, text) in pieces {
            decoder.lines(&text, &Envelope::default(), &mut flow);
        }
        flow.close(id, why);
    }

    /// Publishes the open blocks of silent streams provisionally, and ends those that have long been silent.
    pub fn tick(&mut self, scanner: &mut Scanner, now_ms: i64, caught_up: bool) {
        self.live_ms = caught_up.then_some(now_ms);
        if self.is_replaying() {
            return;
        }
        let (mut to_report, mut to_close) = (Vec::new(), Vec::new());
        for (id, silence) in self.stages.streams.silences() {
            match silence {
                Silence::Broken => *silence = Silence::Since { ms: now_ms, reported: false },
                Silence::Since { ms, reported: reported @ false } if now_ms - *ms >= PROVISIONAL_AFTER_MS => {
                    *reported = true;
                    to_report.push(id);
                }
                Silence::Since { ms, .. } if caught_up && now_ms - *ms >= CLOSE_AFTER_MS => to_close.push(id),
                Silence::Since { .. } => {}
            }
        }
        to_report.into_iter().for_each(|id| self.report_provisionally(scanner, id));
        to_close.into_iter().for_each(|id| self.close(scanner, id, self.position(), Closing::Ended));
    }

    fn report_provisionally(&mut self, scanner: &mut Scanner, id: Id) {
        let Some(mut stream) = self.stages.streams.take(id) else { return };
        let tally = self.stages.tally.clone();
        let facts = RecordFacts { key: stream.key, ..RecordFacts::at(&self.input, self.position()) };
        let (mut flow, _) = Flow::new(facts, &mut self.stages, scanner);
        let mut events = flow.final_events(id, &stream.labels, stream.assembly.clone());
        events.retain(|event| event.kind.may_alert());
        events.truncate(MAX_PROVISIONAL_EVENTS);
        let had_provisional = std::mem::replace(&mut stream.has_provisional, !events.is_empty());
        if had_provisional || stream.has_provisional {
            flow.emit_provisional(id, &stream, events);
        }
        // A block's problems are counted when it really ends.
        self.stages.tally = tally;
        self.stages.streams.put(id, stream);
    }

    /// The input has ended, and so have its blocks.
    pub fn finish(&mut self, scanner: &mut Scanner) {
        self.decode_steps(scanner);
        let end = self.position();
        let last = Position { line: end.line.and_then(|line| NonZeroU64::new(line.get() - 1)), ..end };
        while let Some((_, id)) = self.stages.streams.oldest() {
            self.close(scanner, id, last, Closing::Ended);
        }
        let source = self.stages.first_source.take();
        let source = source.unwrap_or_else(|| self.input.source(self.input.labels.clone(), last));
        let explains_ending = scanner.settings.explains_endings;
        let (mut flow, _) = Flow::new(RecordFacts::at(&self.input, end), &mut self.stages, scanner);
        if explains_ending {
            flow.emit_ending(source.clone().at(last));
        }
        let time = flow.surroundings().last_time();
        // What waits in any file of a rotated log has waited until the end of the last.
        let later = self.input.later_starts().map(|start| self.input.source(source.labels.clone(), start));
        for source in std::iter::once(source.clone()).chain(later) {
            flow.emit(Event { time, ..Event::new(self.input.own_stream, source, Kind::InputEnded) });
        }
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        let mut events = self.stages.events.take();
        events.extend(self.stages.steps.take_events());
        events
    }

    pub fn pending_events(&self) -> usize {
        self.stages.events.len() + self.stages.steps.pending_events()
    }

    /// Where to resume so that the events taken so far are not repeated, and nothing else is lost.
    pub fn cursor(&self) -> Option<Cursor> {
        if self.is_replaying() {
            return self.stages.replay.clone();
        }
        Some(Cursor::new(self.next?, self.stages.streams.oldest_first()))
    }

    pub fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.stages.tally)
    }
}

/// Decodes a selected record into the later stages. `hits` are those of the selector's that lie in it.
/// Returns whether they showed all of its text.
fn decode(
    record: &[u8],
    hits: Range<usize>,
    facts: RecordFacts<'_>,
    is_sample: bool,
    stages: &mut Stages,
    scanner: &mut Scanner,
) -> bool {
    let has_many_lines = may_hold_many_lines(record);
    let is_selected = !has_many_lines && scanner.selector.select_by_hits(&scanner.index, hits, &mut scanner.selection);
    let (mut flow, decoder) = Flow::new(RecordFacts { has_many_lines, length: record.len(), ..facts }, stages, scanner);
    (flow.is_selected, flow.is_sample) = (is_selected, is_sample);
    flow.shows_presence = is_sampled(facts.position, record.len());
    decoder.decode(record, &Envelope::default(), &mut flow);
    let was_shown = flow.is_selected;
    flow.end();
    stages.past.history.end_record();
    was_shown
}

fn may_hold_many_lines(record: &[u8]) -> bool {
    let is_line_end =
        |at: usize| record[at] == b'\n' || (record.get(at + 1) == Some(&b'n') && record.get(at + 2) != Some(&b'"'));
    memchr::memchr2_iter(b'\n', b'\\', record).any(is_line_end)
        || record.starts_with(b"{\"resourceLogs")
        || is_record_array(record)
        || is_binary_record(record)
}

fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
