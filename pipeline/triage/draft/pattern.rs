//! Turns one failure's message into a pattern with holes where the text varies.

use std::ops::Range;

use flakewatch_rules::varying_spans;

const MASK: &str = "[REDACTED]";
/// Words that name no value and tell no failure from another: grammar, and what assertion libraries print.
const FILLER: &str = "a about actual after an and are as assertion at be because been before bool but by code \
    condition consistently context deadline desc did during equal err error errors eventually exceeded exit expect \
    expected failed failure false for from function got had has have in int into is it its len nil no not occurred of \
    on or out passed returned rpc should status still string success than that the timed to trace true unexpected \
    value via waiting want wanted was were when while with within";

#[derive(Debug)]
enum Piece<'a> {
    Literal(&'a str),
    Hole { name: String, kind: Kind, text: &'a str },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Word,
    Int,
    Duration,
    /// Unnamed, since it may be long or a secret.
    Text,
}

pub struct Shape<'a> {
    pieces: Vec<Piece<'a>>,
}

impl<'a> Shape<'a> {
    pub fn of(text: &'a str) -> Shape<'a> {
        Shape::with_holes_at(text, varying_spans(text))
    }

    /// An error that a workload repeats is the same error whatever its numbers and quoted names.
    pub fn of_repeated(text: &'a str) -> Shape<'a> {
        let digits = text.match_indices(|mark: char| mark.is_ascii_digit()).map(|(at, _)| at..at + 1);
        let quotes: Vec<usize> = text.match_indices('"').map(|(at, _)| at).collect();
        let quoted = quotes.chunks_exact(2).map(|pair| pair[0] + 1..pair[1]);
        let names = quoted.filter(|span| !span.is_empty() && !text[span.clone()].contains([' ', '\\']));
        Shape::with_holes_at(text, varying_spans(text).into_iter().chain(digits).chain(names).collect())
    }

    fn with_holes_at(text: &'a str, varying: Vec<Range<usize>>) -> Shape<'a> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (span, kind) in holes(text, varying) {
            let (before, value) = (&text[done..span.start], &text[span.clone()]);
            let base = match kind {
                Kind::Text => "_".into(),
                _ if before.ends_with("pod ") && text[span.end..].starts_with('/') => "namespace".into(),
                _ if before == "/" && text[..span.start].rsplit(' ').nth(1) == Some("pod") => "pod".into(),
                _ => name_for(before, value, kind),
            };
            let is_free = |name: &String| {
                !pieces.iter().any(|piece| matches!(piece, Piece::Hole { name: taken, .. } if taken == name))
            };
            let mut names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}{number}")));
            let name = names.find(|name| name == "_" || is_free(name)).unwrap_or_default();
            pieces.extend([Piece::Literal(before), Piece::Hole { name, kind, text: value }]);
            done = span.end;
        }
        pieces.push(Piece::Literal(&text[done..]));
        Shape { pieces }
    }

    fn render(&self, literal: impl Fn(&str) -> String, hole: impl Fn(&str, Kind, &str) -> String) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Literal(text) => literal(text),
            Piece::Hole { name, kind, text } => hole(name, *kind, text),
        };
        self.pieces.iter().map(piece).collect()
    }

    pub fn pattern(&self) -> String {
        // A quote has lost its backslash by the time it is matched, if it is inside a quoted value.
        let literal = |text: &str| double_braces(text).replace(r#"\""#, r#"{_:\|}""#);
        let pattern = self.render(literal, |name, kind, _| match kind {
            Kind::Word => format!("{{{name}}}"),
            Kind::Int => format!("{{{name}:int}}"),
            Kind::Duration => format!("{{{name}:duration}}"),
            Kind::Text => "{_:text}".into(),
        });
        pattern.trim_start_matches("{_:text}").trim_end_matches("{_:text}").trim().to_owned()
    }

    pub fn summary(&self) -> String {
        self.render(double_braces, |name, kind, _| if kind == Kind::Text { "…".into() } else { format!("{{{name}}}") })
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Hole { name, kind, text } if *kind != Kind::Text => Some((name.as_str(), *text)),
            _ => None,
        })
    }

    /// The same failure as another run might print it.
    pub fn with_other_values(&self) -> String {
        let other = |character: char| match character {
            '1'..='8' => char::from(character as u8 + 1),
            '9' => '1',
            _ => character,
        };
        self.render(str::to_owned, |_, _, text| text.chars().map(other).collect())
    }

    /// The text with one telling word changed.
    pub fn near_miss(&self) -> String {
        let word = self.telling_words().max_by_key(|word| word.len().min(5)).unwrap_or_default();
        self.render(|text| text.replace(word, "other"), |_, _, text| text.to_owned())
    }

    /// The literal words that tell this failure from others.
    pub fn telling_words(&self) -> impl Iterator<Item = &'a str> {
        let literals =
            self.pieces.iter().filter_map(|piece| if let Piece::Literal(text) = piece { Some(*text) } else { None });
        // A helper's file is shared by every failure that goes through it.
        let words = literals.flat_map(|text| text.split(' ')).filter(|word| !word.contains(".go:"));
        words.flat_map(|word| word.split(|character: char| !character.is_alphabetic())).filter(|word| is_telling(word))
    }
}

fn is_telling(word: &str) -> bool {
    word.len() > 1 && !FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
}

fn double_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// In order, and apart from each other.
fn holes(text: &str, varying: Vec<Range<usize>>) -> Vec<(Range<usize>, Kind)> {
    let words = varying.into_iter().map(|span| whole_word(text, span));
    let mut spans: Vec<_> = words.map(|span| (span.clone(), kind_of(&text[span]))).collect();
    spans.extend(text.match_indices(MASK).map(|(at, _)| (at..at + MASK.len(), Kind::Text)));
    // Go prints a map's entries in any order.
    for (at, opening) in text.match_indices("map[") {
        let (start, mut depth) = (at + opening.len(), 1);
        let length = text[start..].find(|character| {
            depth += i32::from(character == '[') - i32::from(character == ']');
            depth == 0
        });
        spans.push((start..length.map_or(text.len(), |length| start + length), Kind::Text));
    }
    spans.sort_by_key(|(span, _)| span.start);
    let mut holes: Vec<(Range<usize>, Kind)> = Vec::new();
    for (span, kind) in spans {
        match holes.last_mut() {
            Some((last, _)) if *last == span => {}
            // The words of a date are one value.
            Some((last, kind)) if span.start <= last.end || text[last.end..span.start].trim().is_empty() => {
                (last.end, *kind) = (last.end.max(span.end), Kind::Text);
            }
            _ => holes.push((span, kind)),
        }
    }
    holes
}

/// Widens `7d9f-x2k4q` to `web-7d9f-x2k4q`, so that the field is the whole name.
fn whole_word(text: &str, span: Range<usize>) -> Range<usize> {
    let is_inner = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let start = text[..span.start].trim_end_matches(is_inner).len();
    let end = text.len() - text[span.end..].trim_start_matches(is_inner).len();
    let start = span.start - text[start..span.start].trim_start_matches(['-', '.']).len();
    start..span.end + text[span.end..end].trim_end_matches(['-', '.']).len()
}

fn kind_of(value: &str) -> Kind {
    if value.bytes().all(|byte| byte.is_ascii_digit()) {
        // A short number is a count or a line. A long one may be an id that has letters next time.
        if value.len() <= 5 { Kind::Int } else { Kind::Word }
    } else if value.parse::<flakewatch_rules::Span>().is_ok() {
        Kind::Duration
    } else {
        Kind::Word
    }
}

/// A hole is named for what it looks like, or else for the noun before it.
fn name_for(before: &str, value: &str, kind: Kind) -> String {
    let is_address = value.parse::<std::net::SocketAddr>().is_ok() || value.parse::<std::net::IpAddr>().is_ok();
    let noun = before.trim_end_matches([' ', '"', '\'', '=', ':', '(', '[']);
    let noun = noun[noun.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).len()..].to_ascii_lowercase();
    // A failed test's alert has fields of these names already.
    let is_taken = ["message", "location", "step", "phase", "test"].contains(&noun.as_str());
    let name = match kind {
        Kind::Duration => "duration",
        _ if is_address => "address",
        Kind::Int if noun == "go" => "line",
        _ if is_telling(&noun) && !is_taken && !noun.ends_with("ed") && !noun.ends_with("ing") => &noun,
        Kind::Int => "number",
        _ if value.contains(':') && value.starts_with(|digit: char| digit.is_ascii_digit()) => "time",
        _ => "name",
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_becomes_a_hole_with_a_fitting_name() {
        for (text, pattern) in [
            (
                "pod web-s9tx5h2c84-5pjwx (uid c79bc43b-1c34-4706-9b37-e4bad361007c) served 10.1.2.7:4742 for 1m3.5s.",
                "pod {pod} (uid {uid}) served {address} for {duration:duration}.",
            ),
            (
                r#"lease "shop-4412" lost to "shop-9310" at cart.go:12"#,
                r#"lease "{lease}" lost to "{name}" at cart.go:{line:int}"#,
            ),
            ("pod shop-1/web-9gxmh is not ready", "pod {namespace}/{pod} is not ready"),
            ("from 10.0.0.1:80 to 10.0.0.2:80", "from {address} to {address2}"),
            ("labels map[b:2 a:map[c:x-1]] lack {app} on Jun 16 17:45:30", "labels map[{_:text}] lack {{app}} on"),
            ("login with password=[REDACTED] gave 503", "login with password={_:text} gave 503"),
        ] {
            assert_eq!(Shape::of(text).pattern(), pattern);
        }
    }

    #[test]
    fn an_assertion_alone_has_no_telling_words() {
        for text in [
            "Timed out after 5.001s. Expected <bool>: false to be true",
            "got 4, want 5",
            "timed out waiting for the condition",
            "The function passed to Eventually failed at /src/expect.go:301 with:",
        ] {
            assert_eq!(Shape::of(text).telling_words().count(), 0, "{text}");
        }
    }
}
