//! The file of `--json-report`, read one spec at a time into the blocks that the suites' log would give.

mod short_strings;
mod spec;

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use self::short_strings::ShortStrings;
use self::spec::{Spec, last};
use super::marks::NAME;
use super::verdict::SuiteVerdict;
use crate::block::{Block, Content, Mark, Position, SuiteResult, Verdict};
use crate::runner::report_text::ReportText;
use crate::time::Stamp;

/// Whether a file that starts with `head` is such a report.
pub(crate) fn is_json_report(head: &[u8]) -> bool {
    let tokens: [&[u8]; 3] = [b"[", b"{", b"\"SuitePath\""];
    tokens.iter().try_fold(head, |rest, token| rest.trim_ascii_start().strip_prefix(*token)).is_some()
}

pub(crate) fn read(text: ReportText<impl Read>, emit: &mut dyn FnMut(Block)) -> io::Result<()> {
    let position = Cell::new(text.position());
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(ShortStrings::new(text, &position)));
    let mut reading = Reading { position: &position, emit, suite: Suite::default() };
    Level::Suites.of(&mut reading).deserialize(&mut json)?;
    Ok(json.end()?)
}

struct Reading<'a> {
    position: &'a Cell<Position>,
    emit: &'a mut dyn FnMut(Block),
    suite: Suite,
}

/// What has been read of one suite. Ginkgo writes its specs last.
#[derive(Default)]
struct Suite {
    /// Its description, or its folder if it never ran.
    name: String,
    has_started: bool,
    start_time: Option<Stamp>,
    end_time: Option<Stamp>,
    verdict: SuiteVerdict,
    result: SuiteResult,
    ran: Vec<(String, Option<String>)>,
}

#[derive(serde::Deserialize)]
struct Reasons(#[serde(deserialize_with = "last")] Vec<String>);

impl Reading<'_> {
    fn mark(&mut self, mark: Mark, envelope_time: Option<Stamp>, evidence: Vec<String>) {
        let (content, start) = (Content::Mark(NAME, mark), self.position.get());
        (self.emit)(Block { content, start, stamp: None, envelope_time, evidence, truncated: false });
    }

    fn start_suite(&mut self) {
        if !std::mem::replace(&mut self.suite.has_started, true) {
            self.mark(Mark::SuiteStarted(self.suite.name.clone()), self.suite.start_time, Vec::new());
        }
    }

    fn end_suite(&mut self) {
        self.start_suite();
        let Suite { end_time, verdict, mut result, ran, .. } = std::mem::take(&mut self.suite);
        self.mark(Mark::TestsRan(ran), None, Vec::new());
        result.success = result.failed == 0;
        verdict.amend(&mut result);
        self.mark(Mark::SuiteEnded(result), end_time, verdict.evidence());
    }

    fn spec(&mut self, spec: &Spec, start: Position) {
        self.start_suite();
        spec.count_in(&mut self.suite.result);
        if spec.has_run() && self.suite.ran.len() <= Mark::MAX_NAMED_TESTS {
            self.suite.ran.push((spec.name(), None));
        }
        let Some(block) = spec.failure_block(start) else { return };
        (self.emit)(block);
        if spec.is_skipped() {
            self.mark(
                Mark::TestExcused { test: spec.name(), suite: None, verdict: Verdict::Skipped },
                None,
                Vec::new(),
            );
        }
    }
}

/// The parts of the document that are too large to hold.
#[derive(Clone, Copy)]
enum Level {
    Suites,
    Suite,
    Specs,
}

struct Part<'a, 'b>(Level, &'a mut Reading<'b>);

impl Level {
    fn of<'a, 'b>(self, reading: &'a mut Reading<'b>) -> Part<'a, 'b> {
        Part(self, reading)
    }
}

impl<'de> DeserializeSeed<'de> for Part<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        match self.0 {
            Level::Suites => json.deserialize_seq(self),
            Level::Suite => json.deserialize_map(self),
            Level::Specs => json.deserialize_option(self),
        }
    }
}

impl<'de> Visitor<'de> for Part<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.0 {
            Level::Suites => "a list of Ginkgo's suites",
            Level::Suite => "a suite's report",
            Level::Specs => "a list of specs",
        })
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Part(level, reading) = self;
        if let Level::Suites = level {
            while list.next_element_seed(Level::Suite.of(reading))?.is_some() {}
            return Ok(());
        }
        let mut start = reading.position.get();
        while let Some(spec) = list.next_element::<Spec>()? {
            reading.spec(&spec, start);
            start = reading.position.get();
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let reading = self.1;
        while let Some(key) = fields.next_key::<String>()? {
            let suite = &mut reading.suite;
            match key.as_str() {
                "SuitePath" | "SuiteDescription" => {
                    let name: String = fields.next_value()?;
                    if !name.is_empty() {
                        suite.name = name;
                    }
                }
                "StartTime" => suite.start_time = spec::stamp(&fields.next_value::<String>()?),
                "EndTime" => suite.end_time = spec::stamp(&fields.next_value::<String>()?),
                "SuiteSucceeded" => suite.verdict.succeeded = fields.next_value()?,
                "SpecialSuiteFailureReasons" => suite.verdict.reasons = fields.next_value::<Reasons>()?.0.join("\n"),
                "SpecReports" => fields.next_value_seed(Level::Specs.of(reading))?,
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        reading.end_suite();
        Ok(())
    }
}
