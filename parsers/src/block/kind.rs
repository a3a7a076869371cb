//! The kinds of block that a rule can ask for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BlockKind {
    Panic,
    FatalError,
    DataRace,
    SpecFailure,
    SpecTimeout,
    GoTestFailure,
    ProgramExit,
    JunitFailure,
    TestFailure,
    FailedSuite,
    AbandonedSuite,
    HelmRelease,
    FailedStep,
    UnexplainedSign,
}

impl BlockKind {
    /// The fields that such a block may have.
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            BlockKind::Panic | BlockKind::FatalError | BlockKind::DataRace => &["message", "signature"],
            BlockKind::SpecFailure | BlockKind::SpecTimeout => &["message", "location", "step", "phase"],
            BlockKind::GoTestFailure => &["test", "message", "location"],
            BlockKind::ProgramExit => &["suite", "message"],
            BlockKind::JunitFailure | BlockKind::TestFailure => &["message", "location"],
            BlockKind::FailedSuite => &["suite", "failed"],
            BlockKind::AbandonedSuite => &["suite"],
            BlockKind::FailedStep | BlockKind::UnexplainedSign => &["message"],
            BlockKind::HelmRelease => &["state", "release", "namespace"],
        }
    }
}
