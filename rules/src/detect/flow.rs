//! Leads the lines of one decoded record through the later stages: assemble, match and fold.

use flakewatch_parsers::{
    Block, Content, Decoder, Envelope, Line, LineFate, Mark, Moment, OwnedLabels, Problem, Sink, running_test,
    unfinished_test,
};

use super::assemble::{Assembly, OpenStream, OpenStreams, Silence};
use super::cursor::Cursor;
use super::fold::PendingEvents;
use super::history::shown;
use super::index::Index;
use super::matching::{MAX_NAME_BYTES, Matching, Place};
use super::origin::RecordFacts;
use super::quiet::QuietMark;
use super::retrospect::{Credit, KnownLines};
use super::scanner::Scanner;
use super::select::{Selection, Selector};
use super::settings::DetectorSettings;
use super::signs::take_sign;
use super::standalone::RecordBlocks;
use super::steps::{PendingSteps, StepReading};
use super::surroundings::{Past, Surroundings};
use super::tally::Tally;
use crate::event::{Finding, Kind};
use crate::sign::SignKind;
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

/// What its stream's blocks made of a line.
#[derive(Clone, Copy)]
struct Assembled {
    fate: LineFate,
    /// It is a suite's result.
    is_result: bool,
    /// It is a runner's own line, or part of a report.
    is_known: bool,
    follows_error: bool,
}

const UNASSEMBLED: Assembled =
    Assembled { fate: LineFate::Free, is_result: false, is_known: false, follows_error: false };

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

    /// What `assembly` gives if it ends now.
    pub fn final_events(&mut self, id: Id, labels: &OwnedLabels, mut assembly: Assembly) -> Vec<Event> {
        let (mut ended, mut events) = (Vec::new(), Vec::new());
        assembly.blocks.finish(&mut ended);
        for block in ended {
            events.extend(self.block_events(id, labels.clone(), &mut assembly, block, None));
        }
        events.extend(assembly.crash_line.map(|event| *event).into_iter().chain(assembly.signs));
        events
    }

    /// `envelope` is that of the line that ended the block, if one did.
    pub fn block_events(
        &mut self,
        stream: Id,
        labels: OwnedLabels,
        assembly: &mut Assembly,
        block: Block,
        envelope: Option<&Envelope<'_>>,
    ) -> Vec<Event> {
        if block.truncated && !self.is_replay() {
            self.stages.tally.problem("block_too_long");
        }
        let mut time = self.surroundings().place(block.stamp, block.envelope_time).or(assembly.time);
        if let Some(envelope) = envelope.filter(|_| time.is_none() && block.content.is_shown()) {
            time = self.surroundings().time_before(envelope);
        }
        let may_have_gaps = self.record.is_unkeyed() && block.start != self.record.position;
        let place = Place { stream, source: self.record.input.source(labels, block.start), time };
        let mut events = Vec::new();
        self.matching().block_events(block, place, assembly, may_have_gaps, &mut events);
        if self.may_be_scattered() {
            events.iter_mut().for_each(Event::note_block);
        }
        if let Some(baseline) = &self.settings.baseline {
            events.iter_mut().for_each(|event| self.matching().leave_out_routine(event, baseline));
        }
        events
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

    /// Shows the line to its stream's blocks.
    fn assemble(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Assembled {
        let grammars = self.selection.grammars;
        if grammars.is_empty() && self.stages.streams.is_empty() {
            return UNASSEMBLED;
        }
        let id = self.record.stream_id(envelope);
        let mut stream = self.stages.streams.take(id);
        if stream.is_none() && (grammars.is_empty() || !self.may_open(id)) {
            return UNASSEMBLED;
        }
        // Most lines that come here are marks between tests, which leave nothing open and so need no stream.
        let mut assembly = stream.as_mut().map(|stream| std::mem::take(&mut stream.assembly)).unwrap_or_default();
        let outcome = self.advance(id, &mut assembly, envelope, line);
        if stream.is_none() && !assembly.blocks.is_idle() {
            stream = Some(OpenStream::new(&self.record, envelope));
        }
        if let Some(mut stream) = stream {
            stream.assembly = assembly;
            self.put_back(id, stream);
        }
        outcome
    }

    fn advance(&mut self, id: Id, open: &mut Assembly, envelope: &Envelope<'_>, line: &Line<'_>) -> Assembled {
        let (was_reporting, mut ended) = (open.blocks.is_reporting(), Vec::new());
        let fate = open.blocks.push(envelope, line, self.record.position, self.selection.grammars, &mut ended);
        let is_result = ended.iter().any(|block| matches!(block.content, Content::Mark(_, Mark::SuiteEnded(_))));
        let has_ended = !ended.is_empty();
        let is_of_runner =
            |block: &Block| block.start == self.record.position || matches!(block.content, Content::Mark(..));
        let is_known = fate != LineFate::Free || ended.iter().any(is_of_runner);
        if is_known {
            self.stages.known.note(id, shown(line));
            open.last_error = None;
        }

        let mut crash_line = None;
        if matches!(fate, LineFate::OpensCrash | LineFate::HoldsCrash) {
            crash_line = self.unfolded_event(envelope, line).map(Box::new);
        }
        if fate == LineFate::HoldsCrash {
            self.replace_crash_line(open, crash_line.take());
        }
        if !was_reporting && (open.blocks.is_reporting() || ended.iter().any(|block| block.content.reports_failure())) {
            open.context = self.surroundings().context(envelope);
            open.time = self.surroundings().time_of(envelope, line);
        }
        for block in ended {
            self.emit_block(id, open, block, envelope);
        }
        if fate == LineFate::OpensCrash || !open.blocks.has_crash() {
            self.replace_crash_line(open, crash_line);
        }
        if !open.blocks.is_reporting() {
            open.time = None;
            open.signs.drain(..).for_each(|sign| self.emit(sign));
        } else if was_reporting && has_ended && line.stamp().is_some() {
            // One report has followed another at once.
            open.time = self.surroundings().place(line.stamp(), envelope.time);
        }
        Assembled { fate, is_result, is_known, follows_error: open.last_error.is_some() }
    }

    /// An earlier line that seemed to start a crash did not, so its matches stand alone.
    fn replace_crash_line(&mut self, open: &mut Assembly, crash_line: Option<Box<Event>>) {
        if let Some(earlier) = std::mem::replace(&mut open.crash_line, crash_line) {
            self.emit(*earlier);
        }
    }

    /// Settles the steps and the name that go with a block that has ended, and emits its events.
    fn emit_block(&mut self, id: Id, open: &mut Assembly, mut block: Block, envelope: &Envelope<'_>) {
        // Noting every test's start would slow healthy logs down, so the one that died is sought afterwards.
        if matches!(&block.content, Content::Mark(_, mark) if mark.may_follow_death()) {
            let earlier = self.surroundings().look_back(envelope, |_| false);
            let earlier: Vec<&str> = earlier.iter().map(|line| line.text.as_str()).collect();
            if let Some(failure) = unfinished_test(&block, &earlier) {
                self.emit_block(id, &mut Assembly::default(), failure, envelope);
            }
        }
        match &mut block.content {
            // A verbose suite's report of a flake does not repeat its name.
            Content::Failure(failure) if failure.flaked && failure.test.is_none() => {
                let earlier = self.surroundings().look_back(envelope, |_| false);
                failure.test = running_test(&earlier.iter().map(|line| line.text.as_str()).collect::<Vec<_>>());
            }
            Content::Mark(_, mark) if mark.ends_steps() => self.steps().discard(id, envelope),
            Content::Mark(_, mark)
                if *mark == Mark::TestFailing || (*mark == Mark::TestReported && open.blocks.is_reporting()) =>
            {
                let steps = self.steps().conclude(id, envelope);
                self.emit(steps);
            }
            _ => {}
        }
        // That a stream is scattered shows in its events, so then none is left out.
        if matches!(&block.content, Content::Mark(_, mark) if mark.is_quiet())
            && !block.truncated
            && !self.may_be_scattered()
        {
            let time = self.surroundings().place(block.stamp, block.envelope_time).or(open.time);
            if let Content::Mark(runner, mark) = block.content
                && !self.is_replay()
            {
                let mark = QuietMark { mark, position: block.start, time };
                self.stages.events.hold_quiet(id, runner, mark, || self.record.source(envelope));
            }
            return;
        }
        for event in self.block_events(id, self.record.shown_labels(envelope), open, block, Some(envelope)) {
            self.emit(event);
        }
    }

    pub fn findings(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Vec<Finding> {
        let matching = Matching { index: self.index, redactor: &self.settings.redactor, selector: self.selector };
        matching.findings(self.selection, line, &|| self.record.source(envelope))
    }

    fn match_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>, assembled: Assembled) {
        let mut findings = if self.selection.matchers.is_empty() { Vec::new() } else { self.findings(envelope, line) };
        self.index.rules.find_by_level(line, &|| self.record.source(envelope), &mut findings);
        if let Some(baseline) = &self.settings.baseline {
            baseline.mark_errors(&mut findings);
        }
        if findings.is_empty() && !assembled.follows_error && !envelope.is_flagged {
            return;
        }
        let sign = take_sign(&mut findings).filter(|_| !assembled.is_known);
        let has_error = self.has_error(&findings);
        if has_error {
            self.stages.known.note(self.record.stream_id(envelope), shown(line));
        }
        if let Some((kind, sign)) = sign.as_ref().and_then(|sign| sign.sign.zip(Some(sign)))
            && kind != SignKind::ErrorLine
        {
            // A failed test's message is matched as that of its failure.
            if !kind.names_test() {
                self.fold(findings, envelope, line, assembled.is_result);
            }
            return self.take_sign_line(kind, sign, envelope, line);
        }
        let is_routine = || self.settings.baseline.as_ref().is_some_and(|baseline| baseline.knows(shown(line)));
        let is_error_line = (sign.is_some() || envelope.is_flagged) && !has_error && !is_routine();
        if is_error_line && findings.iter().all(|finding| !finding.retry) {
            findings.extend(sign);
        }
        self.fold(findings, envelope, line, assembled.is_result);
        if is_error_line || assembled.follows_error {
            self.follow_last_error(is_error_line, envelope, line);
        }
    }

    fn fold(&mut self, findings: Vec<Finding>, envelope: &Envelope<'_>, line: &Line<'_>, is_result: bool) {
        if findings.is_empty() || self.is_replay() {
            return;
        }
        let time = self.surroundings().time_of(envelope, line);
        let key =
            self.stages.events.key(&self.index.rules, self.record.stream_id(envelope), envelope.test, &findings, time);
        if self.stages.events.fold(key, time) {
            return;
        }
        let mut event = self.line_event(findings, time, envelope, line);
        if let Kind::Lines(lines) = &mut event.kind {
            lines.is_result = is_result;
        }
        self.stages.events.push_foldable(key, event);
    }

    pub fn unfolded_event(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Option<Event> {
        let mut findings = self.findings(envelope, line);
        // What starts as a crash and proves to be none is still a sign.
        let sign = take_sign(&mut findings);
        findings.extend(sign.filter(|sign| sign.sign == Some(SignKind::ErrorLine)));
        if findings.is_empty() {
            return None;
        }
        let time = self.surroundings().time_of(envelope, line);
        let mut event = self.line_event(findings, time, envelope, line);
        if event.unkeyed {
            event.note_block();
        }
        Some(event)
    }

    pub fn line_event(
        &mut self,
        findings: Vec<Finding>,
        time: Option<Moment>,
        envelope: &Envelope<'_>,
        line: &Line<'_>,
    ) -> Event {
        let unkeyed = self.may_be_scattered();
        let Flow { stages, record, late_decoder, settings, index, selector, .. } = self;
        let place = Place { stream: record.stream_id(envelope), source: record.source(envelope), time };
        let mut around = Surroundings { past: &mut stages.past, record, decoder: late_decoder, zone: &settings.zone };
        let matching = Matching { index, redactor: &settings.redactor, selector };
        let mut event = matching.line_event(findings, line, place, || around.context(envelope));
        if let Some(baseline) = &settings.baseline {
            matching.leave_out_routine(&mut event, baseline);
        }
        if let Kind::Lines(lines) = &mut event.kind {
            lines.test = envelope.test.map(|test| settings.redactor.clean(test, MAX_NAME_BYTES));
        }
        Event { unkeyed, ..event }
    }
}
