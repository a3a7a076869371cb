//! The topics that flakewatch writes, and their creation.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::RDKafkaErrorCode;

use super::client::{Connection, Context, MAX_MESSAGE_BYTES, Settings};
use super::{admin_token, cluster, trouble};
use crate::config::KafkaConfig;

/// Scopes are spread over this many partitions of the internal topics, however many those have.
/// Changing it would part every scope from its state.
pub const SCOPE_PARTITIONS: usize = 8;

const ADMIN_TIMEOUT: Duration = Duration::from_secs(20);
const RESULT_SETTINGS: &[(&str, &str)] = &[("retention.ms", "2592000000")];
const MATCHES_SETTINGS: &[(&str, &str)] = &[("cleanup.policy", "delete"), ("retention.ms", "604800000")];
const STATE_SETTINGS: &[(&str, &str)] = &compacted("3600000");
/// Bookmarks are tiny and written with every commit, so their transaction markers go after a minute.
const BOOKMARK_SETTINGS: &[(&str, &str)] = &compacted("60000");

/// Only closed segments are compacted. Small ones keep the time to load in step with the state, whatever its age.
const fn compacted(delete_retention_ms: &str) -> [(&str, &str); 5] {
    [
        ("cleanup.policy", "compact"),
        ("segment.bytes", "4194304"),
        ("segment.ms", "3600000"),
        ("min.cleanable.dirty.ratio", "0.2"),
        ("delete.retention.ms", delete_retention_ms),
    ]
}

pub struct Topic {
    pub name: String,
    /// It is created with this many, and must have at least this many.
    pub partitions: usize,
    settings: &'static [(&'static str, &'static str)],
}

pub struct Topics {
    pub alerts: Topic,
    pub runs: Topic,
    pub matches: Topic,
    pub state: Topic,
    /// A partition for each stage.
    pub bookmarks: Topic,
}

impl Topics {
    pub fn new(config: &KafkaConfig) -> Topics {
        let results = |name| Topic { name, partitions: 1, settings: RESULT_SETTINGS };
        let internal =
            |suffix, partitions, settings| Topic { name: format!("{}.{suffix}", config.group), partitions, settings };
        Topics {
            alerts: results(config.alerts_topic.clone()),
            runs: results(format!("{}.runs", config.alerts_topic)),
            matches: internal("matches", SCOPE_PARTITIONS, MATCHES_SETTINGS),
            state: internal("state", SCOPE_PARTITIONS, STATE_SETTINGS),
            bookmarks: internal("bookmarks", 2, BOOKMARK_SETTINGS),
        }
    }

    pub fn all(&self) -> [&Topic; 5] {
        [&self.alerts, &self.runs, &self.matches, &self.state, &self.bookmarks]
    }
}

pub fn check_name(name: &str) -> Result<()> {
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    ensure!(
        (1..250).contains(&name.len()) && name.chars().all(is_legal),
        "{name:?} cannot be a Kafka topic: a name has up to 249 letters, digits, dots, dashes and underscores"
    );
    Ok(())
}

/// The partition of the internal topics that holds a scope.
pub fn scope_partition(scope: &str) -> i32 {
    let mut crc = flate2::Crc::new();
    crc.update(scope.as_bytes());
    (crc.sum() % SCOPE_PARTITIONS as u32) as i32
}

/// Creates those of `topics` that are missing, and waits until `consumer` sees them all.
pub fn ensure(connection: &Connection, consumer: &BaseConsumer<Context>, topics: &[&Topic]) -> Result<()> {
    for topic in topics {
        let (name, needed) = (&topic.name, topic.partitions);
        let mut count = cluster::partition_count(consumer, name)?;
        if count.is_none() {
            create(connection, topic)?;
        }
        let started = Instant::now();
        while count.is_none() && started.elapsed() < ADMIN_TIMEOUT {
            std::thread::sleep(Duration::from_millis(50));
            count = cluster::partition_count(consumer, name)?;
        }
        let Some(count) = count else { bail!("topic {name} was created, but the brokers do not list it") };
        ensure!(count >= needed, "topic {name} has {count} partitions and needs {needed}; add the rest");
    }
    Ok(())
}

fn create(connection: &Connection, topic: &Topic) -> Result<()> {
    let Topic { name, partitions, settings } = topic;
    let largest = MAX_MESSAGE_BYTES.to_string();
    // -1 leaves the number of replicas to the brokers.
    let mut new = NewTopic::new(name, *partitions as i32, TopicReplication::Fixed(-1));
    new.config.extend(settings.iter().copied().chain([("max.message.bytes", largest.as_str())]));
    let admin = admin(connection)?;
    let results = block_on(admin.create_topics([&new], &AdminOptions::new().request_timeout(Some(ADMIN_TIMEOUT))))?;
    let reason = match results.map(|mut results| results.pop()) {
        Ok(Some(Err((_, RDKafkaErrorCode::TopicAlreadyExists)))) => return Ok(()),
        Ok(Some(Err((
            _,
            RDKafkaErrorCode::TopicAuthorizationFailed | RDKafkaErrorCode::ClusterAuthorizationFailed,
        )))) => "this Kafka user lacks Create on it".to_owned(),
        Ok(Some(Err((_, code)))) => format!("it cannot be created ({})", trouble::words(code)),
        Err(error) => format!("it cannot be created ({})", trouble::Failure::from(error)),
        Ok(_) => {
            tracing::info!("created topic {name}");
            return Ok(());
        }
    };
    let settings: Vec<String> = new.config.iter().map(|(key, value)| format!("{key}={value}")).collect();
    bail!(
        "topic {name} is missing and {reason}\n  help: create it with --partitions {partitions} and {}",
        settings.join(" ")
    )
}

/// For topics that someone else created.
pub fn check_compacted(connection: &Connection, topics: &[&Topic]) -> Result<()> {
    for Topic { name, .. } in topics {
        let is_unsafe = is_compacted(connection, name) == Some(false);
        ensure!(!is_unsafe, "topic {name} would lose state to retention; set its cleanup.policy to compact");
    }
    Ok(())
}

/// `None` if the brokers will not say: DescribeConfigs is not among the rights that flakewatch needs.
fn is_compacted(connection: &Connection, topic: &str) -> Option<bool> {
    let admin = admin(connection).ok()?;
    let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(2)));
    let described = block_on(admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options));
    let resource = described.ok()?.ok()?.pop()?.ok()?;
    Some(resource.get("cleanup.policy")?.value.as_deref()? == "compact")
}

fn admin(connection: &Connection) -> Result<AdminClient<Context>> {
    let admin: AdminClient<Context> = connection.create(&Settings::default(), connection.context())?;
    if let Some(token) = connection.token()? {
        admin_token::set(admin.inner(), token)?;
    }
    Ok(admin)
}

fn block_on<T>(future: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().build()?.block_on(future))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scopes_keep_their_partitions_across_releases() {
        assert_eq!(["", "123456789", "a"].map(scope_partition), [0, 6, 3]);
    }
}
