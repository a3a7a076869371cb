//! Keyed state that knows its size and what has changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{FormatError, Id, StoredFormat};

pub(super) const FORMAT: StoredFormat = StoredFormat::new("correlator's state", 2);

pub(super) trait Row: Serialize + DeserializeOwned {
    /// The start of this kind of row's keys in the changelog.
    const KIND: &str;
    /// Gives a row of format version 1 today's shape.
    const MIGRATE: fn(&mut serde_json::Value) -> Option<()> = |_| Some(());

    /// Roughly how much memory it holds.
    fn bytes(&self) -> usize;
}

struct Slot<T> {
    row: Box<T>,
    bytes: usize,
    /// The last batch for which an edit was noted, which saves noting it again.
    changed_in: u64,
}

fn bytes_of<T: Row>(row: &T) -> usize {
    size_of::<T>() + 64 + row.bytes()
}

pub(super) struct Table<T> {
    rows: BTreeMap<Id, Slot<T>>,
    /// The rows that were put or taken since the changes were last taken, if anyone takes them.
    changed: Option<BTreeSet<Id>>,
    /// From 1, and one more each time that the changes are taken.
    batch: u64,
    pub bytes: usize,
}

impl<T: Row> Table<T> {
    pub fn new(tracks_changes: bool) -> Self {
        Table { rows: BTreeMap::new(), changed: tracks_changes.then(BTreeSet::new), batch: 1, bytes: 0 }
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.rows.get(&id).map(|slot| &*slot.row)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.rows.iter().map(|(id, slot)| (*id, &*slot.row))
    }

    pub fn ids_where(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<Id> {
        self.iter().filter(|(_, row)| is_wanted(row)).map(|(id, _)| id).collect()
    }

    pub fn take(&mut self, id: Id) -> Option<Box<T>> {
        let Slot { row, bytes, .. } = self.rows.remove(&id)?;
        self.bytes -= bytes;
        self.note_change(id);
        Some(row)
    }

    pub fn put(&mut self, id: Id, row: Box<T>) {
        let bytes = bytes_of(&*row);
        self.bytes += bytes;
        self.bytes -= self.rows.insert(id, Slot { row, bytes, changed_in: 0 }).map_or(0, |old| old.bytes);
        self.note_change(id);
    }

    fn note_change(&mut self, id: Id) {
        if let Some(changed) = &mut self.changed {
            changed.insert(id);
        }
    }

    pub fn edit<R>(&mut self, id: Id, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let slot = self.rows.get_mut(&id)?;
        let result = change(&mut slot.row);
        let old_bytes = std::mem::replace(&mut slot.bytes, bytes_of(&*slot.row));
        self.bytes = self.bytes + slot.bytes - old_bytes;
        if std::mem::replace(&mut slot.changed_in, self.batch) != self.batch {
            self.note_change(id);
        }
        Some(result)
    }

    /// Takes the rows that are nearest their end, until the rest hold at most `bytes`.
    pub fn shrink_to(&mut self, bytes: usize, end_ms: impl Fn(&T) -> i64) -> Vec<Id> {
        let mut rows: Vec<(i64, Id)> = self.iter().map(|(id, row)| (end_ms(row), id)).collect();
        rows.sort_unstable();
        rows.into_iter().map(|(_, id)| id).take_while(|&id| self.bytes > bytes && self.take(id).is_some()).collect()
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = (String, Option<Vec<u8>>)> {
        self.batch += 1;
        let changed = self.changed.as_mut().map(std::mem::take).into_iter().flatten();
        changed.map(|id| (format!("{}/{id}", T::KIND), self.get(id).map(|row| FORMAT.encode(row))))
    }

    pub fn snapshot(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.iter().map(|(id, row)| (format!("{}/{id}", T::KIND), FORMAT.encode(row)))
    }

    pub fn restore(&mut self, id: Id, value: Option<&[u8]>) -> Result<(), FormatError> {
        match value {
            Some(value) => self.put(id, FORMAT.decode_or_migrate(value, T::MIGRATE)?),
            None => drop(self.take(id)),
        }
        if let Some(changed) = &mut self.changed {
            changed.remove(&id);
        }
        Ok(())
    }
}
