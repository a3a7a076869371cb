//! The Test Anything Protocol, as bats and `node --test` print it. A failure is one `not ok` line with the comments or
//! the YAML below it, and its suite is its file.

mod diagnostics;
#[cfg(test)]
mod tests;

use diagnostics::Diagnostics;

use super::grammar::Runner;
use super::reason::failure_of;
use crate::block::text::{Excerpt, Row, indent, is_number};
use crate::block::{BlockParser, Content, Failure, Grammar, Mark, Progress, RunnerName, Use};

const NAME: RunnerName = RunnerName::new("tap");

pub(super) struct Tap;

impl Grammar for Tap {
    fn anchors(&self) -> &'static [&'static str] {
        &["not ok "]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(NotOk::open(row.printed)?))
    }
}

impl Runner for Tap {
    fn name(&self) -> RunnerName {
        NAME
    }

    fn mark(&self, _row: &Row<'_>) -> Option<Mark> {
        None
    }
}

#[derive(Clone)]
struct NotOk {
    failure: Failure,
    /// It is marked TODO or SKIP, and fails nothing.
    is_excused: bool,
    indent: usize,
    is_in_yaml: bool,
    diagnostics: Diagnostics,
}

impl NotOk {
    /// `not ok 2 - name # directive`
    fn open(text: &str) -> Option<NotOk> {
        let rest = text.trim_ascii().strip_prefix("not ok ")?;
        let (number, description) = rest.split_once(' ').unwrap_or((rest, ""));
        if !is_number(number) || (indent(text) > 0 && !description.starts_with("- ")) {
            return None;
        }
        let has_directive = |word| {
            let comments = description.match_indices("# ").filter(|(at, _)| !description[..*at].ends_with('\\'));
            comments.filter_map(|(at, _)| description.get(at + 2..at + 6)).any(|it| it.eq_ignore_ascii_case(word))
        };
        let name = description.strip_prefix("- ").unwrap_or(description);
        let name = name.split(" # ").next().unwrap_or(name);
        // bats --timing
        let timed = name.strip_suffix("ms").and_then(|name| name.rsplit_once(" in ")).filter(|(_, ms)| is_number(ms));
        let name = timed.map_or(name, |(name, _)| name).replace("\\#", "#");
        let mut failure = failure_of(NAME, if name.is_empty() { number } else { &name });
        failure.duration_ms = timed.and_then(|(_, ms)| ms.parse().ok());
        let is_excused = has_directive("todo") || has_directive("skip");
        Some(NotOk {
            failure,
            is_excused,
            indent: indent(text),
            is_in_yaml: false,
            diagnostics: Diagnostics::default(),
        })
    }
}

impl BlockParser for NotOk {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let (text, depth) = (row.printed.trim_ascii(), indent(row.printed).saturating_sub(self.indent));
        if excerpt.truncated {
            return Progress::EndedBefore;
        } else if self.is_in_yaml && depth == 2 && text == "..." {
            return Progress::End(Use::Claimed);
        } else if self.is_in_yaml && (depth >= 2 || text.is_empty()) {
            self.diagnostics.read_yaml(text, depth == 2, row, excerpt);
        } else if depth == 2 && text == "---" {
            self.is_in_yaml = true;
        } else if let Some(comment) = text.strip_prefix('#').filter(|comment| !comment.starts_with(" Subtest")) {
            self.diagnostics.read_comment(comment.trim_ascii_start(), row, excerpt);
        } else {
            return Progress::EndedBefore;
        }
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let NotOk { mut failure, is_excused, indent, diagnostics, .. } = *self;
        // An indented line that is not node's may be output that another runner's test quotes.
        let is_quoted = indent > 0 && diagnostics.failure_type.is_none();
        if is_excused || is_quoted || diagnostics.failure_type.as_deref() == Some("subtestsFailed") {
            return Vec::new();
        }
        diagnostics.explain(&mut failure);
        vec![Content::Failure(Box::new(failure))]
    }
}
