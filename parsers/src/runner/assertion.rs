//! Finds the error inside the text that Gomega and testify wrap around it.

use std::borrow::Cow;

pub(super) use super::observed::observed;
use crate::block::Failure;
use crate::block::text::indent;
use crate::crash::go::location;
use crate::line::header;

const MAX_MESSAGE_BYTES: usize = 4 << 10;

/// Lines after which Gomega prints an error's type, its fields and its text.
const ERROR_INTROS: &[&str] = &[
    "Unexpected error:",
    "Expected error:",
    "but got an error:",
    "the following error:",
    "Unexpected non-nil/non-zero",
];

/// Works out the rest of a Go test's `failure` from its text and its crash.
pub(super) fn read_text(failure: &mut Failure) {
    let message = match &failure.crash {
        Some(crash) if failure.text.is_empty() => crash.message.clone(),
        _ => innermost_error(&failure.text),
    };
    failure.message = Some(message).filter(|message| !message.is_empty());
    if let Cow::Owned(observed) = observed(&failure.text) {
        failure.observed = Some(observed);
    }
    failure.sounds_like_failure = failure.crash.is_some() || sounds_like_failure(&failure.text);
}

/// The innermost error of a failure's text, on one line.
pub(super) fn innermost_error(text: &str) -> String {
    let lines: Vec<&str> = text.lines().take(2000).filter(|line| location(line).is_none()).collect();
    let error = wrapped_error(&lines).or_else(|| testify_error(&lines)).filter(|error| !error.is_empty());
    let mut words = error.unwrap_or(&lines).iter().enumerate().flat_map(|(index, line)| {
        // The e2e framework puts the time before a failure.
        if index == 0 { header::message(line) } else { line }.split_ascii_whitespace()
    });
    let mut message = words.next().unwrap_or_default().to_owned();
    for word in words {
        if message.len() > MAX_MESSAGE_BYTES {
            break;
        }
        message.extend([" ", word]);
    }
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    message
}

fn wrapped_error<'a, 'b>(lines: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let intro = lines.iter().rposition(|line| ERROR_INTROS.iter().any(|intro| line.contains(intro)))?;
    let type_line = lines.get(intro + 1).filter(|line| line.trim_ascii_start().starts_with('<'))?;
    let depth = indent(type_line);
    let mut error = &lines[intro + 2..];
    // Older versions print the fields first, newer ones last.
    if type_line.ends_with(['{', '[']) {
        let closes = |line: &&str| indent(line) == depth && line.trim_ascii_start().starts_with(['}', ']']);
        error = &error[error.iter().position(closes)? + 1..];
    }
    let is_past = |line: &&str| {
        let starts_fields = indent(line) == depth && line.trim_ascii_start().starts_with(['{', '[']);
        !line.trim_ascii().is_empty() && (indent(line) < depth || starts_fields)
    };
    Some(&error[..error.iter().skip(1).position(is_past).map_or(error.len(), |at| at + 1)])
}

/// The lines under testify's `Error:` label, or under its "Received unexpected error:".
fn testify_error<'a, 'b>(lines: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let has_label = |line: &&str, label: &str| line.trim_ascii_start().starts_with(label);
    lines.iter().find(|line| has_label(line, "Error Trace:"))?;
    let start = lines.iter().position(|line| has_label(line, "Error:"))?;
    let error = &lines[start + usize::from(lines[start].ends_with("unexpected error:"))..];
    Some(&error[..error.iter().position(|line| has_label(line, "Test:")).unwrap_or(error.len())])
}

/// Whether a `go test` log entry reads like an error. `t.Log` and `t.Error` print alike.
pub(super) fn sounds_like_failure(text: &str) -> bool {
    let text = text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].to_ascii_lowercase();
    ["want", "expected", "got ", "error", "fail", "mismatch", "should"].iter().any(|word| text.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_error_in_every_layout() {
        let layouts = [
            "Unexpected error:\n    <*net.OpError | 0xc0>: {\n        Op: \"dial\",\n    }\n    no gears\noccurred\n",
            "sync\nUnexpected error:\n    <*net.OpError | 0xc0>: \n    no gears\n    {\n        Op: \"dial\",\n    }\noccurred\n",
            "Expected error:\n    <*errors.errorString | 0xc0>: {s: \"no gears\"}\n    no gears\nnot to have occurred\n",
            "\n\tError Trace:\t/src/a_test.go:9\n\tError:      \tReceived unexpected error:\n\t            \tno gears\n\tTest:       \tTestA\n",
            "Jun  1 10:00:00.123: no\n  gears\n",
        ];
        for text in layouts {
            assert_eq!(innermost_error(text), "no gears", "{text}");
        }
    }
}
