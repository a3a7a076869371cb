//! What happens to the lines of one decoded record.

use flakewatch_parsers::{
    Block, Content, Envelope, Labels, Line, MAX_LINE_BYTES, Moment, Position, Problem, Sink, clip, running_spec,
};

use super::blocks::{MAX_NAME_BYTES, Placed};

use super::origin::{Input, MAX_LABEL_BYTES, labels_of, with_labels};
use super::outbox::{self, Matched};
use super::scanner::Tools;
use super::streams::{Open, Silence, Stream};
use super::{State, shown};
use crate::event::{Finding, Kind, Role};
use crate::{Event, Id, Source};

/// A match further into its line than this is shown with the middle of the line left out.
const MAX_BYTES_BEFORE_MATCH: usize = 1200;

/// What is known of a record from outside its bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Carrier<'a> {
    pub position: Position,
    /// The part of the chunk before this record.
    pub chunk: &'a [u8],
    pub length: usize,
    /// The hash of the Kafka key, or 0 for none.
    pub key: u64,
    pub labels: Option<&'a Labels<'a>>,
    /// When it was produced or read, if that was about when it was logged.
    pub arrival_ms: Option<i64>,
    pub has_many_lines: bool,
    /// The stream that its lines belong to, whatever they say.
    pub stream: Option<Id>,
}

pub(super) struct Pass<'a> {
    pub input: &'a Input,
    pub state: &'a mut State,
    pub tools: &'a mut Tools,
    pub carrier: Carrier<'a>,
    /// Streams that became idle in this record. They are dropped after it, so that replaying it opens them again.
    pub idle: Vec<Id>,
}

impl Sink for Pass<'_> {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        if self.state.records_to_sample > 0 {
            self.sample(envelope, line);
        }
        self.state.trail.has_pods |= envelope.labels.pod.is_some();
        if self.carrier.labels.is_some() || !self.tools.index.is_selected() {
            self.note_step(envelope, line);
        }
        let may_open = self.tools.index.select(line.text);
        if may_open || !self.state.streams.is_empty() {
            let id = self.stream_id(envelope);
            match self.state.streams.take(id) {
                Some(stream) => self.line_in_stream(id, Some(stream), envelope, line),
                None if may_open && self.may_open(id) => self.line_in_stream(id, None, envelope, line),
                None => self.plain_line(envelope, line),
            }
        } else {
            self.plain_line(envelope, line);
        }
        if self.carrier.has_many_lines {
            self.state.history.keep_line(envelope, line);
        }
    }

    fn keep_piece(&mut self, envelope: &Envelope<'_>, slot: usize, piece: &[u8]) {
        let id = self.stream_id(envelope);
        let Some(mut stream) =
            self.state.streams.take(id).or_else(|| self.may_open(id).then(|| self.new_stream(envelope)))
        else {
            return;
        };
        let at = stream.pieces.iter().position(|(own, _)| *own == slot).unwrap_or_else(|| {
            stream.pieces.push((slot, Vec::new()));
            stream.pieces.len() - 1
        });
        // One byte too many is kept, so that the decoder reports the cut.
        let kept = &mut stream.pieces[at].1;
        let piece = &piece[..piece.len().min(MAX_LINE_BYTES + 1 - kept.len())];
        kept.extend_from_slice(piece);
        self.put_back(id, stream);
    }

    fn take_pieces(&mut self, envelope: &Envelope<'_>, slot: usize) -> Option<Vec<u8>> {
        let id = (!self.state.streams.is_empty()).then(|| self.stream_id(envelope))?;
        let at = self.state.streams.get(id)?.pieces.iter().position(|(own, _)| *own == slot)?;
        let mut stream = self.state.streams.take(id)?;
        let (_, pieces) = stream.pieces.swap_remove(at);
        self.tools.index.forget_selection();
        self.put_back(id, stream);
        Some(pieces)
    }

    fn problem(&mut self, problem: Problem) {
        if !self.is_replay() {
            self.state.tally.problem(match problem {
                Problem::Undecodable => "undecodable_record",
                Problem::LineTooLong => "line_too_long",
            });
        }
    }
}

impl Pass<'_> {
    /// Drops the streams that have nothing open any more.
    pub fn end(mut self) {
        for id in std::mem::take(&mut self.idle) {
            if let Some(stream) =
                self.state.streams.get(id).is_some_and(Stream::is_idle).then(|| self.state.streams.take(id)).flatten()
                && stream.has_provisional
            {
                self.emit(Event::new(id, stream.source, Kind::Provisional(Vec::new())));
            }
        }
    }

    pub fn is_replay(&self) -> bool {
        self.state.replay.as_ref().is_some_and(|cursor| self.carrier.position.offset < cursor.next_offset())
    }

    fn may_open(&self, id: Id) -> bool {
        !self.is_replay()
            || self.state.replay.as_ref().is_some_and(|cursor| cursor.must_replay(id, self.carrier.position.offset))
    }

    pub fn emit(&mut self, event: Event) {
        if !self.is_replay() {
            self.state.outbox.push(Event { unkeyed: self.is_unkeyed(), ..event });
        }
    }

    pub fn is_unkeyed(&self) -> bool {
        self.carrier.key == 0 && !self.input.is_file()
    }

    fn labels<'b>(&'b self, envelope: &Envelope<'b>) -> Labels<'b> {
        self.carrier
            .labels
            .map_or(envelope.labels, |outer| envelope.labels.or(*outer))
            .or(labels_of(&self.input.labels))
    }

    pub fn stream_id(&self, envelope: &Envelope<'_>) -> Id {
        let is_bare = envelope.is_bare() && self.carrier.labels.is_none();
        let known = self.carrier.stream.or(is_bare.then_some(self.input.own_stream));
        known.unwrap_or_else(|| self.input.stream(&self.labels(envelope), envelope, self.carrier.key))
    }

    pub fn source(&self, envelope: &Envelope<'_>) -> Source {
        self.input.locate(with_labels(self.labels(envelope)), self.carrier.position)
    }

    fn new_stream(&self, envelope: &Envelope<'_>) -> Box<Stream> {
        let pod = envelope.labels.pod.map(|pod| clip(pod, MAX_LABEL_BYTES).to_owned());
        Box::new(Stream::new(self.source(envelope), self.carrier.key, pod, self.carrier.position))
    }

    fn put_back(&mut self, id: Id, mut stream: Box<Stream>) {
        stream.silence = Silence::Broken;
        stream.has_provisional |= self.is_replay();
        if stream.is_idle() {
            if stream.since == self.carrier.position && !stream.has_provisional {
                return;
            }
            self.idle.push(id);
        }
        self.state.streams.put(id, stream);
    }

    /// Learns a file's year and labels from its first lines.
    fn sample(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        if self.state.first_source.is_none() {
            self.state.first_source = Some(self.source(envelope));
        }
        if self.state.near.guessed_year {
            self.place(line.stamp(), envelope.time);
        }
    }

    fn plain_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        let findings = self.findings(envelope, line);
        if findings.is_empty() || self.is_replay() {
            return;
        }
        let (id, time) = (self.stream_id(envelope), self.time_of(envelope, line));
        self.name_go_test(id, envelope);
        let key = self.state.outbox.fold_key(id, &findings, time);
        if !self.state.outbox.fold(key, time) {
            let event = self.matched(findings, time, envelope, line).into_event(id);
            self.state.outbox.push_lines(key, Event { unkeyed: self.is_unkeyed(), ..event });
        }
    }

    /// `go test -json` names the test of each line, and prints nothing when the output turns to another.
    fn name_go_test(&mut self, id: Id, envelope: &Envelope<'_>) {
        if let Some(test) = envelope.go_test {
            let test = self.tools.settings.redactor.clean(test, MAX_NAME_BYTES);
            self.emit(Event::new(id, self.source(envelope), Kind::GoTestRunning(test)));
        }
    }

    fn findings(&self, envelope: &Envelope<'_>, line: &Line<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.tools.index.find(line, &|| self.source(envelope), &mut findings);
        findings
    }

    fn matched(
        &mut self,
        mut findings: Vec<Finding>,
        time: Option<Moment>,
        envelope: &Envelope<'_>,
        line: &Line<'_>,
    ) -> Matched {
        self.tools.index.rules.settle(&mut findings);
        outbox::clean(&mut findings, line.text, &self.tools.settings.redactor);
        let mut evidence = Vec::new();
        if findings.iter().any(|finding| finding.role == Role::Match) {
            evidence = self.context(envelope);
            let is_long = line.text.len() > MAX_BYTES_BEFORE_MATCH;
            let far_match = is_long
                .then(|| self.tools.index.first_anchor(line.text, &findings))
                .flatten()
                .filter(|&at| at > MAX_BYTES_BEFORE_MATCH);
            evidence.push(
                match far_match.and_then(|at| line.text.get(at..)) {
                    Some(rest) => {
                        format!("{} {}", self.tools.settings.redactor.clean(line.text, 400), clip(rest, 8 << 10))
                    }
                    None => clip(shown(line), 8 << 10).to_owned(),
                }
                .replace('\n', " "),
            );
        }
        Matched {
            findings,
            source: self.source(envelope),
            time,
            evidence: self.tools.settings.redactor.clean_lines(&evidence),
        }
    }

    fn line_in_stream(&mut self, id: Id, mut stream: Option<Box<Stream>>, envelope: &Envelope<'_>, line: &Line<'_>) {
        let mut open = stream.as_mut().map(|stream| std::mem::take(&mut stream.open)).unwrap_or_default();
        let was_reporting = open.blocks.is_reporting();
        let mut ended = Vec::new();
        let is_claimed = open.blocks.push(envelope, line, self.carrier.position, &mut ended);
        let opens_crash = open.blocks.has_just_opened_crash();
        let is_escaped_crash =
            line.text.contains('\n') && ended.iter().any(|block| matches!(block.content, Content::Crash(_)));
        let starts_crash = !is_claimed && (opens_crash || is_escaped_crash);
        let mut crash_line = starts_crash.then(|| self.crash_line(envelope, line)).flatten();
        if is_escaped_crash {
            self.release_crash_line(id, &mut open);
            open.crash_line = crash_line.take();
        }
        let has_ended = !ended.is_empty();
        let is_report = |block: &Block| matches!(block.content, Content::Crash(_) | Content::Failed(_));
        if !was_reporting && (open.blocks.is_reporting() || ended.iter().any(is_report)) {
            (open.context, open.time) = (self.context(envelope), self.time_of(envelope, line));
        }
        ended.into_iter().for_each(|block| self.emit_block(id, &mut open, block, envelope));
        if opens_crash || !open.blocks.has_crash() {
            self.release_crash_line(id, &mut open);
            open.crash_line = crash_line;
        }
        if !open.blocks.is_reporting() {
            open.time = None;
        } else if was_reporting && let Some(stamp) = line.stamp().filter(|_| has_ended) {
            open.time = self.place(Some(stamp), envelope.time);
        }
        if !open.blocks.is_idle() && !open.blocks.is_reporting() {
            self.name_go_test(id, envelope);
        }
        // Most lines that come here are marks between tests, which leave nothing open.
        if let Some(mut stream) = stream.or_else(|| (!open.blocks.is_idle()).then(|| self.new_stream(envelope))) {
            stream.open = open;
            self.put_back(id, stream);
        }
        if !is_claimed && !opens_crash && !is_escaped_crash {
            if has_ended {
                // Trying the rules on the blocks has replaced this line's candidates.
                self.tools.index.select(line.text);
            }
            self.plain_line(envelope, line);
        }
    }

    /// Settles the steps and the name that go with a block that has ended, and emits its events.
    fn emit_block(&mut self, id: Id, open: &mut Open, mut block: Block, envelope: &Envelope<'_>) {
        match &mut block.content {
            // A verbose suite's report of a flake does not repeat its name.
            Content::Failed(failure) if failure.flaked && failure.test.is_none() => {
                let earlier = self.look_back(envelope, |_| false);
                failure.test = running_spec(earlier.iter().map(|line| line.text.as_str()));
            }
            Content::FailureNoticed => self.end_steps(id, envelope),
            Content::SpecReported if open.blocks.is_reporting() => self.end_steps(id, envelope),
            Content::SpecBoundary | Content::SpecRetried | Content::SuiteStarted(_) | Content::SuiteEnded(_) => {
                self.drop_steps(id, envelope)
            }
            _ => {}
        }
        self.block_events(id, with_labels(self.labels(envelope)), open, block, Some(envelope))
            .into_iter()
            .for_each(|event| self.emit(event));
    }

    /// The matches in a line that seems to start a crash.
    fn crash_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Option<Box<Matched>> {
        let findings = self.findings(envelope, line);
        (!findings.is_empty()).then(|| {
            let time = self.time_of(envelope, line);
            Box::new(self.matched(findings, time, envelope, line))
        })
    }

    /// The line that seemed to start a crash did not, so its matches stand alone.
    fn release_crash_line(&mut self, id: Id, open: &mut Open) {
        if let Some(line) = open.crash_line.take() {
            self.emit(line.into_event(id));
        }
    }

    /// What `open` gives if it ends now.
    pub fn close(&mut self, id: Id, source: &Source, mut open: Open) -> Vec<Event> {
        let mut ended = Vec::new();
        open.blocks.finish(&mut ended);
        let mut events: Vec<Event> =
            ended.into_iter().flat_map(|block| self.block_events(id, source.clone(), &mut open, block, None)).collect();
        events.extend(open.crash_line.map(|line| line.into_event(id)));
        events
    }

    pub fn block_events(
        &mut self,
        stream: Id,
        source: Source,
        open: &mut Open,
        block: Block,
        envelope: Option<&Envelope<'_>>,
    ) -> Vec<Event> {
        if block.truncated && !self.is_replay() {
            self.state.tally.problem("block_too_long");
        }
        let needs_time = matches!(
            block.content,
            Content::Crash(_)
                | Content::Failed(_)
                | Content::HelmRelease { .. }
                | Content::SuiteStarted(_)
                | Content::SuiteEnded(_)
                | Content::GoPackageEnded { .. }
        );
        let time = self.place(block.stamp, block.envelope_time).or(open.time);
        let time = time.or_else(|| self.time_before(envelope.filter(|_| needs_time)?));
        let may_have_gaps = self.is_unkeyed() && block.start != self.carrier.position;
        let placed = Placed { stream, source: self.input.locate(source, block.start), time, open, may_have_gaps };
        let mut events = Vec::new();
        self.tools.events_of(block, placed, &mut events);
        events
    }
}
