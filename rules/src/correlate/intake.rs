//! Leads each event through its stream into the ledger.

use super::ledger::Ledger;
use super::scatter::LastPartitions;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::stream::Stream;
use super::table::Table;
use crate::{Event, Setup};

pub(super) struct Intake {
    pub ledger: Ledger,
    pub streams: Table<Stream>,
    last_partitions: LastPartitions,
}

impl Intake {
    pub fn new(setup: &Setup, settings: CorrelatorSettings, options: LedgerOptions) -> Intake {
        Intake {
            ledger: Ledger::new(setup, settings, options),
            streams: Table::new(options.tracks_changes),
            last_partitions: LastPartitions::default(),
        }
    }

    pub fn push(&mut self, event: Event) {
        let id = event.stream;
        let mut stream = self.streams.take(id).unwrap_or_default();
        if event.unkeyed && event.source.labels.pod.is_some() {
            let last_partition = self.last_partitions.replace(id, event.source.partition);
            stream.push_unkeyed(&mut self.ledger, event, last_partition);
        } else {
            stream.push(&mut self.ledger, event);
        }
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
}
