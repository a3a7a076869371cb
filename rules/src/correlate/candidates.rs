//! Finds the alerts that may be another's cause, without looking at the rest.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::entry::Entry;
use super::sightings::{Key, Sightings};
use super::table::Table;
use crate::{Id, Rule, RuleSet, Severity, Status};

/// Of more alerts under one lookup than this, only those nearest in time are considered.
const MAX_CANDIDATES: usize = 256;

/// An alert as a cause or an effect.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub id: Id,
    scope: Id,
    pub seen: &'a Sightings,
    pub rule: &'a Rule,
    pub severity: Severity,
}

/// Which of a rule's alerts are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lookup<'a> {
    All,
    Key(&'a Key),
    /// Those with a key that a text which holds this word may name.
    Word(&'a str),
    /// Those that are no failed test,
    Line,
    /// and of those, the ones with this value of a field that they are grouped by.
    LineWith(&'a str, &'a str),
}

/// By scope and lookup; each list in order of time.
type Index<'a> = HashMap<(Id, Lookup<'a>), Vec<Node<'a>>>;

#[derive(Default)]
struct OfRule<'a> {
    entries: Vec<(Id, &'a Entry)>,
    index: OnceCell<Index<'a>>,
}

pub(super) struct Candidates<'a> {
    rules: &'a RuleSet,
    by_rule: HashMap<usize, OfRule<'a>>,
}

/// A name that is whole in a text is made of some of that text's words.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|mark: char| !mark.is_alphanumeric() && mark != '-').filter(|word| !word.is_empty())
}

/// The word that the fewest other names are likely to have.
fn rarest_word(name: &str) -> Option<&str> {
    words(name).max_by_key(|word| (word.contains(|mark: char| !mark.is_alphabetic()), word.len()))
}

impl<'a> Node<'a> {
    pub fn new(id: Id, entry: &'a Entry, rules: &'a RuleSet) -> Option<Node<'a>> {
        let (_, severity) = entry.standing(rules).filter(|(status, _)| *status != Status::Superseded)?;
        Some(Node { id, scope: entry.scope, seen: entry.view()?, rule: entry.rule(rules)?, severity })
    }

    /// The lookups of the alerts from lines that say the same as this.
    pub fn line_lookups(self) -> impl Iterator<Item = Lookup<'a>> {
        let fields = self.rule.group_by.iter().filter_map(move |name| self.seen.sample.fields.get_key_value(name));
        fields.map(|(name, value)| Lookup::LineWith(name, value)).chain([Lookup::Line])
    }

    fn lookups(self) -> impl Iterator<Item = Lookup<'a>> {
        let keys = self.seen.keys.iter().filter(move |_| !self.rule.spec.explains.is_empty());
        let names = keys.clone().filter(|(field, _)| !field.starts_with("source."));
        let as_line = self.line_lookups().filter(move |_| self.seen.sample.test.is_none());
        let words = names.filter_map(|(_, name)| rarest_word(name)).map(Lookup::Word);
        keys.map(Lookup::Key).chain(words).chain(as_line).chain([Lookup::All])
    }
}

impl<'a> Candidates<'a> {
    pub fn new(entries: &'a Table<Entry>, rules: &'a RuleSet) -> Candidates<'a> {
        let mut by_rule = HashMap::<usize, OfRule<'a>>::default();
        for (id, entry) in entries.iter() {
            if let Some(rule) = entry.rule_index(rules) {
                by_rule.entry(rule).or_default().entries.push((id, entry));
            }
        }
        Candidates { rules, by_rule }
    }

    pub fn has_any(&self, rule: usize) -> bool {
        self.by_rule.contains_key(&rule)
    }

    /// Those of `rule` in the scope of `effect`.
    pub fn near(&self, effect: Node<'a>, rule: usize, lookup: Lookup<'a>) -> &[Node<'a>] {
        let Some(OfRule { entries, index }) = self.by_rule.get(&rule) else { return &[] };
        let Some(nodes) = index.get_or_init(|| self.index(entries)).get(&(effect.scope, lookup)) else { return &[] };
        let middle = nodes.partition_point(|node| node.seen.first <= effect.seen.first);
        let start = middle.saturating_sub(MAX_CANDIDATES * 3 / 4).min(nodes.len().saturating_sub(MAX_CANDIDATES));
        &nodes[start..nodes.len().min(start + MAX_CANDIDATES)]
    }

    fn index(&self, entries: &[(Id, &'a Entry)]) -> Index<'a> {
        let mut nodes: Vec<_> = entries.iter().filter_map(|&(id, entry)| Node::new(id, entry, self.rules)).collect();
        nodes.sort_by_key(|node| node.seen.first);
        let mut index = Index::default();
        for node in nodes {
            node.lookups().for_each(|lookup| index.entry((node.scope, lookup)).or_default().push(node));
        }
        index
    }
}
