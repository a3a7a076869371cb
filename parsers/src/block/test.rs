//! What a test runner tells the rest of the program. Nothing here belongs to one runner.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::crash::Crash;
use super::kind::BlockKind;
use crate::time::Stamp;

/// Keeps apart the suites of runners that print into one stream. It is stored, so a runner's name never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunnerName(Cow<'static, str>);

impl RunnerName {
    pub const fn new(name: &'static str) -> RunnerName {
        RunnerName(Cow::Borrowed(name))
    }
}

/// A line that shows how far a runner has come. In a test's name, `/` sets a subtest apart from its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// With its name, which may be empty. Matches wait for a verdict from here on, and a suite with no end is abandoned.
    SuiteStarted(String),
    SuiteEnded(SuiteResult),
    /// A runner's closing list of the suites that failed. Its memory tells those that showed no failure as suites.
    SuitesFailed {
        names: String,
        count: u32,
    },
    /// The test program has exited, and any suite in it has ended. `suite` is that of the failures that await one.
    ProgramEnded {
        suite: Option<String>,
        passed: bool,
    },
    /// The program has run all its tests.
    LastTestEnded,
    /// A tool that runs failed tests again has printed its totals.
    RunsEnded {
        runs: u32,
        verdict: RunsVerdict,
    },
    /// What follows is this test's output.
    TestStarted(String),
    /// With [`Verdict::Failed`], the test has no failure of its own to report.
    TestEnded {
        test: String,
        verdict: Verdict,
    },
    /// A test that was reported as failed has passed or was skipped at a later attempt.
    TestExcused {
        test: String,
        /// As in its failure.
        suite: Option<String>,
        verdict: Verdict,
    },
    /// A report file's list of the running suite's tests that passed or failed, each with its suite as in a failure.
    /// It is cut after one more than [`Mark::MAX_NAMED_TESTS`].
    TestsRan(Vec<(String, Option<String>)>),
    /// A test's report begins, which shows that a suite is running.
    TestReported,
    /// The running test is over, and passed unless its failure was reported.
    TestBoundary,
    /// The running test has just failed. Its report comes later.
    TestFailing,
    /// The running test has failed and is tried again.
    TestRetried,
    /// The running test destroys one of its namespaces.
    NamespaceDestroyed(String),
}

impl Mark {
    /// A run remembers up to this many of the tests that ran.
    pub const MAX_NAMED_TESTS: usize = 5000;

    pub fn is_about_suite(&self) -> bool {
        matches!(
            self,
            Mark::SuiteStarted(_)
                | Mark::SuiteEnded(_)
                | Mark::SuitesFailed { .. }
                | Mark::ProgramEnded { .. }
                | Mark::RunsEnded { .. }
        )
    }

    /// Whether it shows that the process of a test with no verdict is gone.
    pub fn may_follow_death(&self) -> bool {
        matches!(self, Mark::SuiteStarted(_) | Mark::SuitesFailed { .. } | Mark::ProgramEnded { passed: false, .. })
    }

    /// Whether a test that passes gives it, and it names no test.
    pub fn is_quiet(&self) -> bool {
        matches!(self, Mark::TestBoundary | Mark::TestReported | Mark::NamespaceDestroyed(_))
    }

    /// Whether the steps before it are of no further use.
    pub fn ends_steps(&self) -> bool {
        matches!(self, Mark::TestBoundary | Mark::TestRetried | Mark::SuiteStarted(_) | Mark::SuiteEnded(_))
    }

    /// The names of the test and the suite in it, which are log text.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let names = match self {
            Mark::SuiteStarted(name) | Mark::TestStarted(name) | Mark::TestEnded { test: name, .. } => {
                [Some(name), None]
            }
            Mark::SuitesFailed { names, .. } => [None, Some(names)],
            Mark::TestExcused { test, suite, .. } => [Some(test), suite.as_mut()],
            Mark::ProgramEnded { suite, .. } => [None, suite.as_mut()],
            _ => [None, None],
        };
        names.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Skipped,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunsVerdict {
    Passed,
    /// Tests failed in some run, and may have passed in a later one.
    HadFailures,
    /// Something other than a test failed, such as the build.
    Broken,
}

impl RunsVerdict {
    pub fn has_run_all_tests(self) -> bool {
        self != RunsVerdict::Broken
    }
}

/// A suite's last word. The counts are of tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteResult {
    pub success: bool,
    pub passed: u32,
    pub failed: u32,
    pub flaked: u32,
    pub skipped: u32,
    /// It failed for a reason of its own too, such as pending tests or an interrupt.
    pub failed_itself: bool,
    /// The runner may print nothing when a retry passes, so that only these counts show a flake.
    pub hides_flakes: bool,
    /// It says that it was stopped before its last test.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stopped_early: bool,
}

/// A line that shows how far a test has come.
#[derive(Debug, PartialEq)]
pub enum StepLine<'a> {
    Step(&'a str),
    /// The test's own work is over.
    CleanUp,
}

/// How a runner speaks of a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mention {
    /// One failed attempt.
    #[default]
    Report,
    /// An entry of a summary, which may repeat a report.
    Summary,
    /// What a running test logged, which is its failure if it fails. The runner's memory keeps it until then.
    Logged,
    /// A failure whose report never came. It counts only if the suite failed and nothing else shows why.
    Unconfirmed,
}

/// How much something that a test logged reads like its failure, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weight {
    /// It tells what the test does, or of an error that the test puts up with.
    Routine,
    #[default]
    Plain,
    Hint,
    /// A failure that one line of code printed several times, as a loop that polls does.
    Repeated,
    Failure,
    /// Its form shows that it failed the test.
    Assertion,
}

impl Weight {
    /// Of two failures the first is the cause. Of two lesser entries the last is nearer to where the test stopped.
    pub(crate) fn displaces(self, earlier: Weight) -> bool {
        self > earlier || (self == earlier && self < Weight::Repeated)
    }
}

/// The evidence and the time of one failure, in a block that may hold several.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub lines: Vec<String>,
    pub stamp: Option<Stamp>,
    pub envelope_time: Option<Stamp>,
}

impl Shown {
    pub(crate) fn of_lines(lines: Vec<String>) -> Shown {
        Shown { lines, stamp: None, envelope_time: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub runner: RunnerName,
    pub kind: BlockKind,
    pub mention: Mention,
    /// `None` for a failure that was printed without its test's name.
    pub test: Option<String>,
    /// Its package, class or suite. `None` leaves that to the running suite.
    pub suite: Option<String>,
    /// The runner names the suite only when its program ends.
    pub awaits_suite: bool,
    /// The innermost error, on one line.
    pub message: Option<String>,
    /// The failure's own text.
    pub text: String,
    /// `text` without what an assertion wanted to happen, if it says that.
    #[serde(skip)]
    pub observed: Option<String>,
    pub location: Option<String>,
    pub step: Option<String>,
    /// The part of the test that failed, such as its set-up.
    pub phase: Option<String>,
    #[serde(skip)]
    pub crash: Option<Crash>,
    pub attempts: u32,
    pub duration_ms: Option<i64>,
    /// A later attempt passed.
    pub flaked: bool,
    /// The report was cut short or names further failures, so `text` may not be the whole story.
    pub partial: bool,
    /// `text` reads like an error, and not like a test's ordinary log.
    pub sounds_like_failure: bool,
    /// It had a `crash`, which is not stored.
    pub has_crashed: bool,
    /// A rule knows its cause to be transient. The detector sets this.
    pub is_transient: bool,
    #[serde(default)]
    pub weight: Weight,
    /// A later program may run this test again, with no line that says so.
    #[serde(default)]
    pub may_be_rerun: bool,
    /// It takes the place of its block's evidence when the block ends.
    #[serde(skip)]
    pub shown: Option<Box<Shown>>,
}

impl Failure {
    pub fn new(runner: RunnerName, kind: BlockKind) -> Failure {
        Failure {
            runner,
            kind,
            mention: Mention::Report,
            test: None,
            suite: None,
            awaits_suite: false,
            message: None,
            text: String::new(),
            observed: None,
            location: None,
            step: None,
            phase: None,
            crash: None,
            attempts: 1,
            duration_ms: None,
            flaked: false,
            partial: false,
            sounds_like_failure: false,
            has_crashed: false,
            is_transient: false,
            weight: Weight::Plain,
            may_be_rerun: false,
            shown: None,
        }
    }

    /// Whether the test is known to have failed.
    pub fn has_verdict(&self) -> bool {
        self.mention != Mention::Logged
    }

    /// What a rule sees of it, by the names of the fields.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let test = if self.kind.fields().contains(&"test") { &self.test } else { &None };
        let fields = [
            ("message", &self.message),
            ("location", &self.location),
            ("step", &self.step),
            ("phase", &self.phase),
            ("test", test),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        let values = [&self.test, &self.suite, &self.message, &self.location, &self.step, &self.phase];
        size_of::<Failure>() + self.text.len() + values.into_iter().flatten().map(String::len).sum::<usize>()
    }
}
