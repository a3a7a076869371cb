//! What passes through the runners' memories.

use serde::{Deserialize, Serialize};

use crate::block::{Failure, Mark, Position, RunnerName};
use crate::time::Moment;

/// Something that a runner said. `M` is what the rules found in a failure, which a memory keeps without reading it.
#[derive(Clone, Debug, PartialEq)]
pub enum News<M> {
    Mark(RunnerName, Mark),
    Failure(Box<Report<M>>),
}

/// A failure, with what an alert will show of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report<M> {
    pub failure: Failure,
    pub position: Position,
    pub time: Option<Moment>,
    pub evidence: Vec<String>,
    pub matches: M,
}

impl<M> Report<M> {
    /// Gives a report that has no text of its own the text that its test printed `earlier`.
    pub(super) fn take_text_from(&mut self, earlier: Report<M>) {
        let (own, other) = (&mut self.failure, earlier.failure);
        (own.message, own.text, own.partial) = (other.message, other.text, other.partial);
        (own.sounds_like_failure, own.is_transient) = (other.sounds_like_failure, other.is_transient);
        own.has_crashed = other.has_crashed;
        own.location = other.location.or(own.location.take());
        own.step = other.step.or(own.step.take());
        own.phase = other.phase.or(own.phase.take());
        (self.time, self.evidence, self.matches) = (earlier.time.or(self.time), earlier.evidence, earlier.matches);
    }

    /// Roughly how much memory it holds. The matches repeat parts of the failure.
    pub fn bytes(&self) -> usize {
        const MATCHES_BYTES: usize = 1500;
        2 * self.failure.bytes() + self.evidence.iter().map(|line| line.len() + 40).sum::<usize>() + MATCHES_BYTES
    }
}

/// What one runner must remember of one stream, between blocks that may be hours apart.
///
/// A parser cannot keep that, since a detector that restarts reads again only its open blocks. So the correlator
/// stores the memory, and shows it everything that any runner says in that stream.
pub(super) trait Memory<M> {
    /// Passes `news` on to `out`: as it is, changed, with more, or not yet.
    fn hear(&mut self, news: News<M>, out: &mut Vec<News<M>>);

    /// The stream has ended or gone silent, so what is held back must be told now.
    fn give_up(&mut self, _out: &mut Vec<News<M>>) {}

    /// Whether [`Memory::give_up`] would tell anything.
    fn is_holding_back(&self) -> bool {
        false
    }

    /// Whether forgetting it would lose nothing.
    fn is_idle(&self) -> bool;

    /// Roughly how much memory it holds. It must stay far below the size of a Kafka message.
    fn bytes(&self) -> usize;
}
