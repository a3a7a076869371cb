//! The keys of a rule file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use flakewatch_parsers::{BlockKind, Level};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::sign::SignKind;
use crate::{Fields, Severity, Status};

/// A failure signature.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "flakewatch rule")]
pub struct RuleSpec {
    /// `family.name`, in lower case, digits and dashes.
    pub id: String,
    pub severity: Severity,
    /// One line. `{field}` inserts a field; `{field|text}` inserts `text` when the field is absent.
    pub summary: String,
    /// The first matcher that fits gives the fields. Only a rule with `retried` or `novel` has none.
    #[serde(default, rename = "match")]
    pub(crate) matchers: Vec<MatcherEntry>,
    /// What the failure usually means, and what to look at next.
    pub advice: Option<String>,
    #[serde(default)]
    pub links: Vec<String>,
    /// The cause is known to be transient.
    #[serde(default)]
    pub retry: bool,
    /// A match is no alert of its own, but a sign of how far the job has come or that something failed.
    pub(crate) sign: Option<SignKind>,
    /// A line that holds one of these patterns does not match.
    #[serde(default)]
    pub(crate) unless: Vec<String>,
    /// Also match echoed commands and tests' names, which normally only quote a failure.
    #[serde(default)]
    pub(crate) in_commands: bool,
    /// Patterns that only add fields.
    #[serde(default)]
    pub(crate) extract: Vec<String>,
    /// Conditions on fields. All must hold.
    #[serde(default, rename = "where")]
    pub(crate) conditions: Vec<String>,
    /// Constant fields.
    #[serde(default)]
    pub(crate) fields: Fields,
    #[serde(default)]
    pub(crate) lowercase: Vec<String>,
    /// Only sources whose values fit. `*` is a wildcard.
    #[serde(default)]
    pub(crate) source: BTreeMap<String, String>,
    /// Rules that lose to this one on the same text.
    #[serde(default)]
    pub(crate) supersedes: Vec<String>,
    #[serde(default)]
    pub(crate) rank: Rank,
    /// The match ends the run, so it does not wait for the running test's verdict.
    #[serde(default)]
    pub(crate) immediate: bool,
    /// Its `level` matchers leave a line to any other rule that matches it and is at least as severe.
    #[serde(default)]
    pub(crate) yields: bool,
    /// The line ends its process, so it is about the pod that printed it.
    #[serde(default)]
    pub(crate) exits: bool,
    /// It is a failure of the whole cluster, so matches from several namespaces may be one alert.
    #[serde(default)]
    pub(crate) cluster_wide: bool,
    /// Matches with equal values are one alert. The default is the fields in the summary.
    pub(crate) group_by: Option<Vec<String>>,
    /// The fields that tell one failure from another in its fingerprint. The default is `group_by`.
    pub(crate) fingerprint_by: Option<Vec<String>>,
    /// Fields to count in `flakewatch_field_matches_total`.
    #[serde(default)]
    pub metric_labels: Vec<String>,
    /// How long the alert stays firing with no new match. The default is an hour.
    pub(crate) expires_after: Option<Span>,
    /// Matchers that resolve the alert.
    #[serde(default)]
    pub(crate) clear: Vec<MatcherEntry>,
    pub(crate) rate: Option<Rate>,
    pub(crate) stuck: Option<Stuck>,
    /// A match, then one of `then`.
    pub(crate) sequence: Option<FollowUp>,
    /// A match, and none of `then` in time.
    pub(crate) absent: Option<FollowUp>,
    pub(crate) retried: Option<Retried>,
    pub(crate) novel: Option<Novel>,
    #[serde(default)]
    pub(crate) explains: Vec<Explains>,
    #[serde(default)]
    pub(crate) examples: Examples,
}

/// Changes to a rule, made in the configuration.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    severity: Option<Severity>,
    retry: Option<bool>,
    summary: Option<String>,
    advice: Option<String>,
    links: Option<Vec<String>>,
    /// Added to the rule's own.
    unless: Vec<String>,
    source: Option<BTreeMap<String, String>>,
    group_by: Option<Vec<String>>,
    metric_labels: Option<Vec<String>>,
    expires_after: Option<Span>,
    rate: Option<Rate>,
    stuck: Option<Stuck>,
    retried: Option<Retried>,
    novel: Option<Novel>,
    cluster_wide: Option<bool>,
}

impl Adjustment {
    pub(crate) fn apply(self, rule: &mut RuleSpec) {
        fn replace<T>(old: &mut T, new: Option<T>) {
            new.into_iter().for_each(|new| *old = new);
        }
        if self.retry.is_some() {
            rule.matchers.iter_mut().for_each(|matcher| matcher.0.retry = None);
        }
        // A new summary must not regroup the rule's alerts.
        rule.group_by = self.group_by.or(rule.group_by.take()).or_else(|| Some(super::template::fields(&rule.summary)));
        replace(&mut rule.severity, self.severity);
        replace(&mut rule.retry, self.retry);
        replace(&mut rule.summary, self.summary);
        replace(&mut rule.advice, self.advice.map(Some));
        replace(&mut rule.links, self.links);
        replace(&mut rule.source, self.source);
        replace(&mut rule.metric_labels, self.metric_labels);
        replace(&mut rule.expires_after, self.expires_after.map(Some));
        replace(&mut rule.rate, self.rate.map(Some));
        replace(&mut rule.stuck, self.stuck.map(Some));
        replace(&mut rule.retried, self.retried.map(Some));
        replace(&mut rule.novel, self.novel.map(Some));
        replace(&mut rule.cluster_wide, self.cluster_wide);
        rule.unless.extend(self.unless);
    }
}

/// Which rule names a failed test whose message fits several: the earlier here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rank {
    #[default]
    Cause,
    Symptom,
    Fallback,
}

/// A pattern, or a [`MatcherSpec`].
#[derive(Clone, Debug)]
pub(crate) struct MatcherEntry(pub MatcherSpec);

/// One of `pattern`, `regex`, `block` and `level`, with its own conditions.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MatcherSpec {
    pub pattern: Option<String>,
    pub regex: Option<String>,
    pub block: Option<BlockSpec>,
    /// Only lines logged at one of these levels. It gives the field `message`, and may go with `pattern` or `regex`.
    pub level: OneOrMany<Level>,
    pub unless: Vec<String>,
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    pub fields: Fields,
    pub retry: Option<bool>,
    /// The cause is transient only while the job's own script has not started.
    pub before_script: bool,
    pub sign: Option<SignKind>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BlockSpec {
    pub kind: OneOrMany<BlockKind>,
    /// Patterns, of which one must be in the block's message.
    #[serde(default)]
    pub message: OneOrMany<String>,
    /// Texts, of which one must be in a function or file of the crashing goroutine.
    #[serde(default)]
    pub frames: OneOrMany<String>,
}

/// This many matches, or distinct values of a field, within a time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rate {
    pub count: u64,
    pub within: Span,
    pub distinct: Option<String>,
}

/// A state seen again and again, with nothing clearing it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stuck {
    #[serde(rename = "for")]
    pub duration: Span,
    /// The longest pause between sightings. The default is `for`.
    pub gap: Option<Span>,
}

/// One object that fails at every retry.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Retried {
    /// The rule whose matches are the failures.
    pub of: String,
    /// The fields that name an object.
    pub per: Vec<String>,
    #[serde(rename = "for")]
    pub duration: Span,
    /// The longest pause between retries.
    pub gap: Span,
}

/// A `message` that a workload repeats and had not logged before.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Novel {
    /// The rule whose matches are judged.
    pub of: String,
    /// How long the workload must have been seen.
    pub after: Span,
    /// How many matches must come `within` this time of the first.
    pub count: u64,
    pub within: Span,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FollowUp {
    pub then: Vec<MatcherEntry>,
    pub within: Span,
}

/// Rules that this one can cause.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Explains {
    pub rules: OneOrMany<String>,
    /// Fields, of which one must be equal for the link to be firm.
    #[serde(default)]
    pub on: OneOrMany<String>,
    /// The default is 10 minutes.
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Examples {
    /// Logs that must give a live alert of this rule.
    #[serde(rename = "match")]
    pub matching: Vec<ExampleEntry>,
    /// Near misses that must not.
    pub no_match: Vec<ExampleEntry>,
}

/// A log, or an [`Example`].
#[derive(Clone, Debug)]
pub(crate) struct ExampleEntry(pub Example);

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub log: String,
    #[serde(default)]
    pub fields: Fields,
    pub status: Option<Status>,
    pub severity: Option<Severity>,
    pub retry: Option<bool>,
}

/// Lets `$entry` be written as a string or as the map `$full`. An untagged enum would lose the error and its place.
macro_rules! string_or_map {
    ($entry:ident, $full:ident, $expected:literal, $from_string:expr) => {
        impl<'de> Deserialize<'de> for $entry {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Either;
                impl<'de> Visitor<'de> for Either {
                    type Value = $full;
                    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                        formatter.write_str($expected)
                    }
                    fn visit_str<E>(self, text: &str) -> Result<$full, E> {
                        Ok($from_string(text.to_owned()))
                    }
                    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<$full, A::Error> {
                        $full::deserialize(MapAccessDeserializer::new(map))
                    }
                }
                deserializer.deserialize_any(Either).map($entry)
            }
        }

        impl JsonSchema for $entry {
            fn schema_name() -> Cow<'static, str> {
                stringify!($entry).into()
            }
            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<$full>()]})
            }
        }
    };
}
string_or_map!(MatcherEntry, MatcherSpec, "a pattern in quotes, or a map with `pattern`, `regex` or `block`", |text| {
    MatcherSpec { pattern: Some(text), ..MatcherSpec::default() }
});
string_or_map!(ExampleEntry, Example, "a log, or a map with `log`", |log| Example { log, ..Example::default() });

/// A list that may be written as its only item.
#[derive(Clone, Debug)]
pub(crate) struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        OneOrMany(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(std::marker::PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = Vec<T>;
            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a name or a list of names")
            }
            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(serde::de::value::StrDeserializer::<E>::new(text))?])
            }
            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(Either(std::marker::PhantomData)).map(OneOrMany)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()]})
    }
}

/// A length of time, written as Go writes it (`90s`, `1h30m`) or in days (`7d`).
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Span {
    pub ms: i64,
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Span, String> {
        const CENTURY_MS: f64 = 100.0 * 365.0 * 86_400_000.0;
        match super::pattern::duration(text) {
            Ok(("", ms)) if ms < CENTURY_MS => Ok(Span { ms: ms as i64 }),
            _ => Err(format!("`{text}` is not a duration such as 90s, 15m, 1h30m or 7d")),
        }
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Span, String> {
        text.parse()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
        let (size, unit) = units.into_iter().find(|(size, _)| self.ms % size == 0).unwrap_or((1, "ms"));
        write!(formatter, "{}{unit}", self.ms / size)
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": r"^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$"})
    }
}
