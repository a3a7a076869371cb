//! Literal text with typed holes.
//!
//! A match starts from the pattern's first literal, found with memmem, and holes
//! backtrack. Every hole has a longest length and a search has a budget of steps,
//! so a line full of near misses still takes linear time.

use std::ops::Range;
use std::sync::OnceLock;

use flakewatch_parsers::Line;
use memchr::memmem::{self, Finder};
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{digit1, space1};
use nom::combinator::{opt, recognize, value};
use nom::multi::fold_many1;

use nom::{IResult, Parser};

use super::fields::add_absent;
use super::syntax::{Fault, Hole, Part, parse};
use crate::Fields;

const MAX_WORD_BYTES: usize = 512;
const MAX_TEXT_BYTES: usize = 4096;
/// A shorter literal is in too many lines to turn any away.
const MIN_TELLING_BYTES: usize = 4;
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Debug)]
pub(crate) struct Pattern {
    pub source: String,
    pub parts: Vec<Part>,
    /// The first literal, where a search starts.
    pivot: Option<Sought>,
    /// The longest literal further on, without which a search need not begin.
    longest: Option<Sought>,
}

/// A literal's index and its searcher. Most patterns are never tried, so that is built on first use.
type Sought = (usize, OnceLock<Box<Finder<'static>>>);

/// What a match captured: each hole's name and text.
pub(crate) type Captures<'a> = Vec<(&'a str, &'a str)>;

impl Pattern {
    pub fn new(source: &str) -> Result<Pattern, Fault> {
        let parts = parse(source)?;
        let pivot =
            parts.iter().position(|part| matches!(part, Part::Literal(_))).map(|index| (index, OnceLock::new()));
        let length = |index: &usize| if let Part::Literal(text) = &parts[*index] { text.len() } else { 0 };
        let later = pivot.as_ref().map_or(parts.len(), |(first, _)| first + 1)..parts.len();
        let longest = later.rev().max_by_key(length).filter(|longest| length(longest) >= MIN_TELLING_BYTES);
        Ok(Pattern { source: source.to_owned(), longest: longest.map(|index| (index, OnceLock::new())), parts, pivot })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Hole(name, _) = part { name.as_deref() } else { None })
    }

    pub fn is_in(&self, line: &Line<'_>) -> bool {
        self.find(line, |_| Some(())).is_some()
    }

    /// Adds what the first match captures to the `fields` that are absent.
    pub fn add_captures(&self, line: &Line<'_>, fields: &mut Fields) {
        self.find(line, |captures| {
            add_absent(fields, captures.iter().copied());
            Some(())
        });
    }

    /// What `accept` makes of the leftmost match that it accepts.
    pub fn find<'a, T>(&'a self, line: &'a Line<'a>, accept: impl FnMut(&Captures<'a>) -> Option<T>) -> Option<T> {
        if let Some(longest) = &self.longest {
            self.finder(longest)?.find(line.text.as_bytes())?;
        }
        self.search(&mut Search::new(self, line), accept)
    }

    fn finder<'a>(&self, (index, finder): &'a Sought) -> Option<&'a Finder<'static>> {
        let Part::Literal(literal) = &self.parts[*index] else { return None };
        Some(finder.get_or_init(|| Box::new(Finder::new(literal).into_owned())))
    }

    /// How far the best attempt got: the number of parts that fitted, and the offset in the line after them.
    pub fn progress(&self, line: &Line<'_>) -> (usize, usize) {
        let mut search = Search::new(self, line);
        self.search(&mut search, |_| Some(()));
        search.furthest
    }

    fn search<'a, T>(&self, search: &mut Search<'a>, mut accept: impl FnMut(&Captures<'a>) -> Option<T>) -> Option<T> {
        let text = search.line.text;
        let mut attempt = |search: &mut Search<'a>, start: usize| {
            search.captures.clear();
            search.start = start;
            (self.may_start_at(text, start) && search.step(0, start)).then(|| accept(&search.captures)).flatten()
        };
        let is_at_start = matches!(self.parts[0], Part::Hole(_, Hole::Start));
        let Some(sought @ (pivot, _)) = &self.pivot else {
            return match &self.parts[0] {
                Part::Hole(_, Hole::Start) => search.line.starts().into_iter().find_map(|start| attempt(search, start)),
                // One byte turns most offsets away.
                Part::Hole(_, Hole::OneOf(choices)) if choices.iter().all(|choice| !choice.is_empty()) => {
                    let mut is_first = [false; 256];
                    choices.iter().for_each(|choice| is_first[usize::from(choice.as_bytes()[0])] = true);
                    let mut starts = text.bytes().zip(0..).filter(|(byte, _)| is_first[usize::from(*byte)]);
                    starts.find_map(|(_, start)| attempt(search, start))
                }
                _ => (0..=text.len()).find_map(|start| attempt(search, start)),
            };
        };
        let finder = self.finder(sought)?;
        if is_at_start {
            finder.find(text.as_bytes())?;
            return search.line.starts().into_iter().find_map(|start| attempt(search, start));
        }
        let (mut from, mut untried) = (0, 0);
        while let Some(at) =
            finder.find(text.as_bytes().get(from..)?).map(|at| from + at).filter(|_| search.steps_left > 0)
        {
            let earliest =
                self.parts[..*pivot].iter().rev().fold(at, |end, part| end - reach_back(part, &text.as_bytes()[..end]));
            if let Some(found) = (earliest.max(untried)..=at).find_map(|start| attempt(search, start)) {
                return Some(found);
            }
            (from, untried) = (at + 1, at + 1);
        }
        None
    }

    /// A leading hole takes a whole word or number, not the end of one.
    fn may_start_at(&self, text: &str, start: usize) -> bool {
        let before = start.checked_sub(1).map(|at| text.as_bytes()[at]);
        text.is_char_boundary(start)
            && match self.parts.first() {
                Some(Part::Hole(_, Hole::Word)) => before.is_none_or(|byte| !is_word_byte(byte)),
                Some(Part::Hole(_, Hole::Int | Hole::Duration)) => before.is_none_or(|byte| !byte.is_ascii_digit()),
                Some(Part::Hole(_, Hole::OneOf(choices))) => {
                    let next = text.as_bytes().get(start);
                    choices.iter().any(|choice| choice.is_empty() || choice.as_bytes().first() == next)
                }
                _ => true,
            }
    }
}

/// The most bytes at the end of `before` that `part` could cover.
fn reach_back(part: &Part, before: &[u8]) -> usize {
    let run = |limit, keep: fn(&u8) -> bool| before.iter().rev().take(limit).take_while(|byte| keep(byte)).count();
    match part {
        Part::Hole(_, Hole::Word | Hole::Int | Hole::Duration) => {
            run(MAX_WORD_BYTES, |byte| !byte.is_ascii_whitespace())
        }
        Part::Hole(_, Hole::Space) => run(MAX_WORD_BYTES, u8::is_ascii_whitespace),
        Part::Hole(_, Hole::Quoted | Hole::Text) => run(MAX_TEXT_BYTES, |byte| *byte != b'\n'),
        Part::Hole(_, Hole::OneOf(choices)) => choices.iter().map(String::len).max().unwrap_or(0).min(before.len()),
        _ => 0,
    }
}

struct Search<'a> {
    parts: &'a [Part],
    line: &'a Line<'a>,
    start: usize,
    captures: Captures<'a>,
    steps_left: usize,
    furthest: (usize, usize),
}

impl<'a> Search<'a> {
    fn new(pattern: &'a Pattern, line: &'a Line<'a>) -> Self {
        let steps_left = 20_000 + 4 * line.text.len();
        Search { parts: &pattern.parts, line, start: 0, captures: Vec::new(), steps_left, furthest: (0, 0) }
    }

    /// Whether the parts from `index` on fit the text from `at` on.
    fn step(&mut self, index: usize, at: usize) -> bool {
        if index > self.furthest.0 {
            self.furthest = (index, at);
        }
        let Some(part) = self.parts.get(index) else { return true };
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return false };
        self.steps_left = steps_left;
        let rest = &self.line.text[at..];
        let mut fixed = |taken: Option<&str>| taken.is_some_and(|taken| self.fill(index, at..at + taken.len(), 0));
        match part {
            Part::Literal(literal) => rest.starts_with(literal.as_str()) && self.step(index + 1, at + literal.len()),
            Part::Hole(_, hole) => match hole {
                Hole::Int => {
                    fixed(recognize((opt(tag("-")), digit1::<_, ()>)).parse(rest).ok().map(|(_, taken)| taken))
                }
                Hole::Duration => fixed(recognize(duration).parse(rest).ok().map(|(_, taken)| taken)),
                Hole::Space => fixed(space1::<_, ()>(rest).ok().map(|(_, taken)| taken)),
                Hole::OneOf(choices) => {
                    choices.iter().any(|choice| fixed(rest.starts_with(choice.as_str()).then_some(choice)))
                }
                // A leading one is tried only where it fits.
                Hole::Start if index == 0 => self.step(1, at),
                Hole::Start => {
                    self.steps_left = self.steps_left.saturating_sub(self.line.text.len() / 16);
                    self.line.starts().contains(&at) && self.step(index + 1, at)
                }
                Hole::End => self.line.is_end(at) && self.step(index + 1, at),
                Hole::Quoted => self.quoted(index, at),
                Hole::Word => self.word(index, at),
                Hole::Text => {
                    let window = &rest.as_bytes()[..rest.len().min(MAX_TEXT_BYTES)];
                    self.shortest(index, at, 0, memchr::memchr(b'\n', window).unwrap_or(window.len()))
                }
                Hole::Rest => {
                    let value = &self.line.text[at..self.line.end_of_value(self.start..at)];
                    let start = at + value.len() - value.trim_ascii_start().len();
                    self.fill(index, start..start + value.trim_ascii().len(), 0)
                }
            },
        }
    }

    /// Gives the hole at `index` the text `span`, skips `closing` bytes, and goes on.
    fn fill(&mut self, index: usize, span: Range<usize>, closing: usize) -> bool {
        let (kept, next) = (self.captures.len(), span.end + closing);
        let Some(text) = self.line.text.get(span) else { return false };
        if let Part::Hole(Some(name), _) = &self.parts[index] {
            self.captures.push((name, text));
        }
        self.step(index + 1, next) || {
            self.captures.truncate(kept);
            false
        }
    }

    /// Tries each length from `least` to `most`, skipping to where the next literal is.
    fn shortest(&mut self, index: usize, at: usize, least: usize, most: usize) -> bool {
        let Some(Part::Literal(next)) = self.parts.get(index + 1) else {
            return (least..=most).any(|length| self.steps_left > 0 && self.fill(index, at..at + length, 0));
        };
        self.steps_left = self.steps_left.saturating_sub(most / 64);
        let text = self.line.text.as_bytes();
        let window = &text[..text.len().min(at + most + next.len())];
        let mut from = at + least;
        while let Some(end) =
            window.get(from..).and_then(|rest| find_nearby(rest, next.as_bytes())).map(|found| from + found)
        {
            if self.fill(index, at..end, 0) {
                return true;
            }
            from = if self.steps_left > 0 { end + 1 } else { usize::MAX };
        }
        false
    }

    fn quoted(&mut self, index: usize, at: usize) -> bool {
        let rest = &self.line.text.as_bytes()[at..];
        let Some((&quote, inside)) = rest.split_first().filter(|(first, _)| QUOTES.contains(&char::from(**first)))
        else {
            return false;
        };
        let inside = &inside[..inside.len().min(MAX_TEXT_BYTES)];
        // The value may hold quotes of its own, so a later quote is tried when the rest does not fit.
        let ends = memchr::memchr2_iter(quote, b'\n', inside).take_while(|&end| inside[end] == quote);
        ends.take(16).any(|end| self.fill(index, at + 1..at + 1 + end, 1))
    }

    fn word(&mut self, index: usize, at: usize) -> bool {
        let rest = &self.line.text.as_bytes()[at..];
        let length_at =
            |from: usize| rest[from..].iter().take(MAX_WORD_BYTES).take_while(|byte| is_word_byte(**byte)).count();
        let length = length_at(0);
        self.steps_left = self.steps_left.saturating_sub(length / 16);
        if let Some(quote) = rest.first().filter(|first| QUOTES.contains(&char::from(**first))) {
            let length = length_at(1);
            return length > 0 && rest.get(1 + length) == Some(quote) && self.fill(index, at + 1..at + 1 + length, 1);
        }
        match self.parts.get(index + 1) {
            _ if length == 0 => false,
            Some(Part::Literal(_)) => self.shortest(index, at, 1, length),
            Some(_) => (1..=length).rev().any(|length| self.fill(index, at..at + length, 0)),
            None => {
                let closing = rest[..length].iter().rev().take_while(|byte| b".,:;!?)]}".contains(byte)).count();
                closing < length && self.fill(index, at..at + length - closing, 0)
            }
        }
    }
}

/// Building a searcher takes longer than going through a word.
fn find_nearby(text: &[u8], literal: &[u8]) -> Option<usize> {
    const SHORT_BYTES: usize = 96;
    match literal.first() {
        Some(&first) if text.len() <= SHORT_BYTES + literal.len() => {
            memchr::memchr_iter(first, text).find(|&at| text[at..].starts_with(literal))
        }
        _ => memmem::find(text, literal),
    }
}

fn is_word_byte(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && QUOTES.iter().all(|&quote| quote != char::from(byte))
}

/// A Go duration, in milliseconds.
pub(crate) fn duration(text: &str) -> IResult<&str, f64, ()> {
    let number = recognize((digit1, opt((tag("."), digit1)))).map_opt(|digits: &str| digits.parse::<f64>().ok());
    let unit = alt((
        value(1e-6, tag("ns")),
        value(1e-3, alt((tag("us"), tag("µs")))),
        value(1.0, tag("ms")),
        value(1e3, tag("s")),
        value(60e3, tag("m")),
        value(3600e3, tag("h")),
        value(86_400e3, tag("d")),
    ));
    fold_many1((number, unit), || 0.0, |sum, (number, unit)| sum + number * unit).parse(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captured(pattern: &str, text: &str) -> Option<String> {
        let pattern = Pattern::new(pattern).unwrap();
        Line::with(text, |line| {
            pattern.find(line, |captures| Some(captures.iter().map(|(_, value)| *value).collect::<Vec<_>>().join("|")))
        })
    }

    #[test]
    fn each_hole_takes_what_its_type_says() {
        let cases = [
            ("ns {a} gone", r#"ns "x-1" gone"#, Some("x-1")),
            ("pod {a}/{b}", "the pod shop/web-0.", Some("shop|web-0")),
            ("{a} failed {n:int}", "job x-1 failed -12 times", Some("x-1|-12")),
            ("{n:int} nodes", "0/120 nodes", Some("120")),
            ("after {d:duration}.", "after 1m30.5s.", Some("1m30.5s")),
            ("name {q:quoted} is", r#"name "a "b" c" is"#, Some(r#"a "b" c"#)),
            ("a {t:text} z", "a b c z z", Some("b c")),
            ("{h:pre|post}-install", "failed post-install", Some("post")),
            ("why: {r:rest}", r#"err="why: no \"x\" left" try=3"#, Some(r#"no "x" left"#)),
            ("err=\"{r:rest}", r#"err="boom" try=3"#, Some("boom")),
            ("{^}boom{$}", "E0102 10:00:00.000000 1 a.go:1] boom ", Some("")),
            ("{^}boom", "no boom", None),
            ("map{{{a}}}", "map{k}", Some("k")),
            ("a {t:text} z", r#""a b\nc z\nd""#, None),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(captured(pattern, text).as_deref(), expected, "{pattern}");
        }
    }

    #[test]
    fn backtracking_gives_up_within_its_budget() {
        assert_eq!(captured("a{_:text}a{_:text}a{_:text}a{_:text}b", &"a".repeat(200_000)), None);
    }
}
