//! Watches the ends of the topics: for the lag gauges, and to learn when an absence may be judged.
//!
//! "Nothing followed" is true only of what has been read. So the monitor notes where every log partition ends at some
//! time, waits until the group has committed that far, and then notes where the matches topic ends. A correlator that
//! has read to there has seen all that was logged by that time. An idle partition is at its end, and holds up nothing.

use std::time::Duration;

use anyhow::Result;
use foldhash::HashMap;
use rdkafka::Offset;
use rdkafka::consumer::Consumer;

use super::bookmark::Bookmark;
use super::cluster::{self, Partition};
use super::pipeline::Pipeline;
use super::pulse::Pulse;
use super::topic_watch::TopicWatch;
use super::topics::{self, SCOPE_PARTITIONS};
use super::trouble;
use crate::service::now_ms;

const INTERVAL: Duration = Duration::from_millis(400);

/// Where the log partitions ended at a time.
struct Goal {
    time_ms: i64,
    ends: Vec<(Partition, i64)>,
}

pub fn run(pipeline: &Pipeline, pulse: &Pulse) -> Result<()> {
    let Pipeline { observer, progress, service, .. } = pipeline;
    // Here, since some brokers never answer, and the stages need not wait for that.
    topics::check_compacted(&pipeline.connection, &[&pipeline.topics.state, &pipeline.topics.bookmarks])?;
    let (mut goal, mut shown, mut failures) = (None, HashMap::default(), 0);
    let mut watch = TopicWatch::default();
    while !service.is_stopping() {
        pulse.heartbeat.beat();
        // A failure may come from a topic that has been deleted.
        let is_due = watch.take_turn() || (failures == 1 && !watch.is_in_doubt());
        let mut result = if is_due { watch.look_at_logs(pipeline) } else { Ok(()) };
        if is_due && result.is_ok() {
            watch.keep_own_topics(pipeline)?;
        }
        result = result.and_then(|()| look(pipeline, watch.log_partitions(), &mut goal));
        cluster::serve(observer, INTERVAL);
        match result {
            Ok(()) if std::mem::take(&mut failures) > 1 => tracing::info!("Kafka answers again"),
            Ok(()) => {}
            Err(error) => {
                failures += 1;
                // A single failure is routine while a partition changes its leader.
                if failures > 1 && !watch.is_in_doubt() {
                    let (brokers, reason) = (observer.context().brokers(), observer.context().reason());
                    trouble::warn_rarely(
                        "outage",
                        format_args!("cannot reach Kafka at {brokers}, still trying: {error:#}{reason}"),
                    );
                }
            }
        }
        pulse.heartbeat.set_ready(failures <= 1);
        let lags = progress.lags();
        for Partition { topic, number } in shown.keys().filter(|partition| !lags.contains_key(partition)) {
            service.set_lag(topic, *number, None);
        }
        for (partition, lag) in &lags {
            service.set_lag(&partition.topic, partition.number, Some(*lag));
        }
        shown = lags;
    }
    Ok(())
}

fn look(pipeline: &Pipeline, logs: Vec<Partition>, goal: &mut Option<Goal>) -> Result<()> {
    let Pipeline { observer, progress, .. } = pipeline;
    let time_ms = now_ms();
    let log_ends = cluster::offsets_at(observer, &logs, Offset::End)?;
    let log_ends: HashMap<Partition, i64> = logs.into_iter().zip(log_ends).collect();

    let pending = goal.get_or_insert_with(|| Goal { time_ms, ends: log_ends.clone().into_iter().collect() });
    // A partition that was deleted or made anew will never get as far as it was.
    pending.ends.retain(|(partition, end)| *end > 0 && log_ends.get(partition).is_some_and(|now| now >= end));
    let is_reached = has_group_reached(pipeline, &pending.ends)?;

    let matches: Vec<_> = Partition::all(&pipeline.topics.matches.name, SCOPE_PARTITIONS).collect();
    let match_ends = cluster::offsets_at(observer, &matches, Offset::End)?;
    if let Some(reached) = goal.take_if(|_| is_reached) {
        progress.set_detected(reached.time_ms, match_ends.clone());
    }
    progress.set_ends(log_ends.into_iter().chain(matches.into_iter().zip(match_ends)).collect());
    Ok(())
}

fn has_group_reached(pipeline: &Pipeline, ends: &[(Partition, i64)]) -> Result<bool> {
    let (mut others, mut their_ends) = (Vec::new(), Vec::new());
    for (partition, end) in ends {
        match pipeline.progress.committed_to(partition) {
            Some(committed) if committed < *end => return Ok(false),
            Some(_) => {}
            None => {
                others.push(partition.clone());
                their_ends.push(*end);
            }
        }
    }
    let read_to = |(offset, metadata): (i64, String)| {
        Bookmark::from_metadata(offset, &metadata).ok().flatten().map_or(offset, |bookmark| bookmark.read_to)
    };
    let committed = cluster::committed(&pipeline.observer, &others)?;
    Ok(committed.into_iter().zip(their_ends).all(|(committed, end)| committed.map(read_to) >= Some(end)))
}
