//! Leads each event through its stream into the ledger, and keeps both within their budget.

use super::entry::Entry;
use super::ledger::Ledger;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::stream::Stream;
use super::table::Table;
use crate::{Event, Id, Setup, Severity, Status};

pub(super) struct Intake {
    pub ledger: Ledger,
    pub streams: Table<Stream>,
}

/// A row that must go to make room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evicted {
    Entry(Id),
    Run(Id),
    Stream(Id),
}

/// What is lost by forgetting a row, from least to most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Untold,
    Over,
    Warning,
    AwaitsVerdict,
    Error,
}

impl Intake {
    pub fn new(setup: &Setup, settings: CorrelatorSettings, options: LedgerOptions) -> Intake {
        Intake { ledger: Ledger::new(setup, settings, options), streams: Table::new(options.tracks_changes) }
    }

    pub fn push(&mut self, event: Event) {
        let id = event.stream;
        let mut stream = self.streams.take(id).unwrap_or_default();
        stream.push(&mut self.ledger, event);
        if !stream.is_idle() {
            self.streams.put(id, stream);
        }
    }

    /// The streams that wait for a verdict and `get_none` stop waiting.
    pub fn give_up(&mut self, get_none: impl Fn(&Stream) -> bool) {
        for id in self.streams.ids_where(|stream| stream.awaits_verdict() && get_none(stream)) {
            self.streams.edit(id, |stream| stream.give_up(&mut self.ledger, id));
        }
    }

    fn bytes(&self) -> usize {
        self.ledger.entries.bytes + self.ledger.runs.bytes + self.ledger.learnt.bytes() + self.streams.bytes
    }

    /// If the budget is full, frees an eighth of it: the least worth first, and of that the oldest.
    /// `last_word` sees each row before it goes.
    pub fn make_room(&mut self, mut last_word: impl FnMut(&mut Ledger, Evicted)) {
        let budget_bytes = self.ledger.settings.budget_bytes;
        if self.bytes() <= budget_bytes {
            return;
        }
        let excess_bytes = self.bytes() - budget_bytes / 8 * 7;
        self.ledger.evictions += self.ledger.learnt.make_room(excess_bytes, budget_bytes);
        let of_entry = |entry: &Entry| match entry.state(&self.ledger.rules, false) {
            Some((Status::Firing, Severity::Error)) => Worth::Error,
            Some((Status::Firing, _)) => Worth::Warning,
            Some(_) => Worth::Over,
            None => Worth::Untold,
        };
        let of_stream = |stream: &Stream| match (stream.has_accounts(), stream.awaits_verdict()) {
            // Without them, a sign that only repeats an error would become another.
            (true, _) => Worth::Error,
            (_, true) => Worth::AwaitsVerdict,
            _ => Worth::Untold,
        };
        let entries = self.ledger.entries.iter().map(|(id, row)| (of_entry(row), row.touched_ms, Evicted::Entry(id)));
        let streams = self.streams.iter().map(|(id, row)| (of_stream(row), row.touched_ms, Evicted::Stream(id)));
        let runs = self.ledger.runs.iter().map(|(id, row)| (Worth::Warning, row.touched_ms, Evicted::Run(id)));
        let mut rows: Vec<_> = entries.chain(streams).chain(runs).collect();
        rows.sort_unstable();
        for (.., row) in rows {
            if self.bytes() <= budget_bytes / 8 * 7 {
                break;
            }
            self.ledger.evictions += 1;
            last_word(&mut self.ledger, row);
            match row {
                Evicted::Entry(id) => drop(self.ledger.entries.take(id)),
                Evicted::Run(id) => drop(self.ledger.runs.take(id)),
                Evicted::Stream(id) => drop(self.streams.take(id)),
            }
        }
    }
}
