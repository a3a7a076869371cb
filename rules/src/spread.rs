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
        for name in Source::names() {
            if !self.0.contains_key(name) && !other.0.contains_key(name) && sample.get(name) == other_sample.get(name) {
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

fn common_start<'a>(values: &BTreeSet<&'a str>) -> &'a str {
    let shared = |left: &'a str, right: &'a str| {
        let length = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count();
        &left[..left.floor_char_boundary(length)]
    };
    values.iter().map(|value| value.trim_end_matches('*')).reduce(shared).unwrap_or_default()
}
