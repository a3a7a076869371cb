//! The marks of a suite's passing tests, held back so that a run of them can be told in three events.
//!
//! A correlator needs to know that a suite is running, that the test with matches is over, and the namespaces of a test
//! that fails. Between two boundaries with nothing else in them, nothing is left of a test. What is held goes out before
//! any other event of its stream and with every batch, so a restart loses none of it.

use flakewatch_parsers::{Mark, Moment, Position, RunnerName};

use crate::event::Kind;
use crate::{Event, Id, Source};

/// More than this stay only where times go backwards, or a test has very many namespaces.
pub(super) const MAX_HELD: usize = 32;

pub(super) struct QuietMark {
    pub mark: Mark,
    pub position: Position,
    pub time: Option<Moment>,
}

/// One stream's, in order.
pub(super) struct QuietMarks {
    pub runner: RunnerName,
    source: Source,
    pub held: Vec<QuietMark>,
}

impl QuietMarks {
    pub fn new(runner: RunnerName, source: Source) -> QuietMarks {
        QuietMarks { runner, source, held: Vec::new() }
    }

    pub fn add(&mut self, new: QuietMark) {
        // The first boundary ends whatever came before, though a runner may take it for the start of a report.
        let first_boundary = self.held.iter().find(|held| held.mark == Mark::TestBoundary).map(|held| held.time);
        if let Some(first_time) = first_boundary.filter(|_| new.mark == Mark::TestBoundary) {
            let (mut has_boundary, mut has_report) = (false, false);
            self.held.retain(|held| match held.mark {
                Mark::TestBoundary if !std::mem::replace(&mut has_boundary, true) => true,
                Mark::TestReported if !std::mem::replace(&mut has_report, true) => true,
                // A suite's first and last times come from its marks.
                _ => held.time.is_some() && (held.time > new.time || (has_boundary && held.time < first_time)),
            });
        }
        self.held.push(new);
    }

    pub fn into_events(self, stream: Id) -> impl Iterator<Item = Event> {
        let QuietMarks { runner, source, held } = self;
        held.into_iter().map(move |QuietMark { mark, position, time }| {
            let kind = Kind::Mark { runner: runner.clone(), mark };
            Event { time, ..Event::new(stream, source.clone().at(position), kind) }
        })
    }
}
