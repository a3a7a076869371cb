//! The lines with which a Go crash begins.

use crate::block::BlockKind;
use crate::block::text::{Row, indent, is_progress};
use crate::line::header;

/// What only the Go runtime says after `fatal error: `. Compilers and the AWS CLI use the prefix too.
const RUNTIME_ERRORS: &[&str] = &[
    "concurrent map ",
    "all goroutines are asleep",
    "runtime: ",
    "out of memory",
    "stack overflow",
    "unexpected signal",
    "sync: ",
    "fault",
    "checkptr: ",
    "newosproc",
    "found bad pointer",
    "invalid pointer found",
    "no goroutines (main called",
    "failed to reserve page summary memory",
    "thread exhaustion",
];

/// The runtime's panics that lack the words `runtime error`.
const RUNTIME_PANICS: &[&str] =
    &["assignment to entry in nil map", "send on closed channel", "close of ", "interface conversion: ", "sync: "];

pub(super) struct FirstLine<'a> {
    pub kind: BlockKind,
    pub message: &'a str,
    /// The line alone proves a crash. Otherwise a trace must follow.
    pub is_certain: bool,
}

impl<'a> FirstLine<'a> {
    pub fn of(row: &Row<'a>) -> Option<FirstLine<'a>> {
        let (kind, message, is_certain) = recovered_panic(row.text).or_else(|| runtime_line(row.printed, row.text))?;
        Some(FirstLine { kind, message, is_certain })
    }
}

/// The lines of Kubernetes' HandleCrash, controller-runtime and net/http.
fn recovered_panic(text: &str) -> Option<(BlockKind, &str, bool)> {
    if let Some((before, rest)) = text.split_once("panic serving ") {
        let message = rest.split_once(": ").map_or("", |(_, message)| message);
        return Some((
            BlockKind::Panic,
            before_closing_quote(before, message),
            before.ends_with("http: ") || before.ends_with("http2: "),
        ));
    }
    if let Some((_, request)) = text.split_once("APIServer panic'd on ") {
        return Some((BlockKind::Panic, request.split_once(": ").map_or("", |(_, message)| message), true));
    }
    if let Some((_, value)) = text.split_once("] Recovered from panic: ") {
        return Some((BlockKind::Panic, readable_half(value), true));
    }
    let (before, rest) = text.split_once("Observed a panic")?;
    if let Some(value) = rest.strip_prefix(": ").or_else(|| rest.strip_prefix(" in reconciler: ")) {
        return Some((BlockKind::Panic, readable_half(before_closing_quote(before, value)), true));
    }
    let value = [" panic=", "\tpanic="].iter().find_map(|key| rest.split_once(key)).map(|(_, value)| value);
    let message =
        value.and_then(|value| value.strip_prefix('"')).map_or("", |quoted| before_closing_quote("\"", quoted));
    // A value of several lines comes later in the line, or on the lines below.
    Some((BlockKind::Panic, message, value.is_some() || rest.ends_with("=\"")))
}

/// `message` up to the end of the quoted value or zap column that it is in.
fn before_closing_quote<'a>(before: &str, message: &'a str) -> &'a str {
    let message = message.split('\t').next().unwrap_or(message);
    if before.bytes().filter(|&byte| byte == b'"').count() % 2 == 0 {
        return message;
    }
    let starts_field = |rest: &str| rest.split(' ').next().is_some_and(|word| word.contains('='));
    let end = message.match_indices("\" ").map(|(at, _)| at).take(256).find(|&at| starts_field(&message[at + 2..]));
    end.map_or(message.strip_suffix('"').unwrap_or(message), |end| &message[..end])
}

/// HandleCrash prints `%#v (%v)`. The second is what the runtime prints for the same panic.
fn readable_half(value: &str) -> &str {
    let Some(inner) = value.trim_ascii_end().strip_suffix(')') else { return value };
    ["\" (", "} (", ") ("].iter().filter_map(|joint| inner.find(joint)).min().map_or(value, |at| &inner[at + 3..])
}

/// The runtime's own first lines.
fn runtime_line<'a>(printed: &'a str, text: &'a str) -> Option<(BlockKind, &'a str, bool)> {
    let trimmed = printed.trim_ascii();
    if trimmed.ends_with("WARNING: DATA RACE") {
        return Some((BlockKind::DataRace, "data race", true));
    }
    if trimmed == "Test Panicked" {
        return Some((BlockKind::Panic, "", true));
    }
    if trimmed == "SIGSEGV: segmentation violation" || trimmed == "SIGABRT: abort" {
        return Some((BlockKind::FatalError, trimmed, false));
    }
    if let Some((before, message)) = text.split_once("fatal error: ") {
        let is_runtime = RUNTIME_ERRORS.iter().any(|start| message.starts_with(start));
        let is_quoted_name = before.ends_with(['\'', '|', '`']);
        return Some((BlockKind::FatalError, before_closing_quote(before, message), is_runtime && !is_quoted_name));
    }
    let (before, message) = text.split_once("panic: ")?;
    if before.ends_with(|last: char| last.is_ascii_alphanumeric() && !is_progress(before) || "_-/.".contains(last)) {
        return None;
    }
    let message = before_closing_quote(before, message);
    let starts_line = (indent(text) == 0 && is_progress(before))
        || (header::parse(before).is_some() && header::message(before).is_empty());
    let is_unmistakable = ["runtime error: ", "test timed out after "].iter().any(|start| message.starts_with(start))
        || message.contains(" [recovered")
        || (before.trim_ascii().is_empty() && RUNTIME_PANICS.iter().any(|start| message.starts_with(start)));
    let is_setting = ["true", "false", "0", ""].contains(&message.trim_ascii());
    Some((BlockKind::Panic, message, !is_setting && (starts_line || printed.starts_with("panic: ") || is_unmistakable)))
}
