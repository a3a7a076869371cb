//! What flakewatch publishes: alert events and run results.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use flakewatch_parsers::{LABEL_NAMES, ORIGIN_CI, OwnedLabels, Position};
use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Executed, Spread};

pub type Fields = BTreeMap<String, String>;

/// An opaque identifier, written as 16 hex digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u64);

/// One problem, in one revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alert {
    /// The version of this format: 1.
    pub schema: u32,
    /// The same for every revision of one problem. It is the Kafka key.
    pub id: Id,
    /// Rises with every change, and may skip.
    pub revision: u64,
    pub status: Status,
    pub rule: String,
    pub severity: Severity,
    /// The cause is known to be transient.
    pub retry: bool,
    /// Its container's lines are scattered over partitions, so it shows only what one record does.
    #[serde(default)]
    pub incomplete: bool,
    pub summary: String,
    pub fields: Fields,
    /// The failed test's name.
    pub test: Option<String>,
    /// The package, class or suite of the test, or the suite that failed as a whole.
    #[serde(default)]
    pub suite: Option<String>,
    pub outcome: Option<Outcome>,
    /// How often the test was tried.
    pub attempts: Option<u32>,
    /// Where its log can be read.
    #[serde(default)]
    pub url: Option<String>,
    /// Equal for the same failure in other runs, pods and namespaces.
    pub fingerprint: Id,
    /// Matching lines or blocks.
    pub count: u64,
    #[serde(serialize_with = "milliseconds")]
    #[schemars(with = "Option<String>")]
    pub first_seen: Option<Timestamp>,
    #[serde(serialize_with = "milliseconds")]
    #[schemars(with = "Option<String>")]
    pub last_seen: Option<Timestamp>,
    pub source: Source,
    /// Where its other matches came from.
    #[serde(default)]
    pub spread: Spread,
    /// Some lines before, then the matching line or block, with secrets removed.
    pub evidence: Vec<String>,
    /// The root cause, on firm grounds.
    pub caused_by: Option<Id>,
    /// Suspects that are only near in time.
    pub related: Vec<Id>,
    pub superseded_by: Option<Id>,
    pub advice: Option<String>,
    pub links: Vec<String>,
    /// A mute keeps this alert from Alertmanager.
    #[serde(default)]
    pub muted: bool,
    #[serde(default)]
    pub mute_reason: Option<String>,
    /// The tracker URL of the known issue that this is.
    #[serde(default)]
    pub known_issue: Option<String>,
    #[serde(default)]
    pub owner: Option<String>,
    /// The day or time, in UTC, at which the known issue was marked as fixed.
    #[serde(default)]
    pub fixed: Option<String>,
    /// The known issue was marked as fixed before this was seen.
    #[serde(default)]
    pub regression: bool,
}

impl Alert {
    pub fn is_firing_error(&self) -> bool {
        self.status == Status::Firing && self.severity == Severity::Error
    }

    /// This alert as it is before the configuration's policy is applied.
    pub(crate) fn without_policy(self) -> Alert {
        Alert {
            url: None,
            muted: false,
            mute_reason: None,
            known_issue: None,
            owner: None,
            fixed: None,
            regression: false,
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Routine in a healthy cluster.
    Info,
    /// A likely cause, worth a look.
    Warning,
    /// Something failed. A passing run has none.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Firing,
    /// A clearing line was seen, or the test did not fail in the end.
    Resolved,
    /// Quiet for the rule's period.
    Expired,
    /// A more specific alert covers the same text.
    Superseded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    /// It failed, then passed.
    Flaked,
    /// It failed, and was skipped when tried again.
    Skipped,
}

/// Where an alert's evidence came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(default)]
pub struct Source {
    #[serde(flatten)]
    pub labels: OwnedLabels,
    pub file: Option<String>,
    /// From 1.
    pub line: Option<u64>,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub offset: Option<u64>,
}

impl Source {
    /// The names that [`Source::get`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        LABEL_NAMES.iter().copied().chain(["file", "topic"])
    }

    /// In the order of [`Source::names`].
    pub(crate) fn values(&self) -> impl Iterator<Item = Option<&str>> {
        self.labels.values().chain([&self.file, &self.topic]).map(Option::as_deref)
    }

    pub fn has_name(name: &str) -> bool {
        Source::names().any(|known| known == name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        match name {
            "file" => self.file.as_deref(),
            "topic" => self.topic.as_deref(),
            label => self.labels.get(label).map(String::as_str),
        }
    }

    /// Whether it is a CI system's pod or a test suite. Sources that release 1 stored have no `origin`.
    pub fn is_ci(&self) -> bool {
        self.labels.origin.as_ref().map_or(self.labels.run.is_some(), |origin| origin == ORIGIN_CI)
    }

    /// Most of a stream's events differ only in their place, and then nothing is allocated.
    pub(crate) fn copy_from(&mut self, other: &Source) {
        if self.values().eq(other.values()) {
            (self.line, self.partition, self.offset) = (other.line, other.partition, other.offset);
        } else {
            *self = other.clone();
        }
    }

    pub(crate) fn position(&self) -> Position {
        let offset = self.offset.unwrap_or_default();
        self.line.map_or(Position::in_partition(offset), |line| Position::in_file(offset, line))
    }

    /// The same file or partition, at `position`.
    pub(crate) fn at(self, position: Position) -> Source {
        Source { line: position.line.map(u64::from), offset: self.offset.and(Some(position.offset)), ..self }
    }

    /// Whether each named value fits its glob.
    pub(crate) fn fits(&self, globs: &BTreeMap<String, String>) -> bool {
        globs.iter().all(|(name, glob)| self.get(name).is_some_and(|value| crate::Wildcards::new(glob).matches(value)))
    }

    pub(crate) fn bytes(&self) -> usize {
        let values = self.labels.iter().map(|(_, value)| value).chain(&self.file).chain(&self.topic);
        size_of::<Source>() + values.map(|value| value.len() + 16).sum::<usize>()
    }
}

/// How one CI run went, so far. A run with several suites gets a revision for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// The version of this format: 1.
    pub schema: u32,
    /// The same for every revision of one run, or with `scan --publish`, of one run's `paths`. It is the Kafka key.
    pub id: Id,
    pub revision: u64,
    /// The job's own result, or else the worst of its steps' and suites'.
    pub result: RunResult,
    /// Names the job, the run and the pull request.
    pub source: Source,
    #[serde(serialize_with = "milliseconds")]
    #[schemars(with = "Option<String>")]
    pub started: Option<Timestamp>,
    #[serde(serialize_with = "milliseconds")]
    #[schemars(with = "Option<String>")]
    pub ended: Option<Timestamp>,
    /// Tests, as the suites counted them.
    pub passed: u32,
    pub failed: u32,
    pub flaked: u32,
    pub skipped: u32,
    /// Failures that a suite counted and its log does not show.
    pub unseen_failures: u32,
    /// The rules of the run's errors and flakes.
    pub rules: Vec<String>,
    /// Absent from the records of earlier releases.
    #[serde(default)]
    pub executed: Option<Arc<Executed>>,
    /// When `scan --publish` sent it.
    #[serde(default, serialize_with = "milliseconds")]
    #[schemars(with = "Option<String>")]
    pub published: Option<Timestamp>,
    /// The files and folders that `scan --publish` read. It replaces what was published earlier from them for this run.
    /// An empty path stands for all.
    #[serde(default)]
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunResult {
    /// Its logs show neither a failure nor a sign of success.
    Unknown,
    Passed,
    /// A suite started and printed no result.
    Abandoned,
    Failed,
}

/// Always three decimals, so that times sort as text.
fn milliseconds<S: Serializer>(time: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| format!("{time:.3}")).serialize(serializer)
}

/// Prints an enum as it is written in JSON.
macro_rules! display_in_lower_case {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&format!("{self:?}").to_ascii_lowercase())
            }
        }
    )*};
}
display_in_lower_case!(Severity, Status, Outcome, RunResult);

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        let text = String::deserialize(deserializer)?;
        u64::from_str_radix(&text, 16).map(Id).map_err(|_| {
            serde::de::Error::custom(format!("`{text}` is not 16 hex digits, such as \"5b1e0c7a90d3f412\""))
        })
    }
}

impl JsonSchema for Id {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9a-f]{16,}$"})
    }
}
