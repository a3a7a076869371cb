//! Matches a line that no block claims, and folds it into an earlier event or makes it one.

use flakewatch_parsers::{Envelope, Line, Moment};

use super::block_flow::Assembled;
use super::flow::Flow;
use super::history::shown;
use super::matching::{MAX_NAME_BYTES, Matching, Place};
use super::signs::take_sign;
use super::surroundings::Surroundings;
use crate::Event;
use crate::event::{Finding, Kind};
use crate::sign::SignKind;

impl Flow<'_> {
    pub fn findings(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Vec<Finding> {
        let matching = Matching { index: self.index, redactor: &self.settings.redactor, selector: self.selector };
        matching.findings(self.selection, line, &|| self.record.source(envelope))
    }

    pub fn match_line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>, assembled: Assembled) {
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
