//! A broker started by `tests/kafka`, and its administration.

use std::collections::{BTreeMap, HashMap};
use std::process::Command;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, ConfigSource, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::{Offset, TopicPartitionList};
use tempfile::TempDir;

use super::{PATIENCE, eventually, repository, wait_until};

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Broker {
    /// The state folder of a broker that this test started, and stops.
    own: Option<TempDir>,
    settings: HashMap<String, String>,
    /// The cluster's other brokers.
    others: Vec<Broker>,
}

impl Broker {
    /// The one that `tests/run` or `tests/kafka up` started. Other tests are using it too.
    pub fn shared() -> Broker {
        Broker::new(None).with_settings()
    }

    pub fn start(properties: &[&str]) -> Broker {
        let broker = Broker::new(Some(TempDir::new().unwrap()));
        broker.script(&[&["up"], properties].concat());
        broker.with_settings()
    }

    /// Every topic is on all of them, and a write needs a majority.
    pub fn start_cluster(size: usize, properties: &[&str]) -> Broker {
        let copies =
            ["default", "offsets.topic", "transaction.state.log"].map(|of| format!("{of}.replication.factor={size}"));
        let majority =
            ["min.insync.replicas", "transaction.state.log.min.isr"].map(|key| format!("{key}={}", size / 2 + 1));
        let properties: Vec<&str> =
            copies.iter().chain(&majority).map(String::as_str).chain(properties.iter().copied()).collect();
        let mut first = Broker::start(&properties);
        let folder = first.own.as_ref().unwrap().path().to_str().unwrap().to_owned();
        for id in 2..=size {
            let other = Broker::new(Some(TempDir::new().unwrap()));
            other.script(&[&["join", &folder, &id.to_string()], &properties[..]].concat());
            first.others.push(other.with_settings());
        }
        first
    }

    pub fn nodes(&self) -> Vec<&Broker> {
        std::iter::once(self).chain(&self.others).collect()
    }

    fn new(own: Option<TempDir>) -> Broker {
        Broker { own, settings: HashMap::new(), others: Vec::new() }
    }

    fn with_settings(mut self) -> Broker {
        let text = self.script(&["env"]);
        let pairs = text.lines().filter_map(|line| line.strip_prefix("FLAKEWATCH_TEST_")?.split_once('='));
        self.settings = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        self
    }

    /// A value of `tests/kafka env`, by its name after `FLAKEWATCH_TEST_`.
    pub fn setting(&self, name: &str) -> &str {
        &self.settings[name]
    }

    pub fn address(&self) -> &str {
        self.setting("BROKERS")
    }

    fn command(&self) -> Command {
        let mut command = Command::new(repository("tests/kafka"));
        command.envs(self.own.iter().map(|folder| ("FLAKEWATCH_TEST_KAFKA_DIR", folder.path())));
        command
    }

    pub fn script(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().unwrap();
        assert!(output.status.success(), "tests/kafka {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn kill_and_restart(&self) {
        assert!(self.own.is_some(), "other tests need the shared broker");
        self.script(&["restart"]);
    }

    pub fn client_config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.address()).set("reconnect.backoff.max.ms", "500");
        config
    }

    /// It joins no group and creates no topic.
    pub fn consumer(&self, isolation: &str) -> BaseConsumer {
        let mut config = self.client_config();
        config.set("group.id", "test-reader").set("enable.auto.commit", "false").set("enable.partition.eof", "true");
        config.set("isolation.level", isolation).set("fetch.wait.max.ms", "100").create().unwrap()
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client_config().create().unwrap()
    }

    pub fn create_topic(&self, name: &str, partitions: i32) {
        let topic = NewTopic::new(name, partitions, TopicReplication::Fixed(-1));
        block_on(self.admin().create_topics([&topic], &options())).unwrap().remove(0).unwrap();
        let consumer = self.consumer("read_committed");
        wait_until("the topic is listed", || partition_count(&consumer, name) == Some(partitions));
    }

    pub fn has_topic(&self, name: &str) -> bool {
        let metadata = self.consumer("read_committed").fetch_metadata(None, PATIENCE).unwrap();
        metadata.topics().iter().any(|topic| topic.name() == name)
    }

    /// The sum of the partitions' ends, open transactions included.
    pub fn offsets_used(&self, topic: &str, partitions: i32) -> u64 {
        let consumer = self.consumer("read_uncommitted");
        let ask = |partition| consumer.fetch_watermarks(topic, partition, REQUEST_TIMEOUT);
        (0..partitions).map(|partition| eventually(|| ask(partition).map_err(|error| error.to_string())).1 as u64).sum()
    }

    /// Tidies the shared broker.
    pub fn delete_topics(&self, names: &[&str]) {
        if self.own.is_none() {
            // Some of them may never have been created.
            let _ = block_on(self.admin().delete_topics(names, &options()));
        }
    }

    pub fn delete_topic(&self, name: &str) {
        block_on(self.admin().delete_topics(&[name], &options())).unwrap().remove(0).unwrap();
    }

    /// Those that were set on the topic itself.
    pub fn own_settings(&self, topic: &str) -> BTreeMap<String, String> {
        let described = block_on(self.admin().describe_configs([&ResourceSpecifier::Topic(topic)], &options()));
        let entries = described.unwrap().remove(0).unwrap().entries.into_iter();
        let own = entries.filter(|entry| entry.source == ConfigSource::DynamicTopic);
        own.map(|entry| (entry.name, entry.value.unwrap())).collect()
    }

    /// Runs Kafka's AclCommand with `arguments`, which are split at blanks.
    pub fn change_rights(&self, arguments: &str) {
        self.script(&Vec::from_iter(format!("tool AclCommand {arguments}").split(' ')));
    }

    pub fn grow_topic(&self, name: &str, partitions: i32) {
        let request = NewPartitions::new(name, partitions as usize);
        eventually(|| match block_on(self.admin().create_partitions([&request], &options())).as_deref() {
            // The second means that an earlier attempt got through.
            Ok([Ok(_) | Err((_, RDKafkaErrorCode::InvalidPartitions))]) => Ok(()),
            other => Err(format!("cannot add partitions: {other:?}")),
        });
    }

    /// No alert fits the lower size limit. A transaction's end marker must, or the broker never finishes it.
    pub fn set_refusing(&self, topic: &str, refuses: bool) {
        self.set_size_limit(topic, if refuses { 200 } else { 4 << 20 });
    }

    pub fn set_size_limit(&self, topic: &str, bytes: usize) {
        let bytes = bytes.to_string();
        let change = AlterConfig::new(ResourceSpecifier::Topic(topic)).set("max.message.bytes", &bytes);
        eventually(|| match block_on(self.admin().alter_configs([&change], &options())).as_deref() {
            Ok([Ok(_)]) => Ok(()),
            other => Err(format!("cannot configure {topic}: {other:?}")),
        });
    }

    /// Does what retention does.
    pub fn delete_records_before(&self, topic: &str, partition: i32, offset: i64) {
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(topic, partition, Offset::Offset(offset)).unwrap();
        let result = block_on(self.admin().delete_records(&list, &options())).unwrap();
        result.elements()[0].error().unwrap();
    }

    pub fn has_members(&self, group: &str, count: usize) -> bool {
        self.consumer("read_committed").fetch_group_list(Some(group), REQUEST_TIMEOUT).is_ok_and(|list| {
            list.groups().iter().any(|group| group.state() == "Stable" && group.members().len() == count)
        })
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        if self.own.is_some() {
            let _ = self.command().arg("down").status();
        }
        if let Some(folder) = self.own.take_if(|_| std::thread::panicking()) {
            eprintln!("--- the broker's log is in {}", folder.keep().display());
        }
    }
}

pub fn partition_count(consumer: &BaseConsumer, topic: &str) -> Option<i32> {
    let metadata = consumer.fetch_metadata(Some(topic), REQUEST_TIMEOUT).ok()?;
    Some(metadata.topics().first()?.partitions().len() as i32).filter(|&count| count > 0)
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(6 * REQUEST_TIMEOUT)).operation_timeout(Some(5 * REQUEST_TIMEOUT))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}
