//! Which of a job's runs came far enough to show a failure. Only those can speak for or against it.

use flakewatch_rules::{RunResult, SuiteKey, SuiteRun, TestKey};

use super::runs::Run;

/// Runners that stop at a failure print ordinary totals, so the only sign is that fewer tests ran than this share.
const LEAST_PERCENT_OF_TESTS: u64 = 95;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub suite: SuiteKey,
    key: TestKey,
}

impl Test {
    pub fn new(suite: Option<&str>, name: &str) -> Test {
        let suite = SuiteKey::new(suite);
        Test { suite, key: suite.test(name) }
    }

    fn is_named_in(self, run: &Run) -> bool {
        run.executed.iter().any(|executed| executed.has_test(self.key))
    }
}

/// For a failure outside any test: whether the run ended well, or at least got through some tests.
pub fn got_far(run: &Run) -> bool {
    let mut suites = run.executed.iter().flat_map(|executed| executed.suites());
    let ran_tests = run.passed > 0 || suites.any(|suite| suite.cut_short == 0);
    run.is_clean() || (run.result == Some(RunResult::Failed) && ran_tests)
}

/// For each run of a job in which `test` has failed, at `hits`: whether it reached the test.
pub fn reached(runs: &[Run], test: Test, hits: &[usize]) -> Vec<bool> {
    let unnamed = SuiteKey::new(None);
    let has_ended = |run: &Run, key| suite_in(run, key).is_some_and(|suite| suite.cut_short == 0);
    // Many runners name a class or a file only when it fails, and print one total for all.
    let passes_by_name = runs.iter().any(|run| run.is_clean() && run.failures == 0 && has_ended(run, test.suite));
    let fallback = (!passes_by_name).then_some(unnamed);
    // Others print no totals at all, and then a run without any is no sign that the test was left out.
    let prints_totals =
        passes_by_name || hits.iter().any(|&at| has_ended(&runs[at], test.suite) || has_ended(&runs[at], unnamed));
    let is_ever_named = runs.iter().any(|run| test.is_named_in(run));
    let mut reached = by_records(runs, test, fallback, is_ever_named);
    for (is_reached, run) in reached.iter_mut().zip(runs) {
        let has_suite = || suite_in(run, test.suite).or(suite_in(run, unnamed)).is_some();
        // An earlier release did not record what ran.
        let cannot_tell = run.executed.is_empty() || !(prints_totals || is_ever_named || has_suite());
        *is_reached |= cannot_tell && got_far(run);
    }
    reached
}

/// For each run of a job in which `test` has never failed: whether it names the test, or its suite ran to the end.
pub fn passed(runs: &[Run], test: Test) -> Vec<bool> {
    by_records(runs, test, None, true)
}

/// Whether the answer of [`passed`] can differ between two tests of one suite.
pub fn names_tests(runs: &[Run]) -> bool {
    runs.iter().flat_map(|run| &run.executed).flat_map(|executed| executed.suites()).any(SuiteRun::names_its_tests)
}

/// `trusts_names` is false for a test that reports may spell otherwise than its alerts do.
fn by_records(runs: &[Run], test: Test, fallback: Option<SuiteKey>, trusts_names: bool) -> Vec<bool> {
    let (mut usual_of_own, mut usual_of_fallback) = (0, 0);
    let is_reached = |run: &Run| {
        let own = suite_in(run, test.suite).map(|suite| (suite, test.suite, &mut usual_of_own));
        let suite = own.or_else(|| Some((suite_in(run, fallback?)?, fallback?, &mut usual_of_fallback)));
        let is_in_whole_suite = suite.is_some_and(|(suite, key, usual)| {
            let is_whole = suite.cut_short == 0 && !has_stopped_at_failure(suite, key, *usual);
            if is_whole {
                *usual = suite.tests;
            }
            is_whole && !(trusts_names && suite.names_its_tests())
        });
        is_in_whole_suite || test.is_named_in(run)
    };
    runs.iter().map(is_reached).collect()
}

/// One suite stops at its first failure. Of several that were added up, the first that fails may be the last.
fn has_stopped_at_failure(suite: SuiteRun, key: SuiteKey, usual_tests: u32) -> bool {
    let may_have_stopped = suite.failed == 1 || (suite.failed > 1 && key == SuiteKey::new(None));
    may_have_stopped && u64::from(suite.tests) * 100 < u64::from(usual_tests) * LEAST_PERCENT_OF_TESTS
}

/// Added up over the logs that were published apart.
fn suite_in(run: &Run, key: SuiteKey) -> Option<SuiteRun> {
    run.executed.iter().filter_map(|executed| executed.suite(key).copied()).reduce(|mut sum, part| {
        sum.tests = sum.tests.saturating_add(part.tests);
        sum.failed = sum.failed.saturating_add(part.failed);
        sum.cut_short = sum.cut_short.saturating_add(part.cut_short);
        sum
    })
}
