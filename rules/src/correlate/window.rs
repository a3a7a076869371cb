//! The shapes over time: rate, stuck, sequence and absent, and what clears an alert.
//!
//! Only log times are compared, and each stream's matches may arrive before or after another's.

use std::collections::BTreeSet;

use flakewatch_parsers::Moment;
use serde::{Deserialize, Serialize};

use super::sightings::{Sightings, value_of};
use crate::language::spec::{Rate, Stuck};
use crate::{Id, Rule, Status, stable_hash};

const BUCKETS_PER_WINDOW: i64 = 60;
const MAX_BUCKETS: usize = 2048;
const MAX_EPISODES: usize = 16;
const MAX_TIMES: usize = 256;
/// Times this far apart come from a wrong clock, and say nothing of which came first.
pub(super) const WRONG_CLOCK_MS: i64 = 30 * 24 * 3_600_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Window {
    /// The shape has held at some time.
    held: bool,
    /// A rate's matches, as bucket, hash of the distinct value, and count, in order.
    buckets: Vec<(i64, u64, u64)>,
    /// A stuck state's runs of sightings, each in one stream. The one that grew last comes last.
    episodes: Vec<Episode>,
    /// The matches of a sequence or absence that nothing has followed.
    starts: Vec<Start>,
    thens: Vec<Moment>,
    clears: Vec<Moment>,
    /// The last to arrive was a clearing line. This decides where times do not.
    cleared_last: bool,
    /// The last sighting of an earlier episode that lasted long enough, unless its own stream cleared it.
    stuck_until: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Episode {
    stream: Id,
    first: Moment,
    last: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Start {
    time: Moment,
    file: Id,
    arrived_ms: i64,
    /// The input has been read past its deadline.
    overdue: bool,
}

/// How far the input has been read.
#[derive(Clone, Copy)]
pub(super) enum Horizon {
    Arrival { ms: i64 },
    EndOfFile { file: Id, time: Moment },
}

pub(super) fn file_id(file: Option<&str>) -> Id {
    Id(stable_hash(file))
}

/// Adds `time` to the latest few.
fn remember(times: &mut Vec<Moment>, time: Moment) {
    if let Err(at) = times.binary_search_by(|known| known.since(time).cmp(&0)) {
        times.insert(at, time);
        times.drain(..times.len().saturating_sub(MAX_TIMES));
    }
}

impl Window {
    pub fn add_match(&mut self, rule: &Rule, seen: &Sightings, now_ms: i64) {
        self.cleared_last = false;
        let Some((first, last)) = seen.first.zip(seen.last) else { return };
        if let Some(rate) = rule.spec.rate.as_ref().filter(|_| !self.held) {
            self.add_to_rate(rate, seen, first, last);
        } else if let Some(stuck) = &rule.spec.stuck {
            self.add_sighting(stuck, Episode { stream: seen.sample.stream, first, last });
        } else if rule.spec.sequence.is_some() || rule.spec.absent.is_some() {
            let start = Start {
                time: first,
                file: file_id(seen.sample.source.file.as_deref()),
                arrived_ms: now_ms,
                overdue: false,
            };
            if self.starts.len() == MAX_TIMES {
                self.starts.remove(MAX_TIMES / 2);
            }
            self.starts.push(start);
            self.pair_up(rule);
        }
    }

    pub fn add_then(&mut self, rule: &Rule, time: Option<Moment>) {
        time.into_iter().for_each(|time| remember(&mut self.thens, time));
        self.pair_up(rule);
    }

    pub fn add_clear(&mut self, rule: &Rule, stream: Id, time: Option<Moment>) {
        self.cleared_last = true;
        if let Some(stuck) = &rule.spec.stuck {
            let ended: Vec<Episode> = self.episodes.extract_if(.., |episode| episode.stream == stream).collect();
            self.held |= ended.iter().any(|episode| self.stuck_at(stuck, episode).is_some());
        } else {
            self.clears.drain(..self.clears.len().saturating_sub(1));
        }
        time.into_iter().for_each(|time| remember(&mut self.clears, time));
    }

    fn add_to_rate(&mut self, rate: &Rate, seen: &Sightings, first: Moment, last: Moment) {
        let width = (rate.within.ms / BUCKETS_PER_WINDOW / 1000).max(1) * 1000;
        let reach = (rate.within.ms / width).max(1) - 1;
        let near = self.buckets.first().map_or(last, |(bucket, ..)| Moment::exact(bucket * width));
        let bucket = last.beside(near).ms.div_euclid(width);
        let value = match &rate.distinct {
            Some(field) => match value_of(field, &seen.sample.fields, &seen.sample.source, seen.sample.stream) {
                Some(value) => stable_hash([value.as_str()]),
                None => return,
            },
            None => 0,
        };
        // Matches that waited for a test's verdict come as one sum, of which only a share fell in any window.
        let share = (rate.within.ms as f64 / last.since(first).max(1) as f64).min(1.0);
        let count = (seen.count() as f64 * share).ceil() as u64;
        match self.buckets.binary_search_by_key(&(bucket, value), |&(bucket, value, _)| (bucket, value)) {
            Ok(at) => self.buckets[at].2 += count,
            Err(at) => self.buckets.insert(at, (bucket, value, count)),
        }
        let between = |from: i64, to: i64| {
            &self.buckets[self.buckets.partition_point(|entry| entry.0 < from)
                ..self.buckets.partition_point(|entry| entry.0 <= to)]
        };
        let sum = |entries: &[(i64, u64, u64)]| entries.iter().map(|entry| entry.2).sum::<u64>();
        let is_reached = |entries: &[(i64, u64, u64)]| {
            sum(entries) >= rate.count
                && (rate.distinct.is_none()
                    || entries.iter().map(|entry| entry.1).collect::<BTreeSet<_>>().len() as u64 >= rate.count)
        };
        self.held = is_reached(between(bucket - reach, bucket + reach))
            && (bucket - reach..=bucket).any(|start| is_reached(between(start, start + reach)));
        if self.held {
            self.buckets = Vec::new();
        } else if let [(oldest, ..), .., (newest, ..)] = self.buckets[..]
            && self.buckets.len() > MAX_BUCKETS
        {
            self.buckets.remove(if bucket - oldest > newest - bucket { 0 } else { MAX_BUCKETS });
        }
    }

    fn add_sighting(&mut self, stuck: &Stuck, sighting: Episode) {
        let gap = stuck.gap.unwrap_or(stuck.duration).ms;
        // Earlier episodes are kept, since the sighting that seemed to end one may have had a wrong time.
        let goes_on =
            |episode: &Episode| episode.stream == sighting.stream && sighting.first.since(episode.last).abs() <= gap;
        if let Some(at) = self.episodes.iter().rposition(goes_on) {
            let episode = self.episodes.remove(at);
            let last = if sighting.last.since(episode.last) > 0 { sighting.last } else { episode.last };
            return self.episodes.push(Episode { last, ..episode });
        }
        if self.episodes.len() == MAX_EPISODES {
            let ended = self.episodes.remove(0);
            self.stuck_until = super::sightings::latest(self.stuck_until, self.stuck_at(stuck, &ended));
        }
        self.episodes.push(sighting);
    }

    /// How long after `time` the last clearing line came, leaving out those of a wrong clock.
    fn cleared_after(&self, time: Moment) -> Option<i64> {
        self.clears.iter().rev().map(|clear| clear.since(time)).find(|&after| after <= WRONG_CLOCK_MS)
    }

    /// The end of the last stretch of `episode` that lasted long enough with no clearing line in it.
    fn stuck_at(&self, stuck: &Stuck, episode: &Episode) -> Option<Moment> {
        let inside =
            self.clears.iter().filter(|clear| clear.since(episode.first) > 0 && episode.last.since(**clear) > 0);
        let bounds: Vec<Moment> = [episode.first].into_iter().chain(inside.copied()).chain([episode.last]).collect();
        bounds.windows(2).rfind(|pair| pair[1].since(pair[0]) >= stuck.duration.ms).map(|pair| pair[1])
    }

    /// Drops the starts that a `then` has followed, noting whether it came in time.
    fn pair_up(&mut self, rule: &Rule) {
        let Some(follow_up) = rule.spec.sequence.as_ref().or(rule.spec.absent.as_ref()) else { return };
        let (thens, held) = (&self.thens, &mut self.held);
        self.starts.retain(|start| {
            let Some(at) = thens.iter().position(|then| then.since(start.time) >= 0) else { return true };
            let is_in_time = thens[at].since(start.time) <= follow_up.within.ms;
            // Before the first of a full list there may have been another.
            let is_sure = at > 0 || thens.len() < MAX_TIMES;
            *held |= if rule.spec.sequence.is_some() { is_in_time } else { !is_in_time && is_sure };
            // Another stream may yet bring a sequence an earlier `then`.
            rule.spec.sequence.is_some() && !is_in_time
        });
    }

    fn is_due(start: &Start, within_ms: i64, horizon: Horizon) -> bool {
        !start.overdue
            && match horizon {
                Horizon::Arrival { ms } => start.arrived_ms + within_ms <= ms,
                Horizon::EndOfFile { file, time } => start.file == file && time.since(start.time) > within_ms,
            }
    }

    pub fn has_due_absence(&self, rule: &Rule, horizon: Horizon) -> bool {
        rule.spec
            .absent
            .as_ref()
            .is_some_and(|absent| self.starts.iter().any(|start| Window::is_due(start, absent.within.ms, horizon)))
    }

    pub fn judge_absence(&mut self, rule: &Rule, horizon: Horizon) {
        let within_ms = rule.spec.absent.as_ref().map_or(0, |absent| absent.within.ms);
        self.starts.iter_mut().for_each(|start| start.overdue |= Window::is_due(start, within_ms, horizon));
    }

    pub fn is_waiting(&self) -> bool {
        self.starts.iter().any(|start| !start.overdue)
    }

    /// Firing or resolved, or `None` while the rule's shape has not held. `last` is the time of the last match.
    pub fn status(&self, rule: &Rule, last: Option<Moment>) -> Option<Status> {
        let is_cleared_after = |time: Option<Moment>| match time.and_then(|time| self.cleared_after(time)) {
            Some(after) if after != 0 => after > 0,
            _ => self.cleared_last,
        };
        let of = |is_firing: bool| if is_firing { Status::Firing } else { Status::Resolved };
        if let Some(stuck) = &rule.spec.stuck {
            let ends: Vec<Moment> = self
                .episodes
                .iter()
                .filter_map(|episode| self.stuck_at(stuck, episode))
                .chain(self.stuck_until)
                .collect();
            let is_open = |end: &Moment| self.cleared_after(*end).is_none_or(|after| after < 0);
            (self.held || !ends.is_empty()).then(|| of(ends.iter().any(is_open)))
        } else if rule.spec.absent.is_some() {
            let is_missing = self.starts.iter().any(|start| start.overdue);
            (self.held || is_missing).then(|| of(is_missing && !is_cleared_after(last)))
        } else {
            (self.held || rule.is_shapeless()).then(|| of(!is_cleared_after(last)))
        }
    }

    pub fn bytes(&self) -> usize {
        let times = self.thens.capacity() + self.clears.capacity();
        24 * self.buckets.capacity()
            + size_of::<Episode>() * (self.episodes.capacity() + self.starts.capacity())
            + size_of::<Moment>() * times
    }
}
