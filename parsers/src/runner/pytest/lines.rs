//! pytest's single lines: rules with a title, a test's result, and the totals.

use super::Pytest;
use crate::block::text::{is_number, one_line};
use crate::block::{Failure, Mention, SuiteResult};
use crate::runner::reason::{explain, failure_of};
use crate::runner::roster::RosterRunner;
use crate::runner::totals::count;

const OUTCOMES: &[&str] = &["FAILED", "ERROR", "RERUN"];

/// The text in the middle of a rule, such as `=== FAILURES ===`.
pub(super) fn title(text: &str, rule: char) -> Option<&str> {
    let inner = text.strip_prefix(rule)?.strip_suffix(rule)?.trim_matches(rule);
    let title = inner.strip_prefix(' ')?.strip_suffix(' ')?;
    // `_ _ _ _` sets the frames of one traceback apart.
    (!title.trim_matches([rule, ' ']).is_empty()).then_some(title)
}

/// `tests/test_cart.py` as `tests.test_cart`.
pub(super) fn module(file: &str) -> String {
    file.strip_suffix(".py").unwrap_or(file).replace(['/', '\\'], ".")
}

/// The test id at the start of `text`, and what follows it. Only its parameters may hold blanks.
fn split_id(text: &str) -> (&str, &str) {
    let word_end = text.find(' ').unwrap_or(text.len());
    if !text[..word_end].contains('[') {
        return text.split_at(word_end);
    }
    let is_end = |at: &usize| {
        let rest = &text[*at..];
        rest.is_empty() || rest.starts_with(" - ") || OUTCOMES.contains(&rest.split(' ').nth(1).unwrap_or_default())
    };
    text.split_at(text.match_indices(']').map(|(at, _)| at + 1).find(is_end).unwrap_or(text.len()))
}

/// A failure of `tests/test_cart.py::TestCart::test_total[a]`, or of a file that could not be collected.
fn failure_with_id(id: &str) -> Option<Failure> {
    let (path, parameters) = id.split_at(id.find('[').unwrap_or(id.len()));
    let Some((file, names)) = path.split_once("::") else {
        return id.ends_with(".py").then(|| failure_of(Pytest::NAME, id));
    };
    let (_, extension) = file.rsplit_once('.')?;
    if extension.is_empty() || !extension.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let name = format!("{}.{}", module(file), names.replace("::", "."));
    let suite = name.rsplit_once('.').map(|(class, _)| one_line(class, 1));
    Some(Failure { suite, ..failure_of(Pytest::NAME, &format!("{name}{parameters}")) })
}

/// `FAILED id - message` in the summary, `id FAILED [ 50%]` with -v, or `[gw0] [ 50%] FAILED id` with xdist.
pub(super) fn failed_test(mut text: &str) -> Option<Failure> {
    if text.starts_with("[gw") {
        while let Some((_, rest)) = text.strip_prefix('[').and_then(|tag| tag.split_once("] ")) {
            text = rest;
        }
    }
    let (first, rest) = text.split_once(' ')?;
    let (outcome, id, message) = if OUTCOMES.contains(&first) {
        let (id, rest) = split_id(rest);
        (first, id, if rest.is_empty() { rest } else { rest.strip_prefix(" - ")? })
    } else if first.contains("::") {
        let (id, rest) = split_id(text);
        // With -vv, the file of an inherited test follows its id.
        let rest = rest.strip_prefix(" <- ").and_then(|rest| rest.split_once(' ')).map_or(rest, |(_, rest)| rest);
        let (outcome, progress) = rest.trim_ascii_start().split_once(' ').unwrap_or((rest.trim_ascii_start(), ""));
        let is_result = OUTCOMES.contains(&outcome) && (progress.is_empty() || progress.ends_with([']', 's']));
        (outcome, Some(id).filter(|_| is_result)?, "")
    } else {
        return None;
    };
    let mut failure = failure_with_id(id)?;
    failure.mention = if outcome == "RERUN" { Mention::Logged } else { Mention::Summary };
    // pytest cuts the message to the terminal's width.
    failure.partial = message.ends_with("...");
    explain(&mut failure, one_line(message, 1), message.to_owned());
    Some(failure)
}

/// `=== 2 failed, 3 passed in 0.79s ===`, and that without its rule.
pub(super) fn totals(text: &str) -> Option<(SuiteResult, &str)> {
    // pytest-pretty prints this instead, with the counts on later lines.
    if text.starts_with("Results (") && text.ends_with("s):") {
        return Some((SuiteResult { success: true, ..SuiteResult::default() }, text));
    }
    let has_rule = title(text, '=').is_some();
    let line = title(text, '=').unwrap_or(text);
    if !line.starts_with(|first: char| first.is_ascii_digit()) && !line.starts_with("no tests ") {
        return None;
    }
    let (list, took) = line.rsplit_once(" in ")?;
    let (seconds, _) = took.split_once('s')?;
    seconds.trim_ascii_end().parse::<f64>().ok()?;
    let is_count = |item: &str| item.split_once(' ').is_some_and(|(number, _)| is_number(number));
    let failed = count(list, &["failed", "error", "errors"]);
    let (passed, skipped) = (count(list, &["passed", "xpassed"]), count(list, &["skipped", "xfailed"]));
    let is_totals = has_rule || (list.split(", ").all(is_count) && [failed, passed, skipped] != [0; 3]);
    is_totals.then_some((SuiteResult { success: failed == 0, passed, failed, skipped, ..SuiteResult::default() }, line))
}
