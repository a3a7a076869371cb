//! Signs that a record must be decoded even though no anchor is in its bytes.
//!
//! Anchors hold only characters that JSON leaves alone, so an anchor in the text
//! is normally in the raw record too. These marks find the exceptions: colour
//! inside a phrase, a CI system's error mark, an escaped letter, a line cut into pieces, and text that is
//! put together from several fields.

use memchr::memmem;

pub(crate) const ENCODING_MARKS: &[&[u8]] = &[
    br"\u00",
    br"\x1b",
    b"\x1b",
    b"[0m",
    b"^[[",
    b"##[error]",
    b"out P ",
    b"err P ",
    b":\"P\"",
    b" \"P\"",
    b"\\\"P\\",
    b"_p\xa1P",
    b"tag\xa1P",
    b"{\"log\":",
    b"\"Output\":",
    b"\"MESSAGE\":[",
    b"\"MESSAGE\": [",
    b"\"MESSAGE\" : [",
    b"PARTIAL_MESSAGE",
    b"_LINE_BREAK",
    b"\"LINE_BREAK",
    b"involvedObject",
    b"\"regarding\"",
    // The same key in protobuf. The bare word would be too short for the prefilter's cheaper search.
    b"\x09regarding\x12",
];

/// Whether the mark at the start of `text`, which runs to the end of its line or beyond, really hides something.
pub fn hides_text(text: &[u8]) -> bool {
    if let Some(code) = text.strip_prefix(br"\u00") {
        // Go's encoder escapes < > and &, which no anchor holds; nor does one hold anything past ASCII.
        return matches!(code, [b'0'..=b'7', ..])
            && ![b"3c", b"3e", b"26"]
                .iter()
                .any(|common| code.get(..2).is_some_and(|hex| hex.eq_ignore_ascii_case(*common)));
    }
    let Some(value) = text.strip_prefix(b"{\"log\":").or_else(|| text.strip_prefix(b"\"Output\":")) else {
        return true;
    };
    let Some(value) = value.trim_ascii_start().strip_prefix(b"\"") else { return false };
    let Some((end, _)) = crate::line::escapes::closing_quote(value) else { return false };
    let ends_line = value[..end].ends_with(br"\n") && !value[..end].ends_with(br"\\n");
    let rest_of_line = &value[end..memchr::memchr(b'\n', &value[end..]).map_or(value.len(), |at| end + at)];
    !ends_line && (text.starts_with(b"\"") || memmem::find(rest_of_line, b"\"stream\"").is_some())
}
