//! One `<testsuite>`. Its failures wait for its end, since a later case may be a rerun or a subtest of an earlier one.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::events::BytesStart;

use super::case::{Account, Case};
use super::message::NAME;
use super::xml::attribute;
use crate::block::{Block, Content, Failure, Mark, Position, SuiteResult, Verdict};
use crate::runner::ginkgo::verdict::SuiteVerdict;
use crate::time::Stamp;

/// Past this, the failures that wait are told as they stand, and a rerun that passes no longer excuses them.
const MAX_WAITING_BYTES: usize = 32 << 20;
const MAX_PASSED_BYTES: usize = 16 << 20;

type Emit<'a> = &'a mut dyn FnMut(Block);

/// What tells one test from another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TestKey {
    /// Nested suites are numbered as they start.
    inner_suite: u64,
    class: Option<String>,
    name: String,
    /// Ginkgo v2 writes one case for each spec, and specs may share a name. Otherwise 0.
    offset: u64,
}

/// A test of which at least one attempt failed.
struct FailedTest {
    attempts: Vec<(Position, Account)>,
    /// How many of those its suite may have counted as failures.
    failed_cases: u32,
    /// The best of its cases so far.
    verdict: Verdict,
    /// It has a further case, which passed or was skipped.
    has_further_case: bool,
    is_ginkgo_v1: bool,
}

#[derive(Default)]
pub(super) struct Suite {
    stamp: Option<Stamp>,
    inner_suite: u64,
    result: SuiteResult,
    /// By its attributes, if it has them.
    counted_failures: Option<u32>,
    failed_cases: u32,
    /// Failed cases that are no failed test of their own.
    discounted: u32,
    ginkgo: Option<SuiteVerdict>,
    waiting: BTreeMap<TestKey, FailedTest>,
    waiting_bytes: usize,
    /// Only OpenShift writes a flake's two cases in either order. pytest writes its failed attempts as if they had passed.
    passed: Option<BTreeSet<TestKey>>,
    passed_bytes: usize,
    /// The tests that were not skipped, with their classes.
    ran: Vec<(String, Option<String>)>,
}

impl Suite {
    pub fn start(&mut self, element: &BytesStart<'_>, position: Position, emit: Emit<'_>) {
        self.stamp = attribute(element, "timestamp").and_then(|time| Stamp::from_value(time.as_bytes()));
        // Ginkgo knows only the folder of a suite that did not run.
        let name = attribute(element, "name").filter(|name| !name.is_empty()).or_else(|| attribute(element, "package"));
        let name = name.unwrap_or_default();
        self.passed = name.starts_with("openshift-tests").then(BTreeSet::new);
        emit(self.block(Content::Mark(NAME, Mark::SuiteStarted(name)), position, Vec::new()));
    }

    /// Takes its own element, and that of each suite in it.
    pub fn enter(&mut self, element: &BytesStart<'_>) {
        let count = |name| attribute(element, name)?.parse::<u32>().ok();
        let counted = count("failures").map(|failures| failures.saturating_add(count("errors").unwrap_or(0)));
        self.counted_failures = self.counted_failures.max(counted);
        self.inner_suite += 1;
    }

    pub fn property(&mut self, name: &str, value: String) {
        match (name, &mut self.ginkgo) {
            ("SuiteSucceeded", _) => {
                self.ginkgo = Some(SuiteVerdict { succeeded: value == "true", reasons: String::new() })
            }
            ("SpecialSuiteFailureReason", Some(verdict)) => verdict.reasons = value,
            _ => {}
        }
    }

    pub fn is_ginkgo_v2(&self) -> bool {
        self.ginkgo.is_some()
    }

    pub fn add(&mut self, case: Case, emit: Emit<'_>) {
        let (verdict, account) = (case.verdict(), case.account());
        if (verdict != Verdict::Skipped || account.is_some()) && self.ran.len() <= Mark::MAX_NAMED_TESTS {
            self.ran.push((case.test(), case.class.clone()));
        }
        let offset = if self.is_ginkgo_v2() { case.start.offset } else { 0 };
        let key = TestKey { inner_suite: self.inner_suite, class: case.class, name: case.name, offset };
        let key_bytes = size_of::<TestKey>() + key.name.len() + key.class.as_ref().map_or(0, String::len);
        match verdict {
            Verdict::Passed => self.result.passed = self.result.passed.saturating_add(1),
            Verdict::Skipped => self.result.skipped = self.result.skipped.saturating_add(1),
            Verdict::Failed => self.failed_cases = self.failed_cases.saturating_add(1),
        }
        let Some(account) = account else {
            if let Some(test) = self.waiting.get_mut(&key).filter(|test| test.verdict != Verdict::Passed) {
                (test.verdict, test.has_further_case) = (verdict, true);
            }
            if let Some(passed) = &mut self.passed
                && verdict == Verdict::Passed
                && self.passed_bytes < MAX_PASSED_BYTES
            {
                self.passed_bytes += key_bytes;
                passed.insert(key);
            }
            return;
        };
        self.waiting_bytes += key_bytes + 2 * account.failure.bytes() + account.excerpt.bytes_held();
        let has_passed = self.passed.as_ref().is_some_and(|passed| passed.contains(&key));
        let test = self.waiting.entry(key).or_insert_with(|| FailedTest {
            attempts: Vec::new(),
            failed_cases: 0,
            verdict,
            has_further_case: false,
            is_ginkgo_v1: case.is_ginkgo_v1,
        });
        (test.verdict, test.has_further_case) = (if has_passed { Verdict::Passed } else { verdict }, has_passed);
        test.failed_cases += u32::from(verdict == Verdict::Failed);
        test.attempts.push((case.start, account));
        if self.waiting_bytes > MAX_WAITING_BYTES {
            self.tell_failures(emit);
        }
    }

    pub fn end(mut self, position: Position, emit: Emit<'_>) {
        self.tell_failures(emit);
        let ran = Mark::TestsRan(std::mem::take(&mut self.ran));
        emit(self.block(Content::Mark(NAME, ran), position, Vec::new()));
        let failed = self.result.failed.max(self.counted_failures.unwrap_or(0).saturating_sub(self.discounted));
        let mut result = SuiteResult { success: failed == 0, failed, ..self.result };
        self.ginkgo.iter().for_each(|verdict| verdict.amend(&mut result));
        let evidence = self.ginkgo.as_ref().map_or(Vec::new(), SuiteVerdict::evidence);
        emit(self.block(Content::Mark(NAME, Mark::SuiteEnded(result)), position, evidence));
    }

    /// Tells the failures that wait, in the order of the file.
    pub fn tell_failures(&mut self, emit: Emit<'_>) {
        self.drop_parents();
        let mut tests: Vec<FailedTest> = std::mem::take(&mut self.waiting).into_values().collect();
        self.waiting_bytes = 0;
        tests.sort_by_key(|test| test.attempts.first().map(|(start, _)| *start));
        for test in tests {
            let verdict = self.verdict_of(&test);
            self.result.failed = self.result.failed.saturating_add((verdict == Verdict::Failed).into());
            self.result.flaked = self.result.flaked.saturating_add((verdict == Verdict::Passed).into());
            // Some writers count the attempts of a test that passed in the end.
            let cases = test.failed_cases.max(1) - u32::from(verdict == Verdict::Failed);
            self.discounted = self.discounted.saturating_add(cases);
            self.tell(test, verdict, emit);
        }
    }

    fn verdict_of(&self, test: &FailedTest) -> Verdict {
        if test.is_ginkgo_v1 {
            // Its specs may share a name. It counts only last attempts, so the count shows whether any was repeated.
            return match (self.counted_failures, test.verdict) {
                (Some(0), Verdict::Skipped) => Verdict::Skipped,
                (Some(0), _) => Verdict::Passed,
                (Some(counted), Verdict::Passed) if counted < self.failed_cases => Verdict::Passed,
                _ => Verdict::Failed,
            };
        }
        // A case that was skipped does not show that one which failed is mended.
        if test.verdict == Verdict::Skipped && test.failed_cases > 0 { Verdict::Failed } else { test.verdict }
    }

    fn tell(&self, test: FailedTest, verdict: Verdict, emit: Emit<'_>) {
        let cases = test.attempts.len() as u32 + u32::from(test.has_further_case && verdict != Verdict::Failed);
        for (start, Account { failure, excerpt, .. }) in test.attempts {
            let failure =
                Failure { flaked: verdict == Verdict::Passed, attempts: failure.attempts.max(cases), ..failure };
            let skipped = failure.test.clone().filter(|_| verdict == Verdict::Skipped);
            let excuse = skipped.map(|test| Mark::TestExcused { test, suite: failure.suite.clone(), verdict });
            let block = self.block(Content::Failure(Box::new(failure)), start, excerpt.lines);
            emit(Block { stamp: excerpt.stamp, truncated: excerpt.truncated, ..block });
            if let Some(mark) = excuse {
                emit(self.block(Content::Mark(NAME, mark), start, Vec::new()));
            }
        }
    }

    /// `go test` fails a test whenever one of its subtests fails.
    fn drop_parents(&mut self) {
        let mut failed_with_subtest = BTreeSet::new();
        for (key, subtest) in self.waiting.iter().filter(|(key, _)| !key.name.contains(' ')) {
            for (end, _) in key.name.match_indices('/') {
                let parent_key = TestKey { name: key.name[..end].to_owned(), ..key.clone() };
                let Some(parent) = self.waiting.get(&parent_key) else { continue };
                // A subtest that passed in the end does not explain a parent that never did.
                let is_explained =
                    self.verdict_of(subtest) == Verdict::Failed || self.verdict_of(parent) != Verdict::Failed;
                if is_explained && parent.attempts.iter().all(|(_, account)| !account.has_own_reason) {
                    failed_with_subtest.insert(parent_key);
                }
            }
        }
        for parent in failed_with_subtest.iter().filter_map(|key| self.waiting.remove(key)) {
            self.discounted = self.discounted.saturating_add(parent.failed_cases);
        }
    }

    fn block(&self, content: Content, start: Position, evidence: Vec<String>) -> Block {
        Block { content, start, stamp: None, envelope_time: self.stamp, evidence, truncated: false }
    }
}
