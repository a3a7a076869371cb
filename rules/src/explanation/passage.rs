//! Grows the lines that tell of a failure into passages, and picks the passages to show.

use foldhash::{HashMap, HashSet};

use super::baseline::shape;
use super::cue::opens_diff;
use super::words::tokens;
use super::{Cue, Line};

pub(super) const MOST_LINES: usize = 100;
/// A passage this many lines before the step's end counts half.
const HALVING_DISTANCE: f32 = 40.0;
/// A passage is shown if it weighs this share of the heaviest.
const LEAST_SHARE: f32 = 0.4;
/// With a baseline the tolerated errors are gone, so lighter passages are worth showing.
const LEAST_SHARE_WITH_BASELINE: f32 = 0.1;
/// Passages with at most this many lines between them are one.
const LONGEST_GAP: usize = 3;
/// How many lines after a failure's line count as its detail without being indented or frames.
const LOOSE_DETAIL: usize = 3;
const LOOSE_DETAIL_WITH_BASELINE: usize = 10;
/// How many of its last lines stand for a step that names no failure.
const LAST_WORDS: usize = 6;
const MOST_TABLE_LINES: usize = 30;
const SHORT_MESSAGE: usize = 3;

/// Positions in the step's output, in order.
type Passage = Vec<usize>;

/// The positions in `lines` to show, in order.
pub(super) fn choose(lines: &[Line], has_baseline: bool) -> Vec<usize> {
    let (least_share, loose_detail) = if has_baseline {
        (LEAST_SHARE_WITH_BASELINE, LOOSE_DETAIL_WITH_BASELINE)
    } else {
        (LEAST_SHARE, LOOSE_DETAIL)
    };
    let mut repeats: HashMap<u64, f32> = HashMap::default();
    for line in lines.iter().filter(|line| line.cue >= Cue::Closing) {
        *repeats.entry(shape(line.text)).or_default() += 1.0;
    }
    let mut weighed: Vec<(f32, Passage)> =
        passages(lines, loose_detail).into_iter().map(|passage| (weight(lines, &passage, &repeats), passage)).collect();
    weighed.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let least_weight = weighed.first().map_or(0.0, |(heaviest, _)| heaviest * least_share);
    let heavy = weighed.into_iter().filter(|(weight, _)| *weight >= least_weight).flat_map(|(_, passage)| passage);

    let mut seen = HashSet::default();
    let mut shown: Vec<usize> = heavy.filter(|&at| seen.insert(lines[at].text)).take(MOST_LINES - 1).collect();
    if !shown.iter().any(|&at| lines[at].cue >= Cue::Failure) {
        shown.truncate(MOST_LINES - LAST_WORDS - MOST_TABLE_LINES - 1);
        shown.extend(last_words(lines));
    }
    shown.sort_unstable();
    shown.dedup();
    if let Some(last) = lines.len().checked_sub(1).filter(|&last| shown.is_empty() || lines[last].cue == Cue::Closing) {
        shown.retain(|&at| at != last);
        // A short error message stands by itself. Anything else is read with how the step ended.
        let is_plain_answer = shown.len() <= SHORT_MESSAGE && shown.iter().any(|&at| lines[at].cue == Cue::Cause);
        if !is_plain_answer {
            shown.push(last);
        }
    }
    shown
}

fn passages(lines: &[Line], loose_detail: usize) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        if lines[at].cue < Cue::Closing {
            at += 1;
            continue;
        }
        let (start, end) = (trace_start(lines, at), detail_end(lines, at, loose_detail));
        let previous_end = passages.last().and_then(|passage| passage.last()).map(|last| last + 1);
        let joined = previous_end.filter(|&previous_end| start <= previous_end + LONGEST_GAP);
        if joined.is_none() {
            passages.push(Vec::new());
        }
        let is_worth_showing = |&at: &usize| lines[at].cue != Cue::Routine;
        if let Some(passage) = passages.last_mut() {
            passage.extend((joined.unwrap_or(start)..end).filter(is_worth_showing));
        }
        at = end;
    }
    passages
}

/// Python prints an exception after its frames, each of which may have two lines of source.
fn trace_start(lines: &[Line], head: usize) -> usize {
    let mut start = head;
    while let Some(frame) = (start.saturating_sub(3)..start).find(|&at| lines[at].text.starts_with("File \"")) {
        start = frame;
    }
    start
}

/// Where the detail of the line at `head` ends: its frames, what is indented under it, and a few lines straight after.
fn detail_end(lines: &[Line], head: usize, loose_detail: usize) -> usize {
    let is_diff = opens_diff(&tokens(lines[head].text));
    let mut loose_left = if lines[head].cue >= Cue::Failure { loose_detail } else { 0 };
    for (at, line) in lines.iter().enumerate().skip(head + 1) {
        if is_diff && (line.indent > 0 || line.text.starts_with(['+', '-'])) {
            continue;
        }
        let is_indented = line.indent > lines[head].indent && lines[head].cue != Cue::Trouble;
        if line.cue == Cue::Routine && !(line.is_known && is_indented) {
            return at;
        }
        if is_indented || line.cue == Cue::Frame {
            continue;
        }
        if line.cue != Cue::Plain || line.follows_blank || loose_left == 0 {
            return at;
        }
        loose_left -= 1;
    }
    lines.len()
}

/// More for telling lines that the step prints seldom, and for being near its end.
fn weight(lines: &[Line], passage: &[usize], repeats: &HashMap<u64, f32>) -> f32 {
    let (mut strongest, mut sum) = (0.0_f32, 0.0);
    for line in passage.iter().map(|&at| &lines[at]) {
        let told = match line.cue {
            Cue::Cause => 4.0,
            Cue::Failure => 2.0,
            Cue::Trouble | Cue::Closing => 0.5,
            Cue::Plain | Cue::Frame | Cue::Routine => continue,
        };
        let told = told / repeats.get(&shape(line.text)).map_or(1.0, |count| count.sqrt());
        strongest = strongest.max(told);
        sum += told;
    }
    // Progress does not push a failure away: a runner may list hundreds of passes after it.
    let after = &lines[passage.last().map_or(0, |last| last + 1)..];
    let distance: f32 = after.iter().map(|line| if line.cue == Cue::Routine { 0.2 } else { 1.0 }).sum();
    (strongest + sum.sqrt()) / (1.0 + distance / HALVING_DISTANCE)
}

/// The last lines that are neither progress nor a closing line, or failing that the last of any kind.
fn last_words(lines: &[Line]) -> Vec<usize> {
    let has_words = |&at: &usize| lines[at].cue != Cue::Closing && lines[at].text.contains(char::is_alphanumeric);
    let newest_first = (0..lines.len()).rev().filter(has_words);
    let last = newest_first.clone().take(LAST_WORDS);
    // The end of a table makes no sense without its start.
    let is_row = |&at: &usize| lines[at].text.starts_with(['│', '|']);
    let is_in_table = last.clone().last().is_some_and(|at| is_row(&at));
    let rows = newest_first.skip(LAST_WORDS).take_while(|at| is_in_table && is_row(at)).take(MOST_TABLE_LINES);
    let telling: Vec<usize> = last.clone().chain(rows).filter(|&at| lines[at].cue != Cue::Routine).collect();
    if telling.is_empty() { last.filter(|&at| !lines[at].is_known).take(2).collect() } else { telling }
}
