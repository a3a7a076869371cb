//! What detectors tell the correlator. On Kafka this is the format of the internal topic.

use std::sync::Arc;

use flakewatch_parsers::{Failure, Mark, Mention, Moment, RunnerName};
use serde::{Deserialize, Serialize};

use crate::sign::{Sign, SignKind};
use crate::stored::version_1;
use crate::{Fields, FormatError, Id, Source, StoredFormat};

const FORMAT: StoredFormat = StoredFormat::new("match record", 2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// One container's output, one file, or one Kafka key.
    pub stream: Id,
    #[serde(serialize_with = "crate::stored::source::without_nulls")]
    pub source: Source,
    pub(crate) time: Option<Moment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) evidence: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<Finding>,
    pub(crate) kind: Kind,
    /// It came in a Kafka record with no key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unkeyed: bool,
    /// It came from a report file, which may repeat a log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) from_report: bool,
    /// The correlator sets it, since only that knows which streams are scattered.
    #[serde(skip)]
    pub(crate) basis: Basis,
}

/// How much of its stream a match was judged by, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    /// One record, and others of its stream say that it may have failed nothing.
    Unconfirmed,
    /// One record of a stream that runs tests. Which test printed it, and that test's verdict, are unknown.
    AmongTests,
    OneRecord,
    #[default]
    WholeStream,
}

impl Basis {
    pub fn is_whole(&self) -> bool {
        *self == Basis::WholeStream
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Lines(Lines),
    /// `message` identifies the crash without its trace, which a repeat of it may lack.
    Crash {
        message: Id,
        has_trace: bool,
        /// Tests print such a crash and go on, so inside a test it is left to the verdict.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_survivable: bool,
    },
    Failure(Box<Failure>),
    /// What the stream's open blocks would give if they ended now. Whatever comes of them next replaces it.
    Provisional(Vec<Event>),
    /// What one record with no key shows by itself. It counts only if its stream proves to be scattered.
    Standalone(Box<Event>),
    Mark {
        runner: RunnerName,
        mark: Mark,
    },
    Steps(Steps),
    Sign(Box<Sign>),
    /// A sampled line, which shows that its workload was running.
    Presence,
    /// A file has been read to its end. The event's time is the last in it.
    InputEnded,
}

impl Kind {
    /// Whether an alert may come of it at once.
    pub fn may_alert(&self) -> bool {
        match self {
            Kind::Failure(failure) => failure.has_verdict(),
            _ => matches!(self, Kind::Lines(_) | Kind::Crash { .. }),
        }
    }
}

/// Lines with equal findings within one second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lines {
    pub count: u64,
    pub last: Option<Moment>,
    /// The test that their records say printed them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The line is also a suite's result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_result: bool,
    /// They have no key and a block held them, so a standalone event repeats them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_block: bool,
}

impl Lines {
    pub fn one(time: Option<Moment>) -> Lines {
        Lines { count: 1, last: time, test: None, is_result: false, is_of_block: false }
    }
}

/// How far the running test has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Steps {
    pub last: Option<String>,
    /// It has failed or is cleaning up, so later steps are not its own work.
    pub is_over: bool,
}

impl Steps {
    pub fn extend(&mut self, later: Steps) {
        if !self.is_over {
            *self = Steps { last: later.last.or(self.last.take()), is_over: later.is_over };
        }
    }
}

/// One rule's match on a line, a block or a failure's text.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub rule: Arc<str>,
    pub role: Role,
    pub fields: Fields,
    pub retry: bool,
    /// That of the crash that it was found in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Id>,
    /// The rule that covers the same text better.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sign: Option<SignKind>,
    /// `retry` holds only until the job's script starts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub before_script: bool,
    /// Whether passing runs log the same error, if there are any to go by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_baseline: Option<bool>,
}

/// Which of a rule's lists matched.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Match,
    Clear,
    Then,
}

impl Role {
    /// What follows a rule's id to show which of its lists matched.
    pub fn suffix(self) -> &'static str {
        match self {
            Role::Match => "",
            Role::Clear => " (clear)",
            Role::Then => " (then)",
        }
    }
}

impl Finding {
    /// Whether it is a match of its rule that no other rule covers better.
    pub fn is_live_match(&self) -> bool {
        self.role == Role::Match && self.superseded_by.is_none()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Finding>() + fields_bytes(&self.fields)
    }
}

/// Roughly what `fields` hold on the heap. A map allocates a whole node for its first entry.
pub(crate) fn fields_bytes(fields: &Fields) -> usize {
    fields.iter().map(|(name, value)| name.len() + value.len() + 32).sum::<usize>()
        + if fields.is_empty() { 0 } else { 560 }
}

impl Event {
    pub(crate) fn new(stream: Id, source: Source, kind: Kind) -> Event {
        Event {
            stream,
            source,
            time: None,
            evidence: Vec::new(),
            findings: Vec::new(),
            kind,
            unkeyed: false,
            from_report: false,
            basis: Basis::WholeStream,
        }
    }

    pub(crate) fn note_block(&mut self) {
        if let Kind::Lines(lines) = &mut self.kind {
            lines.is_of_block = true;
        }
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        let of_kind = match &self.kind {
            Kind::Failure(failure) => failure.bytes(),
            Kind::Provisional(events) => events.iter().map(Event::bytes).sum(),
            Kind::Standalone(event) => event.bytes(),
            Kind::Sign(sign) => sign.bytes(),
            Kind::Mark { mark: Mark::TestsRan(tests), .. } => {
                tests.iter().map(|(test, class)| 80 + test.len() + class.as_ref().map_or(0, String::len)).sum()
            }
            _ => 0,
        };
        let evidence: usize = self.evidence.iter().map(|line| line.len() + 40).sum();
        size_of::<Event>()
            + self.source.bytes()
            + evidence
            + self.findings.iter().map(Finding::bytes).sum::<usize>()
            + of_kind
    }

    /// The time in the log, since the epoch.
    pub fn time_ms(&self) -> Option<i64> {
        match &self.kind {
            Kind::Lines(lines) => lines.last.or(self.time),
            _ => self.time,
        }
        .map(|time| time.ms)
    }

    /// The first and last times of its lines, and their number.
    pub(crate) fn period(&self) -> Option<(Moment, Moment, u64)> {
        let Kind::Lines(lines) = &self.kind else { return None };
        Some((self.time?, lines.last?, lines.count))
    }

    pub fn encode(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    pub fn decode(bytes: &[u8]) -> Result<Event, FormatError> {
        FORMAT.decode_or_migrate(bytes, version_1::event)
    }

    /// Each match of a rule in this event: the rule, its fields, and how many lines or blocks it stands for.
    pub fn matches(&self) -> impl Iterator<Item = (&str, &Fields, u64)> {
        let count = match &self.kind {
            Kind::Lines(lines) => lines.count,
            Kind::Crash { .. } => 1,
            Kind::Failure(failure) => u64::from(failure.mention == Mention::Report),
            _ => 0,
        };
        let matches = self.findings.iter().filter(move |finding| count > 0 && finding.role == Role::Match);
        matches.map(move |finding| (&*finding.rule, &finding.fields, count))
    }
}
