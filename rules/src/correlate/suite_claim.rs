//! Which suite a failed test belongs to, which tells it from other suites' tests of that name.

use serde::{Deserialize, Serialize};

use crate::Id;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SuiteClaim {
    #[default]
    Unknown,
    /// The program that is running in this stream names it when it ends.
    Awaited(Id),
    Named(String, NamedIn),
}

/// Each of these may spell one suite in its own way, such as a package with or without its module.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NamedIn {
    Log,
    Summary,
    Report,
}

impl SuiteClaim {
    pub fn of_log(suite: Option<&str>) -> SuiteClaim {
        suite.map_or(SuiteClaim::Unknown, |name| SuiteClaim::Named(name.to_owned(), NamedIn::Log))
    }

    pub fn name(&self) -> Option<&str> {
        if let SuiteClaim::Named(name, _) = self { Some(name) } else { None }
    }

    /// Whether a test of the same name that comes with `other` in `stream` is the same test.
    pub fn admits(&self, other: &SuiteClaim, stream: Id) -> bool {
        use SuiteClaim::{Awaited, Named, Unknown};
        match (self, other) {
            (Unknown, _) | (_, Unknown) => true,
            (Awaited(own), _) => *own == stream,
            (Named(..), Awaited(_)) => false,
            (Named(own, own_place), Named(other, other_place)) => {
                own == other || (own_place != other_place && one_ends_the_other(own, other))
            }
        }
    }

    /// Takes what `other` adds to this.
    pub fn learn(&mut self, other: SuiteClaim) {
        let adds = match (&*self, &other) {
            (SuiteClaim::Named(own, _), SuiteClaim::Named(other, _)) => other.len() > own.len(),
            (SuiteClaim::Named(..), _) | (_, SuiteClaim::Unknown) => false,
            _ => true,
        };
        if adds {
            *self = other;
        }
    }
}

/// Whether the words of one name are the last words of the other.
pub(super) fn one_ends_the_other(left: &str, right: &str) -> bool {
    fn words_backwards(name: &str) -> impl Iterator<Item = &str> {
        name.rsplit(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty())
    }
    words_backwards(left).zip(words_backwards(right)).all(|(left, right)| left == right)
}
