//! Picks the shown line that names the cause.

use super::{Cue, Line};

/// The first of the most telling lines, since later errors tend to follow from the first.
/// Where no line tells of a failure, the last thing said.
pub(super) fn choose(lines: &[Line], shown: &[usize]) -> Option<usize> {
    let first_with = |cue: Cue| shown.iter().copied().find(|&at| lines[at].cue == cue);
    let last_trouble =
        || shown.iter().copied().rfind(|&at| lines[at].cue == Cue::Trouble && !lines[at].text.starts_with("@@"));
    if let Some(head) = first_with(Cue::Cause).or_else(|| first_with(Cue::Failure)) {
        return Some(message_under(lines, shown, head).unwrap_or(head));
    }
    // "Caused by:" and its like only announce the next line.
    let last_statement =
        || shown.iter().copied().rfind(|&at| lines[at].cue == Cue::Plain && !lines[at].text.ends_with(':'));
    last_trouble().or_else(last_statement).or_else(|| first_with(Cue::Closing)).or(shown.last().copied())
}

/// The message of a heading such as Rust's `panicked at src/main.rs:1:37:`, which is on the next line.
fn message_under(lines: &[Line], shown: &[usize], head: usize) -> Option<usize> {
    let next = head + 1;
    let is_message = shown.contains(&next)
        && !matches!(lines[next].cue, Cue::Frame | Cue::Closing)
        && !lines[next].text.starts_with("--- ");
    let is_heading = lines[head].text.ends_with(':');
    (is_heading && is_message).then_some(next)
}
