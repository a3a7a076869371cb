//! Upgrades of a consumer group.

use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, Consumer};

use super::expected::Expected;
use super::stories::{CutLog, Stories, assert_blocks_are_open};
use crate::support::broker::REQUEST_TIMEOUT;
use crate::support::pipeline::{Group, Logs, PARTITIONS};
use crate::support::process::{Process, release_1};
use crate::support::{eventually, wait_until};

fn logs_for(stories: &Stories) -> Logs {
    let mut logs = Logs::new();
    logs.clusters.extend(stories.0.iter().map(|story| Some(story.cluster.clone())));
    logs
}

/// Sends a part of every log, and waits until it has passed both stages.
fn send(group: &Group, stories: &Stories, part: fn(&CutLog) -> &[String]) {
    for (log, partition) in stories.logs().zip((0..PARTITIONS).cycle()) {
        for record in part(log) {
            group.logs.sender.send(partition, record);
        }
    }
    group.drain();
}

/// Returns release 1, still running, once it has read up to the cuts.
fn read_to_the_cuts(group: &Group, stories: &Stories) -> Process {
    let mut old = Process::spawn(&mut group.command_of(release_1(), group.logs.broker.address()));
    old.wait_until_ready();
    send(group, stories, |log| &log.before);
    let cursors = eventually(|| committed_cursors(group).ok_or("a partition has no committed cursor".into()));
    assert_blocks_are_open(stories, cursors.iter().map(String::as_str));
    stories.assert_windows_are_open(&group.alerts(), |records| group.logs.scan(records));
    old
}

/// Release 1 commits `flakewatch;1;READ_TO;CURSOR` with each offset.
fn committed_cursors(group: &Group) -> Option<Vec<String>> {
    let consumer: BaseConsumer = group.logs.broker.client_config().set("group.id", &group.name).create().unwrap();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_range(&group.logs.topic, 0, PARTITIONS - 1);
    let committed = consumer.committed_offsets(partitions, REQUEST_TIMEOUT).ok()?;
    let mut cursors = Vec::new();
    for partition in committed.elements() {
        let (_, cursor) = partition.metadata().strip_prefix("flakewatch;1;")?.split_once(';')?;
        if cursor.is_empty() {
            return None;
        }
        cursors.push(cursor.to_owned());
    }
    Some(cursors)
}

fn assert_nothing_is_lost(group: &Group, stories: &Stories, mut new: Process) {
    let problems = new.metric("input_problems_total", "") + new.metric("evictions_total", "");
    assert_eq!(problems, 0.0, "this build skipped or dropped something:\n{}", new.stderr());
    let expected = Expected::of(stories);
    eventually(|| expected.agrees_with(&group.alerts()));
    new.stop();
    expected.assert_met_by(&group.whole_log().live());
}

#[test]
#[ignore = "needs a broker and release 1"]
fn this_build_goes_on_where_release_1_was_stopped() {
    let stories = Stories::cut_anywhere();
    let logs = logs_for(&stories);
    let group = logs.group();
    read_to_the_cuts(&group, &stories).stop();

    let new = group.start();
    send(&group, &stories, |log| &log.after);
    assert_nothing_is_lost(&group, &stories, new);
}

#[test]
#[ignore = "needs a broker and release 1"]
fn in_a_rolling_upgrade_release_1_works_along_or_stops_at_a_newer_format() {
    let stories = Stories::cut_anywhere();
    let logs = logs_for(&stories);
    let group = logs.group();
    let mut old = read_to_the_cuts(&group, &stories);

    let new = group.start();
    wait_until("both replicas are in the group", || old.has_ended() || group.has_replicas(2));
    send(&group, &stories, |log| &log.after[..log.after.len() / 2]);
    assert!(new.metric("records_total", "") > 0.0, "this build read nothing beside release 1");

    if !old.has_ended() {
        old.signal("TERM");
    }
    let (status, log) = (old.wait(), old.stderr());
    let names_the_format = log.lines().any(|line| line.starts_with("error: ") && line.contains("format version"));
    assert!(status.success() || (status.code() == Some(2) && names_the_format), "release 1 gave {status}:\n{log}");
    eprintln!("release 1 {}", if status.success() { "worked along" } else { "stopped at a newer format" });

    send(&group, &stories, |log| &log.after[log.after.len() / 2..]);
    assert_nothing_is_lost(&group, &stories, new);
}
