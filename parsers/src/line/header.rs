//! The header that a logging library puts before its message.

use crate::{Stamp, time};

/// The time at the start of `text`, and where the message begins.
pub(crate) fn parse(text: &str) -> Option<(Stamp, usize)> {
    let bytes = text.trim_ascii_start().as_bytes();
    let (rest, stamp) = match bytes.first()? {
        b'0'..=b'9' => dated(bytes).or_else(|| zap_epoch(bytes))?,
        _ => klog(bytes).or_else(|| e2e(bytes)).or_else(|| logrus_on_terminal(bytes))?,
    };
    Some((stamp, text.len() - rest.len()))
}

/// `text` after its indentation and header.
pub(crate) fn message(text: &str) -> &str {
    text[parse(text).map_or(0, |(_, start)| start)..].trim_ascii_start()
}

/// The line's own time: its header's, logfmt's and slog's `time=`, or the one that Ginkgo appends.
pub(crate) fn stamp(text: &str) -> Option<Stamp> {
    let logfmt = || {
        let mut pairs = text.trim_ascii_start().splitn(3, ' ').take(2);
        let value = pairs.find_map(|pair| pair.strip_prefix("time=").or_else(|| pair.strip_prefix("ts=")))?;
        Stamp::from_value(value.trim_matches('"').as_bytes())
    };
    let appended = || {
        let tail = &text.as_bytes()[text.len().saturating_sub(40)..];
        let date = memchr::memrchr(b'/', tail)?.checked_sub(5)?;
        time::ginkgo(&tail[date..]).ok().map(|(_, stamp)| stamp)
    };
    // Ginkgo indents the output that it captures, which keeps a JSON line from being decoded as one.
    let indented_json = || {
        let line = Some(text.trim_ascii_start()).filter(|line| line.starts_with("{\""))?;
        let (_, value) = line.split_once("\"ts\":").or_else(|| line.split_once("\"time\":"))?;
        Stamp::from_value(value.trim_start_matches([' ', '"']).split(['"', ',', '}']).next()?.as_bytes())
    };
    parse(text).map(|(stamp, _)| stamp).or_else(logfmt).or_else(indented_json).or_else(appended)
}

/// `E0102 15:04:05.000000  1 file.go:1] `
fn klog(text: &[u8]) -> Option<(&[u8], Stamp)> {
    let (rest, stamp) = time::klog(text).ok()?;
    let rest = memchr::memchr(b']', &rest[..rest.len().min(160)]).map_or(rest, |end| &rest[end + 1..]);
    Some((rest.trim_ascii_start(), stamp))
}

/// `Jan  2 15:04:05.000: INFO: `
fn e2e(text: &[u8]) -> Option<(&[u8], Stamp)> {
    let (rest, stamp) = time::syslog(text).ok()?;
    let rest = rest.strip_prefix(b":").unwrap_or(rest).trim_ascii_start();
    Some((rest.strip_prefix(b"INFO: ").or_else(|| rest.strip_prefix(b"FAIL: ")).unwrap_or(rest), stamp))
}

/// `ERRO[2006-01-02T15:04:05Z] `
fn logrus_on_terminal(text: &[u8]) -> Option<(&[u8], Stamp)> {
    let (_, rest) = text.split_at_checked(4).filter(|(level, _)| level.iter().all(u8::is_ascii_uppercase))?;
    let (rest, stamp) = time::iso(rest.strip_prefix(b"[")?).ok()?;
    Some((rest.strip_prefix(b"]")?.trim_ascii_start(), stamp))
}

/// Go's log package, etcd's capnslog and zap's console encoder.
fn dated(text: &[u8]) -> Option<(&[u8], Stamp)> {
    let (rest, stamp) = time::iso(text).ok()?;
    let rest = if let [b' ', _, b' ', b'|', message @ ..] = rest { message } else { rest };
    Some((after_zap_columns(rest).trim_ascii_start(), stamp))
}

fn zap_epoch(text: &[u8]) -> Option<(&[u8], Stamp)> {
    let tab = memchr::memchr(b'\t', &text[..text.len().min(32)])?;
    Some((after_zap_columns(&text[tab..]), Stamp::from_value(&text[..tab])?))
}

/// Skips the level, logger and caller: the columns without a blank that are not the last.
pub(super) fn after_zap_columns(mut text: &[u8]) -> &[u8] {
    while let Some(column) = text.strip_prefix(b"\t") {
        match memchr::memchr2(b'\t', b' ', column) {
            Some(end) if column[end] == b'\t' && column.get(end + 1) != Some(&b'{') => text = &column[end..],
            _ => return column,
        }
    }
    text
}
