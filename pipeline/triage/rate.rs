//! A share of runs, with how sure it is.

use serde::Serialize;

/// Of the normal distribution, for 95%. The same as in figures.js.
const QUANTILE: f64 = 1.96;

/// With Wilson's interval, which unlike the usual one holds for a few runs and for a share of 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// `None` if there were no runs.
    pub fn new(part: usize, whole: usize) -> Option<Rate> {
        let (runs, square) = ((whole > 0).then_some(whole as f64)?, QUANTILE * QUANTILE);
        let share = part as f64 / runs;
        let middle = (part as f64 + square / 2.0) / (runs + square);
        let radius = QUANTILE * (runs * share * (1.0 - share) + square / 4.0).sqrt() / (runs + square);
        let [value, low, high] =
            [share, middle - radius, middle + radius].map(|share| (share.abs() * 1e4).round() / 1e4);
        Some(Rate { value, low, high })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_runs_give_a_wide_interval_that_stays_between_0_and_1() {
        let bounds = [(0, 10), (1, 1), (5, 10), (500, 1000)].map(|(part, whole)| Rate::new(part, whole).unwrap());
        let expected = [(0.0, 0.2775), (0.2065, 1.0), (0.2366, 0.7634), (0.4691, 0.5309)];
        assert_eq!(bounds.map(|rate| (rate.low, rate.high)), expected);
        assert_eq!(Rate::new(0, 0), None);
    }
}
