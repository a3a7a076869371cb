//! Places a line's time on the calendar.

use flakewatch_parsers::{Moment, Stamp};
use jiff::tz::TimeZone;

use super::origin::RecordFacts;

/// What an input's earlier times say about its later ones.
pub(super) struct Clock {
    /// The last time placed, which gives the year of the next.
    last: Moment,
    /// How `last` was printed, if it came from a file's line with no wrapper's time around it.
    last_stamp: Option<Stamp>,
}

impl Clock {
    /// Times without a year fall in the year up to `latest_ms`, until the input gives one.
    pub fn new(latest_ms: i64) -> Clock {
        Clock { last: Moment::year_before(latest_ms), last_stamp: None }
    }

    pub fn knows_year(&self) -> bool {
        !self.last.guessed_year
    }

    /// The time of a line that printed `stamp` inside a wrapper that gave `outer`.
    pub fn place(
        &mut self,
        record: &RecordFacts<'_>,
        zone: &TimeZone,
        stamp: Option<Stamp>,
        outer: Option<Stamp>,
    ) -> Option<Moment> {
        let is_file = record.input.is_file();
        // Streams share a partition, and one's wrong clock must not move the others.
        let near = record.arrival_ms.filter(|_| !is_file).map_or(self.last, Moment::year_before);
        let own_stamp = stamp.filter(|_| outer.is_none() && is_file);
        let time = match own_stamp.zip(self.last_stamp).and_then(|(stamp, last)| stamp.ms_after(last)) {
            Some(ms) => Moment { ms: near.ms + ms, ..near },
            None => place(stamp, outer, near, zone)?,
        };
        (self.last, self.last_stamp) = (time, own_stamp);
        Some(time)
    }
}

/// The time of a line that printed `stamp` inside a wrapper that gave `outer`. `near` gives the year if neither does.
pub(crate) fn place(stamp: Option<Stamp>, outer: Option<Stamp>, near: Moment, zone: &TimeZone) -> Option<Moment> {
    const HALF_HOUR_MS: i64 = 1_800_000;
    let outer = outer.and_then(|outer| outer.place(near, zone));
    let inner = stamp.and_then(|stamp| stamp.place(outer.unwrap_or(near), zone));
    let is_local_time = inner.zip(outer).is_some_and(|(inner, outer)| {
        let apart = (inner.ms - outer.ms).abs() + 2000;
        !matches!(stamp, Some(Stamp::Exact(_)))
            && (2..=28).contains(&(apart / HALF_HOUR_MS))
            && apart % HALF_HOUR_MS <= 4000
    });
    if is_local_time { outer } else { inner.or(outer) }
}
