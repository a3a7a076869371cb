//! Assembles one stream's lines into blocks, by the grammars of the runners, the crashes and other tools.
//!
//! A stream has state only while a block is open. Whatever must be remembered for
//! longer, such as the running test, is reported as a mark and kept by the caller.
//! That is what lets a reader skip lines without an anchor, and resume from the
//! start of the oldest open block.

use std::ops::{BitOrAssign, Range};

use crate::block::text::{Excerpt, Row};
use crate::block::{AnchorCheck, Block, BlockParser, Content, Grammar, Mark, Position, Progress, Shown, Use};
use crate::crash::CRASHES;
use crate::helm::HelmStatus;
use crate::line::Line;
use crate::record::{Channel, Envelope};
use crate::runner::RUNNERS;
use crate::time::Stamp;

const OTHER_TOOLS: &[&dyn Grammar] = &[&HelmStatus];

// Each grammar has a number. Of two open blocks, the one with the lower number sees a line first.
const RUNNER_NUMBERS: Range<usize> = 0..RUNNERS.len();
const CRASH_NUMBERS: Range<usize> = RUNNERS.len()..RUNNERS.len() + CRASHES.len();
const GRAMMAR_COUNT: usize = CRASH_NUMBERS.end + OTHER_TOOLS.len();

/// Roughly what a parser holds beside the text that its excerpt counts.
const PARSER_BYTES: usize = 512;
const MAX_MARK_EVIDENCE_BYTES: usize = 512;

fn grammar(number: usize) -> &'static dyn Grammar {
    if RUNNER_NUMBERS.contains(&number) {
        RUNNERS[number]
    } else if CRASH_NUMBERS.contains(&number) {
        CRASHES[number - CRASH_NUMBERS.start]
    } else {
        OTHER_TOOLS[number - CRASH_NUMBERS.end]
    }
}

/// A set of grammars: those whose anchors are in a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Grammars(u64);

impl Grammars {
    pub const ALL: Grammars = Grammars((1 << GRAMMAR_COUNT) - 1);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn among(self, numbers: Range<usize>) -> impl Iterator<Item = usize> {
        numbers.filter(move |number| self.0 & (1 << number) != 0)
    }
}

impl BitOrAssign for Grammars {
    fn bitor_assign(&mut self, other: Grammars) {
        self.0 |= other.0;
    }
}

/// Each anchor, with its grammar. A line that opens a block or is a mark holds one, however it is wrapped.
pub fn block_anchors() -> impl Iterator<Item = (&'static str, Grammars)> {
    (0..GRAMMAR_COUNT)
        .flat_map(|number| grammar(number).anchors().iter().map(move |anchor| (*anchor, Grammars(1 << number))))
}

/// The check on an anchor that only one grammar has.
pub fn anchor_check(anchor: &str) -> Option<AnchorCheck> {
    let mut owners = (0..GRAMMAR_COUNT).map(grammar).filter(|grammar| grammar.anchors().contains(&anchor));
    owners.next()?.check_for(anchor).filter(|_| owners.next().is_none())
}

/// What is left to do with a line that the blocks have seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineFate {
    /// Rules are tried on it.
    Free,
    /// It is a test's name, a failure's own text or a stack frame, and its block accounts for it.
    Claimed,
    /// It may be the first of a crash. If so, its matches count with the crash.
    OpensCrash,
    /// A whole crash was escaped into it, and its matches count with that.
    HoldsCrash,
}

#[derive(Clone)]
struct OpenBlock {
    grammar: usize,
    parser: Box<dyn BlockParser>,
    start: Position,
    envelope_time: Option<Stamp>,
    channel: Channel,
    excerpt: Excerpt,
}

impl OpenBlock {
    fn close(self, terminated: bool, out: &mut Vec<Block>) {
        let OpenBlock { parser, start, envelope_time, excerpt, .. } = self;
        for mut content in parser.finish(terminated && !excerpt.truncated) {
            let own = if let Content::Failure(failure) = &mut content { failure.shown.take() } else { None };
            let shown = own.map_or_else(|| Shown::of_lines(excerpt.lines.clone()), |own| *own);
            out.push(Block {
                content,
                start,
                stamp: shown.stamp.or(excerpt.stamp),
                envelope_time: shown.envelope_time.or(envelope_time),
                evidence: shown.lines,
                truncated: excerpt.truncated,
            });
        }
    }
}

/// The open blocks of one stream: at most one of each grammar, in the order of their numbers.
#[derive(Clone, Default)]
pub struct Blocks(Vec<OpenBlock>);

impl Blocks {
    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a block is open that is more than a running test's log entry.
    pub fn is_reporting(&self) -> bool {
        self.0.iter().any(|open| open.parser.is_report())
    }

    pub fn has_crash(&self) -> bool {
        self.0.iter().any(|open| CRASH_NUMBERS.contains(&open.grammar))
    }

    /// Roughly how much memory the open blocks hold.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|open| size_of::<OpenBlock>() + PARSER_BYTES + open.excerpt.bytes_held()).sum()
    }

    /// Takes the stream's next line, which holds anchors of `grammars`, and appends the blocks that it ends to `out`.
    pub fn push(
        &mut self,
        envelope: &Envelope<'_>,
        line: &Line<'_>,
        position: Position,
        grammars: Grammars,
        out: &mut Vec<Block>,
    ) -> LineFate {
        let row = Row::new(envelope, line, position, is_a_runners);
        if !line.text.contains('\n') {
            return self.push_row(&row, grammars, out);
        }
        if self.offer(&row, RUNNER_NUMBERS, out) == Some(Use::Claimed) {
            return LineFate::Claimed;
        }
        let mut escaped = escaped_blocks(&row, grammars);
        escaped.iter_mut().for_each(|block| block.stamp = block.stamp.or_else(|| line.stamp()));
        let fate = if escaped.iter().any(|block| matches!(block.content, Content::Failure(_))) {
            LineFate::Claimed
        } else if escaped.iter().any(|block| matches!(block.content, Content::Crash(_))) {
            LineFate::HoldsCrash
        } else {
            LineFate::Free
        };
        out.append(&mut escaped);
        fate
    }

    /// Ends every open block, as the end of input does.
    pub fn finish(&mut self, out: &mut Vec<Block>) {
        self.close_all(false, out);
    }

    fn close_all(&mut self, terminated: bool, out: &mut Vec<Block>) {
        self.0.drain(..).rev().for_each(|open| open.close(terminated, out));
    }

    fn push_row(&mut self, row: &Row<'_>, grammars: Grammars, out: &mut Vec<Block>) -> LineFate {
        let used = self.offer(row, 0..GRAMMAR_COUNT, out);
        match used {
            Some(Use::Claimed) => LineFate::Claimed,
            Some(Use::Shared) => LineFate::Free,
            _ if row.is_shell_trace() => LineFate::Free,
            _ => self.begin(row, grammars, used == Some(Use::Captured), out),
        }
    }

    /// Offers `row` to the open blocks of the grammars with these `numbers`. `None` if it is no part of any.
    fn offer(&mut self, row: &Row<'_>, numbers: Range<usize>, out: &mut Vec<Block>) -> Option<Use> {
        let (mut at, mut used) = (0, None);
        while let Some(open) = self.0.get_mut(at) {
            // stdout and stderr interleave at random, so a block stays on its own.
            if open.channel != row.channel || !numbers.contains(&open.grammar) {
                at += 1;
                continue;
            }
            let progress = open.parser.push(row, &mut open.excerpt);
            if let Progress::Continue(_) = progress {
                at += 1;
            } else {
                self.0.remove(at).close(true, out);
            }
            if let Progress::Continue(own) | Progress::End(own) = progress {
                used = Some(own);
            }
            match used {
                Some(Use::Claimed) => {
                    // What began in a report's captured output ends with that.
                    let inner = self.0.extract_if(at.., |inner| inner.channel == row.channel);
                    inner.for_each(|inner| inner.close(true, out));
                    break;
                }
                Some(Use::Shared) => break,
                Some(Use::Captured) | None => {}
            }
        }
        used
    }

    /// Sees whether `row` opens a block or is a mark. What a report has captured moves no runner on.
    fn begin(&mut self, row: &Row<'_>, grammars: Grammars, is_captured: bool, out: &mut Vec<Block>) -> LineFate {
        if !is_captured && let Some(fate) = self.open(row, grammars.among(RUNNER_NUMBERS), out) {
            return fate;
        }
        for runner in grammars.among(RUNNER_NUMBERS).map(|number| RUNNERS[number]) {
            let Some(mark) = runner.mark(row) else { continue };
            if is_captured && !matches!(mark, Mark::NamespaceDestroyed(_)) {
                continue;
            }
            let is_name = matches!(
                mark,
                Mark::TestStarted(_) | Mark::TestEnded { .. } | Mark::ProgramEnded { suite: Some(_), .. }
            );
            out.push(one_line_block(Content::Mark(runner.name(), mark), row));
            return if is_name { LineFate::Claimed } else { LineFate::Free };
        }
        self.open(row, grammars.among(RUNNER_NUMBERS.end..GRAMMAR_COUNT), out).unwrap_or(LineFate::Free)
    }

    /// Opens a block of the first of the grammars with these `numbers` that knows `row`.
    fn open(
        &mut self,
        row: &Row<'_>,
        mut numbers: impl Iterator<Item = usize>,
        out: &mut Vec<Block>,
    ) -> Option<LineFate> {
        let (number, parser) = numbers.find_map(|number| Some((number, grammar(number).open(row)?)))?;
        let at = self.0.partition_point(|open| open.grammar < number);
        if self.0.get(at).is_some_and(|open| open.grammar == number) {
            self.0.remove(at).close(false, out);
        }
        out.extend(parser.announcement().map(|content| one_line_block(content, row)));
        let progress = parser.first_line();
        let mut excerpt = Excerpt::default();
        excerpt.push(row);
        let Row { position: start, envelope_time, channel, .. } = *row;
        let open = OpenBlock { grammar: number, parser, start, envelope_time, channel, excerpt };
        if let Progress::Continue(_) = progress {
            self.0.insert(at, open);
        } else {
            open.close(true, out);
        }
        Some(match progress {
            Progress::Continue(Use::Claimed) | Progress::End(Use::Claimed) => LineFate::Claimed,
            Progress::Continue(_) if CRASH_NUMBERS.contains(&number) => LineFate::OpensCrash,
            _ => LineFate::Free,
        })
    }
}

fn one_line_block(content: Content, row: &Row<'_>) -> Block {
    let (mut stamp, mut evidence) = (None, Vec::new());
    // The marks between tests are many, and no alert shows them.
    if content.is_shown() {
        stamp = row.stamp();
        evidence.push(row.printed[..row.printed.floor_char_boundary(MAX_MARK_EVIDENCE_BYTES)].to_owned());
    }
    Block { content, start: row.position, stamp, envelope_time: row.envelope_time, evidence, truncated: false }
}

/// The blocks that were escaped into one line, and end with it.
fn escaped_blocks(row: &Row<'_>, grammars: Grammars) -> Vec<Block> {
    let (mut open, mut ended) = (Blocks::default(), Vec::new());
    for text in row.text.split('\n') {
        open.push_row(&row.with_text(text), grammars, &mut ended);
    }
    open.close_all(true, &mut ended);
    // Quoted output must not move the suite of the stream that quotes it.
    ended.retain(|block| block.content.reports_failure() || matches!(block.content, Content::Status(..)));
    ended
}

fn is_a_runners(row: &Row<'_>) -> bool {
    RUNNERS.iter().any(|runner| runner.open(row).is_some() || runner.mark(row).is_some())
}
