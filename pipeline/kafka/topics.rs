//! The topics that flakewatch writes, and their creation.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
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
const INTERNAL_SUFFIXES: [&str; 3] = [".matches", ".state", ".bookmarks"];
const LEGAL_NAME: &str = "up to 249 letters, digits, dots, dashes and underscores";
const RUNS_SUFFIX: &str = ".runs";

type Setting<'a> = (&'a str, &'a str);

const COMPACTED: &[Setting] = &[("cleanup.policy", "compact")];
const NOT_COMPACTED: &[Setting] = &[("cleanup.policy", "delete")];
const RESULT_TUNING: &[Setting] = &[("retention.ms", "2592000000")];
const MATCHES_TUNING: &[Setting] = &[("retention.ms", "604800000")];
const STATE_TUNING: &[Setting] = &compacting_soon("3600000");
/// Bookmarks are tiny and written with every commit, so their transaction markers go after a minute.
const BOOKMARK_TUNING: &[Setting] = &compacting_soon("60000");

/// Only closed segments are compacted. Small ones keep the time to load in step with the state, whatever its age.
const fn compacting_soon(delete_retention_ms: &str) -> [Setting<'_>; 4] {
    [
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
    /// The guarantees rest on these.
    required: &'static [Setting<'static>],
    /// Asked for, and done without where the brokers refuse it, as managed ones do.
    tuning: &'static [Setting<'static>],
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
        let results = |name| Topic { name, partitions: 1, required: &[], tuning: RESULT_TUNING };
        let [matches, state, bookmarks] = INTERNAL_SUFFIXES.map(|suffix| format!("{}{suffix}", config.group));
        let internal = |name, partitions, required, tuning| Topic { name, partitions, required, tuning };
        Topics {
            alerts: results(config.alerts_topic.clone()),
            runs: results(format!("{}{RUNS_SUFFIX}", config.alerts_topic)),
            matches: internal(matches, SCOPE_PARTITIONS, NOT_COMPACTED, MATCHES_TUNING),
            state: internal(state, SCOPE_PARTITIONS, COMPACTED, STATE_TUNING),
            bookmarks: internal(bookmarks, 2, COMPACTED, BOOKMARK_TUNING),
        }
    }

    pub fn all(&self) -> [&Topic; 5] {
        [&self.alerts, &self.runs, &self.matches, &self.state, &self.bookmarks]
    }
}

/// Whether `name` is one of a set of topics such as flakewatch makes, with any group's name or alerts topic.
pub fn is_of_a_flakewatch(name: &str, exists: impl Fn(&str) -> bool) -> bool {
    let is_group = |group: &str| INTERNAL_SUFFIXES.iter().all(|suffix| exists(&format!("{group}{suffix}")));
    INTERNAL_SUFFIXES.iter().any(|suffix| name.strip_suffix(suffix).is_some_and(is_group))
        || name.strip_suffix(RUNS_SUFFIX).is_some_and(&exists)
        || exists(&format!("{name}{RUNS_SUFFIX}"))
}

fn is_legal(name: &str) -> bool {
    (1..250).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
}

pub fn check_name(name: &str) -> Result<()> {
    ensure!(is_legal(name), "{name:?} cannot be a Kafka topic: a name has {LEGAL_NAME}");
    Ok(())
}

/// A name, or a glob of names.
pub fn check_pattern(pattern: &str) -> Result<()> {
    ensure!(
        is_legal(&pattern.replace('*', "x")),
        "{pattern:?} cannot be a Kafka topic: a name has {LEGAL_NAME}, and the only wildcard is `*`"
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
    use RDKafkaErrorCode::{
        ClusterAuthorizationFailed, InvalidConfig, InvalidRequest, PolicyViolation, TopicAlreadyExists,
        TopicAuthorizationFailed,
    };
    let Topic { name, partitions, required, .. } = topic;
    let (admin, largest) = (admin(connection)?, MAX_MESSAGE_BYTES.to_string());
    let wanted: Vec<Setting> = topic.tuning.iter().copied().chain([("max.message.bytes", largest.as_str())]).collect();
    let ask = |tuning: &[Setting], is_trial: bool| {
        // -1 leaves the number of replicas to the brokers.
        let mut new = NewTopic::new(name, *partitions as i32, TopicReplication::Fixed(-1));
        new.config.extend(required.iter().chain(tuning));
        let options = AdminOptions::new().request_timeout(Some(ADMIN_TIMEOUT)).validate_only(is_trial);
        let results = block_on(admin.create_topics([&new], &options))?.map_err(trouble::Failure::from);
        let results = results.with_context(|| format!("topic {name} is missing and cannot be created"))?;
        anyhow::Ok(results.into_iter().find_map(|result| Some(result.err()?.1)))
    };
    let is_about_settings = |refusal| matches!(refusal, Some(PolicyViolation | InvalidConfig | InvalidRequest));

    let (mut refusal, mut tuning) = (ask(&wanted, false)?, wanted.clone());
    if is_about_settings(refusal) {
        tuning.retain(|setting| matches!(ask(&[*setting], true), Ok(None)));
        refusal = ask(&tuning, false)?;
    }
    // Some brokers check their policy only when it is no trial.
    if is_about_settings(refusal) && !tuning.is_empty() {
        tuning.clear();
        refusal = ask(&tuning, false)?;
    }
    let reason = match refusal {
        None => {
            let refused: Vec<Setting> = wanted.into_iter().filter(|setting| !tuning.contains(setting)).collect();
            match refused.is_empty() {
                true => tracing::info!("created topic {name}"),
                false => tracing::info!("created topic {name} without {}, which the brokers refuse", listed(&refused)),
            }
            return Ok(());
        }
        Some(TopicAlreadyExists) => return Ok(()),
        Some(TopicAuthorizationFailed | ClusterAuthorizationFailed) => "this Kafka user lacks Create on it".to_owned(),
        Some(code) => format!("it cannot be created ({})", trouble::words(code)),
    };
    let required = if required.is_empty() { String::new() } else { format!(" and {}", listed(required)) };
    bail!(
        "topic {name} is missing and {reason}\n  help: create it with --partitions {partitions}{required}, and if you can {}",
        listed(&wanted)
    )
}

fn listed(settings: &[Setting]) -> String {
    settings.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

/// For topics that someone else created.
pub fn check_compacted(connection: &Connection, topics: &[&Topic]) -> Result<()> {
    for Topic { name, .. } in topics {
        let is_unsafe = setting(connection, name, "cleanup.policy").is_some_and(|policy| policy != "compact");
        ensure!(!is_unsafe, "topic {name} would lose state to retention; set its cleanup.policy to compact");
    }
    Ok(())
}

/// `None` if the brokers will not say: DescribeConfigs is not among the rights that flakewatch needs.
pub fn setting(connection: &Connection, topic: &str, key: &str) -> Option<String> {
    let admin = admin(connection).ok()?;
    let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(2)));
    let described = block_on(admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options));
    let resource = described.ok()?.ok()?.pop()?.ok()?;
    resource.get(key)?.value.clone()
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
