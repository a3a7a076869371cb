//! One `<testcase>`: its name, and what became of it.

use memchr::memmem;
use quick_xml::events::BytesStart;

use super::message;
use super::xml::{attribute, unescape};
use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Row, duration_ms};
use crate::block::{BlockKind, Failure, Position, Verdict};
use crate::line::colour;
use crate::runner::ginkgo::{self, EARLIER_ATTEMPT};

const MAX_NAME_BYTES: usize = 2048;
/// Enough for the words that mark an earlier attempt, and the status before them.
const TIMELINE_OVERLAP_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Case {
    pub name: String,
    pub class: Option<String>,
    pub start: Position,
    duration_ms: Option<i64>,
    /// The `message` attribute of its first failure, and that element's text.
    failure: Option<(String, Vec<u8>)>,
    /// Ginkgo's, from its first failed attempt on.
    timeline: Vec<u8>,
    timeline_has_attempt: bool,
    inside: Inside,
    /// Maven lists the attempts before the last.
    earlier_attempts: u32,
    failed: bool,
    skipped: bool,
    /// OpenShift's word for a test that fails no run.
    is_informing: bool,
    fails_twice: bool,
    is_cut: bool,
    pub is_ginkgo_v1: bool,
    is_ginkgo_v2: bool,
}

#[derive(Clone, Copy, Default)]
enum Inside {
    #[default]
    Nothing,
    Failure,
    Timeline,
}

/// What a case says of its failure.
pub(super) struct Account {
    pub failure: Failure,
    pub excerpt: Excerpt,
    /// It says more than that it failed, which a parent does whenever its subtest fails.
    pub has_own_reason: bool,
}

impl Case {
    pub fn new(element: &BytesStart<'_>, start: Position, is_ginkgo_v2: bool) -> Case {
        let short = |name: String| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        Case {
            name: attribute(element, "name").map(short).unwrap_or_default(),
            class: attribute(element, "classname").filter(|class| !class.is_empty()).map(short),
            start,
            duration_ms: attribute(element, "time").and_then(|time| duration_ms(&time)),
            is_informing: attribute(element, "lifecycle").is_some_and(|lifecycle| lifecycle == "informing"),
            is_ginkgo_v2,
            ..Case::default()
        }
    }

    pub fn start(&mut self, element: &BytesStart<'_>) {
        match element.local_name().as_ref() {
            kind @ ("failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError") => {
                let (is_last_attempt, message) = (matches!(kind, "failure" | "error"), attribute(element, "message"));
                self.fails_twice |= self.failed && is_last_attempt;
                self.failed |= is_last_attempt;
                self.is_ginkgo_v1 =
                    message.is_none() && attribute(element, "type").is_some_and(|kind| kind == "Failure");
                self.earlier_attempts = self.earlier_attempts.saturating_add((!is_last_attempt).into());
                if self.failure.is_none() {
                    let mut message = message.unwrap_or_default();
                    self.is_cut = message.len() > MAX_BLOCK_BYTES;
                    message.truncate(message.floor_char_boundary(MAX_BLOCK_BYTES));
                    (self.failure, self.inside) = (Some((message, Vec::new())), Inside::Failure);
                }
            }
            "system-err" if self.is_ginkgo_v2 => self.inside = Inside::Timeline,
            "system-out" | "system-err" => self.inside = Inside::Nothing,
            "skipped" => self.skipped = true,
            _ => {}
        }
    }

    pub fn text(&mut self, escaped: &[u8]) {
        match (self.inside, &mut self.failure) {
            (Inside::Failure, Some((_, text))) => self.is_cut |= !append(text, escaped),
            (Inside::Timeline, _) => {
                append(&mut self.timeline, escaped);
                if !self.timeline_has_attempt {
                    let attempt = memmem::find(&self.timeline, EARLIER_ATTEMPT.as_bytes());
                    self.timeline
                        .drain(..attempt.unwrap_or(self.timeline.len()).saturating_sub(TIMELINE_OVERLAP_BYTES));
                    self.timeline_has_attempt = attempt.is_some();
                }
            }
            _ => {}
        }
    }

    pub fn end(&mut self) {
        self.inside = Inside::Nothing;
    }

    /// That of its last attempt.
    pub fn verdict(&self) -> Verdict {
        match (self.failed, self.skipped) {
            (true, _) if self.is_informing => Verdict::Skipped,
            (true, _) => Verdict::Failed,
            (false, true) => Verdict::Skipped,
            (false, false) => Verdict::Passed,
        }
    }

    /// The test's name as its runner's log has it. Go's and Ginkgo's stand alone, and a method needs its class.
    pub fn test(&self) -> String {
        let has_parameters = self.name.ends_with([']', ')']);
        let method = self.name.split(['[', '(']).next().filter(|_| has_parameters).unwrap_or(&self.name);
        let is_go = self.is_ginkgo_v1 || self.is_ginkgo_v2 || method.starts_with("Test") || method.ends_with("Suite");
        let is_method = !(is_go || method.is_empty() || method.contains([' ', '[']));
        match &self.class {
            Some(class) if is_method && !class.contains(' ') => format!("{class}.{}", self.name),
            _ => ginkgo::plain_name(&self.name),
        }
    }

    /// `None` if no attempt failed.
    pub fn account(&self) -> Option<Account> {
        let timeline = if self.timeline_has_attempt { decoded(&self.timeline) } else { String::new() };
        let (message, body) = match &self.failure {
            Some((message, body)) => (without_colour(message.clone()), decoded(body)),
            None => (String::new(), ginkgo::earlier_attempt_in(&timeline)?),
        };
        let mut excerpt = Excerpt::default();
        let unrepeated = if body.contains(&message) { "" } else { &message };
        unrepeated.lines().chain(body.lines()).for_each(|line| excerpt.push(&Row::plain(line)));
        excerpt.truncated = self.is_cut;
        let read = message::failure_in(&message, &body, self.class.as_deref());
        let earlier_attempts = self.earlier_attempts.max(timeline.matches(EARLIER_ATTEMPT).count() as u32);
        let has_own_reason = read.sounds_like_failure && !message::says_only_that_it_failed(&read.text);
        let failure = Failure {
            runner: message::NAME,
            kind: BlockKind::JunitFailure,
            suite: self.class.clone(),
            awaits_suite: false,
            partial: read.partial || self.fails_twice || self.is_cut,
            test: Some(self.test()).filter(|name| !name.is_empty()),
            attempts: earlier_attempts.saturating_add(1),
            duration_ms: self.duration_ms,
            ..read
        };
        Some(Account { has_own_reason: has_own_reason || failure.crash.is_some(), failure, excerpt })
    }
}

/// Returns whether all of `piece` had room.
fn append(text: &mut Vec<u8>, piece: &[u8]) -> bool {
    let room = MAX_BLOCK_BYTES.saturating_sub(text.len());
    text.extend_from_slice(&piece[..piece.len().min(room)]);
    piece.len() <= room
}

fn decoded(escaped: &[u8]) -> String {
    without_colour(unescape(&String::from_utf8_lossy(escaped)))
}

fn without_colour(text: String) -> String {
    colour::strip(text.as_bytes()).map_or(text, |plain| String::from_utf8_lossy(&plain).into_owned())
}
