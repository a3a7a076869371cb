//! The kinds of block that a rule can ask for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BlockKind {
    Panic,
    FatalError,
    DataRace,
    PythonCrash,
    JavaCrash,
    RustPanic,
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
    /// Whether tests print such a crash and go on, so that inside a test it proves nothing.
    pub fn is_survived_by_tests(self) -> bool {
        matches!(self, BlockKind::PythonCrash | BlockKind::JavaCrash | BlockKind::RustPanic)
    }

    /// The fields that such a block may have.
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            BlockKind::Panic | BlockKind::FatalError | BlockKind::DataRace => &["message", "signature"],
            BlockKind::PythonCrash | BlockKind::JavaCrash | BlockKind::RustPanic => &["message", "signature"],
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
