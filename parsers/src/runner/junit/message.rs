//! Why a case failed. Each writer divides that in its own way between the `message` attribute and the element's text.

use crate::block::{BlockKind, Failure, RunnerName};
use crate::crash::go::{CrashParser, location};
use crate::runner::{assertion, ginkgo, go_test, openshift};

pub(super) const NAME: RunnerName = RunnerName::new("junit");

/// What writers put in `message` whatever the reason.
const STOCK_MESSAGES: &[&str] =
    &["", "failed", "failure", "error", "test failed", "test failure", "assertion failed", "collection failure"];

/// `class` is that of the test.
pub(super) fn failure_in(message: &str, body: &str, class: Option<&str>) -> Failure {
    let is_stock = STOCK_MESSAGES.iter().any(|stock| stock.eq_ignore_ascii_case(message.trim_ascii()));
    // Ginkgo 2.0 to 2.4 write only the location and the stack in the element.
    if let Some(place) = body.lines().next().and_then(location).filter(|_| !message.is_empty()) {
        return go_failure(format!("{message}\n{place}"));
    }
    if let Some(failure) = ginkgo::failure_in(body) {
        return failure;
    }
    let traced = Traced::of_python(body).or_else(|| Traced::of_stack(body, class));
    match traced {
        Some(traced) => traced.into_failure(Some(message).filter(|_| !is_stock)),
        None if body.trim_ascii().is_empty() => go_failure(message.to_owned()),
        None if is_stock || body.trim_ascii_start().starts_with(message) => go_failure(body.to_owned()),
        None => go_test::failure_in(body).unwrap_or_else(|| {
            let failure =
                plain_failure(if body.contains(message) { body.into() } else { format!("{message}\n{body}") });
            Failure { message: Some(assertion::innermost_error(message)), ..failure }
        }),
    }
}

/// Whether `text` is only a stock message and the lines with which `go test` frames a test.
pub(super) fn says_only_that_it_failed(text: &str) -> bool {
    text.lines().map(str::trim_ascii).all(|line| {
        line.starts_with("=== ")
            || line.starts_with("--- ")
            || STOCK_MESSAGES.iter().any(|stock| stock.eq_ignore_ascii_case(line))
    })
}

fn go_failure(text: String) -> Failure {
    let read =
        ginkgo::failure_in(&text).or_else(|| openshift::failure_in(&text)).or_else(|| go_test::failure_in(&text));
    read.unwrap_or_else(|| plain_failure(text))
}

/// Ginkgo v1 writes the spec's location, the failure's text, and the failure's location.
fn plain_failure(text: String) -> Failure {
    let location = text.lines().rev().find(|line| !line.trim_ascii().is_empty()).and_then(location).map(str::to_owned);
    let crash = CrashParser::find_in(&text);
    let mut failure = Failure { crash, location, text, ..Failure::new(NAME, BlockKind::JunitFailure) };
    assertion::read_text(&mut failure);
    failure
}

/// An exception with its trace. A trace may quote the test's source, which says nothing of what happened.
struct Traced<'a> {
    /// The lines that tell the error.
    error: Vec<&'a str>,
    /// The first line of each exception behind it.
    causes: Vec<&'a str>,
    location: Option<String>,
}

impl<'a> Traced<'a> {
    /// pytest marks the error's lines with an `E`. Python itself indents all else.
    fn of_python(body: &'a str) -> Option<Traced<'a>> {
        let place = |line: &str| {
            let (file, rest) = line.split_once(".py:").filter(|(file, _)| !file.contains(' '))?;
            Some(format!("{file}.py:{}", rest.split(':').next()?.parse::<u32>().ok()?))
        };
        let location = body.lines().rev().find_map(place);
        let mut error: Vec<&str> =
            body.lines().filter_map(|line| line.strip_prefix("E  ")).map(str::trim_ascii).collect();
        if error.is_empty() {
            let trace = body.trim_ascii_start().strip_prefix("Traceback (most recent call last):")?;
            error = trace.lines().filter(|line| !line.is_empty() && !line.starts_with(' ')).collect();
        }
        Some(Traced { error, causes: Vec::new(), location })
    }

    /// Java's and JavaScript's. Jest puts numbered lines of source before the frames.
    fn of_stack(body: &'a str, class: Option<&str>) -> Option<Traced<'a>> {
        let is_frame = |line: &str| {
            line.starts_with([' ', '\t'])
                && line.trim_ascii_start().starts_with("at ")
                && [".java:", ".kt:", ".scala:", ".groovy:", "js:", ".ts:", "sx:"]
                    .iter()
                    .any(|file| line.contains(file))
        };
        body.lines().find(|line| is_frame(line))?;
        let is_source = |line: &str| {
            line.trim_start_matches(|mark: char| mark.is_ascii_digit() || " >".contains(mark)).starts_with('|')
        };
        let error = body.lines().take_while(|line| !is_frame(line)).filter(|line| !is_source(line)).collect();
        let causes = body.lines().filter(|line| line.starts_with("Caused by: ")).collect();
        let own_frame = body.lines().find(|line| is_frame(line) && class.is_some_and(|class| line.contains(class)));
        let location = own_frame.and_then(|frame| Some(frame.rsplit_once('(')?.1.split_once(')')?.0.to_owned()));
        Some(Traced { error, causes, location })
    }

    fn into_failure(self, message: Option<&str>) -> Failure {
        let error = self.error.join("\n");
        let message = message.unwrap_or(&error);
        let unrepeated = Some(message).filter(|message| !error.contains(message));
        let text = unrepeated.into_iter().chain([error.as_str()]).chain(self.causes).collect::<Vec<_>>().join("\n");
        let message = assertion::innermost_error(message);
        // A comparison quotes what the test wanted, which may be an error that never happened.
        let is_comparison = ["assert ", "expected:", "Expected"].iter().any(|words| message.contains(words));
        Failure {
            message: Some(message).filter(|message| !message.is_empty()),
            text,
            location: self.location,
            partial: is_comparison,
            sounds_like_failure: true,
            ..Failure::new(NAME, BlockKind::JunitFailure)
        }
    }
}
