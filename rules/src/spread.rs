//! The sources that one alert covers, so that a mute of some of them does not hide the rest.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Source;

const MAX_VALUES: usize = 8;

/// For each name of a source whose value differs among an alert's matches, the values. An empty one stands for none.
/// More than 8 are given as their common start and `*`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread(BTreeMap<String, BTreeSet<String>>);

impl Spread {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values of `name` among the matches of which `sample` is one.
    pub fn values<'a>(&'a self, name: &str, sample: &'a Source) -> Vec<&'a str> {
        match self.0.get(name) {
            Some(values) => values.iter().map(String::as_str).collect(),
            None => vec![sample.get(name).unwrap_or_default()],
        }
    }

    /// Each spread comes with a sample of its matches.
    pub(crate) fn merge(&mut self, sample: &Source, other: &Spread, other_sample: &Source) {
        for (name, (own, others)) in Source::names().zip(sample.values().zip(other_sample.values())) {
            let is_covered = match self.0.get(name) {
                Some(values) => covers(values, others.unwrap_or_default()),
                None => own == others,
            };
            if is_covered && !other.0.contains_key(name) {
                continue;
            }
            let all: BTreeSet<&str> =
                self.values(name, sample).into_iter().chain(other.values(name, other_sample)).collect();
            let values = if all.len() > MAX_VALUES || all.iter().any(|value| value.ends_with('*')) {
                BTreeSet::from([format!("{}*", common_start(&all))])
            } else {
                all.into_iter().map(str::to_owned).collect()
            };
            self.0.insert(name.to_owned(), values);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.values().map(|values| 600 + values.iter().map(String::len).sum::<usize>()).sum()
    }
}

/// Whether adding `value` would leave `values` as they are.
fn covers(values: &BTreeSet<String>, value: &str) -> bool {
    match values.first().and_then(|first| first.strip_suffix('*')) {
        Some(start) => value.starts_with(start),
        None => values.contains(value),
    }
}

fn common_start<'a>(values: &BTreeSet<&'a str>) -> &'a str {
    let shared = |left: &'a str, right: &'a str| {
        let length = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
        &left[..left.floor_char_boundary(length)]
    };
    values.iter().map(|value| value.trim_end_matches('*')).reduce(shared).unwrap_or_default()
}
