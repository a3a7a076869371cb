//! Kafka records that may be steps, kept as they came until it is known whether their test failed.

use super::origin::{Key, Record};

const MAX_RECORDS: usize = 512;
const MAX_BYTES: usize = 256 << 10;

pub(super) struct StepRecord {
    pub key: Key,
    /// The key's own bytes, and then the value.
    bytes: Box<[u8]>,
    key_length: usize,
    pub offset: u64,
}

impl StepRecord {
    pub fn key_bytes(&self) -> &[u8] {
        &self.bytes[..self.key_length]
    }

    pub fn value(&self) -> &[u8] {
        &self.bytes[self.key_length..]
    }
}

/// Oldest first.
#[derive(Default)]
pub(super) struct StepRecords {
    records: Vec<StepRecord>,
    bytes: usize,
}

impl StepRecords {
    pub fn keep(&mut self, key: Key, record: &Record<'_>) {
        let key_bytes = record.key.unwrap_or_default();
        let bytes: Box<[u8]> = [key_bytes, record.value].concat().into();
        self.bytes += bytes.len();
        self.records.push(StepRecord { key, bytes, key_length: key_bytes.len(), offset: record.offset });
    }

    /// They may take a small part of `budget_bytes`.
    pub fn is_full(&self, budget_bytes: usize) -> bool {
        self.records.len() >= MAX_RECORDS || self.bytes >= MAX_BYTES.min(budget_bytes / 4)
    }

    /// Those of `key`, or else all.
    pub fn take(&mut self, key: Option<Key>) -> Vec<StepRecord> {
        let taken: Vec<_> = self.records.extract_if(.., |record| key.is_none_or(|key| key == record.key)).collect();
        self.bytes -= taken.iter().map(|record| record.bytes.len()).sum::<usize>();
        taken
    }
}
