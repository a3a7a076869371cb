//! What every grammar is built from, and the neutral things that it may give.

mod content;
mod crash;
mod grammar;
mod kind;
mod position;
mod test;
pub(crate) mod text;

pub use content::{Block, Content};
pub use crash::{Crash, Frame};
pub use grammar::AnchorCheck;
pub(crate) use grammar::{BlockParser, Grammar, Progress, Use};
pub use kind::BlockKind;
pub use position::Position;
pub use test::{Failure, Mark, Mention, RunnerName, RunsVerdict, Shown, StepLine, SuiteResult, Verdict, Weight};
