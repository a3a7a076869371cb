//! An error that a stream printed last. If nothing else follows, it is how the stream's command ended.

use flakewatch_parsers::{Line, Moment, Position};

use super::history::shown;
use crate::explanation::{Cue, OutputLine};

const MAX_LINES: usize = 24;

#[derive(Clone)]
pub(super) struct LastError {
    /// Some lines before it, the error, and the rest of its text.
    pub lines: Vec<OutputLine>,
    /// The error's index in `lines`.
    pub head: usize,
    pub position: Position,
    pub time: Option<Moment>,
    /// The CI system marked it as an error.
    pub is_flagged: bool,
}

impl LastError {
    pub fn add(&mut self, line: &Line<'_>) {
        if self.lines.len() < MAX_LINES && !line.printed.trim_ascii().is_empty() {
            self.lines.push(OutputLine::new(shown(line)));
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<LastError>() + self.lines.iter().map(|line| size_of::<OutputLine>() + line.text.len()).sum::<usize>()
    }
}

/// Whether `line` may be more of the error before it: its detail, the tool's usage, or its exit.
pub(super) fn continues_error(line: &Line<'_>) -> bool {
    const USAGE: [&str; 6] = ["Usage:", "Flags:", "Global Flags:", "Run '", "See '", "##[endgroup]"];
    // Ansible goes on with its other hosts and items before it sums up.
    const OTHER_HOSTS: [&str; 3] = ["ok: [", "changed: [", "skipping: ["];
    let text = line.printed;
    text.is_empty()
        || text.starts_with([' ', '\t', '*'])
        || USAGE.iter().chain(&OTHER_HOSTS).any(|start| text.starts_with(start))
        || (line.stamp().is_none() && Cue::of(&OutputLine::new(shown(line))) >= Cue::Closing)
}
