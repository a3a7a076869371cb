//! Python tracebacks that end a program.
//!
//! A traceback looks the same whether the interpreter printed it or a handler did. But it starts at the frame that
//! caught the exception, so one that ends a program starts at the top level. What that leaves open is decided by
//! the lines around it, and in doubt it is no crash.

use crate::block::text::{Excerpt, Margin, Row, indent, one_line};
use crate::block::{BlockKind, BlockParser, Content, Crash, Frame, Grammar, Progress, Use};
use crate::record::Channel;

const START: &str = "Traceback (most recent call last):";
const CHAIN_LINES: &[&str] =
    &["The above exception was the direct cause of", "During handling of the above exception, another"];
const TOP_LEVEL_FUNCTIONS: &[&str] = &["<module>", "_run_module_as_main"];
/// What a shell, make or a CI system says once a command has failed.
const WORDS_OF_AN_END: &[&str] = &["exit", "error", "fail", "fatal", "panic", "returned", "terminated"];
const MAX_FRAMES: usize = 256;
const MAX_MESSAGE_LINES: usize = 24;

pub(super) struct PythonCrashes;

impl Grammar for PythonCrashes {
    fn anchors(&self) -> &'static [&'static str] {
        &[START]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let (margin, rest) = Margin::before(row.printed, START)?;
        rest.trim_ascii().is_empty().then(|| Box::new(Traceback { margin, ..Traceback::default() }) as _)
    }
}

/// Whether `text` is a log record of a level at which programs attach a traceback.
pub(super) fn is_error_record(text: &str) -> bool {
    let mut words = text.split(|mark: char| !mark.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    // pip's own warnings, and others like them, are `WARNING: text` and have no traceback.
    !text.starts_with("WARNING: ") && words.any(|word| ["ERROR", "CRITICAL", "WARNING"].contains(&word))
}

#[derive(Clone, Default)]
struct Traceback {
    margin: Margin,
    /// Those of the last exception of a chain, outermost first.
    frames: Vec<Frame>,
    /// The last frame's source line is yet to come, and worth showing.
    shows_source: bool,
    exception: Option<String>,
    lines_after_exception: usize,
    is_chained: bool,
    /// What came next looks like the same program, still running.
    has_gone_on: bool,
}

/// `File "/src/app.py", line 5, in main`
fn frame(text: &str) -> Option<Frame> {
    let (file, rest) = text.trim_ascii().strip_prefix("File \"")?.split_once("\", line ")?;
    let function = rest.split_once(", in ").map_or("", |(_, function)| function);
    Some(Frame { function: function.to_owned(), file: file.to_owned() })
}

fn is_own(frame: &Frame) -> bool {
    !["/lib/python", "-packages", "<frozen "].iter().any(|place| frame.file.contains(place))
}

impl Traceback {
    fn in_frames(&mut self, text: &str, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        if indent(text) == 0 && !text.is_empty() {
            let name = text.split(':').next().unwrap_or(text);
            if self.frames.is_empty() || name.contains(' ') {
                return Progress::EndedBefore;
            }
            self.exception = Some(one_line(text, 1));
            excerpt.choose_latest(row);
            return Progress::Continue(Use::Shared);
        }
        if let Some(frame) = frame(excerpt.keep(text)) {
            self.shows_source = is_own(&frame);
            if self.shows_source {
                excerpt.choose_latest(row);
            }
            if self.frames.len() == MAX_FRAMES {
                self.frames.remove(1);
            }
            self.frames.push(frame);
        } else if std::mem::take(&mut self.shows_source) {
            excerpt.choose_latest(row);
        }
        if excerpt.truncated { Progress::EndedBefore } else { Progress::Continue(Use::Claimed) }
    }

    fn after_exception(&mut self, text: &str, row: &Row<'_>) -> Progress {
        if self.is_chained && text.starts_with(START) {
            *self = Traceback { margin: self.margin.clone(), ..Traceback::default() };
            return Progress::Continue(Use::Claimed);
        }
        self.lines_after_exception += 1;
        self.is_chained |= CHAIN_LINES.iter().any(|line| text.starts_with(line));
        let has_room = self.lines_after_exception <= MAX_MESSAGE_LINES;
        if has_room && (self.is_chained || text.is_empty() || indent(text) > 0) && !row.is_a_runners() {
            return Progress::Continue(Use::Shared);
        }
        let lower_case = text.to_ascii_lowercase();
        if WORDS_OF_AN_END.iter().any(|word| lower_case.contains(word)) {
            return Progress::EndedBefore;
        }
        // Such as `Reason: Not Found`, the second line of an API error.
        if has_room && text.contains(": ") && row.stamp().is_none() && !row.is_a_runners() {
            return Progress::Continue(Use::Shared);
        }
        // A container's log goes on with its restart.
        self.has_gone_on = row.channel != Channel::Stderr;
        Progress::EndedBefore
    }
}

impl BlockParser for Traceback {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = self.margin.strip(row.printed).trim_ascii_end();
        if self.exception.is_none() { self.in_frames(text, row, excerpt) } else { self.after_exception(text, row) }
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let Traceback { mut frames, exception, has_gone_on, .. } = *self;
        let is_uncaught = frames.first().is_some_and(|frame| TOP_LEVEL_FUNCTIONS.contains(&frame.function.as_str()));
        let Some(message) = exception.filter(|_| is_uncaught && !has_gone_on) else { return Vec::new() };
        frames.reverse();
        let name =
            |frame: &Frame| format!("{}:{}", frame.file.rsplit(['/', '\\']).next().unwrap_or_default(), frame.function);
        let own_frames = frames.iter().filter(|frame| is_own(frame)).take(Crash::OWN_FRAMES).map(name).collect();
        vec![Content::Crash(Crash { kind: BlockKind::PythonCrash, message, frames, own_frames, is_complete: true })]
    }
}
