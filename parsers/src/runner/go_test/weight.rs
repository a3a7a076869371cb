//! How much an entry reads like the failure of its test. `t.Log` and `t.Error` print alike, so only the words tell.

pub(super) use crate::block::Weight;

/// Only the start of a line says what kind of line it is. The rest is often a dumped value.
const MAX_WEIGHED_BYTES: usize = 600;

/// What only an assertion library or the `testing` package prints.
const ASSERTIONS: &[&str] = &[
    "Error Trace:",
    "test panicked: ",
    "race detected during execution",
    "assertion failed: ",
    "(-want",
    "(-got",
    "Unexpected error:\n",
    "Expected success, but got",
    "Expected\n",
];

#[rustfmt::skip]
const FAILURE_PHRASES: &[&str] = &[
    "failed", "fatal", "expected", "unexpected", "unexpectedly", "want", "wanted", "mismatch", "timed out",
    "deadline exceeded", "unable to", "could not", "couldn't", "cannot", "can't", "did not", "didn't", "does not",
    "doesn't", "should", "shouldn't", "never",
];

#[rustfmt::skip]
const HINT_PHRASES: &[&str] = &[
    "err", "got", "not", "no such", "missing", "invalid", "wrong", "incorrect", "bad", "timeout", "refused", "denied",
    "forbidden", "exit status", "non-zero", "panic", "must", "too many", "too few", "!=",
];

/// The test says that it goes on.
#[rustfmt::skip]
const TOLERANT_PHRASES: &[&str] = &[
    "retrying", "will retry", "try again", "trying again", "ignoring", "ignored", "continuing", "may be ok", "skipping",
    "as expected", "not yet", "yet", "non-fatal", "got expected", "got the expected", "received expected",
];

/// First words of an entry that tells what the test does, beside those that end in "ing".
const NARRATING_WORDS: &[&str] =
    &["run", "done", "step", "info", "debug", "warn", "warning", "successfully", "created", "deleted", "removed"];

const CLEAN_UP_PHRASES: &[&str] =
    &["cleanup", "clean up", "cleaning", "teardown", "tearing down", "dumping", "collecting"];

/// A line's words in lower case, each between blanks. A flag or a path stays one word, and so matches no phrase.
struct Words(String);

impl Words {
    fn of(line: &str) -> Words {
        let mut words = String::from(" ");
        let parts = line[..line.floor_char_boundary(MAX_WEIGHED_BYTES)].split_ascii_whitespace();
        for word in parts.map(|part| part.trim_matches(|mark: char| ".,:;()[]*".contains(mark))) {
            words.extend([word, " "]);
        }
        words.make_ascii_lowercase();
        Words(words)
    }

    fn has_any(&self, phrases: &[&str]) -> bool {
        let bytes = self.0.as_bytes();
        let is_whole = |(at, phrase): (usize, &str)| bytes[at - 1] == b' ' && bytes[at + phrase.len()] == b' ';
        phrases.iter().any(|phrase| self.0.contains(phrase) && self.0.match_indices(phrase).any(is_whole))
    }

    /// The first word after any tag such as `(dbg)`.
    fn first(&self) -> &str {
        self.0.split_ascii_whitespace().find(|word| *word != "dbg").unwrap_or_default()
    }

    fn weight(&self, line: &str) -> Weight {
        let is_error_label = self.first() == "error" || line.contains("error: ") || line.contains("Error: ");
        let is_hint = |word: &str| {
            !word.starts_with('-') && !word.contains('=') && (word.contains("error") || word.contains("fail"))
        };
        if is_error_label || self.has_any(FAILURE_PHRASES) {
            Weight::Failure
        } else if self.has_any(HINT_PHRASES) || self.0.split(' ').any(is_hint) {
            Weight::Hint
        } else {
            Weight::Plain
        }
    }
}

/// The weight of any line by its words of failure alone.
pub(super) fn weight_of_words(line: &str) -> Weight {
    Words::of(line).weight(line)
}

/// What an entry's text shows.
pub(super) struct Reading {
    pub weight: Weight,
    pub is_clean_up: bool,
    /// The test goes on in spite of an error.
    pub is_tolerant: bool,
    /// It announces that the test has failed and that a dump follows.
    pub opens_dump: bool,
}

pub(super) fn read(text: &str) -> Reading {
    // Assertion libraries begin on the line after the location.
    let line = text.lines().find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    let head = &text[..text.floor_char_boundary(MAX_WEIGHED_BYTES)];
    let words = Words::of(line);
    let is_clean_up = words.has_any(CLEAN_UP_PHRASES);
    let is_tolerant = words.has_any(TOLERANT_PHRASES);
    let opens_dump = words.0.contains("post-mortem") || line.contains(" FAILED at ");
    let first = words.first();
    let is_gerund = first.ends_with("ing") && !["missing", "nothing", "string", "ping", "something"].contains(&first);
    // "creating the pod: forbidden" is how Go wraps an error, and "creating the pod" is narration.
    let is_narration = NARRATING_WORDS.contains(&first) || (is_gerund && !line.contains(": "));
    let weight = match words.weight(line) {
        _ if ASSERTIONS.iter().any(|mark| head.contains(mark)) => Weight::Assertion,
        _ if opens_dump => Weight::Routine,
        Weight::Failure if is_narration || is_tolerant => {
            // "failed after retrying" gives up, where "failed, retrying" goes on.
            if words.has_any(&["after", "timed out"]) && !words.has_any(&["retrying in", "will retry"]) {
                Weight::Hint
            } else {
                Weight::Routine
            }
        }
        _ if is_narration || is_tolerant => Weight::Routine,
        Weight::Plain if is_clean_up => Weight::Routine,
        Weight::Failure if is_clean_up || first == "waiting" => Weight::Hint,
        weight => weight,
    };
    Reading { weight, is_clean_up, is_tolerant, opens_dump }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_weighed_by_what_it_says() {
        let cases = [
            ("\n\tError Trace:\ta_test.go:9\n\tError:\tShould be true", Weight::Assertion),
            ("pots mismatch (-want +got):\n- 1\n+ 2", Weight::Assertion),
            ("pots = 2, want 3", Weight::Failure),
            ("creating the pod: context deadline exceeded", Weight::Failure),
            ("pod kiln-0 is not running", Weight::Hint),
            ("cleanup: failed to delete the namespace", Weight::Hint),
            ("no stock", Weight::Plain),
            ("potter fire --fail-fast --expected=3", Weight::Plain),
            ("failed to connect, retrying", Weight::Routine),
            ("checking that it failed", Weight::Routine),
            ("(dbg) Run: potter expected", Weight::Routine),
        ];
        for (text, weight) in cases {
            assert_eq!(read(text).weight, weight, "{text}");
        }
    }
}
