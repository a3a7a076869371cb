//! One stage as a worker: its input is what the consumer group assigns, and its sink is a transaction.
//!
//! Every failure has one remedy: forget all state, wait, and load again what is committed. Nothing is read meanwhile,
//! so a sink that is down costs lag and no memory.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use flakewatch_rules::{FormatError, Setup};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{Offset, TopicPartitionList};

use super::bookmark::{self, Bookmark, NewerBookmark};
use super::bookmark_topic::BookmarkTopic;
use super::client::{MAX_MESSAGE_BYTES, Settings};
use super::cluster;
use super::fetcher::{BATCH_RECORDS, Fetcher};
use super::gaps::Gaps;
use super::loaded::Loaded;
use super::membership::{Assignment, Change, Membership};
use super::pipeline::Pipeline;
use super::pulse::Pulse;
use super::route::Route;
use super::size_limit::SizeLimits;
use super::stage::{Slot, Stage};
use super::transaction::Transactions;
use super::trouble::{self, Failure};
use crate::live::{Driver, InputState, Worker};

/// Output waits at most this long for its commit.
const TICK: Duration = Duration::from_millis(50);
/// Between commits that nobody waits for: those that only move offsets, and those in a backlog, which
/// would otherwise grow while the stage waits for slow brokers.
const SLOW_COMMIT: Duration = Duration::from_millis(500);
/// Other replicas judge absences by this one's offsets, so any that the group's coordinator has lost must come back.
const REFRESH_OFFSETS: Duration = Duration::from_secs(30);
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
/// A record that cannot be cut to fit its topic is refused on every replay. Someone may raise the limit within this.
const TOO_LARGE_PATIENCE: Duration = Duration::from_secs(60);

/// Returns at shutdown, or with an error that trying again cannot mend.
pub fn run(stage: impl Stage, pipeline: Arc<Pipeline>, route: Route, driver: Driver) -> Result<()> {
    let pulse = Pulse { service: pipeline.service.clone(), heartbeat: driver.heartbeat().clone() };
    let mut worker = StageWorker::new(stage, pipeline, route, pulse)?;
    let result = worker.join_group().and_then(|()| driver.run(&mut worker));
    worker.consumer.context().leave();
    result
}

struct StageWorker<S> {
    stage: S,
    pipeline: Arc<Pipeline>,
    route: Route,
    pulse: Pulse,
    consumer: Arc<BaseConsumer<Membership>>,
    fetcher: Fetcher<Membership>,
    transactional_id: String,
    transactions: Transactions,
    bookmark_topic: BookmarkTopic,
    subscription: Arc<BTreeSet<String>>,
    assignment: Option<Assignment>,
    loaded: Option<Loaded>,
    gaps: Gaps,
    back_off: Duration,
    retry_at: Instant,
    too_large_since: Option<Instant>,
}

impl<S: Stage> StageWorker<S> {
    fn new(stage: S, pipeline: Arc<Pipeline>, route: Route, pulse: Pulse) -> Result<StageWorker<S>> {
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
        let limits = SizeLimits::new(connection);
        let transactions = Transactions::new(connection, &transactional_id, pipeline.budget.output_queue, limits)?;
        Ok(StageWorker {
            stage,
            bookmark_topic: BookmarkTopic::new(pipeline.clone(), route.bookmark_partition),
            pipeline,
            route,
            pulse,
            fetcher: Fetcher::new(consumer.clone())?,
            consumer,
            transactional_id,
            transactions,
            subscription: Arc::default(),
            assignment: None,
            loaded: None,
            gaps: Gaps::default(),
            back_off: Duration::ZERO,
            retry_at: Instant::now(),
            too_large_since: None,
        })
    }

    fn join_group(&mut self) -> Result<()> {
        self.subscribe()?;
        // A right that is missing from the start ends the process. One that is taken away later is waited for.
        if let Err(error) = self.transactions.start()
            && let Some(right) = self.route.missing_right(&error, false)
        {
            bail!(right);
        }
        Ok(())
    }

    /// A change brings about a rebalance.
    fn subscribe(&mut self) -> Result<()> {
        let topics = self.stage.topics();
        if topics.is_empty() {
            // No assignment will come, and nothing is wrong.
            self.pulse.heartbeat.set_ready(true);
        }
        if topics != self.subscription {
            match topics.is_empty() {
                true => self.consumer.unsubscribe(),
                false => self.consumer.subscribe(&topics.iter().map(String::as_str).collect::<Vec<_>>())?,
            }
            self.subscription = topics;
        }
        Ok(())
    }

    /// What the next producer should keep to. Fails once no cut has helped for too long.
    fn size_limits_after_failure(&mut self) -> Result<SizeLimits> {
        let mut limits = self.transactions.limits.clone();
        let Some(too_large) = self.transactions.take_too_large() else { return Ok(limits) };
        let topic = too_large.topic.clone();
        if limits.learn(&self.pipeline.connection, too_large) && limits.room(&topic) > 0 {
            self.too_large_since = None;
        }
        if self.too_large_since.get_or_insert_with(Instant::now).elapsed() >= TOO_LARGE_PATIENCE {
            bail!(
                "topic {topic} refuses a record that cannot be made smaller; nothing is lost\n  \
                 help: raise the topic's max.message.bytes, best to {MAX_MESSAGE_BYTES}"
            );
        }
        Ok(limits)
    }

    fn take_partitions(&mut self, mut assignment: Assignment) -> Result<()> {
        assignment.partitions.retain(S::reads);
        self.assignment = Some(assignment);
        self.retry_at = Instant::now() + self.back_off;
        // Fetching begins once the state is loaded.
        Ok(self.consumer.assign(&TopicPartitionList::new())?)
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
        self.loaded = Some(Loaded::new(slots));
        Ok(())
    }

    /// Feeds the stage for one tick. Returns whether it got to the end of what was fetched.
    fn feed_stage(&mut self) -> Result<bool> {
        let until = Instant::now() + TICK;
        let (mut wait, mut is_keeping_up) = (TICK, false);
        while wait.as_millis() > 0 && !self.stage.is_full() {
            let batch = self.fetcher.next(wait);
            is_keeping_up |= batch.len() < BATCH_RECORDS;
            let Some(loaded) = &mut self.loaded else { break };
            if let Some(failure) = loaded.feed(batch, &mut self.stage)? {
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

    fn commit(&mut self, is_last: bool) -> Result<()> {
        let (Some(loaded), Some(assignment)) = (&mut self.loaded, &self.assignment) else { return Ok(()) };
        let bookmarks = self.stage.write(&loaded.slots, &mut self.transactions, is_last)?;
        let all = || loaded.slots.iter().map(|slot| &slot.partition).zip(&bookmarks);
        let mut unsaved: Vec<_> = loaded.unsaved(&bookmarks).collect();
        let is_refresh = !is_last && loaded.all_committed_at.elapsed() >= REFRESH_OFFSETS;
        if unsaved.is_empty() && (self.transactions.is_open() || is_refresh) {
            // The next owner waits only for transactions that are open on the bookmarks topic.
            unsaved.extend(all().next());
        }
        if !unsaved.is_empty() {
            for (partition, bookmark) in &unsaved {
                self.bookmark_topic.write(&mut self.transactions, partition, bookmark)?;
            }
            // The offset of a topic that has just been deleted holds a commit up until its timeout. Such a topic is
            // mostly idle, so leaving out what has not moved spares the others that wait.
            let offsets = if is_refresh { bookmark::offsets(all())? } else { bookmark::offsets(unsaved)? };
            self.transactions.prepare(offsets, assignment.generation.clone())?;
            self.transactions.commit().inspect_err(|_| self.stage.may_have_committed())?;
            if is_refresh {
                loaded.all_committed_at = Instant::now();
            }
        }
        loaded.save(bookmarks);
        self.stage.committed();
        self.pipeline.progress.update(&loaded.slots);
        Ok(())
    }

    fn give_up_partitions(&mut self) -> Result<()> {
        let committed = if self.consumer.assignment_lost() { Ok(()) } else { self.commit(true) };
        self.loaded = None;
        self.stage.unload();
        if let Some(assignment) = self.assignment.take() {
            self.pipeline.progress.forget(&assignment.partitions);
        }
        self.consumer.unassign()?;
        committed
    }

    fn unload(&mut self) -> Result<()> {
        self.stage.unload();
        if let Some(mut loaded) = self.loaded.take() {
            loaded.slots.iter_mut().for_each(|slot| slot.position = slot.bookmark.read_to);
            self.pipeline.progress.update(&loaded.slots);
            self.consumer.assign(&TopicPartitionList::new())?;
        }
        Ok(())
    }
}

impl<S: Stage> Worker for StageWorker<S> {
    fn set_setup(&mut self, setup: &Arc<Setup>) {
        self.stage.set_setup(setup);
    }

    fn read(&mut self) -> Result<InputState> {
        self.subscribe()?;
        if self.loaded.is_none() && self.assignment.is_some() && Instant::now() >= self.retry_at {
            self.load()?;
        }
        let is_keeping_up = self.feed_stage()?;
        match self.poll()? {
            Some(Change::Assigned(assignment)) => self.take_partitions(assignment)?,
            Some(Change::Revoked) => self.give_up_partitions()?,
            None if self.loaded.is_none() => {}
            None if is_keeping_up => return Ok(InputState::CaughtUp),
            None => return Ok(InputState::Behind),
        }
        Ok(InputState::Paused)
    }

    fn pass_time(&mut self) -> Result<()> {
        let Some(loaded) = &mut self.loaded else { return Ok(()) };
        loaded.pass_markers(cluster::positions(&self.consumer)?);
        loaded.lag = self.pipeline.progress.update(&loaded.slots);
        self.stage.pass_time(&loaded.slots);
        Ok(())
    }

    fn is_due(&mut self, input: InputState) -> bool {
        let Some(loaded) = &self.loaded else { return false };
        let is_in_backlog = input != InputState::CaughtUp || loaded.lag >= BACKLOG_RECORDS;
        (!is_in_backlog && self.stage.is_awaited())
            || self.stage.is_full()
            || loaded.written_at.elapsed() >= SLOW_COMMIT
    }

    fn deliver(&mut self) -> Result<()> {
        let has_held_up = self.loaded.as_ref().is_some_and(|loaded| loaded.loaded_at.elapsed() >= RECOVERY);
        self.commit(false)?;
        if has_held_up && !self.back_off.is_zero() {
            (self.back_off, self.too_large_since) = (Duration::ZERO, None);
            self.pulse.heartbeat.set_ready(true);
            tracing::info!("{}: working again", S::NAME);
        }
        Ok(())
    }

    fn finish(&mut self, _: InputState) -> Result<()> {
        if let Err(error) = self.commit(true) {
            tracing::warn!("{}: the last batch was not committed and will be read again: {error:#}", S::NAME);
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
        let limits = self.size_limits_after_failure()?;
        let Pipeline { connection, budget, .. } = &*self.pipeline;
        self.transactions = Transactions::new(connection, &self.transactional_id, budget.output_queue, limits)?;
        // At once, since an open transaction holds up every reader. If this fails, loading tries again and says so.
        self.pulse.heartbeat.beat();
        let _ = self.transactions.start();
        self.retry_at = Instant::now() + if is_rebalance { REBALANCE_WAIT } else { self.back_off.max(FIRST_BACK_OFF) };
        Ok(())
    }
}
