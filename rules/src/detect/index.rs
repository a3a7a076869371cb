//! The compiled part of the select stage: from each anchor to whatever needs it. Threads share it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use flakewatch_parsers::{
    AnchorCheck, ENCODING_MARKS, Grammars, LEVEL_MARKS, anchor_check, block_anchors, step_anchors,
};
use foldhash::quality::FixedState;

use super::envelope_end::Overhang;
use crate::ruleset::MatcherRef;
use crate::sign::SignKind;
use crate::{Prefilter, RuleSet};

pub(super) struct Index {
    /// Equal for equal anchors.
    pub id: u64,
    pub rules: Arc<RuleSet>,
    /// One for each of the prefilter's literals.
    pub targets: Vec<Target>,
    /// Matchers that may fit any line.
    pub unanchored: Vec<MatcherRef>,
    /// Matchers that are tried only on the lines before a sign of failure.
    pub farewells: Vec<MatcherRef>,
    pub overhang: Overhang,
}

/// What a literal in a record is a reason for.
#[derive(Default)]
pub(super) struct Target {
    pub matchers: Vec<MatcherRef>,
    pub grammars: Grammars,
    /// Where this fails, the grammars do not need the line.
    pub check: Option<AnchorCheck>,
    /// The record's text may not be in its raw bytes.
    pub may_hide_text: bool,
    pub may_be_level: bool,
    pub is_step: bool,
}

impl Index {
    /// The index, and a prefilter whose literals are in the order of its targets.
    pub fn build(rules: Arc<RuleSet>) -> (Index, Prefilter) {
        let mut by_literal: BTreeMap<&[u8], Target> = BTreeMap::new();
        for mark in ENCODING_MARKS {
            by_literal.entry(mark).or_default().may_hide_text = true;
        }
        for mark in LEVEL_MARKS.iter().filter(|_| rules.has_level_matchers()) {
            by_literal.entry(mark).or_default().may_be_level = true;
        }
        for (anchor, grammar) in block_anchors() {
            let target = by_literal.entry(anchor.as_bytes()).or_default();
            target.grammars |= grammar;
            target.check = anchor_check(anchor);
        }
        for anchor in step_anchors() {
            by_literal.entry(anchor.as_bytes()).or_default().is_step = true;
        }
        let (mut unanchored, mut farewells) = (Vec::new(), Vec::new());
        for (matcher, anchors) in rules.matchers() {
            match anchors {
                _ if rules.at(matcher.0).sign_of(matcher.1) == Some(SignKind::Farewell) => farewells.push(matcher),
                Some(anchors) => {
                    for anchor in anchors {
                        by_literal.entry(anchor.as_bytes()).or_default().matchers.push(matcher);
                    }
                }
                None => unanchored.push(matcher),
            }
        }
        let (literals, targets): (Vec<_>, Vec<_>) = by_literal.into_iter().unzip();
        let id = FixedState::default().hash_one(&literals);
        let (overhang, prefilter) = (Overhang::of(&literals), Prefilter::new(literals));
        (Index { id, rules, targets, unanchored, farewells, overhang }, prefilter)
    }

    pub fn needs_every_line(&self) -> bool {
        !self.unanchored.is_empty()
    }
}
