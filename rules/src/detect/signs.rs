//! What becomes of a line that is a sign.

use flakewatch_parsers::{Block, BlockKind, Content, Envelope, Failure, Line, OwnedLabels, RunnerName};

use super::assemble::{Assembly, OpenStream};
use super::flow::Flow;
use super::history::shown;
use super::last_error::{LastError, continues_error};
use super::matching::{MAX_NAME_BYTES, Matching};
use super::retrospect::Retrospect;
use super::surroundings::Surroundings;
use crate::event::{Finding, Kind};
use crate::explanation::OutputLine;
use crate::sign::{Gap, Sign, SignKind, Teller};
use crate::{Event, Id, Severity, Source};

/// The runner of the tests that a rule names.
const RUNNER: RunnerName = RunnerName::new("rule");
/// A report that holds more signs than this only quotes them.
const MAX_DEFERRED_SIGNS: usize = 4;

/// Removes the signs from `findings`, and returns the one that counts.
pub(super) fn take_sign(findings: &mut Vec<Finding>) -> Option<Finding> {
    findings.extract_if(.., |finding| finding.sign.is_some()).max_by_key(|finding| finding.sign)
}

impl Flow<'_> {
    /// Whether one of `findings` is an error as soon as it is seen.
    pub(super) fn has_error(&self, findings: &[Finding]) -> bool {
        let mut known = self.index.rules.in_force(findings);
        known.any(|(finding, rule)| {
            finding.is_live_match() && rule.spec.severity == Severity::Error && rule.is_shapeless()
        })
    }

    /// Takes a sign that is no error line. The line's other findings have been sent on.
    pub(super) fn take_sign_line(
        &mut self,
        kind: SignKind,
        finding: &Finding,
        envelope: &Envelope<'_>,
        line: &Line<'_>,
    ) {
        let id = self.record.stream_id(envelope);
        let last_error = self.take_last_error(id);
        if self.is_replay() && self.stages.streams.get(id).is_none() {
            return;
        }
        if kind.names_test() {
            return self.emit_failed_test(id, kind, finding, envelope, line);
        }
        if kind.starts_step() && last_error.is_some_and(|error| error.is_flagged) {
            // An action that fails prints its error, and no line of exit.
            let sign = Sign::new(SignKind::StepFailed, Teller::Line, String::new());
            self.emit_sign(id, sign, envelope, None);
        }
        let text = self.settings.redactor.clean(shown(line).trim(), MAX_NAME_BYTES);
        let depth = finding.fields.get("depth").and_then(|depth| depth.parse().ok());
        self.emit_sign(id, Sign { depth, ..Sign::new(kind, Teller::Line, text) }, envelope, Some(line));
    }

    fn emit_sign(&mut self, id: Id, mut sign: Sign, envelope: &Envelope<'_>, line: Option<&Line<'_>>) {
        let (source, mut time) = (self.record.source(envelope), None);
        if sign.kind.closes() {
            self.look_back_from(id, &mut sign, &source, Some(envelope), line.map(shown));
        }
        if !sign.kind.starts_step() {
            time = match line {
                Some(line) => self.surroundings().time_of(envelope, line),
                None => self.surroundings().place(None, envelope.time),
            };
        }
        let event = Event { time, ..Event::new(id, source, Kind::Sign(Box::new(sign))) };
        // The failure that it repeats must be told first.
        match self.stages.streams.take(id) {
            Some(mut stream) if stream.assembly.blocks.is_reporting() => {
                if stream.assembly.signs.len() == MAX_DEFERRED_SIGNS {
                    stream.assembly.signs.remove(0);
                }
                stream.assembly.signs.push(event);
                self.put_back(id, stream);
            }
            stream => {
                stream.into_iter().for_each(|stream| self.put_back(id, stream));
                self.emit(event);
            }
        }
    }

    /// Without an `envelope`, it reads back from the end of the input.
    fn look_back_from(
        &mut self,
        id: Id,
        sign: &mut Sign,
        source: &Source,
        envelope: Option<&Envelope<'_>>,
        own: Option<&str>,
    ) {
        let Flow { stages, record, late_decoder, settings, index, selector, .. } = self;
        let matching = Matching { index, redactor: &settings.redactor, selector };
        let (baseline, last_known) = (settings.baseline.as_deref(), stages.known.last(id));
        let mut retrospect = Retrospect::new(matching, baseline, source, last_known, sign.kind, own);
        let reach = stages.credit.reach(record.position);
        let mut around = Surroundings { past: &mut stages.past, record, decoder: late_decoder, zone: &settings.zone };
        around.read_back(envelope, reach, |found| found.last().is_some_and(|line| retrospect.take(line)));
        stages.credit.spend(retrospect.lines_read());
        retrospect.conclude(sign);
    }

    /// The job is known to have failed, and the end of this file may say why.
    pub fn emit_ending(&mut self, source: Source) {
        let id = self.record.input.own_stream;
        let mut sign = Sign::new(SignKind::JobFailed, Teller::ExitStatus, String::new());
        self.look_back_from(id, &mut sign, &source, None, None);
        let time = self.surroundings().last_time();
        self.emit(Event { time, ..Event::new(id, source, Kind::Sign(Box::new(sign))) });
    }

    fn emit_failed_test(&mut self, id: Id, kind: SignKind, sign: &Finding, envelope: &Envelope<'_>, line: &Line<'_>) {
        let [test, suite, message, location] =
            ["test", "suite", "message", "location"].map(|name| sign.fields.get(name).cloned());
        let (text, flaked) = (message.clone().unwrap_or_default(), kind == SignKind::TestFlaked);
        let failure =
            Failure { test, suite, message, location, text, flaked, ..Failure::new(RUNNER, BlockKind::TestFailure) };
        let block = Block {
            content: Content::Failure(Box::new(failure)),
            start: self.record.position,
            stamp: line.stamp(),
            envelope_time: envelope.time,
            evidence: vec![shown(line).to_owned()],
            truncated: false,
        };
        let mut assembly = Assembly { context: self.surroundings().context(envelope), ..Assembly::default() };
        self.stages.known.note(id, shown(line));
        let events = self.block_events(id, self.record.shown_labels(envelope), &mut assembly, block, Some(envelope));
        if self.wants_standalone(envelope) {
            let own_line =
                |event: &Event| Event { evidence: Vec::from_iter(event.evidence.last().cloned()), ..event.clone() };
            self.emit_standalone(events.iter().map(own_line));
        }
        events.into_iter().for_each(|event| self.emit(event));
    }

    fn take_last_error(&mut self, id: Id) -> Option<Box<LastError>> {
        self.stages.streams.get(id)?.assembly.last_error.as_ref()?;
        let mut stream = self.stages.streams.take(id)?;
        let last_error = stream.assembly.last_error.take();
        self.put_back(id, stream);
        last_error
    }

    /// Keeps the stream open for as long as an error is the last thing that it printed.
    pub(super) fn follow_last_error(&mut self, is_error: bool, envelope: &Envelope<'_>, line: &Line<'_>) {
        let id = self.record.stream_id(envelope);
        let mut last_error = self.take_last_error(id).filter(|_| is_error || continues_error(line));
        if last_error.is_none() && is_error && self.may_open(id) {
            let lines = Vec::from_iter(self.surroundings().context(envelope).iter().map(|text| OutputLine::new(text)));
            let (position, time) = (self.record.position, self.surroundings().time_of(envelope, line));
            last_error = Some(Box::new(LastError { head: lines.len(), lines, position, time, is_flagged: false }));
        }
        let Some(mut last_error) = last_error else { return };
        last_error.add(line);
        last_error.is_flagged |= envelope.is_flagged;
        let mut stream = self.stages.streams.take(id).unwrap_or_else(|| OpenStream::new(&self.record, envelope));
        stream.assembly.last_error = Some(last_error);
        self.put_back(id, stream);
    }

    /// The stream has ended with this error.
    pub(super) fn emit_last_error(&mut self, id: Id, labels: OwnedLabels, error: &LastError) {
        let source = self.record.input.source(labels, error.position);
        let shown = Vec::from_iter(0..error.lines.len());
        let reason = self.matching().reason(&error.lines, &shown, error.head, &source);
        let sign = Sign::new(SignKind::CommandFailed, Teller::LastLine, reason.message.clone());
        let sign = Sign { gap: Gap::Failure, of_step: Some(reason), ..sign };
        self.emit(Event { time: error.time, ..Event::new(id, source, Kind::Sign(Box::new(sign))) });
    }
}
