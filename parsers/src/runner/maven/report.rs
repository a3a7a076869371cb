//! One failed attempt: its heading and its stack trace.

use super::lines;
use crate::block::text::{Excerpt, Row, duration_ms};
use crate::block::{BlockParser, Content, Failure, Progress, Use};
use crate::crash::java::StackTrace;
use crate::runner::reason::explain;

const MAX_MESSAGE_LINES: usize = 500;

#[derive(Clone)]
pub(super) struct ReportParser {
    failure: Failure,
    trace: StackTrace,
}

impl ReportParser {
    /// `com.example.CartTest.addsUp -- Time elapsed: 0.146 s <<< FAILURE!`
    pub fn open(text: &str) -> Option<ReportParser> {
        let heading = text.strip_suffix("<<< FAILURE!").or_else(|| text.strip_suffix("<<< ERROR!"))?;
        let (name, took) = heading.rsplit_once("Time elapsed: ").filter(|_| !text.starts_with("Tests run: "))?;
        let name = name.trim_ascii().trim_end_matches(" --");
        let duration_ms = took.split(' ').next().and_then(duration_ms);
        let failure = Failure { duration_ms, ..lines::failure_named(name) };
        (!name.is_empty()).then(|| ReportParser { failure, trace: StackTrace::shown_whole() })
    }
}

/// An assertion's message says all, and is what the JUnit file has.
fn without_assertion_class(message: &str) -> &str {
    let is_assertion =
        |class: &str| !class.contains(' ') && (class.contains("Assertion") || class.ends_with("Failure"));
    message.split_once(": ").filter(|(class, _)| is_assertion(class)).map_or(message, |(_, rest)| rest)
}

impl BlockParser for ReportParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let is_mavens = ["[INFO]", "[ERROR]", "[WARNING]"].iter().any(|level| row.printed.starts_with(level));
        let is_over = is_mavens || self.trace.message_lines > MAX_MESSAGE_LINES || row.is_a_runners();
        if is_over || !self.trace.push(row.printed, row, excerpt) {
            return Progress::EndedBefore;
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ReportParser { mut failure, trace } = *self;
        let method = format!(".{}", lines::method(failure.test.as_deref().unwrap_or_default()));
        let in_test = trace.own_frames().find(|frame| frame.function.ends_with(&method));
        failure.location = in_test.or(trace.own_frames().next()).map(|frame| frame.file.clone());
        if failure.awaits_suite {
            failure.suite = in_test.and_then(|frame| frame.function.strip_suffix(&method)).map(str::to_owned);
        }
        let message = trace.message();
        failure.partial = trace.has_suppressed || message.contains("Multiple Failures");
        explain(&mut failure, without_assertion_class(&message).to_owned(), trace.text);
        vec![Content::Failure(Box::new(failure))]
    }
}
