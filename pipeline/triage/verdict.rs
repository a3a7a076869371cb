//! The rule that tells a flake from a break. docs/triage.md states it for users.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::runs::Run;

/// A frequent flake hits three runs in a row by chance, so its streak must be longer.
const PERSISTENT_RUNS: RangeInclusive<usize> = 3..=6;
const CHANCE_OF_STREAK: f64 = 0.01;
const GONE_RUNS: usize = 10;
const NEW_RUNS: usize = 5;

/// In order of urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Persistent,
    New,
    Flaky,
    /// A warning that passing runs have too.
    Routine,
    Gone,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_ascii_lowercase())
    }
}

/// What one run says of a failure or a test. Of several marks for a run, the last of these stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    NotReached,
    Clear,
    Warned,
    /// It failed, and did not when it was tried again.
    Flaked,
    Failed,
}

impl Mark {
    pub fn is_hit(self) -> bool {
        self > Mark::Clear
    }

    /// As text reports draw it, and as the page reads it.
    pub fn symbol(self) -> char {
        match self {
            Mark::NotReached => '-',
            Mark::Clear => '.',
            Mark::Warned | Mark::Failed => 'x',
            Mark::Flaked => 'f',
        }
    }
}

/// The positions are among the runs that were judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// For a break, the first run of the streak.
    pub since: Option<usize>,
    /// For a break, the last run before the streak that reached the test.
    pub last_good: Option<usize>,
}

/// Judges one job's `runs`, oldest first, by their `marks`.
pub fn judge(runs: &[Run], marks: &[Mark]) -> Judgement {
    let plain = |verdict| Judgement { verdict, since: None, last_good: None };
    let telling: Vec<usize> = (0..marks.len()).filter(|&at| marks[at] != Mark::NotReached).collect();
    // These count among the telling runs alone.
    let hits: Vec<usize> = (0..telling.len()).filter(|&nth| marks[telling[nth]].is_hit()).collect();
    let (Some(&first), Some(&last)) = (hits.first(), hits.last()) else { return plain(Verdict::Gone) };

    let longest_pause = hits.windows(2).map(|pair| pair[1] - pair[0] - 1).max().unwrap_or(0);
    if telling.len() - 1 - last >= GONE_RUNS.max(2 * longest_pause) {
        return plain(Verdict::Gone);
    }
    let latest_hits = || hits.iter().rev().take(*PERSISTENT_RUNS.start()).map(|&nth| telling[nth]);
    let is_harmless = latest_hits().all(|at| marks[at] == Mark::Warned) && latest_hits().any(|at| runs[at].is_clean());

    let streak_start = telling.iter().rposition(|&at| matches!(marks[at], Mark::Clear | Mark::Flaked));
    let (earlier, streak) = telling.split_at(streak_start.map_or(0, |nth| nth + 1));
    // One broken pull request, pushed three times, has not broken the job.
    let changes = streak.iter().map(|&at| runs[at].pull_request.ok_or(at)).collect::<BTreeSet<_>>().len();
    let earlier_rate = (hits.len() - streak.len()) as f64 / earlier.len().max(1) as f64;
    let is_unlikely = earlier_rate.powf(changes as f64) < CHANCE_OF_STREAK;
    let is_streak = changes >= *if is_unlikely { PERSISTENT_RUNS.start() } else { PERSISTENT_RUNS.end() };
    let is_young = hits.len() == 1 || telling.len() - first <= NEW_RUNS;

    if is_streak && !is_harmless {
        Judgement { verdict: Verdict::Persistent, since: streak.first().copied(), last_good: earlier.last().copied() }
    } else if is_young && !is_streak && !marks.contains(&Mark::Flaked) {
        plain(Verdict::New)
    } else {
        plain(if is_harmless { Verdict::Routine } else { Verdict::Flaky })
    }
}

/// One verdict from those of several jobs.
pub fn overall(verdicts: impl Iterator<Item = Verdict> + Clone) -> Option<Verdict> {
    let (first, last) = (verdicts.clone().min()?, verdicts.clone().max()?);
    let has = |wanted| verdicts.clone().any(|verdict| verdict == wanted);
    Some(if first == Verdict::Persistent || first == last {
        first
    } else if has(Verdict::Routine) && !has(Verdict::Flaky) {
        Verdict::Routine
    } else {
        Verdict::Flaky
    })
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::RunResult;

    use super::Verdict::{Flaky, Gone, New, Persistent, Routine};
    use super::*;

    /// Each mark by its symbol. A digit is a failure in that pull request, and `w` and `W` are warnings in a run that
    /// passed and in one that failed.
    fn judgement(story: &str) -> Judgement {
        let run = |(at, symbol): (usize, char)| Run {
            result: Some(if ".wf".contains(symbol) { RunResult::Passed } else { RunResult::Failed }),
            pull_request: symbol.is_ascii_digit().then(|| &story[at..=at]),
            ..Run::default()
        };
        let mark = |symbol| match symbol {
            '-' => Mark::NotReached,
            '.' => Mark::Clear,
            'w' | 'W' => Mark::Warned,
            'f' => Mark::Flaked,
            _ => Mark::Failed,
        };
        judge(&story.char_indices().map(run).collect::<Vec<_>>(), &story.chars().map(mark).collect::<Vec<_>>())
    }

    fn verdict(story: &str) -> Verdict {
        judgement(story).verdict
    }

    #[test]
    fn each_verdict_starts_at_its_stated_bound() {
        assert_eq!(judgement("x.....xxx"), Judgement { verdict: Persistent, since: Some(6), last_good: Some(5) });
        for (story, verdict) in [
            ("x.....xx", Flaky),
            ("...xxxxx.", Flaky),
            ("....x..xx", New),
            ("....x...xx", Flaky),
            ("x.........", New),
            ("x..........", Gone),
            ("xx.........", Flaky),
            ("xx..........", Gone),
        ] {
            assert_eq!(judgement(story), Judgement { verdict, since: None, last_good: None }, "{story}");
        }
    }

    #[test]
    fn a_frequent_flake_needs_a_longer_streak() {
        let verdicts = ["x...x...xxx", "x...x...xxxx", "xxxx.xxxxx", "xxxx.xxxxxx"].map(verdict);
        assert_eq!(verdicts, [Flaky, Persistent, Flaky, Persistent]);
    }

    #[test]
    fn a_rare_flake_must_stay_away_for_longer_to_be_gone() {
        let after = |quiet| verdict(&format!("x{}x{}", ".".repeat(8), ".".repeat(quiet)));
        assert_eq!([after(15), after(16)], [Flaky, Gone]);
    }

    #[test]
    fn a_run_that_did_not_reach_the_test_neither_breaks_a_streak_nor_clears_a_failure() {
        assert_eq!(judgement("..-x-xx-"), Judgement { verdict: Persistent, since: Some(3), last_good: Some(1) });
        assert_eq!(verdict("xx------------"), New);
    }

    #[test]
    fn a_test_that_passes_on_a_retry_is_flaky_from_the_first_time_and_never_broken() {
        assert_eq!(["...f", "..ffffffff", "f.........."].map(verdict), [Flaky, Flaky, Gone]);
    }

    #[test]
    fn a_warning_is_broken_only_if_its_runs_fail() {
        let verdicts = ["..wwwwww", "wWW", "..w..w..w.", "...w", "wwWWW", "w.........."].map(verdict);
        assert_eq!(verdicts, [Routine, Routine, Routine, New, Persistent, Gone]);
    }

    #[test]
    fn one_pull_request_cannot_make_a_failure_persistent() {
        assert_eq!(["..1112", "..1213"].map(verdict), [New, Persistent]);
    }

    #[test]
    fn jobs_that_disagree_are_flaky_unless_one_is_broken() {
        let jobs = [&[Gone, Persistent][..], &[New, New], &[New, Gone], &[Gone], &[New, Routine], &[]];
        let verdicts = jobs.map(|verdicts| overall(verdicts.iter().copied()));
        assert_eq!(verdicts, [Some(Persistent), Some(New), Some(Flaky), Some(Gone), Some(Routine), None]);
    }
}
