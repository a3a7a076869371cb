//! Go crashes. Only the crashing goroutine is read: the others say nothing about the cause.

mod first_line;
mod hung_test;
#[cfg(test)]
mod tests;
mod trace;

use first_line::FirstLine;
use hung_test::{Search, Step};
use trace::goroutine_header;
pub(crate) use trace::{Trace, location};

use crate::block::text::{Excerpt, Margin, Row, indent};
use crate::block::{BlockKind, BlockParser, Content, Crash, Failure, Grammar, Progress, RunnerName, Use};

/// Go's test runner is part of the crashing program, and names the test that ran out of time in its panic.
pub(crate) const TEST_RUNNER: RunnerName = RunnerName::new("go_test");

/// Lines allowed between a crash's first line and its trace: the rest of its message, and other goroutines' logs.
const MAX_LINES_BEFORE_TRACE: usize = 24;
/// Log lines of other goroutines allowed in a row inside a trace.
const MAX_FOREIGN_LINES: usize = 3;
/// Further lines of a panic's value, which the runtime indents, and how many of them are shown.
const MAX_VALUE_LINES: usize = 1000;
const SHOWN_VALUE_LINES: usize = 20;
const MAX_RUNTIME_STACK_LINES: usize = 400;
const MAX_RACE_LINES: usize = 2000;
const MAX_TIMEOUT_LINES: usize = 5000;
const MAX_MESSAGE_BYTES: usize = 8 << 10;

pub(super) struct GoCrashes;

impl Grammar for GoCrashes {
    fn anchors(&self) -> &'static [&'static str] {
        &[
            "panic: ",
            "fatal error: ",
            "Observed a panic",
            "panic serving ",
            "APIServer panic'd on ",
            "Test Panicked",
            "WARNING: DATA RACE",
            "SIGSEGV: segmentation",
            "SIGABRT: abort",
        ]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(CrashParser::open(row)?))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    BeforeTrace,
    /// The runtime's own stack, which comes before the goroutine's.
    RuntimeStack,
    Frames,
    /// The race detector's further stacks.
    RestOfRace,
    /// The other goroutines, after a timeout that names no test.
    RestOfTimeout,
}

#[derive(Clone)]
pub(crate) struct CrashParser {
    kind: BlockKind,
    message: String,
    trace: Trace,
    /// The test that `go test` says was running when it timed out.
    test: Option<String>,
    /// The panic was caught and raised again, as `go test` does with a test's own.
    pub is_recovered: bool,
    /// controller-runtime logs a recovered panic again as an error. A trace after that is the logger's own.
    is_logged_again: bool,
    value_lines: usize,
    search: Search,
    state: State,
    margin: Margin,
    /// The first line alone proves a crash. Otherwise a trace must follow.
    is_certain: bool,
    lines_in_state: usize,
    lists_tests: bool,
}

impl CrashParser {
    pub fn open(row: &Row<'_>) -> Option<CrashParser> {
        let FirstLine { kind, message, is_certain } = FirstLine::of(row)?;
        let mut parser = CrashParser {
            kind,
            message: String::new(),
            trace: Trace::default(),
            test: None,
            is_recovered: message.contains(" [recovered"),
            is_logged_again: message.contains(" [recovered]") && row.text.contains("Reconciler error"),
            value_lines: 0,
            search: Search::default(),
            state: State::BeforeTrace,
            margin: Margin::default(),
            is_certain,
            lines_in_state: 0,
            lists_tests: false,
        };
        parser.set_message(&message[..goroutine_header(message).unwrap_or(message.len())]);
        // Pasted logs and Events hold a whole trace on one line, with blanks for its line ends.
        if let Some(start) = goroutine_header(row.text) {
            let trace = &row.text[start + 1..];
            let trace = &trace[..goroutine_header(trace).or(trace.find("created by ")).unwrap_or(trace.len())];
            let mut excerpt = Excerpt::default();
            for word in trace.split_ascii_whitespace() {
                let arguments = word.match_indices('(').map(|(at, _)| at).find(|&at| !word[at..].starts_with("(*"));
                parser.trace.push(&word[..arguments.unwrap_or(word.len())], &mut excerpt);
            }
            (parser.state, parser.is_certain) = (State::Frames, true);
        }
        Some(parser)
    }

    /// The first crash with a trace in `text`.
    pub fn find_in(text: &str) -> Option<Crash> {
        let mut rows = text.lines().map(Row::plain);
        let mut parser = rows.by_ref().find_map(|row| CrashParser::open(&row))?;
        let mut excerpt = Excerpt::default();
        let ended = rows.any(|row| !matches!(parser.push(&row, &mut excerpt), Progress::Continue(_)));
        parser.into_crash(ended).filter(|crash| !crash.frames.is_empty())
    }

    pub fn into_crash(self, terminated: bool) -> Option<Crash> {
        let CrashParser { kind, mut message, trace, is_certain, test, .. } = self;
        if let (BlockKind::DataRace, Some(frame)) =
            (kind, trace.frames.iter().find(|frame| !frame.function.starts_with("runtime.")))
        {
            message = format!("data race in {}", frame.function);
        }
        let mut crash = is_certain.then(|| trace.into_crash(kind, message, terminated))?;
        // Every timeout has the alarm's trace, so only the hung test tells one from another.
        crash.own_frames.extend(test);
        Some(crash)
    }

    fn set_message(&mut self, message: &str) {
        let message = message.trim_ascii();
        let message = message.split_once(" [recovered").map_or(message, |(message, _)| message);
        self.message = message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
    }

    fn enter(&mut self, state: State) {
        (self.state, self.lines_in_state) = (state, 0);
    }

    fn before_trace(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        self.is_recovered |= text.ends_with(']') && text.contains(" [recovered");
        let is_race_header = self.kind == BlockKind::DataRace && text.contains(" by ") && text.ends_with(':');
        if let Some(at) = goroutine_header(row.printed).or(is_race_header.then_some(0)) {
            self.margin = Margin::new(&row.printed[..at]);
            self.trace.frames.clear();
            self.is_certain = true;
            self.enter(State::Frames);
        } else if text.ends_with("runtime stack:") {
            self.is_certain = true;
            self.enter(State::RuntimeStack);
        } else if self.state == State::RuntimeStack {
            if self.lines_in_state > MAX_RUNTIME_STACK_LINES || !(text.is_empty() || self.trace.push(text, excerpt)) {
                return Progress::EndedBefore;
            }
        } else if self.is_certain && self.trace.push(text, excerpt) {
            // zap prints the frames with no goroutine header.
            self.enter(State::Frames);
        } else if text == "running tests:" {
            self.lists_tests = true;
        } else if self.lists_tests && text.ends_with("s)") {
            self.note_running_test(text);
        } else if self.message.is_empty() && !text.is_empty() {
            self.set_message(text);
        } else if text.starts_with("panic: ") && indent(row.printed) > 0 {
            // The same panic, raised again.
        } else if self.lines_in_state == 1 && row.printed.starts_with('\t') && self.value_lines < MAX_VALUE_LINES {
            self.add_to_value(row, excerpt);
            return Progress::Continue(Use::Shared);
        } else if self.lines_in_state > MAX_LINES_BEFORE_TRACE || self.is_interrupted_by(row) {
            return Progress::EndedBefore;
        } else if !text.is_empty() && !text.starts_with("[signal ") {
            return Progress::Continue(Use::Shared);
        }
        excerpt.push(row);
        Progress::Continue(Use::Claimed)
    }

    /// Takes `TestName/sub (10m0s)`. The list is sorted, and a parent only waits for its subtest.
    fn note_running_test(&mut self, text: &str) {
        let name = text.split(' ').next().unwrap_or(text);
        let is_subtest = |parent: &String| name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
        if self.test.as_ref().is_none_or(is_subtest) {
            self.test = Some(name[..name.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned());
        }
        self.lines_in_state = 0;
    }

    fn add_to_value(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) {
        (self.lines_in_state, self.value_lines) = (0, self.value_lines + 1);
        // A line such as "2 errors occurred:" only introduces the next.
        if self.message.ends_with(':') {
            self.set_message(&format!("{} {}", self.message, row.printed.trim_ascii()));
        }
        if self.value_lines <= SHOWN_VALUE_LINES {
            excerpt.push(row);
        }
    }

    /// Whether `row` starts something else, which must not be swallowed while a trace is awaited.
    fn is_interrupted_by(&self, row: &Row<'_>) -> bool {
        let repeats_message = row.printed.contains("\tpanic: ") && row.printed.contains(&self.message);
        (FirstLine::of(row).is_some() && !repeats_message) || row.is_a_runners()
    }

    fn in_frames(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = self.margin.strip(row.printed).trim_ascii();
        if self.trace.push(text, excerpt) || text.ends_with(" frames elided...") {
            self.lines_in_state = 0;
            excerpt.push(row);
            return if excerpt.truncated { Progress::End(Use::Claimed) } else { Progress::Continue(Use::Claimed) };
        }
        if self.kind == BlockKind::DataRace {
            self.enter(State::RestOfRace);
            return self.push(row, excerpt);
        }
        let is_foreign =
            self.lines_in_state <= MAX_FOREIGN_LINES && row.stamp().is_some() && !self.is_interrupted_by(row);
        if is_foreign || (text.is_empty() && self.trace.frames.is_empty() && self.lines_in_state < 2) {
            return Progress::Continue(Use::Shared);
        }
        if text.starts_with("created by ") {
            excerpt.push(row);
            if self.test.is_none() && self.message.starts_with("test timed out after ") {
                self.enter(State::RestOfTimeout);
                return Progress::Continue(Use::Claimed);
            }
            return Progress::End(Use::Claimed);
        }
        Progress::EndedBefore
    }

    fn seek_hung_test(&mut self, row: &Row<'_>) -> Progress {
        match self.search.push(self.margin.strip(row.printed).trim_ascii()) {
            Step::Found(test) => {
                self.note_running_test(&test);
                Progress::End(Use::Claimed)
            }
            Step::GoesOn if self.lines_in_state <= MAX_TIMEOUT_LINES => Progress::Continue(Use::Claimed),
            Step::GoesOn | Step::Ended => Progress::EndedBefore,
        }
    }
}

impl BlockParser for CrashParser {
    fn first_line(&self) -> Progress {
        if self.is_logged_again { Progress::End(Use::Claimed) } else { Progress::Continue(Use::Shared) }
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        self.lines_in_state += 1;
        match self.state {
            State::BeforeTrace | State::RuntimeStack => self.before_trace(row, excerpt),
            State::Frames => self.in_frames(row, excerpt),
            State::RestOfTimeout => self.seek_hung_test(row),
            State::RestOfRace if row.printed.trim_ascii_end().ends_with("==================") => {
                Progress::End(Use::Claimed)
            }
            State::RestOfRace if self.lines_in_state > MAX_RACE_LINES || self.is_interrupted_by(row) => {
                Progress::EndedBefore
            }
            State::RestOfRace if row.stamp().is_some() => Progress::Continue(Use::Shared),
            State::RestOfRace => {
                excerpt.push(row);
                Progress::Continue(Use::Shared)
            }
        }
    }

    fn finish(self: Box<Self>, terminated: bool) -> Vec<Content> {
        let test = self.test.clone();
        let Some(crash) = self.into_crash(terminated) else { return Vec::new() };
        vec![match test {
            Some(test) => Content::Failure(Box::new(timed_out(test, crash))),
            None => Content::Crash(crash),
        }]
    }
}

fn timed_out(test: String, crash: Crash) -> Failure {
    Failure {
        test: Some(test),
        awaits_suite: true,
        message: Some(crash.message.clone()),
        crash: Some(crash),
        sounds_like_failure: true,
        ..Failure::new(TEST_RUNNER, BlockKind::GoTestFailure)
    }
}
