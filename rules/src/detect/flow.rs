//! Leads the lines of one decoded record through the later stages: assemble, match and fold.

use flakewatch_parsers::{Decoder, Envelope, Line, LineFate, Problem, Sink};

use super::assemble::{OpenStream, OpenStreams, Silence};
use super::cursor::Cursor;
use super::fold::PendingEvents;
use super::index::Index;
use super::matching::Matching;
use super::origin::RecordFacts;
use super::retrospect::{Credit, KnownLines};
use super::scanner::Scanner;
use super::select::{Selection, Selector};
use super::settings::DetectorSettings;
use super::standalone::RecordBlocks;
use super::steps::{PendingSteps, StepReading};
use super::surroundings::{Past, Surroundings};
use super::tally::Tally;
use crate::event::Kind;
use crate::{Event, Id, Source};

/// What each stage keeps of one input.
pub(super) struct Stages {
    pub streams: OpenStreams,
    pub past: Past,
    pub steps: PendingSteps,
    pub events: PendingEvents,
    pub tally: Tally,
    /// After a restart: what was said before, and is not said again.
    pub replay: Option<Cursor>,
    /// The source of a file's first line.
    pub first_source: Option<Source>,
    pub known: KnownLines,
    pub credit: Credit,
}

/// Why a stream's open blocks must end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Closing {
    /// Its input has ended, or it has long been silent.
    Ended,
    ForRoom,
}

pub(super) struct Flow<'a> {
    pub record: RecordFacts<'a>,
    pub stages: &'a mut Stages,
    pub index: &'a Index,
    pub settings: &'a DetectorSettings,
    pub selector: &'a mut Selector,
    pub selection: &'a mut Selection,
    pub late_decoder: &'a mut Decoder,
    /// The selection was made from the raw record, and holds for its line.
    pub is_selected: bool,
    /// The record is one of a file's first, from which the year and the labels are learnt.
    pub is_sample: bool,
    /// The record's next line is to show that its workload was running.
    pub shows_presence: bool,
    /// Streams that became idle in this record. They are dropped after it, so that replaying it opens them again.
    idle: Vec<Id>,
    /// The line at hand is a Kubernetes Event.
    is_at_event: bool,
    pub record_blocks: Option<RecordBlocks>,
}

impl Sink for Flow<'_> {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        self.is_at_event = envelope.is_event();
        if self.is_sample {
            self.sample(envelope, line);
        }
        if std::mem::take(&mut self.shows_presence) {
            self.note_presence(envelope, line);
        }
        self.stages.steps.has_pods |= envelope.labels.pod.is_some();
        if !self.is_selected || !self.record.can_wait_as_step {
            self.steps().take_line(envelope, line);
        }
        if !self.is_selected {
            self.selector.select_by_text(self.index, line.text, self.selection);
        }
        let assembled = self.assemble(envelope, line);
        if assembled.fate == LineFate::Free {
            self.match_line(envelope, line, assembled);
        }
        if self.may_be_scattered() {
            self.read_standalone(envelope, line, assembled.fate);
        }
        if self.record.has_many_lines {
            self.stages.past.history.keep_line(envelope, line);
        }
    }

    fn keep_piece(&mut self, envelope: &Envelope<'_>, slot: usize, piece: &[u8]) {
        let id = self.record.stream_id(envelope);
        let mut stream = match self.stages.streams.take(id) {
            Some(stream) => stream,
            None if self.may_open(id) => OpenStream::new(&self.record, envelope),
            None => return,
        };
        stream.keep_piece(slot, piece);
        self.put_back(id, stream);
    }

    fn take_pieces(&mut self, envelope: &Envelope<'_>, slot: usize) -> Option<Vec<u8>> {
        if self.stages.streams.is_empty() {
            return None;
        }
        let id = self.record.stream_id(envelope);
        let at = self.stages.streams.get(id)?.piece_index(slot)?;
        let mut stream = self.stages.streams.take(id)?;
        let (_, pieces) = stream.pieces.swap_remove(at);
        self.is_selected = false;
        self.put_back(id, stream);
        Some(pieces)
    }

    fn problem(&mut self, problem: Problem) {
        if !self.is_replay() {
            self.stages.tally.problem(match problem {
                Problem::Undecodable => "undecodable_record",
                Problem::LineTooLong => "line_too_long",
            });
        }
    }
}

impl<'a> Flow<'a> {
    /// The flow, and the decoder that is to feed it.
    pub fn new(record: RecordFacts<'a>, stages: &'a mut Stages, scanner: &'a mut Scanner) -> (Self, &'a mut Decoder) {
        let Scanner { index, settings, selector, selection, decoder, late_decoder } = scanner;
        let (is_selected, is_sample, shows_presence, idle, is_at_event, record_blocks) = Default::default();
        let flow = Flow {
            record,
            stages,
            index,
            settings,
            selector,
            selection,
            late_decoder,
            is_selected,
            is_sample,
            shows_presence,
            idle,
            is_at_event,
            record_blocks,
        };
        (flow, decoder)
    }

    pub fn surroundings(&mut self) -> Surroundings<'_> {
        let Flow { stages, record, late_decoder, settings, .. } = self;
        Surroundings { past: &mut stages.past, record, decoder: late_decoder, zone: &settings.zone }
    }

    pub fn steps(&mut self) -> StepReading<'_> {
        let Flow { stages, record, late_decoder, settings, .. } = self;
        StepReading { steps: &mut stages.steps, record, decoder: late_decoder, redactor: &settings.redactor }
    }

    pub fn matching(&mut self) -> Matching<'_> {
        Matching { index: self.index, redactor: &self.settings.redactor, selector: self.selector }
    }

    /// Whether the lines before the one at hand may be on other partitions. An Event does not depend on them.
    pub fn may_be_scattered(&self) -> bool {
        self.record.is_unkeyed() && !self.is_at_event
    }

    pub fn emit(&mut self, event: Event) {
        if !self.is_replay() {
            self.stages.events.push(Event { unkeyed: self.may_be_scattered(), ..event });
        }
    }

    /// Ends the record, and drops the streams that have nothing open any more.
    pub fn end(mut self) {
        self.end_standalone();
        for id in std::mem::take(&mut self.idle) {
            if self.stages.streams.get(id).is_some_and(OpenStream::is_idle)
                && let Some(stream) = self.stages.streams.take(id)
                && stream.has_provisional
            {
                self.emit_provisional(id, &stream, Vec::new());
            }
        }
    }

    /// Ends a stream's open blocks.
    pub fn close(mut self, id: Id, why: Closing) {
        self.end_standalone();
        let Some(mut stream) = self.stages.streams.take(id) else { return };
        let last_error = stream.assembly.last_error.take().filter(|_| why == Closing::Ended);
        for event in self.final_events(id, &stream.labels, std::mem::take(&mut stream.assembly)) {
            self.emit(event);
        }
        if let Some(error) = last_error {
            self.emit_last_error(id, stream.labels.clone(), &error);
        }
        if stream.has_provisional {
            self.emit_provisional(id, &stream, Vec::new());
        }
    }

    pub fn emit_provisional(&mut self, id: Id, stream: &OpenStream, events: Vec<Event>) {
        let source = self.record.input.source(stream.labels.clone(), stream.since);
        self.emit(Event::new(id, source, Kind::Provisional(events)));
    }

    pub fn is_replay(&self) -> bool {
        self.stages.replay.as_ref().is_some_and(|cursor| self.record.position.offset < cursor.next_offset())
    }

    /// A replay opens again only the streams that were open.
    pub fn may_open(&self, id: Id) -> bool {
        match &self.stages.replay {
            Some(cursor) if self.is_replay() => cursor.must_replay(id, self.record.position.offset),
            _ => true,
        }
    }

    pub fn put_back(&mut self, id: Id, mut stream: Box<OpenStream>) {
        stream.silence = Silence::Broken;
        stream.has_provisional |= self.is_replay();
        if stream.is_idle() {
            if stream.since == self.record.position && !stream.has_provisional {
                return;
            }
            self.idle.push(id);
        }
        self.stages.streams.put(id, stream);
    }

    fn sample(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        self.stages.first_source.get_or_insert_with(|| self.record.source(envelope));
        if !self.stages.past.clock.knows_year() {
            self.surroundings().place(line.stamp(), envelope.time);
        }
    }
}
