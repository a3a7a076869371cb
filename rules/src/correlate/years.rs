//! Gives times that were printed without a year the year that a later line told.
//!
//! A detector reads forwards, so it can only guess the year of the lines before the first full date.

use std::collections::BTreeMap;

use flakewatch_parsers::Moment;

use super::ledger::Ledger;
use super::window::file_id;
use crate::{Id, Source};

/// A date in the same file is believed before one elsewhere in the run.
pub(super) fn settle_years(ledger: &mut Ledger) {
    let places = |ledger: &Ledger, source: &Source| [file_id(source.file.as_deref()), ledger.run_id(source)];
    let of_entries = ledger.entries.iter().filter_map(|(_, entry)| entry.seen.as_ref());
    let of_entries = of_entries.map(|seen| (&seen.sample.source, seen.last));
    let of_runs = ledger.runs.iter().map(|(_, run)| (&run.source, run.ended));
    let mut dates = BTreeMap::<Id, Moment>::new();
    for (source, time) in of_runs.chain(of_entries) {
        let Some(time) = time.filter(|time| !time.guessed_year) else { continue };
        for place in places(ledger, source) {
            dates.entry(place).or_insert(time);
        }
    }
    let date_of = |ledger: &Ledger, source: &Source| places(ledger, source).iter().find_map(|place| dates.get(place));
    let settle = |times: [&mut Option<Moment>; 2], date: Moment| {
        times.into_iter().flatten().for_each(|time| *time = time.beside(date));
    };
    for id in ledger.entries.ids_where(|_| true) {
        let Some(seen) = ledger.entries.get(id).and_then(|entry| entry.seen.as_ref()) else { continue };
        let Some(&date) = date_of(ledger, &seen.sample.source) else { continue };
        ledger.entries.edit(id, |entry| {
            entry.seen.iter_mut().for_each(|seen| settle([&mut seen.first, &mut seen.last], date));
        });
    }
    for id in ledger.runs.ids_where(|_| true) {
        let Some(&date) = ledger.runs.get(id).and_then(|run| date_of(ledger, &run.source)) else { continue };
        ledger.runs.edit(id, |run| settle([&mut run.started, &mut run.ended], date));
    }
}
