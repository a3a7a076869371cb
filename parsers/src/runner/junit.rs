//! JUnit XML reports, read as a stream into the blocks that a suite's log would give.

use std::io::{self, BufRead};

use quick_xml::events::{BytesStart, Event};

use super::{assertion, ginkgo, go_test};
use crate::block::text::{Excerpt, Row, duration_ms};
use crate::block::{Block, BlockKind, Content, Failure, Mark, Position, RunnerName, SuiteResult};
use crate::crash::go::{CrashParser, location};
use crate::line::colour;
use crate::time::Stamp;

const NAME: RunnerName = RunnerName::new("junit");

/// Whether a file that starts with `head` is a JUnit report.
pub(super) fn is_junit(head: &[u8]) -> bool {
    let head = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    head.starts_with(b"<testsuite")
        || (head.starts_with(b"<?xml") && memchr::memmem::find(head, b"<testsuite").is_some())
}

/// Calls `emit` for each suite's start, failed tests and result. `line` gives the line that reading has reached.
pub(super) fn read<R: BufRead>(input: R, line: impl Fn(&R) -> u64, mut emit: impl FnMut(Block)) -> io::Result<()> {
    let mut reader = quick_xml::Reader::from_reader(input);
    reader.config_mut().expand_empty_elements = true;
    let mut report = Document::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(io::Error::other)?;
        let position = Position::in_file(reader.buffer_position(), line(reader.get_ref()));
        match event {
            Event::Start(element) => report.start(&element, position, &mut emit),
            Event::End(element) => report.end(element.local_name().as_ref(), position, &mut emit),
            Event::Text(text) => report.text(&text),
            Event::CData(text) => report.text(&text),
            Event::GeneralRef(name) => report.text(&unescape(&format!("&{};", &*name))),
            Event::Eof if report.open_suites > 0 => {
                return Err(io::Error::other("the report ends inside a test suite"));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), Into::into)
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    Some(unescape(&element.try_get_attribute(name).ok()??.value))
}

#[derive(Default)]
struct Document {
    open_suites: usize,
    stamp: Option<Stamp>,
    result: SuiteResult,
    case: Case,
    in_failure: bool,
    /// The suite counts no failure, so any in it are attempts that Ginkgo v1 repeated.
    counts_no_failure: bool,
    counted_failures: u32,
}

#[derive(Default)]
struct Case {
    name: String,
    class: Option<String>,
    start: Position,
    duration_ms: Option<i64>,
    /// The `message` attribute, and the element's text.
    failure: Option<(String, String)>,
    excerpt: Excerpt,
    /// Maven lists the attempts before the last.
    earlier_attempts: u32,
    failed: bool,
    skipped: bool,
    fails_twice: bool,
    is_ginkgo_v1: bool,
}

impl Document {
    fn block(&self, content: Content, start: Position, evidence: Vec<String>) -> Block {
        Block { content, start, stamp: None, envelope_time: self.stamp, evidence, truncated: false }
    }

    fn start(&mut self, element: &BytesStart<'_>, position: Position, emit: &mut impl FnMut(Block)) {
        let name = || attribute(element, "name").unwrap_or_default();
        match element.local_name().as_ref() {
            "testsuite" => {
                self.open_suites += 1;
                let count = |name| attribute(element, name)?.parse::<u32>().ok();
                let counted = count("failures").map(|failures| failures.saturating_add(count("errors").unwrap_or(0)));
                self.counts_no_failure = counted == Some(0);
                self.counted_failures = self.counted_failures.max(counted.unwrap_or(0));
                if self.open_suites == 1 {
                    self.stamp = attribute(element, "timestamp").and_then(|time| Stamp::from_value(time.as_bytes()));
                    emit(self.block(Content::Mark(NAME, Mark::SuiteStarted(name())), position, Vec::new()));
                }
            }
            "testcase" => {
                let duration_ms = attribute(element, "time").and_then(|time| duration_ms(&time));
                // Go's names match those in its logs as they are. Other languages' need their class.
                let is_method = |class: &&String| {
                    !format!("{class}{}", name()).contains([' ', '['])
                        && !name().starts_with("Test")
                        && !name().ends_with("Suite")
                };
                let class = attribute(element, "classname").filter(|class| !class.is_empty());
                self.case = Case {
                    name: class.as_ref().filter(is_method).map_or_else(name, |class| format!("{class}.{}", name())),
                    class,
                    start: position,
                    duration_ms,
                    ..Case::default()
                };
            }
            kind @ ("failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError") => {
                let is_last_attempt = matches!(kind, "failure" | "error");
                self.case.fails_twice |= self.case.failed && is_last_attempt;
                self.case.failed |= is_last_attempt;
                self.case.is_ginkgo_v1 = attribute(element, "message").is_none()
                    && attribute(element, "type").is_some_and(|kind| kind == "Failure");
                self.case.earlier_attempts += u32::from(!is_last_attempt);
                self.in_failure = self.case.failure.is_none();
                self.case
                    .failure
                    .get_or_insert_with(|| (attribute(element, "message").unwrap_or_default(), String::new()));
            }
            "skipped" => self.case.skipped = true,
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if let Some((_, kept)) = self.case.failure.as_mut().filter(|_| self.in_failure) {
            kept.push_str(self.case.excerpt.keep(text));
        }
    }

    fn end(&mut self, element: &str, position: Position, emit: &mut impl FnMut(Block)) {
        self.in_failure = false;
        if element == "testsuite" {
            self.open_suites = self.open_suites.saturating_sub(1);
            if self.open_suites == 0 {
                let mut result = std::mem::take(&mut self.result);
                // Some writers count the attempts of a test that passed in the end.
                result.failed =
                    result.failed.max(std::mem::take(&mut self.counted_failures).saturating_sub(result.flaked));
                emit(self.block(
                    Content::Mark(NAME, Mark::SuiteEnded(SuiteResult { success: result.failed == 0, ..result })),
                    position,
                    Vec::new(),
                ));
            }
        } else if element == "testcase" {
            let mut case = std::mem::take(&mut self.case);
            case.failed &= !(self.counts_no_failure && case.is_ginkgo_v1);
            let count = match (case.failed, case.skipped) {
                (true, _) => &mut self.result.failed,
                (false, true) => &mut self.result.skipped,
                (false, false) => &mut self.result.passed,
            };
            *count = count.saturating_add(1);
            let Some((message, text)) = case.failure.take() else { return };
            // Ginkgo 2.0 to 2.4 write only the location and the stack in the element.
            let place = text.lines().next().and_then(location).filter(|_| !message.is_empty());
            let text = match place {
                Some(place) => format!("{message}\n{place}"),
                None if text.trim_ascii().is_empty() => message,
                None => text,
            };
            let text =
                colour::strip(text.as_bytes()).map_or(text, |plain| String::from_utf8_lossy(&plain).into_owned());
            text.lines().for_each(|line| case.excerpt.push(&Row::plain(line)));
            let read =
                ginkgo::failure_in(&text).or_else(|| go_test::failure_in(&text)).unwrap_or_else(|| plain_failure(text));
            let failure = Failure {
                runner: NAME,
                kind: BlockKind::JunitFailure,
                suite: case.class,
                awaits_suite: false,
                partial: read.partial || case.fails_twice,
                test: Some(ginkgo::plain_name(&case.name)).filter(|name| !name.is_empty()),
                attempts: case.earlier_attempts + 1,
                duration_ms: case.duration_ms,
                flaked: !case.failed,
                ..read
            };
            self.result.flaked += u32::from(failure.flaked);
            let block = self.block(Content::Failure(Box::new(failure)), case.start, case.excerpt.lines);
            emit(Block { stamp: case.excerpt.stamp, truncated: case.excerpt.truncated, ..block });
        }
    }
}

/// Ginkgo v1 writes the spec's location, the failure's text, and the failure's location.
fn plain_failure(text: String) -> Failure {
    let location = text.lines().rev().find(|line| !line.trim_ascii().is_empty()).and_then(location).map(str::to_owned);
    let crash = CrashParser::find_in(&text);
    let mut failure = Failure { crash, location, text, ..Failure::new(NAME, BlockKind::JunitFailure) };
    assertion::read_text(&mut failure);
    failure
}

#[cfg(test)]
mod tests {
    use crate::tests::{crashes, failed, failures, recorded, totals};

    #[test]
    fn ginkgos_report_names_its_specs_as_its_log_does() {
        let report = recorded("ginkgo-reports.xml");
        assert_eq!(failed(&report)[..2], failed(&recorded("ginkgo-plain.log")));
        assert_eq!(failures(&report)[0].suite.as_deref(), Some("Widget Controller Suite"));
        assert_eq!((totals(&report)[0][1], crashes(&report).len()), (3, 1));
    }

    #[test]
    fn a_tests_class_is_its_suite() {
        let suites: Vec<_> = failures(&recorded("pytest-default.xml")).into_iter().filter_map(|it| it.suite).collect();
        assert_eq!(suites, ["test_operator", "test_operator"]);
    }

    #[test]
    fn mavens_earlier_attempts_make_a_flake() {
        let failure = failures(&recorded("maven-rerun-pass.xml")).remove(0);
        assert_eq!(failure.test.as_deref(), Some("com.example.WidgetClientTest.watchReconnects"));
        assert_eq!((failure.flaked, failure.attempts), (true, 2));
    }
}
