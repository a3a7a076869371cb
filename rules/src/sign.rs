//! Signs: lines that say how far a job has come, or that something failed, without saying why.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Finding;

/// What a sign says. Of several on one line, the last here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SignKind {
    /// What a tool prints on its way out. It may stand between a failure and the sign that repeats it.
    Farewell,
    /// The CI system began to prepare a job.
    JobStarted,
    StepStarted,
    /// A step that runs the job's own script began.
    ScriptStarted,
    /// The CI system began to clean up after the script.
    CleanupStarted,
    JobPassed,
    /// A tool's error, which its script may tolerate.
    ErrorLine,
    /// A runner's totals count a failure.
    TestsFailed,
    /// A tool that runs others gave up. With a field `depth`, it repeats only the sign of a deeper one.
    CommandFailed,
    StepFailed,
    JobFailed,
    /// The test in the field `test` failed. `suite`, `message` and `location` say more.
    TestFailed,
    /// Like `test-failed`, but a later attempt passed.
    TestFlaked,
}

impl SignKind {
    pub fn starts_step(self) -> bool {
        matches!(
            self,
            SignKind::JobStarted | SignKind::StepStarted | SignKind::ScriptStarted | SignKind::CleanupStarted
        )
    }

    /// Whether it shows that a command, step or job ended in failure.
    pub fn closes(self) -> bool {
        matches!(self, SignKind::TestsFailed | SignKind::CommandFailed | SignKind::StepFailed | SignKind::JobFailed)
    }

    pub fn names_test(self) -> bool {
        matches!(self, SignKind::TestFailed | SignKind::TestFlaked)
    }
}

/// A sign, with what the lines before it say. The correlator knows which of that it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sign {
    pub kind: SignKind,
    pub teller: Teller,
    pub text: String,
    /// How deep a tool that calls itself was nested.
    pub depth: Option<u32>,
    pub gap: Gap,
    /// Why the step failed, by all its lines.
    pub of_step: Option<Reason>,
    /// The same by the lines of the gap, if there are others.
    pub of_gap: Option<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Teller {
    Line,
    /// An error after which the stream printed nothing more.
    LastLine,
    /// The job's exit status, which holds for all its logs together.
    ExitStatus,
}

/// What was printed between a sign and the last line that a runner, an error or another sign stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Gap {
    Nothing,
    Output,
    /// Words of failure, or the start of another command.
    Failure,
}

/// The lines that explain a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reason {
    /// The best of them.
    pub message: String,
    pub evidence: Vec<String>,
    /// The rule that knows what went wrong.
    pub cause: Option<Finding>,
    /// Another line tells of an error that `cause` does not cover.
    pub has_other_error: bool,
    /// How much `message` tells, from 0 for a line that says only that something failed.
    pub weight: u8,
}

impl Sign {
    pub fn new(kind: SignKind, teller: Teller, text: String) -> Sign {
        Sign { kind, teller, text, depth: None, gap: Gap::Nothing, of_step: None, of_gap: None }
    }

    pub fn bytes(&self) -> usize {
        let of_reason = |reason: &Reason| {
            let evidence: usize = reason.evidence.iter().map(|line| line.len() + 40).sum();
            reason.message.len() + evidence + reason.cause.as_ref().map_or(0, Finding::bytes)
        };
        size_of::<Sign>() + self.text.len() + self.of_step.iter().chain(&self.of_gap).map(of_reason).sum::<usize>()
    }
}
