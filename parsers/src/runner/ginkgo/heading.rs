//! The line with which a spec's report begins.

use super::marks;
use super::name::{is_node, node_in};
use crate::block::text::duration_ms;
use crate::time;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Failed,
    Panicked,
    TimedOut,
    Flaked,
    Skipped,
}

pub(super) const V2_STATUSES: &[(&str, Status)] = &[
    ("[FAILED]", Status::Failed),
    ("[PANICKED]", Status::Panicked),
    ("[TIMEDOUT]", Status::TimedOut),
    ("[INTERRUPTED]", Status::Failed),
    ("[ABORTED]", Status::Failed),
];
const V1_STATUSES: &[(&str, Status)] = &[
    ("Failure", Status::Failed),
    ("Panic", Status::Panicked),
    ("Timeout", Status::TimedOut),
    ("[SKIPPING]", Status::Skipped),
];
const SUMMARY_STATUSES: &[(&str, Status)] = &[
    ("[FAIL] ", Status::Failed),
    ("[Fail] ", Status::Failed),
    ("[PANICKED!] ", Status::Panicked),
    ("[Panic!] ", Status::Panicked),
    ("[Timeout...] ", Status::TimedOut),
];
/// How systemd goes on after its own `[FAILED]`.
const SYSTEMD_FAILURES: &[&str] =
    &["Failed to start ", "Failed to mount ", "Failed to listen on ", "Failed unmounting "];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    V1,
    V2,
    /// A failure's text with no report around it: printed as it happens, or cut out of a log.
    Headless,
    /// An entry under "Summarizing N Failures".
    Summary,
}

pub(super) struct Heading<'a> {
    pub layout: Layout,
    pub status: Status,
    /// What is on the line before the status.
    pub before: &'a str,
    /// A summary entry's name, or the start of a headless failure's text.
    pub rest: &'a str,
    pub attempts: u32,
    pub duration_ms: Option<i64>,
}

impl<'a> Heading<'a> {
    fn new(layout: Layout, status: Status, before: &'a str, rest: &'a str) -> Heading<'a> {
        Heading { layout, status, before, rest, attempts: 1, duration_ms: None }
    }

    pub fn of(text: &'a str) -> Option<Heading<'a>> {
        if !text.contains('[') || !text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return None;
        }
        let headless = || Heading::of_headless(text).filter(|heading| !heading.is_systemds());
        Heading::of_report(text).or_else(|| Heading::of_summary_entry(text)).or_else(headless)
    }

    /// In a log Ginkgo indents a failure's text, and systemd does not.
    fn is_systemds(&self) -> bool {
        self.before.is_empty()
            && SYSTEMD_FAILURES.iter().any(|start| self.rest.starts_with(start))
            && place_in(self.rest).is_none()
    }

    pub fn of_report(text: &'a str) -> Option<Heading<'a>> {
        let (head, seconds) = text.strip_suffix(" seconds]")?.rsplit_once('[')?;
        let duration_ms = Some(duration_ms(seconds)?);
        let find =
            |statuses: &[(&str, Status)]| statuses.iter().find_map(|(word, status)| Some((head.find(word)?, *status)));
        if let Some((before, rest)) = head.split_once("[FLAKEY TEST - TOOK ") {
            let attempts = rest.split(' ').next()?.parse().ok()?;
            return Some(Heading { attempts, duration_ms, ..Heading::new(Layout::V2, Status::Flaked, before, "") });
        }
        if let Some((at, status)) = find(V2_STATUSES) {
            // A suite's own node puts its type where a spec has its bullet.
            let before = head[..at].trim_ascii_end();
            let node = before
                .strip_suffix(']')
                .and_then(|node| node.rfind('['))
                .filter(|&open| before[open..].contains("Suite"));
            return Some(Heading { duration_ms, ..Heading::new(Layout::V2, status, &head[..node.unwrap_or(at)], "") });
        }
        let (at, status) = find(V1_STATUSES)?;
        let rest = head[at..].split_once(' ')?.1;
        let is_alone = at == 0 || head[..at].ends_with(' ');
        (is_alone && (rest.is_empty() || rest.starts_with("in Spec ")))
            .then(|| Heading { duration_ms, ..Heading::new(Layout::V1, status, &head[..at], "") })
    }

    fn of_summary_entry(text: &'a str) -> Option<Heading<'a>> {
        let trimmed = text.trim_ascii_start();
        // These three also start a failure's text. Only an entry names a node.
        let ambiguous =
            [("[TIMEDOUT] ", Status::TimedOut), ("[INTERRUPTED] ", Status::Failed), ("[ABORTED] ", Status::Failed)];
        let statuses =
            SUMMARY_STATUSES.iter().chain(ambiguous.iter().filter(|_| marks::timeline_failure(trimmed).is_none()));
        let (name, status) =
            statuses.into_iter().find_map(|(word, status)| Some((trimmed.strip_prefix(word)?, *status)))?;
        let names_node = name.contains("Suite]") || name.contains("(Suite)]") || node_in(name).is_some();
        (names_node && !name.contains("] at: ")).then(|| Heading::new(Layout::Summary, status, "", name))
    }

    pub fn of_headless(text: &'a str) -> Option<Heading<'a>> {
        let (at, word, status) =
            V2_STATUSES.iter().find_map(|&(word, status)| Some((text.find(word)?, word, status)))?;
        let (before, rest) = (&text[..at], text[at + word.len()..].trim_ascii_start());
        let starts_line = before.trim_ascii().is_empty() || before.ends_with(" failed ");
        let is_failure = marks::timeline_failure(&text[at..]).is_none() && (starts_line || place_in(rest).is_some());
        is_failure.then(|| Heading::new(Layout::Headless, status, before, rest))
    }
}

/// Where the failure's place starts in `text`, if it was printed on the same line.
pub(super) fn place_in(text: &str) -> Option<usize> {
    text.rfind("In [").filter(|&at| failure_place(&text[at..]).is_some())
}

/// The phase and location of `In [It] at: file.go:12 @ …`, or of the same as a GitHub annotation.
pub(super) fn failure_place(text: &str) -> Option<(&str, Option<String>)> {
    if let Some(rest) = text.strip_prefix("In [") {
        let (phase, rest) = rest.split_once("] at: ")?;
        return Some((phase, rest.split(' ').next().map(str::to_owned)));
    }
    if let Some(annotation) = text.strip_prefix("::error file=") {
        let (place, rest) = annotation.split_once("::")?;
        return Some((annotated_phase(rest)?, Some(place.replace(",line=", ":"))));
    }
    // Actions keeps only an annotation's text in the log. Its page puts `Error: ` before that.
    Some((annotated_phase(text.strip_prefix("Error: ").unwrap_or(text))?, None))
}

/// The phase of `It 12/26/26 09:00:37.526`.
fn annotated_phase(text: &str) -> Option<&str> {
    let (date_at, _) = text.rmatch_indices(' ').nth(1)?;
    let (phase, time) = (&text[..date_at], &text[date_at + 1..]);
    (time::ginkgo(time.as_bytes()).is_ok() && is_node(phase)).then_some(phase)
}
