//! The list of failed suites with which `ginkgo` ends a run of several.

use super::marks::NAME;
use crate::block::text::{Excerpt, Row, indent};
use crate::block::{BlockParser, Content, Mark, Progress, SuiteResult, Use};

pub(super) const HEADER: &str = "There were failures detected in the following suites:";
const MAX_SUITES: usize = 500;
const MAX_PATH_BYTES: usize = 512;

#[derive(Clone, Default)]
pub(super) struct FailedSuites {
    entries: usize,
    ran: Vec<String>,
    uncompiled: Vec<String>,
}

impl BlockParser for FailedSuites {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    /// Takes `  till ./suites/till [Compilation failure]`.
    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let entry = row.printed.trim_ascii();
        let (entry, reason) = entry.split_once(" [").unwrap_or((entry, ""));
        let is_entry = indent(row.printed) > 0 && self.entries < MAX_SUITES;
        let Some((_, path)) = entry.split_once(' ').filter(|_| is_entry) else { return Progress::EndedBefore };
        let path = path[..path.floor_char_boundary(MAX_PATH_BYTES)].to_owned();
        self.entries += 1;
        match reason {
            // A rule knows this line.
            "Suite did not run because the timeout elapsed]" => {}
            "Compilation failure]" => self.uncompiled.push(path),
            _ => self.ran.push(path),
        }
        excerpt.push(row);
        Progress::Continue(Use::Shared)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let ran = Mark::SuitesFailed { names: self.ran.join(", "), count: self.ran.len() as u32 };
        let as_suite = |path| [Mark::SuiteStarted(path), Mark::SuiteEnded(SuiteResult::default())];
        let marks = [ran].into_iter().chain(self.uncompiled.into_iter().flat_map(as_suite));
        marks.map(|mark| Content::Mark(NAME, mark)).collect()
    }
}
