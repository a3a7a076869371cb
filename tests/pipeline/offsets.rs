//! A group's offsets and the bookmarks disagree: the brokers have lost track, or someone has meant it.

use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::producer::{BaseProducer, Producer};
use serde_json::json;

use crate::support::logs::cel_refusal;
use crate::support::pipeline::{Group, Logs, PARTITIONS};
use crate::support::sender::Sender;
use crate::support::{PATIENCE, wait_until};

/// A stage's consumer group, seen from outside.
struct Offsets {
    consumer: BaseConsumer,
    partitions: TopicPartitionList,
}

impl Offsets {
    /// Those of the detect and the correlate stage.
    fn of(group: &Group<'_>) -> [Offsets; 2] {
        let name = &group.name;
        let stages = [
            (name.clone(), group.logs.topic.clone(), PARTITIONS),
            (format!("{name}.correlate"), format!("{name}.matches"), 8),
        ];
        stages.map(|(name, topic, count)| {
            let mut partitions = TopicPartitionList::new();
            partitions.add_partition_range(&topic, 0, count - 1);
            Offsets { consumer: group.logs.broker.client_config().set("group.id", name).create().unwrap(), partitions }
        })
    }

    fn read(&self) -> TopicPartitionList {
        self.consumer.committed_offsets(self.partitions.clone(), PATIENCE).unwrap()
    }

    fn overwrite(&self, offsets: &TopicPartitionList) {
        wait_until("the group is empty", || self.consumer.commit(offsets, CommitMode::Sync).is_ok());
    }
}

/// Leaves the transaction open. Unlike a plain commit, it is allowed while the group has members.
fn send_in_transaction(group: &Group<'_>, stages: &[(TopicPartitionList, Offsets)]) -> BaseProducer {
    let mut config = group.logs.broker.client_config();
    config.set("transactional.id", &group.name).set("transaction.timeout.ms", "900000");
    let producer: BaseProducer = config.create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    for (offsets, stage) in stages {
        let outsider = stage.consumer.group_metadata().unwrap();
        producer.send_offsets_to_transaction(offsets, &outsider, PATIENCE).unwrap();
    }
    producer
}

/// Starts a replica, adds ten matches, and stops it once it has read all. Returns the alert's count.
fn count_after_ten_more(group: &Group<'_>) -> u64 {
    group.logs.sender.send_all(3, [&cel_refusal(); 10]);
    let mut replica = group.start();
    group.drain();
    replica.stop();
    let alerts = group.whole_log().live();
    assert_eq!(alerts.len(), 1, "{alerts:#?}");
    alerts[0]["count"].as_u64().unwrap()
}

#[test]
#[ignore = "needs a broker"]
fn offsets_that_the_coordinator_has_rolled_back_double_nothing() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let early = Offsets::of(&group).map(|stage| (stage.read(), stage));
    assert_eq!(count_after_ten_more(&group), 20);
    early.iter().for_each(|(offsets, stage)| stage.overwrite(offsets));
    assert_eq!(count_after_ten_more(&group), 30);
}

#[test]
#[ignore = "needs a broker"]
fn an_idle_replica_mends_offsets_that_were_rolled_back() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let [detect, _] = Offsets::of(&group);
    let early = [(detect.read(), detect)];
    let offset = || early[0].1.read().find_partition(&logs.topic, 3).unwrap().offset();
    let before = offset();
    let _replica = group.start();
    group.drain();
    // The commits that follow a start would mend them too.
    std::thread::sleep(Duration::from_secs(3));
    let after = offset();
    assert_ne!(before, after);
    send_in_transaction(&group, &early).commit_transaction(PATIENCE).unwrap();
    wait_until("the offset is back", || offset() == after);
}

#[test]
#[ignore = "needs a broker"]
fn offsets_that_wait_on_a_transaction_for_ever_stop_nothing() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let producer = send_in_transaction(&group, &Offsets::of(&group).map(|stage| (stage.read(), stage)));
    assert_eq!(count_after_ten_more(&group), 20);
    producer.abort_transaction(PATIENCE).unwrap();
}

#[test]
#[ignore = "needs a broker"]
fn a_deleted_group_goes_on_from_its_bookmarks() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let correlate = format!("{}.correlate", group.name);
    let tool = "consumer.group.ConsumerGroupCommand";
    let report = logs.broker.script(&["tool", tool, "--delete", "--group", &group.name, "--group", &correlate]);
    assert!(report.contains("was successful"), "{report}");
    assert_eq!(count_after_ten_more(&group), 20);
}

#[test]
#[ignore = "needs a broker"]
fn a_reset_with_kafkas_tool_is_obeyed_once() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    logs.sender.send_all(3, [&cel_refusal(); 500]);
    let reset = ["--reset-offsets", "--to-latest", "--all-topics", "--execute", "--group", &group.name];
    logs.broker.script(&[&["tool", "consumer.group.ConsumerGroupCommand"], &reset[..]].concat());
    assert_eq!(count_after_ten_more(&group), 20);
    assert_eq!(count_after_ten_more(&group), 30);
}

#[test]
#[ignore = "needs a broker"]
fn bookmarks_load_while_others_keep_being_written() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let sender = Sender::new(&logs.broker, &format!("{}.bookmarks", group.name), "none");
    std::thread::scope(|scope| {
        let replica = scope.spawn(|| count_after_ten_more(&group));
        while !replica.is_finished() {
            for stage in 0..2 {
                sender.send_record(sender.record(stage).key(b"other/1/0").payload(b"0;flakewatch;1;0;"));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(replica.join().unwrap(), 20);
    });
}

#[test]
#[ignore = "needs a broker"]
fn a_log_topic_made_anew_is_read_from_its_start() {
    let logs = Logs::new();
    let group = logs.group();
    assert_eq!(count_after_ten_more(&group), 10);
    let [stage, _] = Offsets::of(&group);
    let old = stage.read();
    logs.broker.delete_topics(&[&logs.topic]);
    wait_until("the topic is gone", || !logs.broker.has_topic(&logs.topic));
    logs.broker.create_topic(&logs.topic, PARTITIONS);
    // More than the old topic held, so the old bookmark would fit.
    let sender = Sender::new(&logs.broker, &logs.topic, "none");
    sender.send_all(3, [&cel_refusal(); 100]);
    // As a replica does that commits before it notices.
    stage.overwrite(&old);
    let _replica = group.start();
    group.wait_for(json!({"count": 110}));
}
