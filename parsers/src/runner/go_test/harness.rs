//! What kuttl and Chainsaw put in their entries.

use super::entry::Entry;
use super::weight::Weight;

/// Chainsaw's `| time | test | step | operation | status | resource`, from the step on.
fn chainsaw_columns(entry: &Entry) -> Option<[&str; 3]> {
    let mut columns = entry.first_line().strip_prefix("| ")?.split('|').map(str::trim_ascii);
    columns.next().filter(|time| is_clock(time))?;
    Some([columns.nth(1)?, columns.next()?, columns.next()?])
}

fn is_clock(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'2', _, b':', _, _, b':', _, _])
}

/// kuttl names the step, and then gives each of its errors an entry.
pub(super) fn failed_step(entry: &Entry) -> Option<&str> {
    entry.first_line().strip_prefix("failed in step ")
}

/// The weight of an entry whose form shows whether it is a failure. `follows_failed_step` is for kuttl's errors.
pub(super) fn weight(entry: &Entry, follows_failed_step: bool) -> Option<Weight> {
    if let Some([_, _, status]) = chainsaw_columns(entry) {
        return Some(if status == "ERROR" { Weight::Assertion } else { Weight::Routine });
    }
    let is_kuttl_log = entry.first_line().split_once(" | ").is_some_and(|(time, _)| is_clock(time));
    if is_kuttl_log || failed_step(entry).is_some() {
        return Some(Weight::Routine);
    }
    // The diff of a resource comes before the error that says which field differs.
    let is_diff = entry.first_line().starts_with("--- ");
    follows_failed_step.then_some(if is_diff { Weight::Hint } else { Weight::Assertion })
}

/// The step and the text of Chainsaw's error, without its rules and its diff.
pub(super) fn chainsaw_error(entry: &Entry) -> Option<(&str, String)> {
    let [step, ..] = chainsaw_columns(entry)?;
    let section = entry.text.lines().map(str::trim_ascii).skip_while(|line| *line != "=== ERROR").skip(1);
    let error = section.take_while(|line| *line != "--- expected" && !line.starts_with("=== "));
    let lines: Vec<&str> = error.filter(|line| !line.trim_matches('-').is_empty()).collect();
    (!lines.is_empty()).then(|| (step, lines.join("\n")))
}
