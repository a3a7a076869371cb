//! JUnit XML reports, read as a stream into the blocks that a suite's log would give.

mod case;
mod message;
mod suite;
#[cfg(test)]
mod tests;
mod xml;

use std::io::{self, Read};

use quick_xml::events::BytesStart;

use self::case::Case;
use self::suite::Suite;
pub(super) use self::xml::declared_encoding;
use self::xml::{Handler, attribute};
use super::report_text::ReportText;
use crate::block::{Block, Position};

/// Whether a file that starts with `head` is a JUnit report.
pub(super) fn is_junit(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let has_prologue = head.starts_with(b"<?xml") || head.starts_with(b"<!--");
    head.starts_with(b"<testsuite") || (has_prologue && memchr::memmem::find(head, b"<testsuite").is_some())
}

/// Calls `emit` for each suite's start, failed tests and result.
pub(super) fn read(text: ReportText<impl Read>, emit: &mut dyn FnMut(Block)) -> io::Result<()> {
    let mut document = Document { emit, open_suites: 0, suite: Suite::default(), case: None };
    let read = xml::read(text, &mut document);
    // What was read of a broken report still counts.
    document.end_case();
    document.suite.tell_failures(document.emit);
    if read.is_ok() && document.open_suites > 0 {
        return Err(io::Error::other("the report ends inside a test suite"));
    }
    read
}

struct Document<'a> {
    emit: &'a mut dyn FnMut(Block),
    open_suites: usize,
    /// The outermost one.
    suite: Suite,
    case: Option<Case>,
}

impl Document<'_> {
    fn end_case(&mut self) {
        if let Some(case) = self.case.take() {
            self.suite.add(case, self.emit);
        }
    }
}

impl Handler for Document<'_> {
    fn start(&mut self, element: &BytesStart<'_>, position: Position) {
        match (element.local_name().as_ref(), &mut self.case) {
            ("testsuite", _) => {
                self.open_suites += 1;
                if self.open_suites == 1 {
                    self.suite.start(element, position, self.emit);
                }
                self.suite.enter(element);
            }
            ("testcase", _) => {
                self.end_case();
                self.case = Some(Case::new(element, position, self.suite.is_ginkgo_v2()));
            }
            (_, Some(case)) => case.start(element),
            ("property", None) => {
                if let (Some(name), Some(value)) = (attribute(element, "name"), attribute(element, "value")) {
                    self.suite.property(&name, value);
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, escaped: &[u8]) {
        if let Some(case) = &mut self.case {
            case.text(escaped);
        }
    }

    fn end(&mut self, element: &str, position: Position) {
        match (element, &mut self.case) {
            ("testsuite", _) => {
                self.open_suites = self.open_suites.saturating_sub(1);
                if self.open_suites == 0 {
                    std::mem::take(&mut self.suite).end(position, self.emit);
                }
            }
            ("testcase", _) => self.end_case(),
            (_, Some(case)) => case.end(),
            _ => {}
        }
    }
}
