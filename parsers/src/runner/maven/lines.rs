//! What Surefire's lines share: Maven's level, a test's name, and the totals.

use super::Maven;
use crate::block::text::one_line;
use crate::block::{Failure, SuiteResult};
use crate::runner::reason::failure_of;
use crate::runner::roster::RosterRunner;

/// A time or a thread's name may come before the level.
const MAX_BYTES_TO_LEVEL: usize = 64;

/// Whether `text` has a level such as `[ERROR]`, and what follows that.
pub(super) fn without_level(text: &str) -> (bool, &str) {
    let text = text.trim_ascii_end();
    let start = &text[..text.floor_char_boundary(MAX_BYTES_TO_LEVEL)];
    let mut tags = start.match_indices('[').map(|(at, _)| &text[at..]);
    let rest = tags.find_map(|tag| ["[ERROR]", "[INFO]", "[WARNING]"].iter().find_map(|level| tag.strip_prefix(level)));
    let rest = rest.map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
    let rest = rest.or_else(|| text.strip_prefix("Error:  ")).or_else(|| text.strip_prefix("Warning:  "));
    (rest.is_some(), rest.unwrap_or(text))
}

fn without_parameters(name: &str) -> &str {
    name.split(['(', '[', '{']).next().unwrap_or(name)
}

/// The last part of a test's name, without its parameters.
pub(super) fn method(test: &str) -> &str {
    without_parameters(test).rsplit('.').next().unwrap_or(test)
}

fn is_class(name: &str) -> bool {
    !name.contains([' ', ',']) && name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase))
}

/// A failure of `a.Class.method(String)[2]`, of `method(a.Class)` or of a whole `a.Class`. That of a bare `method`
/// awaits its suite.
pub(super) fn failure_named(name: &str) -> Failure {
    // JUnit 4's form, which a summary may put after the class again.
    let described = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
    let described = described.filter(|(method, class)| {
        let is_qualified = without_parameters(method).contains('.');
        is_class(class) && (!is_qualified || method.starts_with(&format!("{class}.")))
    });
    let (test, class) = match (described, without_parameters(name).rsplit_once('.')) {
        (Some((method, class)), _) if method.starts_with(class) => (method.to_owned(), class),
        (Some((method, class)), _) => (format!("{class}.{method}"), class),
        (None, Some((class, _))) if is_class(class) => (name.to_owned(), class),
        (None, Some(_)) if is_class(name) => (name.to_owned(), name),
        _ => return Failure { awaits_suite: true, ..failure_of(Maven::NAME, name) },
    };
    let test = test.strip_suffix(".null").unwrap_or(&test);
    Failure { suite: Some(one_line(class, 1)), ..failure_of(Maven::NAME, test) }
}

/// `Tests run: 3, Failures: 0, Errors: 1, Skipped: 0, Flakes: 1`. The line for one class goes on with its time.
pub(super) fn totals(text: &str) -> Option<SuiteResult> {
    let mut items = text.strip_prefix("Tests run: ")?.split(", ");
    let mut next = |label: &str| items.next().map(|item| item.strip_prefix(label)?.parse::<u32>().ok());
    let (run, failures, errors, skipped) = (next("")??, next("Failures: ")??, next("Errors: ")??, next("Skipped: ")??);
    let flaked = next("Flakes: ").unwrap_or(Some(0))?;
    let failed = failures.saturating_add(errors);
    let passed = run.saturating_sub(failed).saturating_sub(skipped);
    let is_last = items.next().is_none();
    is_last.then_some(SuiteResult { success: failed == 0, passed, failed, flaked, skipped, ..SuiteResult::default() })
}
