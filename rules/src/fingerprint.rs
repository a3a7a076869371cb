//! What stays the same when one failure happens again elsewhere.
//!
//! Fingerprints are stored by users, so nothing here may change what it returns.
//! The tests hold frozen samples.

use std::ops::Range;

use flakewatch_parsers::Crash;

use crate::{Id, stable_hash};

const MAX_TEXT_BYTES: usize = 4096;

/// Where `text` holds something that differs from one occurrence to the next: a time, an address, an id, a
/// generated name, a duration or a line number.
pub fn varying_spans(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let is_word_start = bytes[at].is_ascii_alphanumeric() && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric());
        let length = if is_word_start { varying_length(&bytes[..at], &text[at..]) } else { 0 };
        if length > 0 {
            // Pieces joined by punctuation, such as those of a time or a pod's name, are one.
            match spans
                .last_mut()
                .filter(|last| matches!(&bytes[last.end..at], b"-" | b":" | b"." | b"::" | b"/" | b"+"))
            {
                Some(last) => last.end = at + length,
                None => spans.push(at..at + length),
            }
        }
        at += length.max(1);
    }
    spans
}

fn varying_length(before: &[u8], text: &str) -> usize {
    let run = |keep: fn(&u8) -> bool| text.bytes().take(128).take_while(keep).count();
    let word = &text.as_bytes()[..run(u8::is_ascii_alphanumeric)];
    let is_end = |at: usize| text.as_bytes().get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric());
    if let Some(length) = crate::language::pattern::duration(text)
        .ok()
        .map(|(rest, _)| text.len() - rest.len())
        .filter(|&end| is_end(end))
    {
        return length;
    }
    // A UUID, an address or a time: hex digits in three or more groups, or an address with a port.
    let grouped =
        text[..run(|byte| byte.is_ascii_hexdigit() || b".:-/TZ".contains(byte))].trim_end_matches(['.', ':', '-', '/']);
    let groups = grouped.split(['.', ':', '-', '/']).count();
    let is_version = groups == 3 && grouped.matches('.').count() == 2;
    if groups >= 3 && !is_version && is_end(grouped.len()) && grouped.contains(|digit: char| digit.is_ascii_digit()) {
        return grouped.len();
    }
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let after = |endings: &[&str]| endings.iter().any(|ending| before.ends_with(ending.as_bytes()));
    let varies = if digits == word.len() {
        // Small numbers such as status codes tell failures apart, unless they count or locate something.
        let is_suffix = after(&["-"]) && before.iter().rev().nth(1).is_some_and(u8::is_ascii_alphanumeric);
        let is_timing = [" seconds", " minutes", " ms"].iter().any(|unit| {
            text[digits..].trim_start_matches(|part: char| part == '.' || part.is_ascii_digit()).starts_with(unit)
        });
        let is_day = before.trim_ascii_end().len() >= 3
            && text.as_bytes().get(digits + 3) == Some(&b':')
            && text[digits..].starts_with(' ');
        digits > 3
            || is_suffix
            || is_timing
            || is_day
            || after(&[".go:", "[", "[:", "length ", "capacity ", "goroutine ", "line "])
    } else {
        // Kubernetes makes names from consonants and digits.
        let is_generated = word.len() >= 5 && word.iter().all(|byte| b"bcdfghjklmnpqrstvwxz0123456789".contains(byte));
        let changes = word.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let is_month = word.len() == 3
            && text[3..].trim_ascii_start().split(' ').nth(1).is_some_and(|time| time.as_bytes().get(2) == Some(&b':'))
            && word[0].is_ascii_uppercase();
        let is_api_version = matches!(word, [b'v', b'0'..=b'9', b'a' | b'b', b'l' | b'e', ..]);
        let is_random =
            (word.len() >= 5 && after(&["-", "_"]) && digits > 0) || (word.len() >= 7 && (changes >= 3 || digits > 3));
        word.starts_with(b"0x") || is_month || (is_generated && after(&["-"])) || (is_random && !is_api_version)
    };
    if varies { word.len() } else { 0 }
}

/// `text` with what varies replaced by `*`, and the entries of Go maps in order.
pub(crate) fn normalise(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
    for span in varying_spans(text) {
        plain.extend([&text[done..span.start], "*"]);
        done = span.end;
    }
    plain.push_str(&text[done..]);
    let starts: Vec<usize> = plain.rmatch_indices("map[").map(|(at, _)| at + "map[".len()).collect();
    for start in starts {
        let mut depth = 0;
        let mut at_top = |character: char| {
            depth += i32::from(character == '[') - i32::from(character == ']');
            depth < 0 || (depth == 0 && character == ' ')
        };
        let (mut entries, mut entry_start) = (Vec::new(), start);
        for (at, character) in plain[start..].char_indices().filter(|(_, character)| at_top(*character)) {
            entries.push(&plain[entry_start..start + at]);
            entry_start = start + at + 1;
            if character == ']' {
                entries.sort_unstable();
                let sorted = entries.join(" ");
                plain.replace_range(start..start + sorted.len(), &sorted);
                break;
            }
        }
    }
    plain
}

pub(crate) fn of_text<'a>(parts: impl IntoIterator<Item = &'a str>) -> Id {
    let parts: Vec<String> = parts.into_iter().map(normalise).collect();
    Id(stable_hash(parts.iter().map(String::as_str)))
}

/// A crash's message and its top frames outside the runtime.
pub(crate) fn of_crash(crash: &Crash) -> Id {
    let message = normalise(&crash.message);
    Id(stable_hash([&message].into_iter().chain(&crash.own_frames).map(String::as_str)))
}

/// A failed test that no rule explains: its message, and the file that it failed in.
pub(crate) fn of_test_failure(test: &str, message: &str, location: &str) -> Id {
    // "Expected false to be true" says nothing of which failure it is.
    let after_timeout = message
        .strip_prefix("Timed out after ")
        .map_or(message, |rest| rest.split_once(' ').map_or("", |(_, rest)| rest));
    let says_nothing = after_timeout.is_empty() || after_timeout.starts_with("Expected <") || is_stock_message(message);
    of_text([message, file_name(location), if says_nothing { test } else { "" }])
}

/// Whether a runner says this of every test that hangs or dies, whatever the cause.
fn is_stock_message(message: &str) -> bool {
    let is_timeout = ["spec", "node", "suite", "grace period"]
        .iter()
        .any(|limit| message.starts_with(&format!("A {limit} timeout occurred")));
    let is_silent_death = message.strip_prefix("The test process died").is_some_and(|reason| {
        reason.is_empty() || reason.starts_with(": exit status ") || reason.starts_with(": signal: ")
    });
    is_timeout || message.starts_with("Interrupted by Timeout") || message == "Timed out" || is_silent_death
}

pub(crate) fn file_name(location: &str) -> &str {
    let name = location.rsplit(['/', '\\']).next().unwrap_or(location);
    name.split(':').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use flakewatch_parsers::BlockKind;

    use super::*;

    #[test]
    fn what_varies_between_runs_is_ignored() {
        let cases = [
            ("key 846dd60e-3fdc-4c63-9087-69eb53db66e4 seen by 10.84.94.7:32488", "key * seen by *"),
            ("pod web-v6xt5zxmjc-pb6ld in shop-1234 after 1m8.479s.", "pod web-* in shop-* after *."),
            ("at 2026-06-16T17:40:00.5Z and Jun 16 17:45:30.129", "at * and * * *"),
            ("sync.go:12 <*errors.E | 0xc000a1b2c0> [fd00::a:1]:443", "sync.go:* <*errors.E | *> [*]:443"),
            ("index out of range [7] with length 36", "index out of range [*] with length *"),
            ("labels map[b:2 a:map[y:1 x:2]] end", "labels map[a:map[x:2 y:1] b:2] end"),
        ];
        for (text, expected) in cases {
            assert_eq!(normalise(text), expected);
        }
    }

    #[test]
    fn what_tells_failures_apart_is_kept() {
        for text in ["status 503, wanted 200", "no kind in v1beta1 of kube-system", "x509: k8s 1.26.1 amd64 sha256"] {
            assert_eq!(normalise(text), text);
        }
        let of = |test| of_test_failure(test, "Expected <bool>: false to be true", "a_test.go:1");
        assert_ne!(of("one"), of("other"));
    }

    #[test]
    fn each_spec_that_hangs_has_a_fingerprint_of_its_own() {
        for message in ["A spec timeout occurred", "A node timeout occurred", "A suite timeout occurred", "Timed out"] {
            let of = |test, location| of_test_failure(test, message, location);
            assert_ne!(of("one", "a_test.go:1"), of("other", "a_test.go:1"), "{message}");
            assert_eq!(of("one", "a_test.go:1"), of("one", "/src/a_test.go:9"), "{message}");
        }
        let of = |test| of_test_failure(test, "Timed out waiting for the till", "a_test.go:1");
        assert_eq!(of("one"), of("other"));
    }

    fn crash(own_frames: &[&str]) -> Crash {
        let (message, own_frames) =
            ("index out of range [3]".into(), own_frames.iter().map(|&name| name.into()).collect());
        Crash { kind: BlockKind::Panic, message, frames: Vec::new(), own_frames, is_complete: true }
    }

    #[test]
    fn fingerprints_are_frozen() {
        let frozen = [
            of_crash(&crash(&["example.com/a.Pick", "example.com/a.Sync"])),
            of_test_failure("a test", "pod web-pb6ld at 10.0.0.1:80 said 503 after 3s", "/src/a_test.go:12"),
            of_text(["image.not-found", "registry.example/app:1.4"]),
        ];
        assert_eq!(frozen.map(|id| id.to_string()), ["aeb43a8d01489b0a", "0cc58b031220b38e", "cd0cbc019ea5e580"]);
    }
}
