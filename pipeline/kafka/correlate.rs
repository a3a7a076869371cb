//! The second stage: events in, one correlator an internal partition, and alerts, runs and changed state out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use flakewatch_rules::{CorrelatorSettings, Event, FormatError, LiveCorrelator, Output, Setup};
use rdkafka::producer::BaseRecord;

use super::bookmark::Bookmark;
use super::cluster::Partition;
use super::detect::PRODUCED_HEADER;
use super::fetcher::Fetched;
use super::pipeline::Pipeline;
use super::pulse::Pulse;
use super::result_record::ResultRecord;
use super::stage::{Slot, Stage};
use super::topics::SCOPE_PARTITIONS;
use super::transaction::Transactions;
use super::{changelog, trouble};
use crate::live::survives;
use crate::service::now_ms;

/// A batch's alerts are all in memory. Repeats add none, and the more of them a batch holds, the less each costs.
const MAX_PENDING_NEWS: usize = 2000;

pub struct Correlate {
    pipeline: Arc<Pipeline>,
    setup: Arc<Setup>,
    settings: CorrelatorSettings,
    correlators: Vec<PartitionCorrelator>,
    /// Taken from the correlators and not yet committed.
    output: Output,
    /// For the latency histogram: when the events of this batch arrived, and when the oldest of their records was produced.
    produced_ms: BTreeMap<i64, i64>,
}

/// The scopes of one internal partition.
struct PartitionCorrelator {
    correlator: LiveCorrelator,
    /// Only correlators that hold something get a share of the budget: one cluster is one scope, on one partition.
    is_used: bool,
    caught_up_to_ms: Option<i64>,
    /// A time and an offset: once that offset is read, the correlator has caught up to that time.
    goal: Option<(i64, i64)>,
}

impl Correlate {
    pub fn new(pipeline: Arc<Pipeline>, setup: &Arc<Setup>) -> Result<Correlate> {
        Ok(Correlate {
            setup: setup.clone(),
            settings: pipeline.config.correlator_settings()?,
            correlators: Vec::new(),
            output: Output::default(),
            produced_ms: BTreeMap::new(),
            pipeline,
        })
    }

    fn share_budget(&mut self) {
        let share = self.settings.budget_bytes / self.correlators.iter().filter(|owned| owned.is_used).count().max(1);
        self.correlators.iter_mut().for_each(|owned| owned.correlator.set_budget(share));
    }

    fn collect_output(&mut self, flush: bool) {
        for owned in &mut self.correlators {
            self.output.append(owned.correlator.take_output(now_ms(), flush));
        }
    }

    /// Stops at a newer format. Anything else that cannot be read is counted and skipped.
    fn skip(&self, topic: &str, error: FormatError) -> Result<()> {
        if matches!(error, FormatError::Newer { .. }) {
            return Err(anyhow::Error::new(error).context(format!("cannot read topic {topic}")));
        }
        trouble::warn_rarely("corrupt", format_args!("skipping a record of topic {topic}: {error}"));
        self.pipeline.service.input_problem("undecodable_record", 1);
        Ok(())
    }
}

impl Stage for Correlate {
    const NAME: &'static str = "correlate";

    fn topics(&self) -> Arc<BTreeSet<String>> {
        Arc::new([self.pipeline.topics.matches.name.clone()].into())
    }

    fn reads(partition: &Partition) -> bool {
        (partition.number as usize) < SCOPE_PARTITIONS
    }

    fn set_setup(&mut self, setup: &Arc<Setup>) {
        self.setup = setup.clone();
        for owned in &mut self.correlators {
            owned.correlator.set_setup(setup);
        }
    }

    fn restore(&mut self, partitions: &[Partition], pulse: &Pulse) -> Result<()> {
        let fresh = |_| PartitionCorrelator {
            correlator: LiveCorrelator::new(&self.setup, self.settings.clone()),
            is_used: false,
            caught_up_to_ms: None,
            goal: None,
        };
        let mut loaded: Vec<PartitionCorrelator> = partitions.iter().map(fresh).collect();
        let numbers: Vec<i32> = partitions.iter().map(|partition| partition.number).collect();
        let topic = &self.pipeline.topics.state.name;
        changelog::read(&self.pipeline, topic, &numbers, pulse, &mut |slot, key, value| {
            loaded[slot].is_used = true;
            loaded[slot].correlator.restore(key, value).or_else(|error| self.skip(topic, error))
        })?;
        self.correlators = loaded;
        self.share_budget();
        Ok(())
    }

    fn resume(&mut self, _: &[Slot]) -> Result<()> {
        for owned in &self.correlators {
            self.pipeline.service.adopt(owned.correlator.open_alerts(now_ms()));
        }
        Ok(())
    }

    fn push(&mut self, slot: usize, record: &Fetched) -> Result<()> {
        let event = match Event::decode(record.value()) {
            Ok(event) => event,
            Err(error) => return self.skip(&self.pipeline.topics.matches.name, error),
        };
        if !std::mem::replace(&mut self.correlators[slot].is_used, true) {
            self.share_budget();
        }
        let now = now_ms();
        let header = record.headers().find(|(name, _)| *name == PRODUCED_HEADER.as_bytes());
        if let Some(produced) = header.and_then(|(_, value)| str::from_utf8(value).ok()?.parse::<i64>().ok()) {
            self.produced_ms.entry(now).and_modify(|oldest| *oldest = produced.min(*oldest)).or_insert(produced);
        }
        survives(&self.pipeline.service, || self.correlators[slot].correlator.push(event, now));
        Ok(())
    }

    fn is_full(&self) -> bool {
        let untaken: usize = self.correlators.iter().map(|owned| owned.correlator.news()).sum();
        untaken + self.output.alerts.len() + self.output.runs.len() >= MAX_PENDING_NEWS
    }

    fn pass_time(&mut self, slots: &[Slot]) {
        for (owned, slot) in self.correlators.iter_mut().zip(slots) {
            // A goal is kept until it is reached. The newest one would stay ahead of a correlator that always lags a little.
            owned.goal = owned.goal.or_else(|| self.pipeline.progress.detected_to(slot.partition.number));
            if let Some((time_ms, _)) = owned.goal.take_if(|(_, offset)| slot.position >= *offset) {
                owned.caught_up_to_ms = Some(time_ms);
            }
            owned.correlator.tick(now_ms(), owned.caught_up_to_ms);
        }
    }

    fn is_awaited(&mut self) -> bool {
        self.collect_output(false);
        !self.output.alerts.is_empty() || !self.output.runs.is_empty() || self.pipeline.progress.is_flush_wanted()
    }

    fn write(&mut self, slots: &[Slot], transaction: &mut Transactions, is_last: bool) -> Result<Vec<Bookmark>> {
        self.collect_output(is_last || self.pipeline.progress.is_flush_wanted());
        let topics = &self.pipeline.topics;
        for published in &self.output.alerts {
            transaction.send(ResultRecord::of_alert(&published.alert, topics, &transaction.limits)?.to_send())?;
        }
        for run in &self.output.runs {
            transaction.send(ResultRecord::of_run(&run.record, topics, &transaction.limits)?.to_send())?;
        }
        for (owned, slot) in self.correlators.iter_mut().zip(slots) {
            for (key, value) in owned.correlator.take_changes() {
                let mut record = BaseRecord::to(&topics.state.name).partition(slot.partition.number).key(key.as_str());
                record.payload = value.as_deref();
                transaction.send(record)?;
            }
        }
        Ok(slots.iter().map(|slot| Bookmark::at(slot.position)).collect())
    }

    fn committed(&mut self) {
        let Pipeline { service, progress, .. } = &*self.pipeline;
        let (output, now) = (std::mem::take(&mut self.output), now_ms());
        for published in output.alerts.iter().filter(|published| published.opened) {
            if let Some(produced) = self.produced_ms.get(&published.arrived_ms) {
                service.observe_latency(now.saturating_sub(*produced).max(0) as f64 / 1000.0);
            }
        }
        service.published(&output);
        progress.set_published_to(self.correlators.iter().map(|owned| owned.caught_up_to_ms).min().flatten());
        self.produced_ms.clear();
    }

    fn may_have_committed(&mut self) {
        self.pipeline.service.count_output(&self.output);
    }

    fn unload(&mut self) {
        // An alert that stopped firing in a batch that failed is still firing as far as the service knows.
        let Output { alerts, released: mut ids, .. } = std::mem::take(&mut self.output);
        ids.extend(alerts.iter().map(|published| published.alert.id));
        ids.extend(self.correlators.drain(..).flat_map(|owned| owned.correlator.firing()));
        self.pipeline.service.release(&ids);
        self.produced_ms.clear();
    }
}
