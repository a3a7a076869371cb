//! Why a test failed, in any language: its message, its place, and what of its text was really observed.

use crate::block::text::{is_number, one_line};
use crate::block::{BlockKind, Failure, RunnerName};

/// What follows one of these words is what the test wanted, or its own source.
const WANTED_AFTER: &[&str] = &["assert ", "assertion ", "expected", "expecting", "expect(", "wanted", "should "];
/// Either side of one of these may be what the test wanted.
const COMPARISONS: &[&str] = &[
    " == ",
    " != ",
    " !== ",
    "not found in ",
    "unexpectedly found in ",
    "not match",
    "not contain",
    "not raise",
    "not equal",
];
/// What follows one of these is what the test got.
const GOT_AFTER: &[&str] = &["but was:", "but got:", "received:", "received message:", "actual:", "panic message:"];

/// A failure of the test that a log calls `test`.
pub(super) fn failure_of(runner: RunnerName, test: &str) -> Failure {
    Failure { test: Some(one_line(test, 1)), ..Failure::new(runner, BlockKind::TestFailure) }
}

/// Gives `failure` its `text`, of which `message` is the part that says why.
pub(super) fn explain(failure: &mut Failure, message: String, text: String) {
    failure.message = Some(message).filter(|message| !message.is_empty());
    failure.sounds_like_failure = failure.message.is_some();
    failure.observed = Some(observed(&text)).filter(|observed| observed.trim_ascii_end() != text.trim_ascii_end());
    failure.text = text;
}

/// `text` without what an assertion wanted. Assertions print values in many layouts, so after the first sign of one
/// only what is labelled as got, and the causes of an exception, are believed.
pub(super) fn observed(text: &str) -> String {
    let (mut seen, mut is_in_assertion) = (String::new(), false);
    for line in text.lines() {
        let lower_case = line.to_ascii_lowercase();
        is_in_assertion &= !line.starts_with("Caused by: ");
        let compares = COMPARISONS.iter().any(|words| lower_case.contains(words));
        let wanted_at = first_of(&lower_case, WANTED_AFTER).map(|(start, _)| start);
        let before = if is_in_assertion || compares { "" } else { &line[..wanted_at.unwrap_or(line.len())] };
        is_in_assertion |= compares || wanted_at.is_some();
        let got = first_of(&lower_case, GOT_AFTER).filter(|_| is_in_assertion).map_or("", |(_, end)| &line[end..]);
        if !is_in_assertion || !before.is_empty() || !got.is_empty() {
            seen.extend([before, got, "\n"]);
        }
    }
    seen
}

/// Where the first of `phrases` that begins a word starts and ends.
fn first_of(text: &str, phrases: &[&str]) -> Option<(usize, usize)> {
    let found = phrases.iter().flat_map(|phrase| text.match_indices(phrase));
    let words = found.filter(|(at, _)| !text[..*at].ends_with(|before: char| before.is_ascii_alphabetic()));
    words.map(|(at, phrase)| (at, at + phrase.len())).min()
}

/// The `cart.test.js:4` of JavaScript's `at Object.toBe (cart.test.js:4:75)`, if the file is the project's own.
pub(super) fn script_location(frame: &str) -> Option<&str> {
    let (place, column) = frame.trim_end_matches([')', ' ', '{']).rsplit(['(', ' ']).next()?.rsplit_once(':')?;
    let is_own = is_number(column) && !place.contains("node_modules") && !place.starts_with("node:");
    is_own.then(|| place.trim_start_matches("file://"))
}

#[cfg(test)]
mod tests {
    use super::observed;

    #[test]
    fn what_a_test_wanted_was_not_observed() {
        for text in [
            "AssertionError: assert 'boom' in 'ok'",
            "AssertionError: 'boom' not found in 'ok'",
            "AssertionError: wrong answer\nassert 'ok' == 'boom'\n- boom\n+ ok",
            "AssertionError: Regex pattern did not match.\n Regex: 'boom'",
            "java.lang.AssertionError: \nExpecting message to be:\n  \"boom\"",
            "assertion failed: error.contains(\"boom\")",
            "java.lang.IllegalStateException: gave up\nCaused by: java.lang.AssertionError: expected:<boom> but was:<ok>",
        ] {
            assert!(!observed(text).contains("boom"), "{text}");
        }
    }

    #[test]
    fn what_a_test_met_was_observed() {
        for text in [
            "OSError: unexpected boom",
            "AssertionError: boom\nassert 1 == 0",
            "boom ==> expected: <true> but was: <false>",
            "expected: <ok> but was: <boom>",
            "expect(received).toBe(expected)\n\nExpected: \"ok\"\nReceived: \"boom\"",
            "Expected no exception\nCaused by: java.io.IOException: boom",
        ] {
            assert!(observed(text).contains("boom"), "{text}");
        }
    }
}
