//! Reads back from a sign of failure: what came since the last known line, and which lines explain the step.
//!
//! Nothing is kept for this but raw records, so a healthy line costs nothing.

use flakewatch_parsers::{Position, is_echo};
use xxhash_rust::xxh3::xxh3_64;

use super::history::{Earlier, Reach};
use super::matching::Matching;
use crate::event::Finding;
use crate::explanation::{Baseline, Cue, Explanation, OutputLine, explain};
use crate::sign::{Gap, Reason, Sign, SignKind};
use crate::{Id, Source, shortened};

pub(super) const STEP_REACH: Reach = Reach { lines: 1500, bytes: 64 << 10 };
/// How far a sign looks back in a storm of them.
const STORM_REACH: Reach = Reach { lines: 8, ..STEP_REACH };
/// Signs may read this many lines back at once, and then one for every few records.
const MOST_CREDIT_LINES: u64 = 100_000;
const RECORDS_PER_CREDIT_LINE: u64 = 4;
const KNOWN_LINE_SLOTS: usize = 256;
const MAX_MESSAGE_BYTES: usize = 1024;
const MAX_EVIDENCE_LINE_BYTES: usize = 1024;
const MAX_EVIDENCE_BYTES: usize = 32 << 10;
/// A secret's name may be this many lines before its value.
const SECRET_CONTEXT_LINES: usize = 20;

/// Each stream's last line that a runner or an error stands for, by its hash.
/// Streams may share a slot, and one that loses its line has a longer gap, which only forbids a retry.
#[derive(Default)]
pub(super) struct KnownLines(Vec<u64>);

impl KnownLines {
    pub fn note(&mut self, stream: Id, text: &str) {
        self.0.resize(KNOWN_LINE_SLOTS, 0);
        self.0[stream.0 as usize % KNOWN_LINE_SLOTS] = xxh3_64(text.as_bytes());
    }

    pub fn last(&self, stream: Id) -> Option<u64> {
        self.0.get(stream.0 as usize % KNOWN_LINE_SLOTS).copied()
    }
}

/// Bounds the work that a log full of signs can cause.
#[derive(Default)]
pub(super) struct Credit {
    spent_lines: u64,
    at: Position,
}

impl Credit {
    pub fn reach(&mut self, now: Position) -> Reach {
        let earned = now.records_since(self.at).unwrap_or(0) / RECORDS_PER_CREDIT_LINE;
        (self.spent_lines, self.at) = (self.spent_lines.saturating_sub(earned), now);
        if self.spent_lines < MOST_CREDIT_LINES { STEP_REACH } else { STORM_REACH }
    }

    pub fn spend(&mut self, lines: usize) {
        self.spent_lines = (self.spent_lines + lines as u64).min(MOST_CREDIT_LINES + STEP_REACH.lines as u64);
    }
}

/// Takes a stream's lines from a sign backwards.
pub(super) struct Retrospect<'a> {
    matching: Matching<'a>,
    baseline: Option<&'a Baseline>,
    source: &'a Source,
    last_known: Option<u64>,
    /// A job's closing line comes after its clean-up, which says nothing of why it failed.
    skips_cleanup: bool,
    /// Newest first, after the sign's own lines.
    lines: Vec<OutputLine>,
    own_lines: usize,
    gap: Gap,
    /// How many of `lines` are after the last known one, once that is found.
    gap_lines: Option<usize>,
    has_step_start: bool,
}

impl<'a> Retrospect<'a> {
    /// `own` is the sign's line, if it has one.
    pub fn new(
        matching: Matching<'a>,
        baseline: Option<&'a Baseline>,
        source: &'a Source,
        last_known: Option<u64>,
        kind: SignKind,
        own: Option<&str>,
    ) -> Retrospect<'a> {
        let is_known = own.is_some_and(|text| Some(xxh3_64(text.as_bytes())) == last_known);
        let lines = Vec::from_iter(own.map(|text| OutputLine { is_sign: true, ..OutputLine::new(text) }));
        Retrospect {
            matching,
            baseline,
            source,
            last_known,
            skips_cleanup: kind == SignKind::JobFailed,
            own_lines: lines.len(),
            gap_lines: is_known.then_some(lines.len()),
            lines,
            gap: Gap::Nothing,
            has_step_start: false,
        }
    }

    /// Takes the line before those so far. Returns whether the step starts with it.
    pub fn take(&mut self, earlier: &Earlier) -> bool {
        let kind = self.matching.sign_in(&earlier.text, self.source);
        if kind == Some(SignKind::CleanupStarted) && self.skips_cleanup {
            self.lines.truncate(self.own_lines);
            self.gap_lines = self.gap_lines.filter(|&count| count == self.own_lines && self.gap == Gap::Nothing);
            self.gap = Gap::Nothing;
            return false;
        }
        let line = OutputLine {
            is_echo: is_echo(&earlier.text) || kind.is_some_and(SignKind::starts_step),
            is_flagged: earlier.is_flagged,
            is_sign: kind.is_some_and(SignKind::closes),
            ..OutputLine::new(&earlier.text)
        };
        // GitLab and Travis echo each command of a script, and stop at the first that fails.
        self.has_step_start = kind.is_some_and(SignKind::starts_step) || line.text.starts_with("$ ");
        if self.gap_lines.is_none() {
            if line.is_sign || Some(xxh3_64(earlier.text.as_bytes())) == self.last_known {
                self.gap_lines = Some(self.lines.len());
            } else if self.gap < Gap::Failure {
                self.gap = self.gap.max(self.gap_of(&line, kind));
            }
        }
        self.lines.push(line);
        self.has_step_start && !self.may_be_in_cleanup(kind)
    }

    /// A clean-up script echoes its commands too, so the start of the whole step must be seen.
    fn may_be_in_cleanup(&self, kind: Option<SignKind>) -> bool {
        self.skips_cleanup && kind.is_none()
    }

    fn gap_of(&self, line: &OutputLine, kind: Option<SignKind>) -> Gap {
        if self.has_step_start || kind == Some(SignKind::ErrorLine) {
            Gap::Failure
        } else if line.is_blank() || self.matching.is_farewell(&line.text, self.source) {
            Gap::Nothing
        } else if !line.is_echo && Cue::of(line) >= Cue::Trouble {
            Gap::Failure
        } else {
            Gap::Output
        }
    }

    pub fn lines_read(&self) -> usize {
        self.lines.len()
    }

    pub fn conclude(mut self, sign: &mut Sign) {
        let mut lines = std::mem::take(&mut self.lines);
        if let Some(command) = lines.iter().position(|line| line.text.starts_with("$ ")) {
            lines.truncate(command + 1);
        }
        lines.reverse();
        // Lines may have been forgotten, and so it is not known that there were none.
        sign.gap = if self.gap_lines.is_some() { self.gap } else { self.gap.max(Gap::Output) };
        sign.of_step = self.reason(&lines, 0);
        let gap_start = self.gap_lines.and_then(|count| lines.len().checked_sub(count)).filter(|&start| start > 0);
        sign.of_gap = gap_start.and_then(|start| self.reason(&lines, start));
    }

    fn reason(&mut self, lines: &[OutputLine], start: usize) -> Option<Reason> {
        let Explanation { lines: shown, best } = explain(&lines[start..], self.baseline)?;
        let shown: Vec<usize> = shown.into_iter().map(|at| start + at).collect();
        let mut reason = self.matching.reason(lines, &shown, start + best, self.source);
        // A command that fails in silence is known only by its own text.
        if lines[start + best].is_sign
            && let Some(at) = lines.iter().rposition(|line| line.is_echo).filter(|&at| at >= start)
            && lines[at].text.starts_with(['$', '+'])
            && lines[at + 1..].iter().all(|line| line.is_sign || line.is_blank())
        {
            let command = self.matching.redactor.clean(&lines[at].text, MAX_EVIDENCE_LINE_BYTES);
            reason.message = format!("{} ({})", shortened(&command, MAX_MESSAGE_BYTES / 2), reason.message);
            reason.evidence.insert(0, command);
        }
        Some(reason)
    }
}

impl Matching<'_> {
    /// The reason that the `shown` ones of `lines` give, with no secret in it.
    pub fn reason(&mut self, lines: &[OutputLine], shown: &[usize], best: usize, source: &Source) -> Reason {
        let texts = |lines: &[OutputLine]| Vec::from_iter(lines.iter().map(|line| line.text.clone()));
        let cleaned = |run: &[usize]| {
            let (first, last) = (run[0], run[run.len() - 1]);
            let earlier = texts(&lines[first.saturating_sub(SECRET_CONTEXT_LINES)..first]);
            self.redactor.clean_lines_after(&earlier, &texts(&lines[first..=last]))
        };
        let mut room = MAX_EVIDENCE_BYTES;
        let evidence = shown.chunk_by(|one, next| one + 1 == *next).flat_map(cleaned).map_while(|line| {
            let line = shortened(&line, MAX_EVIDENCE_LINE_BYTES).into_owned();
            room = room.checked_sub(line.len())?;
            Some(line)
        });
        let evidence = evidence.collect();
        let message = shortened(cleaned(&[best]).concat().trim(), MAX_MESSAGE_BYTES).into_owned();
        let (cause, has_other_error) = self.cause_among(lines, shown, best, source);
        let cue = Cue::of(&lines[best]);
        Reason {
            message,
            evidence,
            cause,
            has_other_error,
            weight: if cue == Cue::Closing { 0 } else { cue as u8 + 1 },
        }
    }

    /// Only the best line may lend a retry: any other may be an error that the step got over.
    fn cause_among(
        &mut self,
        lines: &[OutputLine],
        shown: &[usize],
        best: usize,
        source: &Source,
    ) -> (Option<Finding>, bool) {
        let (mut of_best, mut of_others, mut has_other_error) = (None, None, false);
        for &at in shown {
            let found = self.best_match_in(&lines[at].text, source);
            if at == best {
                of_best = found;
            } else if found.as_ref().is_none_or(|found| !found.retry) {
                has_other_error |= Cue::of(&lines[at]) == Cue::Cause;
                of_others = of_others.or(found);
            }
        }
        (of_best.or(of_others), has_other_error)
    }
}
