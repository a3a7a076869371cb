//! What a detector counts, and what each reason means to the user.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub records: u64,
    pub bytes: u64,
    pub problems: BTreeMap<&'static str, u64>,
    pub evictions: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub const PROBLEMS: &[(&str, &str)] = &[
        ("undecodable_record", "a record that could not be decoded was matched as plain text"),
        ("line_too_long", "a line is longer than 4 MiB, and only its start was matched"),
        ("block_too_long", "a crash or test report is longer than 1 MiB, and only its start was kept"),
        ("internal_error", "a bug in flakewatch made it skip a part of its input; please report it"),
        (
            "scattered_stream",
            "one container's lines are spread over partitions, so its alerts show only what single records do. Key the \
             records by container: `message_key_field` in Fluent Bit, `key_field` in Vector, \
             `partition_logs_by_resource_attributes` in the OpenTelemetry Collector",
        ),
    ];
    pub const EVICTIONS: &[(&str, &str)] = &[
        ("open_block", "the memory budget is full, so the oldest open block was ended early; raise `memory_mib`"),
        ("evidence", "the memory budget is full, so some alerts lack their evidence; raise `memory_mib`"),
        ("correlator_state", "the memory budget is full, so the oldest matches were forgotten; raise `memory_mib`"),
        ("possible_error", "an error, or what might have become one, was dropped for lack of room; raise `memory_mib`"),
    ];

    /// One sentence on a problem's or an eviction's `reason`.
    pub fn explain(reason: &str) -> &str {
        Tally::PROBLEMS
            .iter()
            .chain(Tally::EVICTIONS)
            .find(|(known, _)| *known == reason)
            .map_or(reason, |(_, text)| text)
    }

    pub fn add(&mut self, other: &Tally) {
        self.records += other.records;
        self.bytes += other.bytes;
        for (ours, theirs) in [(&mut self.problems, &other.problems), (&mut self.evictions, &other.evictions)] {
            theirs.iter().for_each(|(reason, count)| *ours.entry(reason).or_default() += count);
        }
    }

    pub(super) fn problem(&mut self, reason: &'static str) {
        *self.problems.entry(reason).or_default() += 1;
    }
}
