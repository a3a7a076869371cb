//! One spec of the JSON report.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::short_strings::{MAX_ESCAPE_BYTES, MAX_STRING_BYTES};
use crate::block::text::{Excerpt, Row};
use crate::block::{Block, Content, Failure, Position, SuiteResult};
use crate::runner::ginkgo::report::SpecParser;
use crate::runner::ginkgo::{EARLIER_ATTEMPT, plain_name};
use crate::time::Stamp;

const MAX_LIST_ITEMS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Spec {
    #[serde(deserialize_with = "last")]
    container_hierarchy_texts: Vec<String>,
    #[serde(deserialize_with = "last")]
    container_hierarchy_labels: Vec<Labels>,
    leaf_node_type: String,
    leaf_node_text: String,
    leaf_node_labels: Labels,
    state: String,
    end_time: String,
    /// In nanoseconds.
    run_time: i64,
    failure: SpecFailure,
    num_attempts: u32,
    max_flake_attempts: u32,
    #[serde(deserialize_with = "last")]
    additional_failures: Vec<AdditionalFailure>,
    #[serde(deserialize_with = "last")]
    spec_events: Vec<SpecEvent>,
}

#[derive(Default, Deserialize)]
struct Labels(#[serde(deserialize_with = "last")] Vec<String>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct SpecFailure {
    message: String,
    location: CodeLocation,
    timeline_location: TimelineLocation,
    forwarded_panic: String,
    failure_node_type: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct AdditionalFailure {
    state: String,
    failure: SpecFailure,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct CodeLocation {
    file_name: String,
    line_number: u64,
    full_stack_trace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TimelineLocation {
    order: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct SpecEvent {
    spec_event_type: String,
    message: String,
    timeline_location: TimelineLocation,
}

impl Spec {
    /// As the log and the JUnit report have it.
    pub fn name(&self) -> String {
        let mut labels: Vec<&str> = Vec::new();
        for label in self.container_hierarchy_labels.iter().chain([&self.leaf_node_labels]).flat_map(|own| &own.0) {
            if !labels.contains(&label.as_str()) {
                labels.push(label);
            }
        }
        let labels = if labels.is_empty() { String::new() } else { format!("[{}]", labels.join(", ")) };
        let containers = self.container_hierarchy_texts.join(" ");
        plain_name(&format!("[{}] {containers} {} {labels}", self.leaf_node_type, self.leaf_node_text))
    }

    pub fn is_skipped(&self) -> bool {
        self.state == "skipped"
    }

    pub fn has_run(&self) -> bool {
        self.state == "passed" || self.has_failed() || self.was_retried()
    }

    fn has_failed(&self) -> bool {
        !["passed", "skipped", "pending"].contains(&self.state.as_str())
    }

    /// A spec that must pass repeatedly has several attempts too.
    fn was_retried(&self) -> bool {
        self.num_attempts > 1 && self.max_flake_attempts > 1
    }

    /// Ginkgo counts specs, and not the suite's own nodes.
    pub fn count_in(&self, result: &mut SuiteResult) {
        let count = match self.state.as_str() {
            _ if self.leaf_node_type != "It" => return,
            "pending" => return,
            "skipped" => &mut result.skipped,
            "passed" => {
                result.flaked = result.flaked.saturating_add(self.was_retried().into());
                &mut result.passed
            }
            _ => &mut result.failed,
        };
        *count = count.saturating_add(1);
    }

    /// Its failure, or that of an attempt before the last.
    pub fn failure_block(&self, start: Position) -> Option<Block> {
        // An early v2 report keeps nothing of earlier attempts.
        let unrecorded = AdditionalFailure::default();
        let (state, own) = if self.has_failed() {
            (&self.state, &self.failure)
        } else if self.was_retried() {
            let earlier = self.additional_failures.first().unwrap_or(&unrecorded);
            (&earlier.state, &earlier.failure)
        } else {
            return None;
        };
        let text = own.as_printed(state);
        let read = SpecParser::read_text(&text)?;
        let is_earlier_step = |event: &&SpecEvent| {
            event.spec_event_type == "By" && event.timeline_location.order < own.timeline_location.order
        };
        let may_be_cut = own.message.len() * MAX_ESCAPE_BYTES >= MAX_STRING_BYTES;
        let failure = Failure {
            test: Some(self.name()).filter(|name| !name.is_empty()),
            location: read.location.filter(|_| !own.location.file_name.is_empty()),
            step: self.spec_events.iter().rfind(is_earlier_step).map(|event| event.message.clone()),
            attempts: self.num_attempts.max(1),
            duration_ms: Some(self.run_time / 1_000_000),
            flaked: self.state == "passed",
            partial: read.partial || may_be_cut || !self.additional_failures.is_empty(),
            ..read
        };
        let mut excerpt = Excerpt::default();
        text.lines().for_each(|line| excerpt.push(&Row::plain(line)));
        let (content, envelope_time) = (Content::Failure(Box::new(failure)), stamp(&self.end_time));
        Some(Block { content, start, stamp: None, envelope_time, evidence: excerpt.lines, truncated: false })
    }
}

impl SpecFailure {
    /// As the log has it, so that one parser gives both the same message and fingerprint.
    fn as_printed(&self, state: &str) -> String {
        let status = match state {
            "panicked" => "PANICKED",
            "timedout" => "TIMEDOUT",
            _ => "FAILED",
        };
        let message = match self.message.strip_prefix(EARLIER_ATTEMPT).and_then(|rest| rest.split_once('\n')) {
            Some((_, message)) => message,
            None => &self.message,
        };
        let CodeLocation { file_name, line_number, full_stack_trace } = &self.location;
        let text = format!("[{status}] {message}\nIn [{}] at: {file_name}:{line_number}\n", self.failure_node_type);
        if state == "panicked" {
            return format!("{text}\n{}\n\nFull Stack Trace\n{full_stack_trace}\n", self.forwarded_panic);
        }
        text
    }
}

/// `None` for Go's zero time.
pub(super) fn stamp(time: &str) -> Option<Stamp> {
    Stamp::from_value(time.as_bytes()).filter(|_| !time.starts_with("0001-"))
}

/// The last items of a list of any length, which may be `null`.
pub(super) fn last<'de, D: Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Vec<T>, D::Error> {
    struct Last<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Last<T> {
        type Value = Vec<T>;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a list")
        }

        fn visit_unit<E>(self) -> Result<Vec<T>, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
            let mut items = VecDeque::new();
            while let Some(item) = list.next_element()? {
                if items.len() == MAX_LIST_ITEMS {
                    items.pop_front();
                }
                items.push_back(item);
            }
            Ok(items.into())
        }
    }

    json.deserialize_any(Last(PhantomData))
}
