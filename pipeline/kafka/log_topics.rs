//! Which topics hold logs: those that are named, and those that a glob fits just now.
//!
//! librdkafka can subscribe to a regex, but could not leave out the topics of other flakewatch groups. Alerts quote the
//! lines that they matched, so two groups that read each other's would never fall silent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use flakewatch_rules::Wildcards;
use rdkafka::consumer::{BaseConsumer, Consumer};

use super::client::Context;
use super::cluster::{self, Partition};
use super::topics::{self, Topics};
use super::trouble::Failure;

pub struct LogTopics {
    names: Vec<String>,
    globs: Vec<String>,
    own: Vec<String>,
}

/// What the brokers have of the log topics.
#[derive(Clone, Default)]
pub struct Found {
    /// The number of each topic's partitions.
    pub topics: BTreeMap<String, usize>,
    /// Names that no topic has.
    pub missing: Vec<String>,
    /// Globs that fit no topic.
    pub unmatched: Vec<String>,
    /// Topics that a glob fits, and that look like another flakewatch's.
    pub left_out: Vec<String>,
}

impl Found {
    pub fn partitions(&self) -> Vec<Partition> {
        self.topics.iter().flat_map(|(topic, count)| Partition::all(topic, *count)).collect()
    }

    /// With the missing ones, so that librdkafka takes them up when they are back.
    pub fn subscription(&self) -> BTreeSet<String> {
        self.topics.keys().chain(&self.missing).cloned().collect()
    }

    pub fn require_named(&self, brokers: &str) -> Result<()> {
        let topic = self.missing.first().map_or("", String::as_str);
        ensure!(topic.is_empty(), "the log topic {topic} does not exist at {brokers}; create it, or check its name");
        Ok(())
    }
}

impl LogTopics {
    pub fn new(wanted: &[String], own: &Topics) -> Result<LogTopics> {
        let own: Vec<String> = own.all().map(|topic| topic.name.clone()).into();
        for name in wanted {
            topics::check_pattern(name)?;
            ensure!(!own.contains(name), "flakewatch writes topic {name}, so it cannot also be a log topic");
        }
        let (globs, names) = wanted.iter().cloned().partition(|name| name.contains('*'));
        Ok(LogTopics { names, globs, own })
    }

    pub fn find(&self, consumer: &BaseConsumer<Context>) -> Result<Found> {
        let mut found = Found::default();
        if !self.globs.is_empty() {
            let metadata = consumer.fetch_metadata(None, cluster::REQUEST_TIMEOUT).map_err(Failure::from)?;
            let listed = metadata.topics().iter().filter(|topic| !topic.partitions().is_empty());
            found = self.among(&listed.map(|topic| (topic.name(), topic.partitions().len())).collect());
        }
        // A list leaves out what this user may not see, and asking by name tells that from what is not there.
        for name in &self.names {
            match cluster::partition_count(consumer, name)? {
                Some(count) => drop(found.topics.insert(name.clone(), count)),
                None => found.missing.push(name.clone()),
            }
        }
        Ok(found)
    }

    /// What the globs take from a cluster's topics.
    fn among(&self, listed: &BTreeMap<&str, usize>) -> Found {
        let mut found = Found::default();
        for glob in &self.globs {
            let wildcards = Wildcards::new(glob);
            // Kafka's own topics, and those of its add-ons, start with an underscore.
            let fits = |name: &str| wildcards.matches(name) && (glob.starts_with('_') || !name.starts_with('_'));
            let mut has_match = false;
            for (&name, &count) in listed.iter().filter(|(name, _)| fits(name)) {
                if self.own.iter().any(|own| own == name) {
                    continue;
                }
                if topics::is_of_a_flakewatch(name, |other| listed.contains_key(other)) {
                    found.left_out.extend((!self.names.iter().any(|named| named == name)).then(|| name.to_owned()));
                } else {
                    found.topics.insert(name.to_owned(), count);
                    has_match = true;
                }
            }
            found.unmatched.extend((!has_match).then(|| glob.clone()));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::KafkaConfig;

    fn among(wanted: &[&str], listed: &str) -> Found {
        let wanted: Vec<String> = wanted.iter().map(|name| name.to_string()).collect();
        let log_topics = LogTopics::new(&wanted, &Topics::new(&KafkaConfig::default())).unwrap();
        log_topics.among(&listed.split(' ').map(|name| (name, 1)).collect())
    }

    #[test]
    fn a_glob_takes_no_topic_of_kafka_or_of_any_flakewatch() {
        let others = "trial.bookmarks trial.matches trial.state tried tried.runs";
        let listed = format!("__consumer_offsets _schemas flakewatch.alerts logs node.state test.runs {others}");
        let found = among(&["*"], &listed);
        assert_eq!(Vec::from_iter(found.topics.keys()), ["logs", "node.state", "test.runs"]);
        assert_eq!(found.left_out.join(" "), others);
    }

    #[test]
    fn a_glob_that_fits_nothing_is_told() {
        let found = among(&["logs-*", "lgos-*", "flakewatch.*"], "logs-east flakewatch.state");
        assert_eq!(found.unmatched, ["lgos-*", "flakewatch.*"]);
    }
}
