//! The names under the last `failures:`. They count only if the totals follow, since a YAML file may look the same.

use super::{CargoTest, is_test_name, totals};
use crate::block::text::{Excerpt, Row};
use crate::block::{BlockParser, Content, Failure, Mention, Progress, Use};
use crate::runner::reason::failure_of;
use crate::runner::roster::RosterRunner;

const MAX_NAMES: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct ListParser {
    names: Vec<String>,
    has_ended: bool,
    is_confirmed: bool,
}

impl BlockParser for ListParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii_end();
        if let Some(name) = text.strip_prefix("    ").filter(|name| is_test_name(name) && !self.has_ended) {
            if self.names.len() < MAX_NAMES {
                self.names.push(excerpt.keep(name).to_owned());
                excerpt.choose(row);
            }
        } else if !text.is_empty() || std::mem::replace(&mut self.has_ended, true) {
            self.is_confirmed = totals(text).is_some();
            return Progress::EndedBefore;
        }
        Progress::Continue(Use::Shared)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let listed = |name: &String| Failure { mention: Mention::Summary, ..failure_of(CargoTest::NAME, name) };
        let names = self.names.iter().filter(|_| self.is_confirmed);
        names.map(|name| Content::Failure(Box::new(listed(name)))).collect()
    }
}
