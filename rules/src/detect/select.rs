//! The select stage: which records are worth decoding, and which matchers and grammars to try on a line.

use std::ops::Range;

use flakewatch_parsers::{Grammars, hides_text, marks_level};

use super::index::{Index, Target};
use crate::Prefilter;
use crate::ruleset::MatcherRef;

/// With more hits than this in a record, searching its decoded line again is cheaper than merging them.
const MAX_HITS_REUSED: usize = 32;

/// One thread's scratch state. The prefilter is part of it, since it adapts to the log at hand.
#[derive(Clone)]
pub(super) struct Selector {
    prefilter: Prefilter,
    /// Where the literals are in the chunk or record at hand, in order.
    pub hits: Vec<Hit>,
}

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub start: usize,
    literal: usize,
}

/// What may fit one line.
#[derive(Clone, Default)]
pub(super) struct Selection {
    /// In order, and each once.
    pub matchers: Vec<MatcherRef>,
    pub grammars: Grammars,
}

impl Selection {
    fn reset(&mut self, index: &Index) {
        self.matchers.clone_from(&index.unanchored);
        self.grammars = if index.needs_every_line() { Grammars::ALL } else { Grammars::default() };
    }

    fn add(&mut self, target: &Target) {
        self.grammars |= target.grammars;
        for matcher in &target.matchers {
            if let Err(at) = self.matchers.binary_search(matcher) {
                self.matchers.insert(at, *matcher);
            }
        }
    }
}

impl Selector {
    pub fn new(prefilter: Prefilter) -> Selector {
        Selector { prefilter, hits: Vec::new() }
    }

    /// Finds the reasons to decode a line of `raw`, and notes in `steps` where it may hold those. Only the first `searched`
    /// bytes may hold an anchor. Returns how many bytes at the end of `raw` hold none.
    pub fn find_hits(&mut self, index: &Index, raw: &[u8], searched: usize, steps: &mut Vec<usize>) -> usize {
        self.hits.clear();
        steps.clear();
        let mut clean_from = 0;
        self.prefilter.find(&raw[..searched], |literal, start| {
            let target = &index.targets[literal];
            clean_from = clean_from.max(start + 1);
            if target.is_step {
                steps.push(start);
            }
            let is_reason = (!target.grammars.is_empty() && target.check.is_none_or(|check| check(raw, start)))
                || !target.matchers.is_empty()
                || (target.may_be_level && marks_level(raw, start))
                || (target.may_hide_text && hides_text(&raw[start..]));
            // A line of nothing but one literal must not fill the list.
            let repeats = |hit: &Hit| {
                hit.literal == literal && start.wrapping_sub(hit.start) < 32 && !raw[hit.start..start].contains(&b'\n')
            };
            if is_reason && !self.hits.iter().rev().take(3).any(repeats) {
                self.hits.push(Hit { start, literal });
            }
        });
        // They come as runs that are nearly in order, which this sort merges.
        self.hits.sort_by_key(|hit| hit.start);
        steps.sort();
        raw.len() - clean_from
    }

    /// Selects for a record's one line by the record's `hits`. Returns false if they do not show all of that line.
    pub fn select_by_hits(&self, index: &Index, hits: Range<usize>, selection: &mut Selection) -> bool {
        selection.reset(index);
        if hits.len() > MAX_HITS_REUSED {
            return false;
        }
        for hit in &self.hits[hits] {
            let target = &index.targets[hit.literal];
            if target.may_hide_text {
                return false;
            }
            selection.add(target);
        }
        true
    }

    pub fn select_by_text(&mut self, index: &Index, text: &str, selection: &mut Selection) {
        selection.reset(index);
        self.prefilter.find(text.as_bytes(), |literal, _| selection.add(&index.targets[literal]));
    }
}
