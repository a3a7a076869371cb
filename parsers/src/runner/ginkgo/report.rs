//! A Ginkgo spec's report, in the layouts of v1, early v2 and v2.5 onward.
//!
//! All share one order: a header with the status, the spec's name, captured
//! output, the failure's text, its location, and details such as a stack.

use super::heading::{Heading, Layout, Status, V2_STATUSES, failure_place, place_in};
use super::marks::{self, DELIMITER, NAME};
use super::name::{MAX_NAME_BYTES, node_in, plain_name};
use super::section::Section;
use crate::block::text::{Excerpt, MAX_BLOCK_BYTES, Margin, Row, indent, is_progress};
use crate::block::{BlockKind, BlockParser, Content, Failure, Mark, Mention, Progress, Use, Verdict};
use crate::crash::CRASHES;
use crate::crash::go::{CrashParser, Trace, location};
use crate::line::header;
use crate::runner::assertion;

const MAX_PLACE_BYTES: usize = 512;
const MAX_CONTEXT_LINE_BYTES: usize = 2048;
const MAX_NAME_LINES: usize = 64;
/// A failure printed without a header must reach its location within this many lines.
const MAX_HEADLESS_LINES: usize = 2000;
/// How many lines of captured output before the failure go into the evidence.
const CONTEXT_LINES: usize = 5;

const FURTHER_FAILURES: &str = "There were additional failures";

#[derive(Clone, Copy, PartialEq)]
enum State {
    Name,
    BetweenParts,
    /// With the number of sections that are open: a spec may print groups of its own.
    CapturedOutput(usize),
    Text,
    /// After the location.
    Details,
    Stack,
}

#[derive(Clone)]
pub(crate) struct SpecParser {
    layout: Layout,
    status: Status,
    state: State,
    margin: Margin,
    header_indent: usize,
    lines: usize,
    name: String,
    failure: Failure,
    panic_value: String,
    trace: Trace,
    context: Vec<String>,
    /// Captured output has passed the failure, so its steps no longer count.
    past_failure: bool,
    after_blank: bool,
    /// The indentation of the last part of the name, once its location has followed.
    named_at: Option<usize>,
    /// A shipper has dropped the blank lines that set the parts apart.
    lacks_blanks: bool,
    /// Where the spec is written, which stands in for a failure's location that the log has lost.
    spec_location: Option<String>,
    /// The text is all of one failure, so no line in it starts something else.
    stands_alone: bool,
}

impl SpecParser {
    pub(super) fn new(Heading { layout, status, before, rest, attempts, duration_ms }: Heading<'_>) -> SpecParser {
        // Progress marks come between a margin and the status.
        let margin = before.trim_end_matches(|mark: char| is_progress(mark.encode_utf8(&mut [0; 4])));
        let has_margin = !margin.is_empty() && layout != Layout::Headless;
        let margin = if has_margin { before.get(..=margin.len()).unwrap_or("") } else { "" };
        let mut parser = SpecParser {
            layout,
            status,
            state: State::Name,
            margin: Margin::new(margin),
            header_indent: if margin.is_empty() { indent(before) } else { 0 },
            lines: 0,
            name: String::new(),
            failure: Failure { attempts, duration_ms, ..Failure::new(NAME, BlockKind::SpecFailure) },
            panic_value: String::new(),
            trace: Trace::default(),
            context: Vec::new(),
            past_failure: false,
            after_blank: false,
            named_at: None,
            lacks_blanks: false,
            spec_location: None,
            stands_alone: false,
        };
        match layout {
            Layout::Summary => parser.name = rest[..rest.floor_char_boundary(MAX_NAME_BYTES)].to_owned(),
            Layout::Headless => {
                let (text, place) = rest.split_at(place_in(rest).unwrap_or(rest.len()));
                parser.failure.text = format!("{}\n", &text[..text.floor_char_boundary(MAX_BLOCK_BYTES)]);
                parser.state = State::Text;
                parser.set_place(place);
            }
            Layout::V1 | Layout::V2 => {}
        }
        parser
    }

    /// Reads a failure's text that stands alone, as in a JUnit report.
    pub(crate) fn read_text(text: &str) -> Option<Failure> {
        let mut rows = text.trim_ascii_start().lines().map(Row::plain);
        let mut parser = Box::new(SpecParser::new(Heading::of_headless(rows.next()?.printed)?));
        parser.stands_alone = true;
        let mut excerpt = Excerpt::default();
        rows.find(|row| !matches!(parser.push(row, &mut excerpt), Progress::Continue(_)));
        let Content::Failure(failure) = parser.finish(true).pop()? else { return None };
        Some(Failure { partial: failure.partial || text.contains(FURTHER_FAILURES), ..*failure })
    }

    /// Takes `In [It] at: file.go:12`, which ends a failure's text.
    fn set_place(&mut self, text: &str) -> bool {
        let Some((phase, location)) = failure_place(text) else { return false };
        let location = location.as_deref().map(place_text).or(self.failure.location.take());
        (self.failure.phase, self.failure.location) = (Some(place_text(phase)), location.or(self.spec_location.take()));
        self.state = State::Details;
        true
    }

    fn name_line(&mut self, text: &str) {
        let trimmed = text.trim_ascii();
        let is_place =
            location(trimmed).is_some() || trimmed.split_once("] ").is_some_and(|(_, rest)| location(rest).is_some());
        self.spec_location = location(trimmed).map(place_text).or(self.spec_location.take());
        self.named_at = is_place.then(|| indent(text));
        if !is_place && self.name.len() < MAX_NAME_BYTES {
            self.name.extend([" ", &trimmed[..trimmed.floor_char_boundary(MAX_NAME_BYTES)]]);
        }
    }

    fn captured_line(&mut self, text: &str, sections: usize, excerpt: &mut Excerpt) {
        let trimmed = text.trim_ascii();
        let section = Section::of(trimmed).filter(|_| indent(text) <= self.header_indent + 2);
        if section == Some(Section::GroupStart) {
            self.state = State::CapturedOutput(sections + 1);
        } else if section == Some(Section::GroupEnd) && sections > 1 {
            self.state = State::CapturedOutput(sections - 1);
        } else if matches!(section, Some(Section::End | Section::GroupEnd)) {
            self.state = State::BetweenParts;
            excerpt.lines.append(&mut self.context);
        } else if let Some(attempt) = trimmed.strip_prefix("Attempt #").filter(|rest| rest.contains("Retrying")) {
            if self.status != Status::Flaked {
                let attempt: u32 = attempt.split(' ').next().and_then(|number| number.parse().ok()).unwrap_or(0);
                (self.failure.attempts, self.past_failure) = (attempt.saturating_add(1), false);
            }
        } else if let Some((phase, location)) = marks::timeline_failure(trimmed).filter(|_| !self.past_failure) {
            (self.failure.phase, self.failure.location) = (Some(place_text(phase)), Some(place_text(location)));
            excerpt.stamp = header::stamp(text);
            self.past_failure = true;
        } else if marks::starts_clean_up(trimmed) && self.failure.step.is_some() && self.name.contains("[It]") {
            self.past_failure = true;
        } else if !self.past_failure && !trimmed.is_empty() {
            self.failure.step = marks::step(trimmed).map(str::to_owned).or(self.failure.step.take());
            self.context.drain(..self.context.len().saturating_sub(CONTEXT_LINES - 1));
            self.context.push(text[..text.floor_char_boundary(MAX_CONTEXT_LINE_BYTES)].to_owned());
        }
    }

    /// Returns true when the block needs no further line.
    fn text_line(&mut self, text: &str, excerpt: &mut Excerpt) -> bool {
        let trimmed = text.trim_ascii();
        if self.layout != Layout::V1 && self.set_place(trimmed) {
            excerpt.stamp = header::stamp(text).or(excerpt.stamp);
            return self.layout == Layout::Headless && self.status == Status::Failed;
        }
        let ends_v1_text = self.layout == Layout::V1
            && (self.after_blank
                || self.status == Status::Panicked
                || (self.lacks_blanks && !self.failure.text.is_empty()));
        if let Some(place) = location(trimmed).filter(|_| ends_v1_text) {
            (self.failure.location, self.state) = (Some(place_text(place)), State::Details);
            return self.status != Status::Panicked;
        }
        let is_first = self.failure.text.is_empty();
        let without_status = V2_STATUSES.iter().find_map(|(word, _)| trimmed.strip_prefix(word)).filter(|_| is_first);
        excerpt.append(&mut self.failure.text, without_status.map_or(text, str::trim_ascii_start));
        false
    }

    fn details_line(&mut self, text: &str, excerpt: &mut Excerpt) {
        let trimmed = text.trim_ascii();
        if trimmed.starts_with(FURTHER_FAILURES) {
            self.failure.partial = true;
        } else if trimmed == "Full Stack Trace" && self.trace.frames.is_empty() {
            self.state = State::Stack;
        } else if let Some(step) = trimmed.strip_prefix("At [By Step] ").filter(|_| !self.failure.partial) {
            self.failure.step = Some(place_text(step.rsplit_once(" (Step Runtime").map_or(step, |(step, _)| step)));
        } else if self.status == Status::Panicked && self.trace.frames.is_empty() && self.layout != Layout::V1 {
            excerpt.append(&mut self.panic_value, text);
        }
    }

    fn is_ended_by(&self, text: &str, row: &Row<'_>) -> bool {
        let (depth, trimmed) = (indent(text), text.trim_ascii());
        if trimmed.is_empty() || depth > self.header_indent || (self.stands_alone && self.state == State::Text) {
            return false;
        }
        let is_next_part = trimmed == DELIMITER
            || trimmed.starts_with("Summarizing ")
            || Heading::of_report(trimmed).is_some()
            || matches!(marks::mark(trimmed), Some(Mark::SuiteEnded(_) | Mark::SuiteStarted(_)));
        let is_log_line =
            || header::parse(trimmed).is_some() || trimmed.starts_with("STEP: ") || trimmed.starts_with("--- ");
        let is_other_status =
            || trimmed.starts_with("[  OK  ]") || V2_STATUSES.iter().any(|(word, _)| trimmed.starts_with(word));
        // Many programs print `[FAILED]`. Until a location shows the text to be Ginkgo's, it hides nobody else's.
        let starts_other_block = || {
            (depth == 0 && self.state == State::Text && self.status == Status::Failed)
                && (row.is_a_runners() || CRASHES.iter().any(|crashes| crashes.open(row).is_some()))
        };
        is_next_part
            || match self.layout {
                Layout::Headless => {
                    self.lines > MAX_HEADLESS_LINES || is_log_line() || is_other_status() || starts_other_block()
                }
                _ => matches!(self.state, State::Details | State::Stack) && is_log_line(),
            }
    }
}

impl BlockParser for SpecParser {
    fn first_line(&self) -> Progress {
        let is_whole = self.state == State::Details && self.status == Status::Failed;
        if is_whole { Progress::End(Use::Claimed) } else { Progress::Continue(Use::Claimed) }
    }

    fn announcement(&self) -> Option<Content> {
        matches!(self.layout, Layout::V1 | Layout::V2).then_some(Content::Mark(NAME, Mark::TestReported))
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = self.margin.strip(row.printed);
        let trimmed = text.trim_ascii();
        self.lines += 1;
        if self.layout == Layout::Summary {
            let Some(place) = location(trimmed) else { return Progress::EndedBefore };
            self.failure.location = Some(place_text(place));
            excerpt.push(row);
            return Progress::End(Use::Claimed);
        }
        if self.is_ended_by(text, row) {
            return Progress::EndedBefore;
        }
        let starts_output = self.layout == Layout::V2 && Section::of(trimmed).is_some_and(Section::is_start);
        let starts_text = V2_STATUSES.iter().any(|(word, _)| trimmed.starts_with(word));
        // Each part of a name is indented further than the one before.
        let is_past_name = |named_at: usize| {
            location(trimmed).is_none()
                && !trimmed.contains(".go:")
                && (indent(text) <= named_at || self.name.ends_with("[It]"))
        };
        self.lacks_blanks |=
            self.state == State::Name && !trimmed.is_empty() && self.named_at.is_some_and(is_past_name);
        if self.state == State::Name
            && (self.lacks_blanks || trimmed.is_empty() || starts_output || starts_text || self.lines > MAX_NAME_LINES)
        {
            if self.status == Status::Skipped {
                return Progress::EndedBefore;
            }
            self.state = State::BetweenParts;
        }
        let mut is_last = false;
        match self.state {
            State::Name => self.name_line(text),
            State::CapturedOutput(sections) => {
                self.captured_line(text, sections, excerpt);
                return Progress::Continue(Use::Captured);
            }
            State::BetweenParts if starts_output => {
                self.state = State::CapturedOutput(1);
                return Progress::Continue(Use::Claimed);
            }
            State::BetweenParts if trimmed.is_empty() || self.status == Status::Flaked => {
                return Progress::Continue(Use::Captured);
            }
            State::BetweenParts | State::Text => {
                self.state = State::Text;
                is_last = self.text_line(text, excerpt);
            }
            State::Stack if self.trace.push(trimmed, excerpt) => {}
            State::Details | State::Stack => {
                self.state = State::Details;
                self.details_line(text, excerpt);
            }
        }
        self.after_blank = trimmed.is_empty();
        // Names and locations hold no time, but may look as if they did.
        let stamp = excerpt.stamp;
        excerpt.push(row);
        if self.state == State::Name {
            excerpt.stamp = stamp;
        }
        if is_last { Progress::End(Use::Claimed) } else { Progress::Continue(Use::Claimed) }
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let SpecParser { layout, status, state, name, mut failure, panic_value, trace, .. } = *self;
        let is_placed = matches!(state, State::Details | State::Stack);
        let is_unmistakable = failure.text.contains("Test Panicked") || failure.text.contains(" timeout occurred");
        if layout == Layout::Headless && !is_placed && !is_unmistakable {
            return vec![Content::Dismissed(failure.text)];
        }
        failure.test = Some(plain_name(&name)).filter(|name| !name.is_empty());
        if status == Status::Skipped {
            let excuse = |test| Content::Mark(NAME, Mark::TestExcused { test, suite: None, verdict: Verdict::Skipped });
            return failure.test.map(excuse).into_iter().collect();
        }
        failure.phase = failure.phase.or_else(|| node_in(&name).map(str::to_owned));
        failure.flaked = status == Status::Flaked;
        if layout == Layout::Summary {
            failure.mention = Mention::Summary;
        }
        failure.partial |= !is_placed;
        if status == Status::TimedOut || failure.text.starts_with("Interrupted by Timeout") {
            failure.kind = BlockKind::SpecTimeout;
        }
        if status == Status::Panicked {
            let value = failure.text.replacen("Test Panicked", "", 1) + &panic_value;
            failure.text = value.trim_ascii().to_owned();
            let is_in_runtime = |file: &String| file.contains("/src/runtime/") || file.contains("/src/internal/");
            if failure.location.as_ref().is_some_and(is_in_runtime) {
                let own =
                    trace.frames.iter().map(|frame| &frame.file).find(|file| !is_in_runtime(file) && !file.is_empty());
                failure.location = own.map(|file| place_text(file)).or(failure.location);
            }
            let message = assertion::innermost_error(&failure.text);
            failure.crash = Some(trace.into_crash(BlockKind::Panic, message, terminated));
        } else {
            failure.crash = CrashParser::find_in(&assertion::observed(&failure.text));
        }
        assertion::read_text(&mut failure);
        vec![Content::Failure(Box::new(failure))]
    }
}

/// A phase, location or step, as it is kept.
fn place_text(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_PLACE_BYTES)].to_owned()
}
