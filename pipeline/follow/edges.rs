//! What the sidecar asks of its inputs and of its sinks. Each keeps its own part of the checkpoint.

use std::time::Instant;

use anyhow::Result;
use flakewatch_rules::Output;

use super::checkpoint::Checkpoint;
use crate::live::Engine;

pub trait Input {
    /// Feeds the engine for a short while, or until it is full. If that caught up with the writers, returns a time by
    /// which all that they had written is now read.
    fn read(&mut self, engine: &mut Engine) -> Result<Option<i64>>;

    /// Whether nothing more can come.
    fn has_ended(&self) -> bool {
        false
    }

    /// The process is stopping, so from now on `read` takes what is there and waits for nothing.
    fn hurry(&mut self);

    /// Takes unfinished lines, and closes open blocks. Returns whether the writers can be taken to have ended.
    fn finish(&mut self, engine: &mut Engine) -> bool;

    fn save(&self, checkpoint: &mut Checkpoint);

    fn resume(&mut self, checkpoint: &mut Checkpoint) -> Result<()>;
}

pub trait Sink {
    /// Keeps the results for `send`. None may leave yet, since the checkpoint is written first.
    fn queue(&mut self, output: &Output);

    /// Sends what it can. Returns whether anything has left the queue.
    fn send(&mut self) -> Result<bool>;

    /// Whether reading should wait until more has been sent.
    fn asks_for_pause(&self) -> bool;

    /// Like `send`, for the last time, and waits until `deadline` for the queue to empty.
    fn flush(&mut self, deadline: Instant) -> Result<bool>;

    fn save(&self, checkpoint: &mut Checkpoint);

    fn resume(&mut self, checkpoint: &mut Checkpoint);
}
