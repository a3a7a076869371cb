//! Lines that a logging library printed at error or fatal level, and what they say.
//!
//! An indented line has no level: test runners indent the output that they capture, and tests provoke errors on purpose.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Line, Style, header};
use crate::record::value::Value;
use crate::time;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Fatal,
}

/// A record with a level holds one of these, at a place that [`marks_level`] accepts.
pub const LEVEL_MARKS: &[&[u8]] = &[b"E0", b"E1", b"F0", b"F1", b"ERRO", b"FATA", b"error", b"fatal", b"\"err"];
const LEVEL_KEYS: &[&str] = &["level", "severity", "lvl", "levelname"];
const ERROR_KEYS: &[&str] = &["error", "err"];
/// How many words a line may have before its level.
const MAX_WORDS_BEFORE_LEVEL: usize = 4;
/// The most that any encoding puts between a key and its value.
const MAX_SEPARATOR_BYTES: usize = 12;

/// Where the message of a line with a level is.
#[derive(Clone, Copy)]
enum Layout<'a> {
    Json,
    Klog,
    /// logfmt, as logrus and slog write it.
    Pairs,
    /// The text after the level: zap's columns, or plain words.
    After(&'a str),
}

/// Whether the one of [`LEVEL_MARKS`] at `at` in a raw record may be a line's level, and not part of its text.
pub fn marks_level(raw: &[u8], at: usize) -> bool {
    let (before, mark) = raw.split_at(at);
    match mark {
        [b'E' | b'F', b'0' | b'1', ..] => {
            matches!(mark.get(2..9), Some([_, _, _, b' ', _, _, b':'])) && !before.ends_with(b"  ")
        }
        [b'"', _, _, _, rest @ ..] => rest.starts_with(b"\":") || rest.starts_with(b"\\\":"),
        [b'e' | b'f', ..] => {
            let separators = before.iter().rev().take(MAX_SEPARATOR_BYTES);
            let key = &before[..at - separators.take_while(|byte| !byte.is_ascii_alphanumeric()).count()];
            before.ends_with(b"\t")
                || before.ends_with(br"\t")
                || LEVEL_KEYS.iter().chain(&["stringValue"]).any(|name| key.ends_with(name.as_bytes()))
        }
        _ => true,
    }
}

impl Level {
    fn named(name: &[u8]) -> Option<Level> {
        match name {
            b"error" | b"ERROR" => Some(Level::Error),
            b"fatal" | b"FATAL" => Some(Level::Fatal),
            _ => None,
        }
    }

    pub(super) fn of_json(record: &Value<'_>) -> Option<Level> {
        match LEVEL_KEYS.iter().find_map(|key| record.get(key).bytes()) {
            Some(name) => Level::named(name),
            // Kubernetes' JSON format names no level, and gives a verbosity to every line that is no error.
            None => (record.has("err") && record.has("caller") && !record.has("v")).then_some(Level::Error),
        }
    }
}

fn of_text(text: &str) -> Option<(Level, Layout<'_>)> {
    match text.as_bytes() {
        [letter @ (b'E' | b'F'), b'0' | b'1', ..] => {
            time::klog(text.as_bytes()).ok()?;
            Some((if *letter == b'E' { Level::Error } else { Level::Fatal }, Layout::Klog))
        }
        // logrus on a terminal.
        [b'E', b'R', b'R', b'O', b'[', ..] => Some((Level::Error, Layout::After(text.split_once(']')?.1))),
        [b'F', b'A', b'T', b'A', b'[', ..] => Some((Level::Fatal, Layout::After(text.split_once(']')?.1))),
        // A time before the level may have been taken for a wrapper's.
        [b'E', b'R', b'R', b'O', b'R', b' ' | b'\t', ..] => Some((Level::Error, Layout::After(&text[5..]))),
        [b'F', b'A', b'T', b'A', b'L', b'\t', ..] => Some((Level::Fatal, Layout::After(&text[5..]))),
        [b'0'..=b'9', ..] => after_time(text),
        _ if ["time=", "ts=", "t=", "level="].iter().any(|key| text.starts_with(key)) => {
            let mut pairs = text.split(' ').take(MAX_WORDS_BEFORE_LEVEL).take_while(|pair| !pair.starts_with("msg="));
            let name = pairs.find_map(|pair| pair.strip_prefix("level="))?;
            Some((Level::named(name.trim_matches('"').as_bytes())?, Layout::Pairs))
        }
        _ => None,
    }
}

/// zap's console encoder, slog's default handler, and the many that print a time and then a level.
fn after_time(text: &str) -> Option<(Level, Layout<'_>)> {
    let mut rest = text;
    for _ in 0..MAX_WORDS_BEFORE_LEVEL {
        let (word, after) = rest.split_at(rest.find([' ', '\t'])?);
        if !word.starts_with(|first: char| first.is_ascii_digit()) {
            let name = word.trim_matches(['[', ']']);
            // Between blanks, a word in lower case is the start of a sentence.
            let is_column = after.starts_with('\t') || name.starts_with(char::is_uppercase);
            let level = Level::named(name.as_bytes()).filter(|_| is_column)?;
            return header::parse(text).map(|_| (level, Layout::After(after)));
        }
        rest = after.trim_ascii_start();
    }
    None
}

impl<'a> Line<'a> {
    pub fn level(&self) -> Option<Level> {
        self.level_and_layout().map(|(level, _)| level)
    }

    fn level_and_layout(&self) -> Option<(Level, Layout<'a>)> {
        match self.style {
            Style::Json(level) => Some((level?, Layout::Json)),
            Style::Text => of_text(self.printed),
        }
    }

    /// What a line with a level says: its message and then its error, without its header and its other fields.
    pub fn logged_message(&self) -> Option<String> {
        let error = ERROR_KEYS.iter().find_map(|key| self.value_of(key));
        let message = match self.level_and_layout()?.1 {
            Layout::Json => self.printed,
            Layout::Pairs => self.value_of("msg").unwrap_or_default(),
            Layout::Klog => {
                let message = header::message(self.text);
                if !message.starts_with('"') {
                    return Some(first_row(message).to_owned());
                }
                self.quoted_at(self.text.len() - message.len()).unwrap_or(message)
            }
            Layout::After(rest) if rest.starts_with('\t') => {
                let message = &rest[rest.len() - header::after_zap_columns(rest.as_bytes()).len()..];
                message.split('\t').next().unwrap_or(message)
            }
            Layout::After(rest) if error.is_some() => before_pairs(rest),
            Layout::After(rest) => rest,
        };
        Some(match (first_row(message), error) {
            // client-go's words for an error that came with no message.
            ("" | "Unhandled Error", Some(error)) => error.to_owned(),
            (message, Some(error)) => format!("{message}: {error}"),
            (message, None) => message.to_owned(),
        })
    }

    /// The value of the line's own field `key`, not of one that another value quotes.
    fn value_of(&self, key: &str) -> Option<&'a str> {
        let text = self.text;
        let is_own = |at: usize| {
            text[..at].ends_with([' ', '\t'])
                && text[at + key.len()..].starts_with('=')
                && !self.values().any(|value| value.contains(&at))
        };
        let (at, _) = text.match_indices(key).take(64).find(|(at, _)| is_own(*at))?;
        let start = at + key.len() + 1;
        let value = self.quoted_at(start).or_else(|| text[start..].split([' ', '\n']).next())?;
        // After `<`, klog prints a value on the lines below.
        Some(first_row(value)).filter(|value| !["", "<"].contains(value))
    }

    fn quoted_at(&self, quote: usize) -> Option<&'a str> {
        self.text.get(self.values().find(|value| value.start == quote + 1)?)
    }
}

fn first_row(text: &str) -> &str {
    text.trim_ascii_start().lines().next().unwrap_or_default().trim_ascii_end()
}

fn before_pairs(text: &str) -> &str {
    let first_key = text.find('=').and_then(|sign| text[..sign].rfind(' '));
    &text[..first_key.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Decoder, Envelope, Sink};

    struct Logged(Option<(Level, String)>);

    impl Sink for Logged {
        fn line(&mut self, _: &Envelope<'_>, line: &Line<'_>) {
            self.0 = line.level().zip(line.logged_message());
        }
    }

    fn logged(record: &str) -> Option<(Level, String)> {
        let mut sink = Logged(None);
        Decoder::default().decode(record.as_bytes(), &Envelope::default(), &mut sink);
        sink.0
    }

    fn is_marked(record: &str) -> bool {
        let raw = record.as_bytes();
        (0..raw.len()).any(|at| LEVEL_MARKS.iter().any(|mark| raw[at..].starts_with(mark)) && marks_level(raw, at))
    }

    #[test]
    fn every_logger_gives_its_message_and_error_and_is_marked_however_it_is_shipped() {
        let lines = [
            r#"E0301 10:00:00.000000       1 a.go:7] Sync failed: no "gears""#,
            r#"E0301 10:00:00.000000       1 a.go:7] "Sync failed" note="an err=b" err="no \"gears\"" try=3"#,
            r#"E0301 10:00:00.000000       1 a.go:7] "Unhandled Error" err="Sync failed: no \"gears\"""#,
            r#"{"level":"error","msg":"Sync failed","error":"no \"gears\"","stacktrace":"a\n\tb"}"#,
            r#"{"level": "ERROR", "msg": "Sync failed", "err": "no \"gears\""}"#,
            r#"{"ts":1709287200000.5,"caller":"a.go:7","msg":"Sync failed","err":"no \"gears\""}"#,
            "2024-03-01T10:00:00Z\tERROR\tsync\tSync failed\t{\"error\": \"no \\\"gears\\\"\"}",
            "1.7092872e+09\terror\tSync failed\t{\"error\": \"no \\\"gears\\\"\"}",
            r#"time="2024-03-01T10:00:00Z" level=error msg="Sync failed" error="no \"gears\"" try=3"#,
            r#"2024/03/01 10:00:00 ERROR Sync failed try=3 err="no \"gears\"""#,
            r#"ERRO[0003] Sync failed      error="no \"gears\"""#,
        ];
        for line in lines {
            let shipped = format!(r#"{{"log":{line:?},"_p":"F"}}"#);
            for record in [line, &shipped] {
                assert_eq!(logged(record), Some((Level::Error, r#"Sync failed: no "gears""#.into())), "{record}");
                assert!(is_marked(record), "{record}");
            }
        }
    }

    #[test]
    fn words_of_failure_are_no_level_and_no_reason_to_decode() {
        let lines = [
            "I0301 10:00:00.000000       1 a.go:7] no error in E0 or F1, and nothing fatal",
            "  E0301 10:00:00.000000       1 a.go:7] captured by a test",
            r#"{"level":"info","msg":"retrying","error":"busy"}"#,
            "2024/03/01 10:00:00 error budget is fine",
        ];
        for line in lines {
            assert_eq!((logged(line), is_marked(line)), (None, false), "{line}");
        }
        // PostgreSQL ends only the session.
        assert_eq!(logged("2024-03-01 10:00:00.000 UTC [7] FATAL:  role \"a\" does not exist"), None);
        assert_eq!(logged(r#"time=2024-03-01T10:00:00Z msg="set level=fatal""#), None);
    }
}
