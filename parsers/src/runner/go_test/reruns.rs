//! Tells which failed tests passed when gotestsum ran them again.
//!
//! A pass alone does not show that: `-count` repeats a test, and a job may run a package in two configurations.

use serde::{Deserialize, Serialize};

use super::root;
use crate::block::{BlockKind, Failure, Mark, Mention, RunsVerdict, Verdict};

/// Tests beyond these stay failed.
const MAX_FAILED_TESTS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Reruns {
    /// The failures in the summary that is being printed.
    listed: Vec<Listed>,
    /// A crash stops the reruns, so a test that is listed no more may not have run again.
    is_aborted: bool,
    /// The tests that an earlier summary left failed.
    lasting: Vec<Listed>,
    /// The failures in JSON, which has no summary. There each package is a stream of its own.
    in_json: Vec<InJson>,
    /// The top-level tests that the running program has ended, up to two.
    roots: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listed {
    test: String,
    package: Option<String>,
    last_failed_run: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct InJson {
    test: String,
    /// It has passed in the running program.
    has_passed: bool,
}

impl Listed {
    fn may_be(&self, other: &Listed) -> bool {
        self.test == other.test && (self.package == other.package || self.package.is_none() || other.package.is_none())
    }
}

fn excuse(test: String, suite: Option<String>) -> Mark {
    Mark::TestExcused { test, suite, verdict: Verdict::Passed }
}

impl Reruns {
    pub fn note_failure(&mut self, failure: &Failure) {
        let Some(test) = failure.test.clone() else { return };
        if failure.mention == Mention::Summary {
            let entry = Listed { test, package: failure.suite.clone(), last_failed_run: failure.attempts };
            self.listed.retain(|known| (&known.test, &known.package) != (&entry.test, &entry.package));
            let is_full = self.listed.len() >= MAX_FAILED_TESTS;
            let is_fatal =
                failure.kind == BlockKind::ProgramExit || (failure.has_crashed && failure.location.is_none());
            self.is_aborted |= is_fatal || is_full;
            if !is_full {
                self.listed.push(entry);
            }
        } else if failure.may_be_rerun
            && self.in_json.len() < MAX_FAILED_TESTS
            && self.in_json.iter().all(|known| known.test != test)
        {
            self.in_json.push(InJson { test, has_passed: false });
        }
    }

    pub fn note_verdict(&mut self, test: &str, verdict: Verdict) {
        if self.in_json.is_empty() {
            return;
        }
        if self.roots.len() < 2 && self.roots.iter().all(|known| known != root(test)) {
            self.roots.push(root(test).to_owned());
        }
        for failed in self.in_json.iter_mut().filter(|failed| failed.test == test) {
            failed.has_passed = verdict == Verdict::Passed;
        }
    }

    /// A rerun is a program that runs one failed test and nothing else.
    pub fn end_program(&mut self, package: Option<&str>, passed: bool) -> Vec<Mark> {
        let is_rerun = passed && std::mem::take(&mut self.roots).len() == 1;
        let flakes = self.in_json.extract_if(.., |failed| std::mem::take(&mut failed.has_passed) && is_rerun);
        let marks = flakes.map(|flake| excuse(flake.test, package.map(str::to_owned))).collect();
        self.roots.clear();
        marks
    }

    /// Each run repeats what failed in the one before, so a test that did not fail in the last has passed.
    pub fn end_runs(&mut self, runs: u32, verdict: RunsVerdict) -> Vec<Mark> {
        let (listed, is_aborted) = (std::mem::take(&mut self.listed), std::mem::take(&mut self.is_aborted));
        if listed.is_empty() {
            // The totals between two runs come with no summary.
            let passed = Mark::ProgramEnded { suite: None, passed: true };
            return if verdict == RunsVerdict::Passed { vec![passed] } else { Vec::new() };
        }
        let is_sound = !is_aborted && verdict != RunsVerdict::Broken && self.lasting.len() < MAX_FAILED_TESTS;
        let (mut flakes, failed): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|test| is_sound && test.last_failed_run < runs);
        self.lasting.extend(failed);
        flakes.retain(|flake| !self.lasting.iter().any(|lasting| lasting.may_be(flake)));
        self.lasting.truncate(MAX_FAILED_TESTS);
        let excuses = flakes.into_iter().map(|flake| excuse(flake.test, flake.package));
        [Mark::ProgramEnded { suite: None, passed: false }].into_iter().chain(excuses).collect()
    }

    pub fn is_idle(&self) -> bool {
        self.listed.is_empty() && self.lasting.is_empty() && self.in_json.is_empty()
    }

    pub fn bytes(&self) -> usize {
        let listed =
            self.listed.iter().chain(&self.lasting).flat_map(|listed| listed.package.iter().chain([&listed.test]));
        listed.chain(self.in_json.iter().map(|failed| &failed.test)).chain(&self.roots).map(String::len).sum()
    }
}
