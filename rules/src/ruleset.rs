//! The rules in force, compiled, and how a line or block is tried against them.

use std::sync::{Arc, OnceLock};

use flakewatch_parsers::{Level, Line};
use foldhash::HashMap;

use crate::event::{Finding, Role};
use crate::language::check;
use crate::language::load::{self, Gathered};
use crate::language::matcher::BlockView;
use crate::language::spec::Novel;
use crate::level_gate::LevelGate;
use crate::rule::{Anchors, Link};
use crate::{Diagnostic, Rule, RuleChanges, Severity, Source};

const DEFAULT_LINK_WINDOW_MS: i64 = 600_000;

/// A matcher, by the index of its rule and its index in that.
pub(crate) type MatcherRef = (usize, usize);

#[derive(Debug)]
pub struct RuleSet {
    rules: Vec<Rule>,
    by_id: HashMap<Arc<str>, usize>,
    block_matchers: Vec<MatcherRef>,
    /// The matchers of each level. Those of the rules that yield come last.
    level_matchers: Vec<(Level, Vec<MatcherRef>)>,
    /// Built when the first line with a level comes.
    level_gate: OnceLock<LevelGate>,
    /// The rules that have `novel`.
    novel: Vec<usize>,
}

impl RuleSet {
    pub fn load(changes: &RuleChanges) -> Result<RuleSet, Vec<Diagnostic>> {
        let Gathered { rules: specs, disabled } = load::gather(changes)?;
        let (by_id, block_matchers, level_matchers, level_gate, novel) = Default::default();
        let mut set = RuleSet {
            rules: Vec::with_capacity(specs.len()),
            by_id,
            block_matchers,
            level_matchers,
            level_gate,
            novel,
        };
        let mut errors = Vec::new();
        for written in specs {
            match Rule::new(written) {
                Ok(rule) => {
                    set.by_id.entry(rule.id.clone()).or_insert(set.rules.len());
                    set.rules.push(rule);
                }
                Err(error) => errors.push(error),
            }
        }
        let is_block = |(at, anchors): (MatcherRef, &Anchors)| anchors.as_ref()?.is_empty().then_some(at);
        set.block_matchers = set.matchers().filter_map(is_block).collect();
        set.level_matchers = [Level::Error, Level::Fatal].map(|level| (level, set.matchers_of(level))).into();
        set.resolve_links();
        set.resolve_judges();
        if errors.is_empty() && set.iter().any(|rule| !rule.is_checked) {
            errors = check::errors(&set, &disabled);
        }
        if errors.is_empty() { Ok(set) } else { Err(errors) }
    }

    fn matchers_of(&self, level: Level) -> Vec<MatcherRef> {
        let mut matchers = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            let of_level = rule.spec.all_matchers().enumerate().filter(|(_, (spec, _))| spec.level.0.contains(&level));
            matchers.extend(of_level.map(|(matcher, _)| (index, matcher)));
        }
        let turn = |rule: &Rule| (rule.spec.yields, std::cmp::Reverse(rule.spec.severity));
        matchers.sort_by_key(|&(rule, _)| turn(&self.rules[rule]));
        matchers
    }

    fn resolve_judges(&mut self) {
        for judge in 0..self.rules.len() {
            if let Some(judged) = self.rules[judge].spec.judges().and_then(|id| self.index_of(id)) {
                self.rules[judged].judged_by.push(judge);
                self.novel.extend(self.rules[judge].spec.novel.is_some().then_some(judge));
            }
        }
    }

    fn resolve_links(&mut self) {
        for cause in 0..self.rules.len() {
            for explains in self.rules[cause].spec.explains.clone() {
                for effect in explains.rules.0.iter().filter_map(|id| self.by_id.get(id.as_str()).copied()) {
                    let within_ms = explains.within.map_or(DEFAULT_LINK_WINDOW_MS, |span| span.ms);
                    self.rules[effect].explained_by.push(Link { cause, on: explains.on.0.clone(), within_ms });
                    for index in [cause, effect] {
                        let fields = &mut self.rules[index].link_fields;
                        // A pod's name means little without its namespace.
                        for name in explains.on.0.iter().map(String::as_str).chain(["namespace"]) {
                            if !fields.iter().any(|known| known == name) {
                                fields.push(name.to_owned());
                            }
                        }
                    }
                }
            }
        }
    }

    /// Matchers that work but slow every scan down.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        check::warnings(self)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Rule> {
        self.rules.iter()
    }

    pub fn get(&self, id: &str) -> Option<&Rule> {
        self.index_of(id).map(|index| &self.rules[index])
    }

    /// Every literal that the prefilter seeks for these rules.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        self.matchers().flat_map(|(_, anchors)| anchors.iter().flatten()).map(|anchor| &**anchor)
    }

    pub(crate) fn index_of(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub(crate) fn at(&self, index: usize) -> &Rule {
        &self.rules[index]
    }

    pub(crate) fn matchers(&self) -> impl Iterator<Item = (MatcherRef, &Anchors)> {
        self.rules.iter().enumerate().flat_map(|(index, rule)| {
            rule.anchors.iter().enumerate().map(move |(matcher, anchors)| ((index, matcher), anchors))
        })
    }

    /// Tries `candidates`, which are in order, and appends at most one finding a rule.
    pub(crate) fn find(
        &self,
        candidates: &[MatcherRef],
        line: &Line<'_>,
        block: Option<&BlockView<'_>>,
        source: &dyn Fn() -> Source,
        findings: &mut Vec<Finding>,
    ) {
        for of_rule in candidates.chunk_by(|left, right| left.0 == right.0) {
            let rule = &self.rules[of_rule[0].0];
            if findings.iter().any(|finding| finding.rule == rule.id && finding.role == Role::Match) {
                continue;
            }
            let matchers = of_rule.iter().filter_map(|&(_, matcher)| rule.compiled().matchers.get(matcher));
            let mut possible = matchers.filter(|matcher| matcher.may_fit(line, block));
            let finding = possible.find_map(|matcher| rule.try_matcher(matcher, line, block));
            findings.extend(finding.filter(|_| rule.spec.source.is_empty() || source().fits(&rule.spec.source)));
        }
    }

    /// Tries the matchers that have a `level`, once the others have given their `findings`.
    pub(crate) fn find_by_level(&self, line: &Line<'_>, source: &dyn Fn() -> Source, findings: &mut Vec<Finding>) {
        let Some(level) = line.level() else { return };
        let of_level = self.level_matchers.iter().filter(|(own, _)| *own == level);
        let all = || self.level_matchers.iter().flat_map(|(_, matchers)| matchers).copied();
        let closed = self.level_gate.get_or_init(|| LevelGate::new(self, all())).closed_to(line.text);
        for of_rule in of_level.flat_map(|(_, matchers)| matchers.chunk_by(|left, right| left.0 == right.0)) {
            if of_rule.iter().all(|matcher| closed.contains(matcher)) {
                continue;
            }
            let own = &self.rules[of_rule[0].0].spec;
            let says_as_much = |(finding, rule): (&Finding, &Rule)| {
                let alerts_at_once = rule.spec.severity >= own.severity && rule.is_shapeless();
                finding.role == Role::Match
                    && finding.sign.is_none()
                    && (own.severity == Severity::Info || alerts_at_once)
            };
            if !own.yields || !self.in_force(findings).any(says_as_much) {
                self.find(of_rule, line, None, source, findings);
            }
        }
    }

    pub(crate) fn has_level_matchers(&self) -> bool {
        self.level_matchers.iter().any(|(_, matchers)| !matchers.is_empty())
    }

    pub(crate) fn novel(&self) -> impl Iterator<Item = (&Rule, &Novel)> {
        self.novel.iter().filter_map(|&index| Some((&self.rules[index], self.rules[index].spec.novel.as_ref()?)))
    }

    pub(crate) fn find_in_block(
        &self,
        block: &BlockView<'_>,
        source: &dyn Fn() -> Source,
        findings: &mut Vec<Finding>,
    ) {
        Line::with(block.message, |line| self.find(&self.block_matchers, line, Some(block), source, findings));
    }

    /// Those of `findings` whose rules are still in force, each with its rule.
    pub(crate) fn in_force<'a>(&'a self, findings: &'a [Finding]) -> impl Iterator<Item = (&'a Finding, &'a Rule)> {
        findings.iter().filter_map(|finding| Some((finding, self.get(&finding.rule)?)))
    }

    /// Marks the findings that another of them supersedes.
    pub(crate) fn settle(&self, findings: &mut [Finding]) {
        for loser in 0..findings.len() {
            let beats = |winner: &&Finding| {
                let lists_loser = |rule: &Rule| rule.spec.supersedes.iter().any(|id| **id == *findings[loser].rule);
                winner.role == Role::Match
                    && winner.rule != findings[loser].rule
                    && self.get(&winner.rule).is_some_and(lists_loser)
            };
            findings[loser].superseded_by = findings.iter().find(beats).map(|winner| winner.rule.clone());
        }
    }

    /// The same rules with no anchors, so that every line is decoded and every matcher tried.
    #[cfg(test)]
    pub(crate) fn without_anchors(mut self) -> RuleSet {
        let anchors = self.rules.iter_mut().flat_map(|rule| &mut rule.anchors);
        anchors.for_each(|anchors| drop(anchors.take_if(|anchors| !anchors.is_empty())));
        self.level_gate = LevelGate::new(&self, std::iter::empty()).into();
        self
    }
}
