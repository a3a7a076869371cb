//! Puts one job's runs in order, although some have no log time.
//!
//! A passing log often has no time at all. Putting such runs first would make every flake look persistent, and putting
//! them where they were published would make the failures of a backfill look gone. So each follows the run before it
//! by number, or by publication where the names are no numbers.

use jiff::Timestamp;

use super::runs::Run;

pub fn sort(runs: &mut [Run<'_>]) {
    let is_numbered = runs.windows(2).all(|pair| without_numbers(&pair[0]).eq(without_numbers(&pair[1])));
    runs.sort_by(|left, right| {
        let published = |run: &Run| run.published.filter(|_| !is_numbered);
        // `run-9` comes before `run-10`.
        let by_number = || alphanumeric_sort::compare_str(left.name.unwrap_or(""), right.name.unwrap_or(""));
        let by_key = || (left.name, left.cluster).cmp(&(right.name, right.cluster));
        published(left).cmp(&published(right)).then_with(by_number).then_with(by_key)
    });
    let mut latest = None;
    let mut timed: Vec<(Option<Timestamp>, Run)> = Vec::with_capacity(runs.len());
    for run in runs.iter_mut() {
        latest = run.time.or(latest);
        timed.push((latest, std::mem::take(run)));
    }
    timed.sort_by_key(|(time, _)| *time);

    // A run that was published after a later one ran is shown at its neighbour's time.
    let mut next: Option<Timestamp> = None;
    for (place, (before, mut run)) in runs.iter_mut().zip(timed).rev() {
        if run.time.is_some() {
            next = run.time;
        } else if next.is_some_and(|next| run.published.is_none_or(|published| published > next)) {
            run.time = before.or(next);
        } else {
            run.time = run.published.max(before);
        }
        *place = run;
    }
}

fn without_numbers<'a>(run: &Run<'a>) -> impl Iterator<Item = &'a str> {
    run.name.unwrap_or("").split(|letter: char| letter.is_ascii_digit()).filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::samples::hour;
    use super::*;

    /// Each run as its name, the hour of its log and the hour of its publication.
    fn sorted(runs: &[(&'static str, Option<u64>, u64)]) -> Vec<(&'static str, Timestamp)> {
        let run = |&(name, logged, published): &(&'static str, Option<u64>, u64)| Run {
            name: Some(name),
            time: logged.map(hour),
            published: Some(hour(published)),
            ..Run::default()
        };
        let mut runs: Vec<Run> = runs.iter().map(run).collect();
        sort(&mut runs);
        runs.iter().map(|run| (run.name.unwrap(), run.time.unwrap())).collect()
    }

    #[test]
    fn log_time_comes_before_the_name() {
        let runs = sorted(&[("1", Some(50), 0), ("10", Some(9), 0), ("9", Some(9), 0)]);
        assert_eq!(runs, [("9", hour(9)), ("10", hour(9)), ("1", hour(50))]);
    }

    #[test]
    fn in_a_backfill_a_run_with_no_time_follows_the_one_numbered_before_it() {
        let runs =
            sorted(&[("10", Some(10), 90), ("11", None, 91), ("7", None, 92), ("8", Some(8), 93), ("9", None, 94)]);
        assert_eq!(runs, [("7", hour(8)), ("8", hour(8)), ("9", hour(8)), ("10", hour(10)), ("11", hour(91))]);
    }

    #[test]
    fn runs_named_after_commits_are_in_the_order_of_publication() {
        let runs = sorted(&[("0a1b2c3", None, 3), ("4d5e6f7", Some(1), 2), ("f00ba12", None, 0), ("9c0ffee", None, 4)]);
        assert_eq!(runs, [("f00ba12", hour(0)), ("4d5e6f7", hour(1)), ("0a1b2c3", hour(3)), ("9c0ffee", hour(4))]);
    }
}
