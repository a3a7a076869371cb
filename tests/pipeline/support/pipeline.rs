//! One test's log topic, and the consumer groups that read it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::alerts::{AlertLog, agree};
use super::broker::Broker;
use super::logs::Stream;
use super::process::{Process, flakewatch, json_lines, scan};
use super::sender::Sender;
use super::{data, eventually, wait_until};

pub const PARTITIONS: i32 = 6;
/// Twice the longest that a revision is held back.
const SETTLING: Duration = Duration::from_secs(60);

/// A log topic with a name of its own.
pub struct Logs {
    pub topic: String,
    pub sender: Sender,
    /// The scopes that markers must pass through. `None` is that of sources with no cluster.
    pub clusters: BTreeSet<Option<String>>,
    partitions: AtomicI32,
    markers: AtomicU64,
    folder: TempDir,
    pub broker: Broker,
}

impl Logs {
    pub fn new() -> Logs {
        Logs::on(Broker::shared())
    }

    pub fn on(broker: Broker) -> Logs {
        let topic = format!("logs-{:08x}", fastrand::u32(..));
        broker.create_topic(&topic, PARTITIONS);
        Logs {
            sender: Sender::new(&broker, &topic, "lz4"),
            topic,
            clusters: [None].into(),
            partitions: PARTITIONS.into(),
            markers: 0.into(),
            folder: TempDir::new().unwrap(),
            broker,
        }
    }

    pub fn partitions(&self) -> i32 {
        self.partitions.load(Ordering::SeqCst)
    }

    pub fn add_partition(&self) {
        self.grow_to(self.partitions() + 1);
    }

    pub fn grow_to(&self, count: i32) {
        self.broker.grow_topic(&self.topic, count);
        self.sender.wait_for_partitions(count);
        self.partitions.store(count, Ordering::SeqCst);
    }

    /// How many records the topic has taken, markers aside.
    pub fn stored_records(&self) -> u64 {
        self.broker.offsets_used(&self.topic, self.partitions()) - self.markers.load(Ordering::SeqCst)
    }

    /// Replaces a scratch file in one step.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let (partial, path) = (self.folder.path().join("partial"), self.folder.path().join(name));
        fs::write(&partial, text).unwrap();
        fs::rename(&partial, &path).unwrap();
        path
    }

    /// What `scan` makes of these records.
    pub fn scan(&self, records: &[String]) -> Vec<Value> {
        scan(&self.write("records.jsonl", &(records.join("\n") + "\n")))
    }

    pub fn group(&self) -> Group<'_> {
        self.group_named("group")
    }

    pub fn group_named(&self, start: &str) -> Group<'_> {
        let name = format!("{start}-{:08x}", fastrand::u32(..));
        let alerts_topic = format!("{name}.alerts");
        Group { log: Mutex::new(AlertLog::new(&self.broker, &alerts_topic)), logs: self, name, alerts_topic }
    }

    fn send_marker(&self, partition: i32, cluster: &Option<String>) -> String {
        let name = self.markers.fetch_add(1, Ordering::SeqCst).to_string();
        let stream = Stream { cluster: cluster.clone(), ..Stream::of_pod(format!("marker-{partition}")) };
        self.sender.send(partition, stream.record(&format!("end-to-end marker {name} was sent")));
        name
    }
}

impl Drop for Logs {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.broker.delete_topics(&[&self.topic]);
        }
    }
}

/// A consumer group with an alerts topic of its own.
pub struct Group<'a> {
    pub logs: &'a Logs,
    pub name: String,
    pub alerts_topic: String,
    log: Mutex<AlertLog>,
}

impl Group<'_> {
    pub fn command(&self) -> Command {
        self.command_at(self.logs.broker.address())
    }

    pub fn command_at(&self, brokers: &str) -> Command {
        self.command_of(flakewatch(), brokers)
    }

    /// Makes a replica of this group out of any build.
    pub fn command_of(&self, mut command: Command, brokers: &str) -> Command {
        command.args(["run", "--brokers", brokers, "--topic", &self.logs.topic, "--group", &self.name]);
        command.args(["--alerts-topic", &self.alerts_topic]).arg("--rules").arg(data("marker.yaml"));
        command.env("FLAKEWATCH_LISTEN", "127.0.0.1:0");
        command
    }

    /// As the user `limited`, who may not ask for a topic's settings.
    pub fn command_with_least_rights(&self) -> Command {
        let (broker, name, topic) = (&self.logs.broker, &self.name, &self.logs.topic);
        let user = broker.setting("LIMITED_USER");
        for rights in [
            format!("--operation Read --operation Write --operation Create --topic {name} --topic {topic}"),
            format!("--operation All --group {name} --transactional-id {name}"),
        ] {
            broker.change_rights(&format!(
                "--add --allow-principal User:{user} --resource-pattern-type prefixed {rights}"
            ));
        }
        let mut command = self.command_at(broker.setting("SASL_BROKERS"));
        command.envs([
            ("FLAKEWATCH_X_SECURITY_PROTOCOL", "SASL_SSL"),
            ("FLAKEWATCH_X_SSL_CA_LOCATION", broker.setting("CA")),
            ("FLAKEWATCH_X_SASL_MECHANISM", "PLAIN"),
            ("FLAKEWATCH_X_SASL_USERNAME", user),
            ("FLAKEWATCH_X_SASL_PASSWORD", broker.setting("LIMITED_PASSWORD")),
        ]);
        command
    }

    pub fn tail_command(&self) -> Command {
        let mut command = flakewatch();
        command.args(["tail", "--format", "json", "--brokers", self.logs.broker.address()]);
        command.args(["--alerts-topic", &self.alerts_topic]);
        command
    }

    /// What `tail` prints before it ends.
    pub fn tail(&self, arguments: &[&str]) -> Vec<Value> {
        let mut tail = Process::spawn(self.tail_command().args(arguments));
        assert!(tail.wait().success(), "{}", tail.stderr());
        json_lines(&tail.stdout())
    }

    pub fn start(&self) -> Process {
        self.start_with(&[])
    }

    pub fn start_with(&self, args: &[&str]) -> Process {
        let mut replica = Process::spawn(self.command().args(args));
        replica.wait_until_ready();
        replica
    }

    /// Returns once both stages are shared among this many replicas.
    pub fn wait_for_replicas(&self, count: usize) {
        wait_until(&format!("group {} has {count} replicas", self.name), || self.has_replicas(count));
    }

    pub fn has_replicas(&self, count: usize) -> bool {
        let groups = [self.name.clone(), format!("{}.correlate", self.name)];
        groups.iter().all(|group| self.logs.broker.has_members(group, count))
    }

    /// Returns once all that was sent so far has passed both stages.
    #[track_caller]
    pub fn drain(&self) {
        self.drain_partitions(0..self.logs.partitions());
    }

    #[track_caller]
    pub fn drain_partitions(&self, partitions: impl IntoIterator<Item = i32>) {
        let mut names = Vec::new();
        for partition in partitions {
            names.extend(self.logs.clusters.iter().map(|cluster| self.logs.send_marker(partition, cluster)));
        }
        wait_until("the markers come back as alerts", || {
            let mut log = self.log.lock().unwrap();
            log.update();
            names.iter().all(|name| log.has_marker(name))
        });
    }

    pub fn alerts(&self) -> Vec<Value> {
        self.log.lock().unwrap().update().live()
    }

    /// Waits for an alert that has these values.
    #[track_caller]
    pub fn wait_for(&self, wanted: Value) -> Value {
        let fits = |alert: &&Value| wanted.as_object().unwrap().iter().all(|(key, value)| alert[key] == *value);
        eventually(|| {
            let alerts = self.alerts();
            alerts.iter().find(fits).cloned().ok_or_else(|| format!("no alert has {wanted}: {alerts:#?}"))
        })
    }

    /// Drains the group, gives held-back revisions time to reach `expected`, stops the replicas and reads what they left.
    #[track_caller]
    pub fn finish(&self, expected: &[Value], replicas: &mut [Process]) -> AlertLog {
        self.drain();
        let drained = Instant::now();
        wait_until("it settles", || agree(expected, &self.alerts()).is_ok() || drained.elapsed() > SETTLING);
        replicas.iter_mut().for_each(Process::stop);
        self.whole_log()
    }

    #[track_caller]
    pub fn assert_ends_with(&self, expected: &[Value], replicas: &mut [Process]) -> AlertLog {
        let log = self.finish(expected, replicas);
        agree(expected, &log.live()).unwrap_or_else(|differences| panic!("{differences}"));
        log
    }

    pub fn whole_log(&self) -> AlertLog {
        AlertLog::whole(&self.logs.broker, &self.alerts_topic)
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- group {} read topic {} at {}", self.name, self.logs.topic, self.logs.broker.address());
        } else {
            let topics = ["alerts", "alerts.runs", "matches", "state", "bookmarks"]
                .map(|suffix| format!("{}.{suffix}", self.name));
            self.logs.broker.delete_topics(&topics.each_ref().map(String::as_str));
        }
    }
}
