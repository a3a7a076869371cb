//! Separates what a failed assertion saw from what it only quotes: its input, and what it wanted.
//!
//! A negative test that wanted `etcdserver: request timed out` and got no error has not met an etcd timeout.

use std::borrow::Cow;

/// Lines below which is what was wanted, or the test's own remarks on an error that never came.
const WANTED_BELOW: &[&str] = &[
    "to contain substring",
    "to equal",
    "to match error",
    "to match regular expression",
    "to have prefix",
    "to have suffix",
    "Diff:",
];
const NOTHING_SEEN_BELOW: &[&str] = &["An error is expected but got nil.", "Should be true", "Should be false"];
const WANTED_AFTER: &[&str] = &[" does not contain \"", ", want ", "; want ", ", wanted ", ", want: ", "; want: "];
/// Words after which a quoted string is the test's own.
const QUOTING_WORDS: &[&str] =
    &["want", "wanted", "expected", "expecting", "input", "given", "case", "contain", "containing", "matching"];
/// Results that hold no error, so that any error's text in their line is the test's own.
const EMPTY_RESULTS: &[&str] = &["true", "false", "nil", "<nil>", "none", "no error", "nothing"];
/// More of a line is taken as it is.
const MAX_SEARCHED_BYTES: usize = 4096;

/// `text` without what its test only quotes.
pub(crate) fn observed(text: &str) -> Cow<'_, str> {
    let is_testify = text.contains("Error Trace:");
    let wanted_sign = [("(-want", '-'), ("(-expected", '-'), ("+want)", '+'), ("+expected)", '+')]
        .into_iter()
        .find_map(|(legend, sign)| text.contains(legend).then_some(sign));
    let mut seen = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim_ascii();
        if WANTED_BELOW.contains(&trimmed)
            || (is_testify && NOTHING_SEEN_BELOW.iter().any(|end| trimmed.ends_with(end)))
        {
            break;
        }
        let is_wanted = (is_testify && trimmed.starts_with("expected:"))
            || (trimmed.starts_with("want:") && !trimmed.contains("got"))
            || wanted_sign.is_some_and(|sign| trimmed.starts_with(sign));
        if is_wanted || has_empty_result(trimmed) {
            continue;
        }
        match WANTED_AFTER.iter().filter_map(|mark| line.find(mark)).min() {
            Some(end) => seen.extend([&without_quotations(&line[..end]), "\n"]),
            None => seen.push_str(&without_quotations(line)),
        }
    }
    if seen.len() == text.len() { text.into() } else { seen.into() }
}

/// `f(x) = false, want true`, or `expected x, got nil`.
fn has_empty_result(line: &str) -> bool {
    let is_empty = |rest: &str| {
        let after = EMPTY_RESULTS.iter().find_map(|result| rest.strip_prefix(result));
        after.is_some_and(|after| after.is_empty() || after == "." || after.starts_with([',', ';']))
    };
    let introduces = |intro: &&str| line.match_indices(intro).any(|(at, _)| is_empty(&line[at + intro.len()..]));
    ["got ", "got: ", ") = ", ") returned "].iter().any(introduces)
}

/// `line` without the quoted strings that are a call's arguments or that follow a word such as "expected".
fn without_quotations(line: &str) -> Cow<'_, str> {
    let (mut kept, mut done, mut at) = (String::new(), 0, 0);
    while let Some(start) = line[at..].find('"').map(|found| at + found).filter(|&start| start < MAX_SEARCHED_BYTES) {
        let Some(length) = quoted_length(&line[start + 1..]) else { break };
        at = start + 1 + length + 1;
        if is_argument(&line[..start], &line[at..]) || follows_quoting_word(&line[..start]) {
            kept.push_str(&line[done..=start]);
            done = at - 1;
        }
    }
    if done == 0 { line.into() } else { (kept + &line[done..]).into() }
}

/// How far it is to the closing quote.
fn quoted_length(text: &str) -> Option<usize> {
    text.match_indices('"').map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\'))
}

/// Whether the string between `before` and `after` is in the brackets of a call whose result follows.
fn is_argument(before: &str, after: &str) -> bool {
    let Some((name, arguments)) = before.rsplit_once('(') else { return false };
    let is_call = name.ends_with(|last: char| last.is_ascii_alphanumeric()) && !arguments.contains(')');
    is_call && after.split_once(')').is_some_and(|(_, result)| !result.trim_ascii().is_empty())
}

fn follows_quoting_word(before: &str) -> bool {
    let mut words = before.rsplit([' ', ':', '=', '\t']).filter(|word| !word.is_empty());
    let word = words.find(|word| !["error", "err", "message", "an"].contains(word));
    word.is_some_and(|word| QUOTING_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_test_only_quotes_was_not_observed() {
        let texts = [
            "Expected\n  <string>: ok\nto contain substring\n  <string>: boom\n",
            "got ok, want boom\n",
            "Error Trace: a\n expected: boom\n actual  : ok\n",
            "Error Trace: a\n Error: Should be true\n Messages: boom is transient\n",
            "IsRetryable(\"boom\") = false, want true\n",
            "IsRetryable(boom) = false\n",
            "Classify(3, errors.New(\"boom\")) = permanent\n",
            "expected error boom, got nil\n",
            "expected error \"boom\", got \"other\"\n",
            "input \"boom\": wrong class\n",
            "mismatch (-want +got):\n  - boom\n  + ok\n",
            "got: ok\nwant: boom\n",
        ];
        for text in texts {
            assert!(!observed(text).contains("boom"), "{text}");
        }
    }

    #[test]
    fn what_came_back_was_observed() {
        let texts = [
            "Create(\"kiln\") = boom, want nil\n",
            "expected no error, got \"boom\"\n",
            "unexpected error: \"boom\"\n",
            "got nil response: boom\n",
            "an error on the server (\"boom\") has prevented it\n",
            "mismatch (-want +got):\n  - ok\n  + boom\n",
        ];
        for text in texts {
            assert!(observed(text).contains("boom"), "{text}");
        }
    }
}
