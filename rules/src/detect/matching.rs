//! The match stage: tries the rules on a line or a finished block, and removes the secrets from what they find.

use flakewatch_parsers::{Block, Content, Crash, Failure, Line, Moment, was_logged};

use super::assemble::Assembly;
use super::history::{MAX_LINE_BYTES, shown};
use super::index::Index;
use super::select::{Selection, Selector};
use crate::event::{Finding, Kind, Lines, Role};
use crate::explanation::{Cue, OutputLine};
use crate::language::fields::fields_from;
use crate::language::matcher::BlockView;
use crate::language::spec::Rank;
use crate::sign::SignKind;
use crate::{Baseline, Event, Id, Redactor, Source, fingerprint};

pub(super) const MAX_NAME_BYTES: usize = 2048;
/// How much of a failure's text is searched for the key of a cause.
const MAX_MENTION_BYTES: usize = 4096;
/// More rules than this on one text would only make the event too large to send.
const MAX_FINDINGS: usize = 24;
/// A match further into its line than this is shown with the middle of the line left out.
const MAX_BYTES_BEFORE_MATCH: usize = 1200;
const LONG_LINE_START_BYTES: usize = 400;

pub(super) struct Matching<'a> {
    pub index: &'a Index,
    pub redactor: &'a Redactor,
    /// Selects for the texts inside a block.
    pub selector: &'a mut Selector,
}

/// Where and when a line or block was printed.
#[derive(Clone)]
pub(super) struct Place {
    pub stream: Id,
    pub source: Source,
    pub time: Option<Moment>,
}

impl Place {
    fn event(self, kind: Kind, findings: Vec<Finding>, evidence: Vec<String>) -> Event {
        Event { time: self.time, evidence, findings, ..Event::new(self.stream, self.source, kind) }
    }
}

impl Matching<'_> {
    /// The findings in a line, with their secrets still in them.
    pub fn findings(&self, selection: &Selection, line: &Line<'_>, source: &dyn Fn() -> Source) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.index.rules.find(&selection.matchers, line, None, source, &mut findings);
        findings
    }

    /// The event for a line's `findings`. `context` gives the lines before it.
    pub fn line_event(
        &self,
        mut findings: Vec<Finding>,
        line: &Line<'_>,
        place: Place,
        context: impl FnOnce() -> Vec<String>,
    ) -> Event {
        self.index.rules.settle(&mut findings);
        self.clean(&mut findings, line.text);
        let mut evidence = Vec::new();
        if findings.iter().any(|finding| finding.role == Role::Match) {
            evidence = context();
            evidence.push(self.shown_with_match(line, &findings).replace('\n', " "));
        }
        let kind = Kind::Lines(Lines::one(place.time));
        place.event(kind, findings, self.redactor.clean_lines(&evidence))
    }

    /// The line as evidence. Of a long one, its start and the part that matched.
    fn shown_with_match(&self, line: &Line<'_>, findings: &[Finding]) -> String {
        if line.text.len() > MAX_BYTES_BEFORE_MATCH {
            let rules = findings.iter().filter_map(|finding| self.index.rules.get(&finding.rule));
            let anchors = rules.flat_map(|rule| rule.anchors.iter().flatten().flatten());
            let first =
                anchors.filter_map(|anchor| memchr::memmem::find(line.text.as_bytes(), anchor.as_bytes())).min();
            if let Some(at) = first.filter(|&at| at > MAX_BYTES_BEFORE_MATCH) {
                let start = self.redactor.clean(line.text, LONG_LINE_START_BYTES);
                return format!("{start} {}", &line.text[at..line.text.floor_char_boundary(at + MAX_LINE_BYTES)]);
            }
        }
        shown(line).to_owned()
    }

    /// Appends the events of a block that has ended. With `may_have_gaps`, some of its lines may be on another partition.
    pub fn block_events(
        &mut self,
        block: Block,
        place: Place,
        assembly: &mut Assembly,
        may_have_gaps: bool,
        out: &mut Vec<Event>,
    ) {
        let (mut findings, mut evidence) = (Vec::new(), block.evidence);
        if let (Content::Crash(crash), Some(before)) = (&block.content, assembly.context.last())
            && was_logged(crash, before)
        {
            return;
        }
        if block.content.needs_context() {
            evidence.splice(..0, std::mem::take(&mut assembly.context));
        }
        let kind = match block.content {
            Content::Dismissed(text) => return self.dismissed_events(&text, &place, out),
            Content::Crash(crash) => {
                self.find_in_crash(&crash, &place.source, may_have_gaps, &mut findings);
                self.clean(&mut findings, &crash.message);
                let of_first_line = assembly.crash_line.take().map(|event| event.findings).unwrap_or_default();
                for other in of_first_line {
                    if findings.iter().all(|found| found.rule != other.rule) {
                        findings.push(Finding { retry: other.retry && crash.is_complete, ..other });
                    }
                }
                Kind::Crash {
                    message: fingerprint::of_text([&*crash.message]),
                    has_trace: !crash.frames.is_empty(),
                    is_survivable: crash.kind.is_survived_by_tests(),
                }
            }
            Content::Failure(mut failure) => {
                if failure.crash.is_some() && !assembly.blocks.has_crash() {
                    // If a crash's block gave this failure, its first line is part of the failure.
                    assembly.crash_line.take_if(|first| first.source == place.source);
                }
                findings = self.find_in_failure(&failure, &place.source, may_have_gaps);
                self.clean_failure(&mut failure, &mut findings);
                Kind::Failure(failure)
            }
            Content::Status(kind, values) => {
                let fields = fields_from(values.iter().map(|(name, value)| (*name, value.as_str())));
                self.find_in_block(&BlockView::of_fields(kind, &fields), &place.source, &mut findings);
                if findings.is_empty() {
                    return;
                }
                self.clean(&mut findings, "");
                Kind::Lines(Lines::one(place.time))
            }
            Content::Mark(runner, mut mark) => {
                for name in mark.names_mut() {
                    *name = self.redactor.clean(name, MAX_NAME_BYTES);
                }
                Kind::Mark { runner, mark }
            }
        };
        self.index.rules.settle(&mut findings);
        out.push(place.event(kind, findings, self.redactor.clean_lines(&evidence)));
    }

    fn find_in_block(&self, block: &BlockView<'_>, source: &Source, findings: &mut Vec<Finding>) {
        self.index.rules.find_in_block(block, &|| source.clone(), findings);
    }

    /// What the line `text` is a sign of.
    pub fn sign_in(&mut self, text: &str, source: &Source) -> Option<SignKind> {
        let mut findings = Vec::new();
        self.find_all_in(text, source, &mut findings);
        findings.iter().filter_map(|finding| finding.sign).max()
    }

    pub fn is_farewell(&self, text: &str, source: &Source) -> bool {
        let mut findings = Vec::new();
        let Index { rules, farewells, .. } = self.index;
        Line::with(text, |line| rules.find(farewells, line, None, &|| source.clone(), &mut findings));
        !findings.is_empty()
    }

    /// The match that says most about the line `text`. Of equals, one that offers no retry is believed.
    pub fn best_match_in(&mut self, text: &str, source: &Source) -> Option<Finding> {
        let (mut findings, rules) = (Vec::new(), &self.index.rules);
        self.find_in_text(text, source, &mut findings);
        rules.settle(&mut findings);
        self.clean(&mut findings, text);
        findings.retain(Finding::is_live_match);
        findings.into_iter().min_by_key(|finding| (rules.get(&finding.rule).map(|rule| rule.spec.rank), finding.retry))
    }

    /// Leaves out of an unexplained test's evidence what passing runs print too.
    pub fn leave_out_routine(&self, event: &mut Event, baseline: &Baseline) {
        let is_unexplained =
            self.index.rules.in_force(&event.findings).all(|(_, rule)| rule.spec.rank == Rank::Fallback);
        let is_news = |line: &String| !baseline.knows(line) || Cue::of(&OutputLine::new(line)) == Cue::Frame;
        match &event.kind {
            Kind::Failure(failure) if is_unexplained => {
                let is_message = |line: &str| failure.message.as_ref().is_some_and(|message| line.contains(message));
                event.evidence.retain(|line| is_message(line) || is_news(line));
            }
            Kind::Lines(_) => {
                let matching_line = event.evidence.pop();
                event.evidence.retain(is_news);
                event.evidence.extend(matching_line);
            }
            _ => {}
        }
    }

    /// A sign in a failure's text is part of that failure.
    fn find_in_text(&mut self, text: &str, source: &Source, findings: &mut Vec<Finding>) {
        self.find_all_in(text, source, findings);
        findings.retain(|finding| finding.sign.is_none());
    }

    fn find_all_in(&mut self, text: &str, source: &Source, findings: &mut Vec<Finding>) {
        Line::with(text, |line| {
            let mut selection = Selection::default();
            self.selector.select_by_text(self.index, line.text, &mut selection);
            self.index.rules.find(&selection.matchers, line, None, &|| source.clone(), findings);
        });
    }

    fn find_in_crash(&self, crash: &Crash, source: &Source, may_have_gaps: bool, findings: &mut Vec<Finding>) {
        let signature = fingerprint::of_crash(crash);
        let fields = fields_from([("message", &*crash.message), ("signature", &*signature.to_string())]);
        let block = BlockView { kind: crash.kind, message: &crash.message, frames: &crash.frames, fields: &fields };
        self.find_in_block(&block, source, findings);
        for finding in findings {
            finding.signature = Some(signature);
            finding.retry &= crash.is_complete && !may_have_gaps;
        }
    }

    fn find_in_failure(&mut self, failure: &Failure, source: &Source, may_have_gaps: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Some(crash) = &failure.crash {
            self.find_in_crash(crash, source, may_have_gaps, &mut findings);
        }
        let message = failure.message.as_deref().unwrap_or_default();
        // The innermost error gives the cleanest fields, unless it quotes what an assertion wanted.
        if failure.observed.is_none() {
            self.find_in_text(message, source, &mut findings);
        }
        for text in failure.observed.as_ref().unwrap_or(&failure.text).lines() {
            self.find_in_text(text, source, &mut findings);
        }
        if failure.observed.is_some() {
            self.find_own_rules_in_quotes(failure, source, &mut findings);
        }
        let (kind, fields) = (failure.kind, fields_from(failure.fields()));
        self.find_in_block(&BlockView { kind, message, frames: &[], fields: &fields }, source, &mut findings);
        // A value of many lines that an assertion printed, such as a pod's log, may hold any error and fail for another.
        let is_dump = failure.observed.as_ref().is_some_and(|observed| observed.lines().count() > 3);
        findings.iter_mut().for_each(|finding| finding.retry &= !failure.partial && !is_dump);
        findings
    }

    /// A user's rule may well know a failure by what its test wanted. That names it, and earns no retry.
    fn find_own_rules_in_quotes(&mut self, failure: &Failure, source: &Source, findings: &mut Vec<Finding>) {
        let mut quoted = Vec::new();
        for text in failure.message.as_deref().into_iter().chain(failure.text.lines()) {
            self.find_in_text(text, source, &mut quoted);
        }
        for finding in quoted {
            let is_own = self.index.rules.get(&finding.rule).is_some_and(|rule| !rule.built_in);
            if is_own && findings.iter().all(|found| found.rule != finding.rule) {
                findings.push(Finding { retry: false, ..finding });
            }
        }
    }

    /// Leaves of a failure what may be sent on.
    fn clean_failure(&self, failure: &mut Failure, findings: &mut Vec<Finding>) {
        self.clean(findings, &failure.text);
        let mut fields = fields_from(failure.fields());
        self.redactor.clean_fields(&mut fields, &failure.text);
        [failure.message, failure.location, failure.step, failure.phase] =
            ["message", "location", "step", "phase"].map(|name| fields.remove(name));
        for name in [&mut failure.test, &mut failure.suite].into_iter().flatten() {
            *name = self.redactor.clean(name, MAX_NAME_BYTES);
        }
        let observed = failure.observed.take();
        failure.text = self.redactor.clean(observed.as_ref().unwrap_or(&failure.text), MAX_MENTION_BYTES);
        failure.has_crashed = failure.crash.take().is_some();
        failure.is_transient = findings.iter().any(|finding| finding.retry);
    }

    fn dismissed_events(&mut self, text: &str, place: &Place, out: &mut Vec<Event>) {
        for text in text.lines() {
            let mut findings = Vec::new();
            self.find_in_text(text, &place.source, &mut findings);
            if !findings.is_empty() {
                out.push(Line::with(text, |line| self.line_event(findings, line, place.clone(), Vec::new)));
            }
        }
    }

    /// Removes the secrets from findings that were cut out of `text`.
    fn clean(&self, findings: &mut Vec<Finding>, text: &str) {
        findings.truncate(MAX_FINDINGS);
        findings.iter_mut().for_each(|finding| self.redactor.clean_fields(&mut finding.fields, text));
    }
}
