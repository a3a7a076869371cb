//! Bytes that are printed as numbers: `[90 113]`, `{0x5a, 0x71}`, `5a 71`, `5a71` and the rows of a hex dump.

use std::ops::Range;

/// A shorter run cannot hold both a secret and the words that mark it.
const MIN_BYTES: usize = 10;

/// The length of the list of four or more numbers, each a byte, that starts `text`.
pub(super) fn list_length(text: &[u8]) -> Option<usize> {
    [10, 16]
        .into_iter()
        .map(|radix| read_list(text, radix))
        .filter(|(bytes, _)| bytes.len() >= 4)
        .map(|(_, end)| end)
        .max()
}

/// The bytes of the list that starts `text`, and where it ends. `radix` is that of numbers without `0x`.
fn read_list(text: &[u8], radix: u32) -> (Vec<u8>, usize) {
    let (mut bytes, mut at, mut end) = (Vec::new(), 0, 0);
    loop {
        let length = text[at..].iter().take(5).take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let number = str::from_utf8(&text[at..at + length]).unwrap_or_default();
        let byte =
            number.strip_prefix("0x").map_or(u8::from_str_radix(number, radix), |hex| u8::from_str_radix(hex, 16));
        let (Ok(byte), 1..=4) = (byte, length) else { return (bytes, end) };
        bytes.push(byte);
        end = at + length;
        at = end + text[end..].iter().take(2).take_while(|byte| b", ".contains(byte)).count();
    }
}

/// The bytes of the hex that starts `text`, and where it ends. `%x` leaves the punctuation of a map as it is.
fn read_hex(text: &[u8]) -> (Vec<u8>, usize) {
    let digit = |byte: u8| char::from(byte).to_digit(16).and_then(|digit| u8::try_from(digit).ok());
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let [first, second, ..] = text[at..] {
        match (digit(first), digit(second)) {
            (Some(high), Some(low)) => {
                bytes.push((high << 4) | low);
                at += 2;
            }
            _ if matches!(first, b':' | b'[') => {
                bytes.push(first);
                at += 1;
            }
            _ => break,
        }
    }
    (bytes, at)
}

/// Where `text` spells bytes as numbers, for those bytes that `hold_secret`.
pub(super) fn find(text: &[u8], hold_secret: impl Fn(&[u8]) -> bool, spans: &mut Vec<Range<usize>>) {
    let mut at = 0;
    // A digit inside a word starts nothing.
    while let Some(skipped) = text[at..].iter().position(u8::is_ascii_digit) {
        at += skipped;
        let starts_word = skipped == 0 || !text[at - 1].is_ascii_alphanumeric();
        let rest = &text[at..];
        let mut length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let may_spell = |byte: &u8| byte.is_ascii_hexdigit() || matches!(byte, b'x' | b',' | b' ' | b':' | b'[');
        if starts_word && rest.get(..MIN_BYTES).is_some_and(|start| start.iter().all(may_spell)) {
            for (bytes, end) in [read_list(rest, 10), read_list(rest, 16), read_hex(rest)] {
                if bytes.len() >= MIN_BYTES {
                    spans.extend(hold_secret(&bytes).then_some(at..at + end));
                    length = length.max(end);
                }
            }
        }
        at += length;
    }
}

/// Whether `row` is one of `hex.Dump`, which spew and so testify use: an offset, then bytes.
pub(super) fn is_dump_row(row: &[u8]) -> bool {
    row.len() > 12 && row[..8].iter().chain(&row[10..12]).all(u8::is_ascii_hexdigit) && row[8..10] == *b"  "
}
