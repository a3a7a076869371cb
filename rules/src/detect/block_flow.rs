//! Shows a line to its stream's blocks, and emits the events of those that end.

use flakewatch_parsers::{Block, Content, Envelope, Line, LineFate, Mark, OwnedLabels, running_test, unfinished_test};

use super::assemble::{Assembly, OpenStream};
use super::flow::Flow;
use super::history::shown;
use super::matching::Place;
use super::quiet::QuietMark;
use crate::{Event, Id};

/// What its stream's blocks made of a line.
#[derive(Clone, Copy)]
pub(super) struct Assembled {
    pub fate: LineFate,
    /// It is a suite's result.
    pub is_result: bool,
    /// It is a runner's own line, or part of a report.
    pub is_known: bool,
    pub follows_error: bool,
}

const UNASSEMBLED: Assembled =
    Assembled { fate: LineFate::Free, is_result: false, is_known: false, follows_error: false };

impl Flow<'_> {
    /// Shows the line to its stream's blocks.
    pub fn assemble(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Assembled {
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
}
