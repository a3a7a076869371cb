//! Runs one stage: polls, commits on a timer, follows rebalances and recovers.
//!
//! Every failure has one remedy: forget all state, wait, and load again what is committed. Nothing is read meanwhile,
//! so a sink that is down costs lag and no memory.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use flakewatch_rules::FormatError;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{Offset, TopicPartitionList};

use super::bookmark::{self, Bookmark, NewerBookmark};
use super::bookmark_topic::BookmarkTopic;
use super::client::Settings;
use super::cluster;
use super::fetcher::{BATCH_RECORDS, Fetcher};
use super::membership::{Assignment, Change, Membership};
use super::reading::Reading;
use super::route::Route;
use super::stage::{Pulse, Slot, Stage};
use super::transaction::Transactions;
use super::trouble::{self, Failure};
use super::{Pipeline, gaps};

/// Output waits at most this long for its commit.
const TICK: Duration = Duration::from_millis(50);
/// Between commits that nobody waits for: those that only move offsets, and those in a backlog, which
/// would otherwise grow while the stage waits for slow brokers.
const SLOW_COMMIT: Duration = Duration::from_millis(500);
/// Other replicas judge absences by this one's offsets, so any that the group's coordinator has lost must come back.
const IDLE_COMMIT: Duration = Duration::from_secs(30);
const BACKLOG_RECORDS: i64 = 200_000;
const EMPTY_POLLS: usize = 8;
/// An outage queues many notices before the rebalance that ends it.
const LONGEST_POLL: Duration = Duration::from_secs(1);
/// A generation that the group has left cannot commit again. Its rebalance should come well within this.
const REBALANCE_WAIT: Duration = Duration::from_secs(15);
const FIRST_BACK_OFF: Duration = Duration::from_millis(100);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(5);
/// After this long without a failure, the trouble counts as over.
const RECOVERY: Duration = Duration::from_secs(5);

pub struct Worker<S> {
    stage: S,
    pipeline: Arc<Pipeline>,
    route: Route,
    pulse: Pulse,
    consumer: Arc<BaseConsumer<Membership>>,
    fetcher: Fetcher<Membership>,
    transactional_id: String,
    transactions: Transactions,
    bookmark_topic: BookmarkTopic,
    assignment: Option<Assignment>,
    reading: Option<Reading>,
    gaps: gaps::Gaps,
    back_off: Duration,
    retry_at: Instant,
}

impl<S: Stage> Worker<S> {
    pub fn new(stage: S, pipeline: Arc<Pipeline>, route: Route, pulse: Pulse) -> Result<Worker<S>> {
        let connection = &pipeline.connection;
        let settings = Settings::consumer(&route.group, route.queue_bytes)
            .fetching(route.fetch_bytes)
            .fix("auto.offset.reset", "error")
            // An eager strategy: the generation then never moves while partitions are held.
            .fix("partition.assignment.strategy", "roundrobin")
            .prefer("session.timeout.ms", 10_000)
            // A stage that is stuck for this long loses its partitions to the other replicas.
            .prefer("max.poll.interval.ms", 60_000)
            .prefer("heartbeat.interval.ms", 1000);
        let consumer: Arc<BaseConsumer<_>> =
            Arc::new(connection.create(&settings, Membership::new(connection.context()))?);
        let transactional_id = format!("{}{}.{:016x}", route.id_prefix, S::NAME, RandomState::new().hash_one(0));
        let transactions = Transactions::new(connection, &transactional_id, pipeline.budget.output_queue)?;
        Ok(Worker {
            stage,
            bookmark_topic: BookmarkTopic::new(pipeline.clone(), route.bookmark_partition),
            pipeline,
            route,
            pulse,
            fetcher: Fetcher::new(consumer.clone())?,
            consumer,
            transactional_id,
            transactions,
            assignment: None,
            reading: None,
            gaps: gaps::Gaps::default(),
            back_off: Duration::ZERO,
            retry_at: Instant::now(),
        })
    }

    /// Returns at shutdown, or with an error that trying again cannot mend.
    pub fn run(mut self) -> Result<()> {
        let result = self.work();
        self.consumer.context().leave();
        result
    }

    fn work(&mut self) -> Result<()> {
        self.consumer.subscribe(&self.route.inputs.iter().map(String::as_str).collect::<Vec<_>>())?;
        // A right that is missing from the start ends the process. One that is taken away later is waited for.
        if let Err(error) = self.transactions.start()
            && let Some(right) = self.route.missing_right(&error, false)
        {
            bail!(right);
        }

        while !self.pulse.service.is_stopping() {
            self.pulse.heartbeat.beat();
            if let Err(error) = self.step() {
                self.recover(error)?;
            }
        }
        if let Err(error) = self.commit(true) {
            tracing::warn!("{}: the last batch was not committed and will be read again: {error:#}", S::NAME);
        }
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        if self.reading.is_none() && self.assignment.is_some() && Instant::now() >= self.retry_at {
            self.load()?;
        }
        let is_keeping_up = self.read()?;
        match self.poll()? {
            Some(Change::Assigned(mut assignment)) => {
                assignment.partitions.retain(S::reads);
                self.assignment = Some(assignment);
                self.retry_at = Instant::now() + self.back_off;
                // Fetching begins once the state is loaded.
                Ok(self.consumer.assign(&TopicPartitionList::new())?)
            }
            Some(Change::Revoked) => self.give_up_partitions(),
            None => self.tick(is_keeping_up),
        }
    }

    fn load(&mut self) -> Result<()> {
        let Some(Assignment { partitions, .. }) = &self.assignment else { return Ok(()) };
        self.transactions.start()?;
        self.stage.restore(partitions, &self.pulse)?;
        let bookmarks = self.bookmark_topic.load(&self.consumer, partitions, &self.pulse)?;
        let firsts =
            self.pulse.retry(|_| true, || cluster::offsets_at(&self.consumer, partitions, Offset::Beginning))?;
        let ends = cluster::offsets_at(&self.consumer, partitions, Offset::End)?;
        let mut slots = Vec::new();
        for (index, (partition, bookmark)) in partitions.iter().zip(bookmarks).enumerate() {
            self.fetcher.divert(partition)?;
            let bookmark = match bookmark {
                Some(bookmark) => {
                    self.gaps.bridge(partition, bookmark, firsts[index]..ends[index], &self.pulse.service)
                }
                None => Bookmark::at(firsts[index]),
            };
            slots.push(Slot { partition: partition.clone(), position: bookmark.offset, bookmark });
        }
        self.stage.resume(&slots)?;
        self.consumer
            .assign(&cluster::list(slots.iter().map(|slot| (&slot.partition, Offset::Offset(slot.position))))?)?;
        self.gaps.expect_none();
        self.pipeline.progress.update(&slots);
        if self.back_off.is_zero() {
            tracing::info!("{}: partitions assigned: {}", S::NAME, slots.len());
            self.pulse.heartbeat.set_ready(true);
        }
        self.reading = Some(Reading::new(slots));
        Ok(())
    }

    /// Feeds the stage for one tick. Returns whether it got to the end of what was fetched.
    fn read(&mut self) -> Result<bool> {
        let until = Instant::now() + TICK;
        let (mut wait, mut is_keeping_up) = (TICK, false);
        while wait.as_millis() > 0 && !self.stage.is_full() {
            let batch = self.fetcher.next(wait);
            is_keeping_up |= batch.len() < BATCH_RECORDS;
            let Some(reading) = &mut self.reading else { break };
            if let Some(failure) = reading.feed(batch, &mut self.stage)? {
                self.on_read_failure(failure)?;
                break;
            }
            wait = until.saturating_duration_since(Instant::now());
        }
        Ok(is_keeping_up)
    }

    /// Serves the consumer's own queue.
    fn poll(&mut self) -> Result<Option<Change>> {
        // A poll that returns nothing may still have served an event.
        let (started, mut empty_polls) = (Instant::now(), 0);
        while empty_polls < EMPTY_POLLS && started.elapsed() < LONGEST_POLL {
            match self.consumer.poll(Duration::ZERO).map(|polled| polled.map(drop)) {
                None => empty_polls += usize::from(!self.consumer.context().take_served()),
                // librdkafka has made the partition anew, as after its topic was deleted, and it is no longer diverted.
                Some(Ok(())) => self.unload()?,
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => bail!(error),
                Some(Err(error)) => {
                    self.on_read_failure(Failure::from(error).because(&self.consumer.context().client.reason()))?
                }
            }
            if let Some(change) = self.consumer.context().take_change() {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    fn on_read_failure(&mut self, failure: Failure) -> Result<()> {
        use RDKafkaErrorCode::{AllBrokersDown, Authentication, BrokerTransportFailure, Resolve, SSL};
        match failure.code {
            _ if failure.is_offset_gone() => {
                // Loading finds out which partition it was, and how much is gone.
                self.gaps.expect_one();
                self.commit(true)?;
                self.unload()?;
                self.retry_at = Instant::now() + FIRST_BACK_OFF;
            }
            // The monitor reports outages.
            Some(AllBrokersDown | Authentication | BrokerTransportFailure | Resolve | SSL) => {}
            _ => {
                let problem = self.route.describe(&failure.into(), true);
                trouble::warn_rarely(
                    &format!("{} reads", S::NAME),
                    format_args!("{}: cannot read, still trying: {problem}", S::NAME),
                );
            }
        }
        Ok(())
    }

    fn tick(&mut self, is_keeping_up: bool) -> Result<()> {
        let Some(reading) = &mut self.reading else { return Ok(()) };
        reading.pass_markers(cluster::positions(&self.consumer)?);
        let lag = self.pipeline.progress.update(&reading.slots);
        let is_awaited = self.stage.tick(&reading.slots) && is_keeping_up && lag < BACKLOG_RECORDS;
        let has_recovered = !self.back_off.is_zero() && reading.loaded_at.elapsed() >= RECOVERY;
        if is_awaited || self.stage.is_full() || reading.written_at.elapsed() >= SLOW_COMMIT {
            self.commit(false)?;
            if has_recovered {
                self.back_off = Duration::ZERO;
                self.pulse.heartbeat.set_ready(true);
                tracing::info!("{}: working again", S::NAME);
            }
        }
        Ok(())
    }

    fn commit(&mut self, is_last: bool) -> Result<()> {
        let (Some(reading), Some(assignment)) = (&mut self.reading, &self.assignment) else { return Ok(()) };
        let bookmarks = self.stage.write(&reading.slots, &mut self.transactions, is_last)?;
        let all = || reading.slots.iter().map(|slot| &slot.partition).zip(&bookmarks);
        let mut unsaved: Vec<_> = reading.unsaved(&bookmarks).collect();
        if unsaved.is_empty() && (self.transactions.is_open() || reading.committed_at.elapsed() >= IDLE_COMMIT) {
            // The next owner waits only for transactions that are open on the bookmarks topic.
            unsaved.extend(all().next());
        }
        if !unsaved.is_empty() {
            for (partition, bookmark) in unsaved {
                self.bookmark_topic.write(&mut self.transactions, partition, bookmark)?;
            }
            self.transactions.prepare(bookmark::offsets(all())?, assignment.generation.clone())?;
            self.transactions.commit().inspect_err(|_| self.stage.may_have_committed())?;
            reading.committed_at = Instant::now();
        }
        reading.save(bookmarks);
        self.stage.committed();
        self.pipeline.progress.update(&reading.slots);
        Ok(())
    }

    fn give_up_partitions(&mut self) -> Result<()> {
        let committed = if self.consumer.assignment_lost() { Ok(()) } else { self.commit(true) };
        self.reading = None;
        self.stage.unload();
        if let Some(assignment) = self.assignment.take() {
            self.pipeline.progress.forget(&assignment.partitions);
        }
        self.consumer.unassign()?;
        committed
    }

    fn unload(&mut self) -> Result<()> {
        self.stage.unload();
        if let Some(mut reading) = self.reading.take() {
            reading.slots.iter_mut().for_each(|slot| slot.position = slot.bookmark.read_to);
            self.pipeline.progress.update(&reading.slots);
            self.consumer.assign(&TopicPartitionList::new())?;
        }
        Ok(())
    }

    fn recover(&mut self, error: anyhow::Error) -> Result<()> {
        use RDKafkaErrorCode::{IllegalGeneration, RebalanceInProgress, UnknownMemberId};
        // Kafka's errors that can pass are wrapped as `Failure`s.
        if error.is::<NewerBookmark>() || error.is::<FormatError>() || error.is::<KafkaError>() {
            return Err(error);
        }
        self.unload()?;
        if self.pulse.service.is_stopping() {
            return Ok(());
        }
        let is_rebalance =
            matches!(trouble::code_of(&error), Some(IllegalGeneration | RebalanceInProgress | UnknownMemberId));
        if is_rebalance {
            trouble::warn_rarely(
                "rebalance",
                format_args!("{}: the group moved on, so a batch is read again", S::NAME),
            );
        } else {
            let problem = self.route.describe(&error, false);
            trouble::warn_rarely(
                S::NAME,
                format_args!("{}: paused and trying again, with nothing lost: {problem}", S::NAME),
            );
            self.pulse.service.delivery_error("kafka");
            self.pulse.heartbeat.set_ready(false);
            self.back_off = (self.back_off * 2).clamp(FIRST_BACK_OFF, LONGEST_BACK_OFF);
        }
        let Pipeline { connection, budget, .. } = &*self.pipeline;
        self.transactions = Transactions::new(connection, &self.transactional_id, budget.output_queue)?;
        // At once, since an open transaction holds up every reader. If this fails, loading tries again and says so.
        self.pulse.heartbeat.beat();
        let _ = self.transactions.start();
        self.retry_at = Instant::now() + if is_rebalance { REBALANCE_WAIT } else { self.back_off.max(FIRST_BACK_OFF) };
        Ok(())
    }
}
