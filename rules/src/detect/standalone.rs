//! Tells what a record with no key shows by itself, in case its stream proves to be scattered over partitions.
//!
//! A detector sees one partition, so it cannot know that. It assembles blocks as usual, though they may be stitched
//! from lines that were never neighbours, and reads each record once more as if nothing came before or after it. The
//! correlator sees all partitions, and chooses which of the two accounts to believe.

use flakewatch_parsers::{Block, BlockKind, Content, Envelope, Line, LineFate, Mark, Mention, OwnedLabels};

use super::assemble::Assembly;
use super::flow::Flow;
use super::history::shown;
use super::matching::MAX_NAME_BYTES;
use super::signs::take_sign;
use crate::event::Kind;
use crate::sign::{Sign, SignKind, Teller};
use crate::{Event, Id};

/// The blocks that one stream has opened in the record at hand.
pub(super) struct RecordBlocks {
    stream: Id,
    assembly: Assembly,
    /// Set once a block may report a failure.
    labels: Option<OwnedLabels>,
}

/// Whether a block tells of a failure or of a rerun. With `is_cut`, its record ended before it did.
fn is_telling(block: &Block, is_cut: bool) -> bool {
    match &block.content {
        Content::Crash(_) | Content::Dismissed(_) => true,
        Content::Status(..) => !is_cut,
        Content::Failure(failure) => {
            // A spec's name takes several lines of its report.
            let is_spec = matches!(failure.kind, BlockKind::SpecFailure | BlockKind::SpecTimeout);
            let may_lack_name = is_cut && is_spec && failure.partial && failure.mention == Mention::Report;
            let has_failed = matches!(failure.mention, Mention::Report | Mention::Summary);
            failure.test.is_some() && has_failed && failure.kind != BlockKind::ProgramExit && !may_lack_name
        }
        Content::Mark(_, Mark::SuiteEnded(result)) => !result.success || result.flaked > 0,
        Content::Mark(_, mark) => {
            matches!(mark, Mark::ProgramEnded { passed: false, .. } | Mark::RunsEnded { .. } | Mark::TestExcused { .. })
        }
    }
}

impl Flow<'_> {
    /// `fate_in_stream` is what the stream's own blocks made of the line.
    pub(super) fn read_standalone(&mut self, envelope: &Envelope<'_>, line: &Line<'_>, fate_in_stream: LineFate) {
        let (grammars, is_held) = (self.selection.grammars, fate_in_stream != LineFate::Free);
        if (grammars.is_empty() && !is_held && self.record_blocks.is_none()) || !self.wants_standalone(envelope) {
            return;
        }
        let stream = self.record.stream_id(envelope);
        let open = self.record_blocks.take_if(|open| open.stream == stream);
        self.end_standalone();
        let RecordBlocks { mut assembly, mut labels, .. } =
            open.unwrap_or_else(|| RecordBlocks { stream, assembly: Assembly::default(), labels: None });

        let mut ended = Vec::new();
        let fate = assembly.blocks.push(envelope, line, self.record.position, grammars, &mut ended);
        if fate == LineFate::HoldsCrash {
            assembly.crash_line = self.unfolded_event(envelope, line).map(Box::new);
        }
        let is_runners = ended.iter().any(|block| matches!(block.content, Content::Mark(..)));
        // `go test -json` gives each package a stream, and one that failed passes only by being run again.
        let may_end_rerun = |block: &Block| {
            envelope.substream.is_some() && matches!(block.content, Content::Mark(_, Mark::ProgramEnded { .. }))
        };
        for block in ended.into_iter().filter(|block| is_telling(block, false) || may_end_rerun(block)) {
            let events =
                self.block_events(stream, self.record.shown_labels(envelope), &mut assembly, block, Some(envelope));
            self.emit_standalone(events);
        }
        if fate == LineFate::OpensCrash || !assembly.blocks.has_crash() {
            let crash_line = (fate == LineFate::OpensCrash).then(|| self.unfolded_event(envelope, line)).flatten();
            let earlier = std::mem::replace(&mut assembly.crash_line, crash_line.map(Box::new));
            self.emit_standalone(earlier.map(|event| *event));
        }
        if fate == LineFate::Free && is_held {
            self.match_held_line(envelope, line, is_runners);
        }
        if assembly.blocks.is_reporting() && labels.is_none() {
            labels = Some(self.record.shown_labels(envelope));
            assembly.time = self.surroundings().time_of(envelope, line);
        }
        if !assembly.blocks.is_idle() {
            self.record_blocks = Some(RecordBlocks { stream, assembly, labels });
        }
    }

    /// Only a pod's stream can be seen on two partitions.
    pub(super) fn wants_standalone(&self, envelope: &Envelope<'_>) -> bool {
        self.may_be_scattered() && self.record.names_pod(envelope) && !self.is_replay()
    }

    /// Matches a line that a block from an earlier record has kept from the rules.
    fn match_held_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>, is_runners: bool) {
        let mut findings = self.findings(envelope, line);
        self.index.rules.find_by_level(line, &|| self.record.source(envelope), &mut findings);
        let sign = take_sign(&mut findings).and_then(|finding| finding.sign);
        let sign = sign.filter(|kind| !is_runners && (kind.closes() || *kind == SignKind::JobPassed));
        if findings.is_empty() && sign.is_none() {
            return;
        }
        let time = self.surroundings().time_of(envelope, line);
        let of_line = (!findings.is_empty()).then(|| self.line_event(findings, time, envelope, line));
        let of_sign = sign.map(|kind| {
            let text = self.settings.redactor.clean(shown(line).trim(), MAX_NAME_BYTES);
            let kind = Kind::Sign(Box::new(Sign::new(kind, Teller::Line, text)));
            Event { time, ..Event::new(self.record.stream_id(envelope), self.record.source(envelope), kind) }
        });
        self.emit_standalone(of_line.into_iter().chain(of_sign));
    }

    /// Cuts short what the record has left open.
    pub(super) fn end_standalone(&mut self) {
        let Some(RecordBlocks { stream, mut assembly, labels: Some(labels) }) = self.record_blocks.take() else {
            return;
        };
        let mut cut = Vec::new();
        assembly.blocks.finish(&mut cut);
        for block in cut.into_iter().filter(|block| is_telling(block, true)) {
            let events = self.block_events(stream, labels.clone(), &mut assembly, block, None);
            self.emit_standalone(events);
        }
        self.emit_standalone(assembly.crash_line.map(|event| *event));
    }

    pub(super) fn emit_standalone(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            let (stream, source) = (event.stream, event.source.clone());
            self.emit(Event::new(stream, source, Kind::Standalone(Box::new(event))));
        }
    }
}
