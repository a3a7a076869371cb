//! Notices topics that are made and deleted while the pipeline runs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::cluster::{self, Partition};
use super::log_topics::Found;
use super::pipeline::Pipeline;
use super::{topics, trouble};

const INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct TopicWatch {
    found: Found,
    looked_at: Option<Instant>,
    /// The `source` labels that have series.
    sources: BTreeSet<String>,
    /// Our own topics that the last look did not find. One broker may be slow to learn of a topic, so once is no proof.
    absent: Vec<String>,
}

impl TopicWatch {
    /// True once in each interval.
    pub fn take_turn(&mut self) -> bool {
        let is_due = self.looked_at.is_none_or(|at| at.elapsed() >= INTERVAL);
        if is_due {
            self.looked_at = Some(Instant::now());
        }
        is_due
    }

    /// Whether one of our own topics may have been deleted, which the next turn will settle.
    pub fn is_in_doubt(&self) -> bool {
        !self.absent.is_empty()
    }

    /// As of the last look.
    pub fn log_partitions(&self) -> Vec<Partition> {
        self.found.partitions()
    }

    /// Fails while the brokers do not answer.
    pub fn look_at_logs(&mut self, pipeline: &Pipeline) -> Result<()> {
        let found = pipeline.log_topics.find(&pipeline.observer).inspect_err(|_| self.absent.clear())?;
        self.tell_changes(&found);
        let subscription = found.subscription();
        // A glob that fits nothing is a source too, so that its silence can be alerted on.
        let mut sources: BTreeSet<String> = subscription.iter().chain(&found.unmatched).cloned().collect();
        sources.extend(self.sources.iter().filter(|topic| pipeline.progress.owns_part_of(topic)).cloned());
        self.sources.difference(&sources).for_each(|topic| pipeline.service.remove_source(topic));
        sources.difference(&self.sources).for_each(|topic| pipeline.service.add_source(topic));
        pipeline.set_subscription(subscription);
        (self.found, self.sources) = (found, sources);
        Ok(())
    }

    fn tell_changes(&self, found: &Found) {
        for topic in found.topics.keys().filter(|topic| !self.found.topics.contains_key(*topic)) {
            tracing::info!("reading topic {topic}");
        }
        for topic in self.found.topics.keys().filter(|topic| !found.topics.contains_key(*topic)) {
            tracing::info!("topic {topic} is no longer read");
        }
        for topic in found.left_out.iter().filter(|topic| !self.found.left_out.contains(topic)) {
            tracing::info!("leaving out topic {topic}, which looks like another flakewatch's; name it to read it");
        }
        if !found.missing.is_empty() {
            trouble::warn_rarely("deleted", format_args!("topic {} no longer exists", found.missing.join(", ")));
        }
        if !found.unmatched.is_empty() {
            let globs = found.unmatched.join(" or ");
            trouble::warn_rarely("unmatched", format_args!("no topic that this Kafka user can see fits {globs} yet"));
        }
    }

    /// Makes a deleted topic of results anew. An error ends the process.
    pub fn keep_own_topics(&mut self, Pipeline { connection, observer, topics, .. }: &Pipeline) -> Result<()> {
        let was_absent = std::mem::take(&mut self.absent);
        for topic in topics.all() {
            let name = &topic.name;
            match cluster::partition_count(observer, name) {
                Ok(None) if was_absent.contains(name) => {
                    // What the stages hold in memory rests on what was deleted, so only a new start is sound.
                    ensure!(
                        [&topics.alerts.name, &topics.runs.name].contains(&name),
                        "topic {name} was deleted, and with it a part of what flakewatch had stored\n  \
                         help: the next start makes it anew, and goes on from what is left"
                    );
                    tracing::error!("topic {name} was deleted, with the results in it; making it anew");
                    topics::ensure(connection, observer, &[topic]).context("a topic was deleted")?;
                }
                Ok(None) => self.absent.push(name.clone()),
                Ok(Some(_)) => {}
                // Outages and missing rights are reported by those who meet them.
                Err(_) => break,
            }
        }
        Ok(())
    }
}
