//! Saved records that do not come one a line: an array, a list of Events, or what kubectl and jq print.
//!
//! Each record is handed on as one line of JSON, so a document of any size costs the memory of one record.
//! Whatever is no record is handed on as it is.

mod json;
mod yaml;

use std::io::{self, BufReader, Read};

use flakewatch_parsers::is_record_array;
use memchr::memmem;

/// Takes whole lines, and the number of the file's line on which they start. It returns whether it wants more.
pub type Taker<'a> = &'a mut dyn FnMut(u64, &[u8]) -> bool;

const EVENT_KEYS: &[&str] = &["involvedObject", "regarding"];
/// One of these is a key of every other record that is understood. Other documents are better matched line by line.
const RECORD_KEYS: &[&str] = &["log", "kubernetes", "MESSAGE", "resourceLogs", "Action"];
/// Events may have been saved with their command, a warning or a code fence above them.
const MAX_LINES_ABOVE_EVENTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Json,
    /// Only Events are printed as YAML.
    Yaml,
}

impl Syntax {
    /// That of a file that starts with `head`, if it is a document.
    pub fn of(head: &[u8]) -> Option<Syntax> {
        let head = head.trim_ascii_start();
        let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
        let has_event = EVENT_KEYS.iter().any(|key| has(&format!("\"{key}\"")) || has(&format!("{key}:")));
        let has_record = || RECORD_KEYS.iter().any(|key| has(&format!("\"{key}\":")));
        let lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        let mut first_lines = lines.take(1 + if has_event { MAX_LINES_ABOVE_EVENTS } else { 0 });
        let is_pretty_printed = first_lines.clone().any(|line| line == b"{") && (has_event || has_record());
        if is_pretty_printed || is_record_array(head) || head.starts_with(br#"{"kind":"EventList""#) {
            return Some(Syntax::Json);
        }
        (has_event && first_lines.any(|line| line.starts_with(b"apiVersion: "))).then_some(Syntax::Yaml)
    }
}

pub fn read(text: &mut dyn Read, syntax: Syntax, take: Taker<'_>) -> io::Result<()> {
    let text = BufReader::new(text);
    match syntax {
        Syntax::Json => json::read(text, take),
        Syntax::Yaml => yaml::read(text, take),
    }
}

#[cfg(test)]
mod tests {
    use flakewatch_parsers::MAX_LINE_BYTES;

    use super::*;

    /// What is handed on, as `line: text`.
    fn pieces(document: &str) -> Vec<String> {
        let (syntax, mut pieces) = (Syntax::of(document.as_bytes()).expect("a document"), Vec::new());
        let mut take = |line, text: &[u8]| {
            pieces.push(format!("{line}: {}", String::from_utf8_lossy(text).trim_end()));
            true
        };
        read(&mut document.as_bytes(), syntax, &mut take).unwrap();
        pieces
    }

    #[test]
    fn each_record_becomes_a_line_and_keeps_its_place() {
        let array = "[\r\n  {\r\n    \"log\": \"a } \\\" {\"\r\n  },\r\n  {\"log\": [{}]}\r\n]\r\n";
        assert_eq!(pieces(array), [r#"2: {"log":"a } \" {"}"#, r#"5: {"log":[{}]}"#, "6: ]"]);
        let list = r#"{"kind":"EventList","apiVersion":"v1","items":[{"items":[1]},{"b":2}]}"#;
        assert_eq!(pieces(list), [r#"1: {"items":[1]}"#, r#"1: {"b":2}"#, "1: ]}"]);
    }

    #[test]
    fn what_is_no_record_is_handed_on_as_it_is() {
        let mixed = "{\n \"log\": \"a\"\n}\n\n\tmain.go:1\n[1] b\n{ \"open\nc\n{\n \"log\": \"cut";
        let expected =
            [r#"1: {"log":"a"}"#, "4: ", "5: \tmain.go:1", "6: [1] b", "7: { \"open", "8: c", "9: {\n \"log\": \"cut"];
        assert_eq!(pieces(mixed), expected);
        assert_eq!(pieces("apiVersion: v1\nregarding: [\n"), ["1: apiVersion: v1\nregarding: ["]);
    }

    #[test]
    fn a_record_that_never_ends_is_not_held_whole() {
        let lines = " \"log\": \"a\",\n".repeat(MAX_LINE_BYTES / 8);
        for document in [format!("{{\n{lines}"), format!("apiVersion: v1\nregarding:\n{lines}")] {
            let pieces = pieces(&document);
            assert!(pieces.iter().all(|piece| piece.len() < MAX_LINE_BYTES + 100));
            assert_eq!(pieces.concat().matches("log").count(), MAX_LINE_BYTES / 8);
        }
    }

    #[test]
    fn logs_and_other_documents_are_not_taken_for_records() {
        let others = ["{\"log\":\"a\"}\n", "[{a b}] c\n", "{\n \"passed\": true\n}", "apiVersion: v1\nkind: Pod\n", ""];
        assert_eq!(others.map(|text| Syntax::of(text.as_bytes())), [None; 5]);
    }
}
