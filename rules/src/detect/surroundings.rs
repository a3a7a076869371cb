//! What a line takes from the lines before it: its time, and the start of its evidence.

use flakewatch_parsers::{Decoder, Envelope, Line, Moment, Position, Stamp, separates_tests};
use jiff::tz::TimeZone;

use super::clock::Clock;
use super::history::{self, Earlier, History, NEAR, Query, Reach};
use super::origin::RecordFacts;
use crate::Id;

const CONTEXT_LINES: usize = 3;
/// How many lines back a line without a time looks for one.
const TIME_REACH_LINES: u64 = 24;
const DAY_MS: i64 = 86_400_000;

/// What is kept of an input's earlier records.
pub(super) struct Past {
    pub history: History,
    pub clock: Clock,
    last_search: Option<TimeSearch>,
}

/// A look back for a stream's time.
#[derive(Clone, Copy)]
struct TimeSearch {
    stream: Id,
    from: Position,
    found: Option<Moment>,
}

impl Past {
    pub fn new(clock: Clock) -> Past {
        Past { history: History::default(), clock, last_search: None }
    }
}

/// The past, as seen from the record at hand.
pub(super) struct Surroundings<'a> {
    pub past: &'a mut Past,
    pub record: &'a RecordFacts<'a>,
    pub decoder: &'a mut Decoder,
    pub zone: &'a TimeZone,
}

impl Surroundings<'_> {
    pub fn place(&mut self, stamp: Option<Stamp>, outer: Option<Stamp>) -> Option<Moment> {
        self.past.clock.place(self.record, self.zone, stamp, outer)
    }

    pub fn time_of(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) -> Option<Moment> {
        self.place(line.stamp(), envelope.time).or_else(|| self.time_before(envelope))
    }

    /// The time of a line that has none: its arrival, unless the lines before it show that this is an old log.
    pub fn time_before(&mut self, envelope: &Envelope<'_>) -> Option<Moment> {
        let (stream, from) = (self.record.stream_id(envelope), self.record.position);
        // Lines that the last search covered need not be decoded again.
        let last = self.past.last_search.filter(|last| last.stream == stream && !self.record.has_many_lines);
        let unsearched = last.and_then(|last| from.records_since(last.from));
        let reach = unsearched.map_or(TIME_REACH_LINES, |lines| lines.min(TIME_REACH_LINES)) as usize;
        let earlier =
            self.look_back(envelope, |found| found.len() >= reach || found.last().is_some_and(Earlier::has_time));
        let logged = earlier.last().and_then(|line| self.place(line.stamp, line.envelope_time));
        let logged = logged.or(last.and_then(|last| last.found));
        self.past.last_search = Some(TimeSearch { stream, from, found: logged });
        let arrival = self.record.arrival_ms.map(Moment::exact);
        arrival.filter(|arrival| logged.is_none_or(|logged| (arrival.ms - logged.ms).abs() < DAY_MS)).or(logged)
    }

    /// The last time in the input, whichever stream printed it.
    pub fn last_time(&mut self) -> Option<Moment> {
        let earlier = self.read_back(None, NEAR, |found| found.last().is_some_and(Earlier::has_time));
        earlier.last().and_then(|line| self.place(line.stamp, line.envelope_time))
    }

    /// The few lines with which evidence starts.
    pub fn context(&mut self, envelope: &Envelope<'_>) -> Vec<String> {
        let mut earlier = self.look_back(envelope, |found| found.len() >= CONTEXT_LINES);
        if let Some(boundary) = earlier.iter().position(|line| separates_tests(&line.text)) {
            earlier.truncate(boundary);
        }
        let oldest_first = earlier.into_iter().rev().map(|line| line.text.replace('\n', " "));
        oldest_first.skip_while(|text| text.trim_ascii().is_empty()).collect()
    }

    /// The stream's lines before the one at hand, newest first, up to the one at which they are `enough`.
    pub fn look_back(&mut self, envelope: &Envelope<'_>, enough: impl Fn(&[Earlier]) -> bool) -> Vec<Earlier> {
        self.read_back(Some(envelope), NEAR, enough)
    }

    /// Like [`Surroundings::look_back`], as far as `reach`. Without an `envelope`, the input's last lines.
    pub fn read_back(
        &mut self,
        envelope: Option<&Envelope<'_>>,
        reach: Reach,
        enough: impl FnMut(&[Earlier]) -> bool,
    ) -> Vec<Earlier> {
        let Some(envelope) = envelope else {
            let query = Query { chunk: &[], key: None, identity: None, pod: None, only_in_record: false };
            return self.past.history.look_back(&query, self.decoder, reach, enough);
        };
        // Headers are not kept, so without a key the records of other pods could not be told from this one's.
        let is_told_by_headers = self.record.is_unkeyed()
            && envelope.labels.pod.is_none()
            && self.record.outer_labels.is_some_and(|labels| labels.pod.is_some());
        let query = Query {
            chunk: self.record.before,
            key: self.record.key,
            identity: Some(history::identity(envelope)),
            pod: envelope.labels.pod,
            only_in_record: is_told_by_headers,
        };
        self.past.history.look_back(&query, self.decoder, reach, enough)
    }
}
