//! What stands between a name and its value, at any depth of quoting.

use std::ops::Range;

use super::names;
use super::page::{Page, is_blank};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joint {
    /// `name=value`, `name = value`, `name => value`, `name := value`.
    Equals,
    /// `name: value`, `"name":value`.
    Colon,
    /// `--name value`, `--name=value`, or the next item of a list of arguments.
    Argument,
    /// `name: NAME, value: value`, as a container's variable is printed.
    ValueField,
    /// Gomega's `HaveField`, which prints the values on the next rows.
    Matcher,
    /// `name value`, `name is value`.
    Sentence,
}

/// Words that follow a flag in a sentence about it.
const PROSE: &str = "is has must via flag or and to cannot was should not";
const FAILED_MATCHER: &[u8] = b" failed to satisfy matcher.";

/// How the name at `name` is joined to a value, and where that starts.
pub(super) fn after(page: &Page<'_>, name: &Range<usize>) -> Option<(Joint, usize)> {
    let spelled = &page.text[name.clone()];
    let before = name.start.checked_sub(1).map(|at| page.layout[at]);
    let after_quote = page.skip(name.end, |byte| b"\\\"'".contains(&byte));
    let is_quoted = after_quote > name.end;
    // `data["password"] = …`
    let at = after_quote + usize::from(page.peek(after_quote).starts_with(b"]"));
    let is_flag = spelled.starts_with(b"-");
    if let Some((joint, value)) = sign(page, at) {
        let is_about_file = before == Some(b'/') && (starts_sentence(page, value) || spelled == b"passwd");
        let is_talk = joint == Joint::Colon && (is_about_file || starts_other_label(page, spelled, value));
        // In `msg="wrong password:" user=…` and in `echo "TOKEN=" >> file` the quote closes a string.
        let may_close = !is_quoted && (page.layout[value - 1] == b':' || before == Some(b'"'));
        let ends_quote = may_close && matches!(page.peek(value), [b'"', b' ' | b'\n', ..]);
        let joint = if is_flag && joint == Joint::Equals { Joint::Argument } else { joint };
        return (!is_talk && !ends_quote).then_some((joint, value));
    }
    if is_flag {
        return next_argument(page, after_quote, is_quoted).map(|value| (Joint::Argument, value));
    }
    if page.peek(at).starts_with(FAILED_MATCHER) {
        return Some((Joint::Matcher, at + FAILED_MATCHER.len()));
    }
    if let Some(value) = value_field(page, name.end) {
        return Some((Joint::ValueField, value));
    }
    // `%v` prints a container's variable as `{NAME value nil}`.
    let is_in_struct = page.layout[..name.start - usize::from(is_quoted && name.start > 0)].ends_with(b"{");
    let is_variable = is_in_struct && str::from_utf8(spelled).is_ok_and(names::is_variable);
    if !matches!(page.peek(at), [b' ', next, ..] if *next != b' ') {
        return None;
    }
    let verb = if page.peek(at).starts_with(b" is ") { 3 } else { 0 };
    Some(if is_variable { (Joint::Equals, at + 1) } else { (Joint::Sentence, at + verb + 1) })
}

fn sign(page: &Page<'_>, at: usize) -> Option<(Joint, usize)> {
    let sign = page.skip_blanks(at);
    match page.peek(sign) {
        [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'=', b'=', b' ', ..] => Some((Joint::Equals, page.skip_blanks(sign + 2))),
        [b'=', ..] if sign > at => Some((Joint::Equals, page.skip_blanks(sign + 1))),
        [b'=', ..] => Some((Joint::Equals, sign + 1)),
        [b'%', b'3', b'D', ..] => Some((Joint::Equals, sign + 3)),
        [b':', ..] => Some((Joint::Colon, page.skip_blanks(sign + 1))),
        _ => None,
    }
}

/// `open /run/secrets/api-key: permission denied`
fn starts_sentence(page: &Page<'_>, at: usize) -> bool {
    let word_end = page.skip(at, |byte| byte.is_ascii_alphabetic());
    word_end > at && matches!(page.peek(word_end), [b' ', b'a'..=b'z' | b'A'..=b'Z' | b'"' | b'\\', ..])
}

/// The next error of a chain, as in `password: rpc.io/csi: failed`, or the field after an empty one: `Pwd: Mode:2`.
fn starts_other_label(page: &Page<'_>, name: &[u8], at: usize) -> bool {
    if !is_blank(page.layout[at - 1]) {
        return false;
    }
    let is_field = |word: &[u8]| matches!(word, [b'A'..=b'Z', ..]) && word.iter().any(u8::is_ascii_lowercase);
    let error_end = page.skip(at, |byte| byte.is_ascii_lowercase() || b"./".contains(&byte));
    let field_end = page.skip(at, |byte| byte.is_ascii_alphabetic());
    (error_end > at && page.peek(error_end).starts_with(b": "))
        || (is_field(name) && is_field(&page.text[at..field_end]) && page.peek(field_end).starts_with(b":"))
}

fn next_argument(page: &Page<'_>, at: usize, is_quoted: bool) -> Option<usize> {
    let mut value = page.skip_blanks(at + usize::from(is_quoted && page.peek(at).starts_with(b",")));
    // A shell continues a command after a backslash.
    let is_continued = page.peek(value).starts_with(b"\\\n");
    value += usize::from(is_continued);
    if page.peek(value).starts_with(b"\n") {
        let row = page.row_from(value + 1);
        let is_item = page.layout[row.start..row.content.start].contains(&b'-');
        if !(is_item || is_quoted || is_continued) {
            return None;
        }
        value = row.content.start;
    }
    let argument = page.peek(value);
    let word = argument.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_prose = PROSE.split(' ').any(|prose| prose.as_bytes() == word) && word.len() < argument.len();
    (value > at && !is_prose && !word.starts_with(b"-") && !word.starts_with(b"\"--")).then_some(value)
}

/// Where the content of a field called `value` starts, if that field comes next after `at`.
pub(super) fn value_field(page: &Page<'_>, at: usize) -> Option<usize> {
    let field = page.skip(at, |byte| is_blank(byte) || b"\n\\\"',+-".contains(&byte) || !byte.is_ascii());
    if !page.peek(field).get(..5)?.eq_ignore_ascii_case(b"value") {
        return None;
    }
    sign(page, page.skip(field + 5, |byte| b"\\\"'".contains(&byte))).map(|(_, value)| value)
}
