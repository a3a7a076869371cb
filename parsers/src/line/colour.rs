//! Removes terminal control sequences.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const ESC: u8 = 0x1b;

/// How `gh run view --log` and `cat -v` show the start of a sequence.
static CARET_FORM: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("^[["));
static RESET: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("[0m"));

/// `text` without its escape sequences, or `None` if it has none.
///
/// Pasted logs lose the ESC byte and keep the rest. A line that still holds a reset code is taken for one of those.
pub(crate) fn strip(text: &[u8]) -> Option<Vec<u8>> {
    if CARET_FORM.find(text).is_some_and(|at| starts_code(&text[at + "^[[".len()..])) {
        return strip(&with_escapes_restored(text));
    }
    let has_escape = memchr::memchr(ESC, text).is_some();
    let has_leftovers = || RESET.find(text).is_some_and(|at| !is_escaped_esc(&text[..at]));
    if !has_escape && !has_leftovers() {
        return None;
    }
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = memchr::memchr(if has_escape { ESC } else { b'[' }, rest) {
        plain.extend_from_slice(&rest[..at]);
        rest = &rest[at + 1..];
        if has_escape {
            rest = after_sequence(rest);
        } else if let Some(after) = after_bare_code(rest) {
            let stand_in = ["\u{fffd}", "\u{241b}", "^["].iter().find(|mark| plain.ends_with(mark.as_bytes()));
            plain.truncate(plain.len() - stand_in.map_or(0, |mark| mark.len()));
            rest = after;
        } else {
            plain.push(b'[');
        }
    }
    plain.extend_from_slice(rest);
    Some(plain)
}

/// A regular expression may start with `^[[` too.
fn starts_code(text: &[u8]) -> bool {
    after_bare_code(text).is_some() || text.starts_with(b"0K") || text.starts_with(b"K")
}

fn with_escapes_restored(text: &[u8]) -> Vec<u8> {
    let (mut restored, mut done) = (Vec::with_capacity(text.len()), 0);
    for at in CARET_FORM.find_iter(text) {
        restored.extend_from_slice(&text[done..at]);
        restored.push(ESC);
        done = at + "^[".len();
    }
    restored.extend_from_slice(&text[done..]);
    restored
}

/// A code that is still escaped is stripped once its quoted value is decoded.
fn is_escaped_esc(before: &[u8]) -> bool {
    [&br"\u001b"[..], br"\u001B", br"\x1b"].iter().any(|escape| before.ends_with(escape))
}

fn after_bare_code(text: &[u8]) -> Option<&[u8]> {
    let length = text.iter().take(16).take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
    text[length..].strip_prefix(b"m").filter(|_| length > 0)
}

/// Skips the sequence that follows an ESC.
fn after_sequence(text: &[u8]) -> &[u8] {
    let to_next_escape = |text: &'_ [u8]| memchr::memchr(ESC, text).unwrap_or(text.len());
    match text {
        // Jenkins hides its console notes behind "conceal".
        [b'[', b'8', b'm', b'h', b'a', b':', note @ ..] => &note[to_next_escape(note)..],
        [b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
            let has_final = rest.get(parameters).is_some_and(|byte| (0x40..0x7f).contains(byte));
            &rest[parameters + usize::from(has_final)..]
        }
        // An operating system command ends at a bell or the next ESC. Without either, the text is kept.
        [b']', rest @ ..] => match memchr::memchr2(0x07, ESC, rest) {
            Some(end) => &rest[end + usize::from(rest[end] == 0x07)..],
            None => rest,
        },
        [b'(' | b')', b'0'..=b'Z', rest @ ..] | [b'0'..=b'_', rest @ ..] => rest,
        _ => text,
    }
}
