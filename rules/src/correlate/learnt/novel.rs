//! The errors that each workload is known to log, and which of them are news.
//!
//! An old pod's lines may be read after its successor's. So an error's first matches are always filed, as an alert that
//! is withheld, and whether it is news is judged again whenever its workload turns out to be older.

use flakewatch_parsers::Moment;
use serde::{Deserialize, Serialize};

use super::releases::Releases;
use super::{others, set_field};
use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::{Sightings, earliest};
use crate::correlate::table::Row;
use crate::event::Finding;
use crate::language::spec::Novel;
use crate::{Event, Id, Rule, Source, mask, stable_hash};

const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 24 * HOUR_MS;
/// A workload, or one of its errors, is forgotten after this long a silence.
const KEPT_MS: i64 = 14 * DAY_MS;
const CI_KEPT_MS: i64 = 2 * HOUR_MS;
/// A clock that was never set shows 1970, and would make its workload old at once.
const UNSET_CLOCK_MS: i64 = 365 * DAY_MS;
const MAX_ERRORS: usize = 256;
/// A burst that is over sooner is a pod's start or end.
const MIN_SPAN_MS: i64 = 30_000;
/// Of the errors that begin together, only this many get an alert.
const MAX_ALERTS_PER_STORM: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Workload {
    first_seen: Option<Moment>,
    releases: Releases,
    errors: Vec<KnownError>,
    pub kept_until_ms: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct KnownError {
    /// A short hash of each word of its masked text.
    words: Vec<u16>,
    alert: Id,
    first: Moment,
    /// The last of the matches that were filed, and their number.
    last: Moment,
    count: u64,
    /// When it was last logged, to the day.
    recurred: Moment,
    /// Whether the passing runs log it too, if there are any.
    in_baseline: Option<bool>,
    /// It is a known error with another name in it.
    is_variant: bool,
    /// Its alert is not withheld.
    is_told: bool,
}

impl Row for Workload {
    const KIND: &str = "workload";

    fn bytes(&self) -> usize {
        let errors: usize = self.errors.iter().map(|error| size_of::<KnownError>() + 2 * error.words.len() + 16).sum();
        errors + self.releases.bytes()
    }
}

impl KnownError {
    /// Whether a match at `time` is part of its first appearance.
    fn is_appearing(&self, time: Moment, novel: &Novel) -> bool {
        let age_ms = time.since(self.first);
        age_ms <= novel.within.ms || (self.is_told && age_ms <= DAY_MS && time.since(self.last) <= novel.within.ms)
    }

    fn add(&mut self, first: Moment, last: Moment, count: u64, novel: &Novel) {
        if self.first.since(first) > novel.within.ms {
            (self.last, self.count) = (last, 0);
        }
        if self.first.since(first) > 0 {
            self.first = first;
        }
        if last.since(self.last) > 0 {
            self.last = last;
        }
        self.count = self.count.saturating_add(count);
    }
}

impl Workload {
    fn is_news(&self, error: &KnownError, novel: &Novel) -> bool {
        let is_new = match error.in_baseline {
            Some(is_known) => !is_known,
            None => {
                self.first_seen.is_some_and(|first_seen| error.first.since(first_seen) >= novel.after.ms)
                    && error.last.since(error.first) >= MIN_SPAN_MS
            }
        };
        is_new && error.count >= novel.count && !error.is_variant
    }

    /// Whether two known errors differ from `words` in the same one word. That word is a name that no mask could tell.
    fn has_variants_of(&self, words: &[u16]) -> bool {
        let only_difference = |error: &KnownError| {
            let mut differences = (0..words.len()).filter(|&at| error.words[at] != words[at]);
            differences.next().filter(|_| differences.next().is_none())
        };
        let alike = self.errors.iter().filter(|error| error.words.len() == words.len());
        let mut places: Vec<usize> = alike.filter_map(only_difference).collect();
        places.sort_unstable();
        places.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// An error that was never repeated is not worth a place that another needs.
    fn has_room(&self, time: Moment, novel: &Novel) -> bool {
        self.errors.len() < MAX_ERRORS || self.errors.iter().any(|error| is_stale(error, time, novel))
    }

    /// Shows the alerts of the errors that are news, and withholds those of the errors that no longer are.
    fn judge(&mut self, ledger: &mut Ledger, novel: &Novel) {
        let mut news: Vec<&KnownError> = self.errors.iter().filter(|error| self.is_news(error, novel)).collect();
        news.sort_by_key(|error| (error.first, error.alert));
        let (mut rest, mut told) = (&news[..], Vec::new());
        while let Some(start) = rest.first().map(|error| error.first) {
            let length = rest.iter().take_while(|error| error.first.since(start) <= novel.within.ms).count();
            let (storm, later) = rest.split_at(length.max(1));
            for (rank, error) in storm.iter().take(MAX_ALERTS_PER_STORM).enumerate() {
                let untold = if rank + 1 == MAX_ALERTS_PER_STORM { storm.len() - MAX_ALERTS_PER_STORM } else { 0 };
                set_field(ledger, error.alert, "others", others(untold, "new error"));
                set_field(ledger, error.alert, "change", self.releases.change_before(error.first));
                told.push(error.alert);
            }
            rest = later;
        }
        for error in &mut self.errors {
            let is_told = told.contains(&error.alert);
            if std::mem::replace(&mut error.is_told, is_told) != is_told {
                ledger.amend(error.alert, |entry| (entry.is_withheld, entry.excused) = (!is_told, !is_told));
            }
        }
    }
}

fn is_stale(error: &KnownError, time: Moment, novel: &Novel) -> bool {
    let silence_ms = time.since(error.recurred);
    silence_ms > KEPT_MS || (error.count == 1 && silence_ms > novel.within.ms)
}

/// A CronJob's runs are one workload, while each run of a CI job starts with nothing known.
fn workload_id(ledger: &Ledger, source: &Source, rule: &Rule) -> Id {
    let labels = source.labels.borrowed();
    let run = labels.run.filter(|_| source.is_ci());
    let names = [labels.namespace, labels.workload, labels.container, run].map(Option::unwrap_or_default);
    Id(ledger.scope(source).0 ^ stable_hash(names.into_iter().chain([&*rule.id])))
}

/// Notes that the workload of `event` was running.
pub(in crate::correlate) fn note_presence(ledger: &mut Ledger, event: &Event) {
    let Some(time) = event.time.filter(|time| time.ms > UNSET_CLOCK_MS && !event.source.is_ci()) else { return };
    let (rules, labels, kept_until_ms) = (ledger.rules.clone(), &event.source.labels, ledger.now_ms + KEPT_MS);
    for (rule, novel) in rules.novel() {
        let id = workload_id(ledger, &event.source, rule);
        // Most lines tell nothing new, and a row that has not changed need not be stored again.
        let is_up_to_date =
            |known: &Workload| known.releases.covers(labels, time) && kept_until_ms - known.kept_until_ms < HOUR_MS;
        if ledger.learnt.workloads.get(id).is_some_and(is_up_to_date) {
            continue;
        }
        let mut workload = ledger.learnt.workloads.take(id).unwrap_or_default();
        (workload.first_seen, workload.kept_until_ms) = (earliest(workload.first_seen, Some(time)), kept_until_ms);
        workload.releases.note(labels, time);
        workload.judge(ledger, novel);
        ledger.learnt.workloads.put(id, workload);
    }
}

/// Returns false if the error is not known and its workload has no room for another.
pub(super) fn add(ledger: &mut Ledger, event: &Event, finding: &Finding, rule: &Rule, novel: &Novel) -> bool {
    let Some(((first, last, count), text)) = event.period().zip(mask::masked("message", &finding.fields)) else {
        return true;
    };
    let words: Vec<u16> = text.split(' ').map(|word| stable_hash([word]) as u16).collect();
    let id = workload_id(ledger, &event.source, rule);
    let known = ledger.learnt.workloads.get(id);
    let at = known.and_then(|workload| workload.errors.iter().position(|error| error.words == words));
    match (known, at) {
        (Some(workload), None) if !workload.has_room(first, novel) => return false,
        (Some(workload), Some(at)) if !workload.errors[at].is_appearing(first, novel) => {
            let error = &workload.errors[at];
            if error.count == 1 || last.since(error.recurred) >= DAY_MS {
                ledger.learnt.workloads.edit(id, |workload| {
                    let error = &mut workload.errors[at];
                    // A second match, however late, earns it its place.
                    (error.recurred, error.count) = (last, error.count.max(2));
                });
            }
            return true;
        }
        _ => {}
    }
    let mut workload = ledger.learnt.workloads.take(id).unwrap_or_default();
    let at = at.unwrap_or_else(|| {
        if workload.errors.len() >= MAX_ERRORS {
            workload.errors.retain(|error| !is_stale(error, first, novel));
        }
        let (alert, is_variant) = (ledger.match_id(event, finding, rule), workload.has_variants_of(&words));
        let (count, recurred, in_baseline, is_told) = (0, last, finding.in_baseline, false);
        let error = KnownError { words, alert, first, last, count, recurred, in_baseline, is_variant, is_told };
        workload.errors.push(error);
        workload.errors.len() - 1
    });
    let error = &mut workload.errors[at];
    error.add(first, last, count, novel);
    // A CI job's pods are new each time, so only passing runs can say what is usual for it.
    if !event.source.is_ci() || error.in_baseline == Some(false) {
        ledger.add(error.alert, Sightings::new(event, finding, rule));
        ledger.amend(error.alert, |entry| (entry.is_withheld, entry.excused) = (!error.is_told, !error.is_told));
        workload.judge(ledger, novel);
    }
    workload.kept_until_ms = workload.kept_until_ms.max(ledger.now_ms + CI_KEPT_MS);
    ledger.learnt.workloads.put(id, workload);
    true
}
