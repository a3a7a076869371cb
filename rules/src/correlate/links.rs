//! Which alerts caused which. Links depend only on what has been seen, never on the order of arrival.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::candidates::{Candidates, Lookup, Node, words};
use super::entry::{Entry, Links};
use super::sightings::{Grade, SAME_LINE};
use super::table::Table;
use crate::language::spec::Rank;
use crate::{Id, RuleSet, Severity, Source};

/// Clocks differ, and a cause is often logged a moment after its effect.
const SLACK_MS: i64 = 30_000;
const MAX_RELATED: usize = 5;
const OWN_MESSAGE_WINDOW_MS: i64 = 60_000;
const SHARED_NAMESPACES: [&str; 2] = ["default", "kube-system"];

pub(super) struct Graph<'a> {
    entries: &'a Table<Entry>,
    rules: &'a RuleSet,
    candidates: Candidates<'a>,
}

impl<'a> Node<'a> {
    fn source(&self) -> &'a Source {
        &self.seen.sample.source
    }

    /// How long after `cause` this began, or 0 if they overlap. `Err` if `cause` came too late, `Ok(None)` without times.
    fn after(&self, cause: &Node<'_>) -> Result<Option<i64>, ()> {
        let (Some((first, last)), Some((from, to))) =
            (self.seen.first.zip(self.seen.last), cause.seen.first.zip(cause.seen.last))
        else {
            return Ok(None);
        };
        let running_ms = self.seen.sample.test.as_ref().and_then(|test| test.duration_ms).unwrap_or(0);
        if from.since(last) > SLACK_MS { Err(()) } else { Ok(Some((first.since(to) - running_ms).max(0))) }
    }

    /// `is_during` says that `cause` was seen while this ran.
    fn shares(&self, cause: &Node<'_>, field: &str, is_during: bool) -> bool {
        let is_about_another = match field {
            "pod" | "name" => self.differs(cause, "namespace"),
            "namespace" => self.differs(cause, "pod"),
            _ => false,
        };
        // A namespace that a test merely names may be long-lived, and an old blip in it is no reason to retry.
        let may_mention =
            !field.starts_with("source.") && (field != "namespace" || is_during || !cause.seen.sample.retry);
        let mut values =
            cause.seen.values(field).filter(|value| field != "namespace" || !SHARED_NAMESPACES.contains(value));
        !is_about_another
            && values
                .any(|value| self.seen.values(field).any(|own| own == value) || (may_mention && self.mentions(value)))
    }

    /// Both have values of `field`, and none in common.
    fn differs(&self, other: &Node<'_>, field: &str) -> bool {
        let (ours, mut theirs) = (self.seen.values(field), other.seen.values(field).peekable());
        ours.clone().next().is_some()
            && theirs.peek().is_some()
            && !theirs.any(|value| ours.clone().any(|own| own == value))
    }

    /// The words by which [`Node::mentions`] may find a name.
    fn words(&self) -> BTreeSet<&'a str> {
        let texts = self.seen.sample.test.iter().flat_map(|test| test.step.iter().chain([&test.text]));
        texts.flat_map(|text| words(text)).collect()
    }

    /// Whether a failed test's message or last step names `value`. A plain word counts only in quotes or as part of a path.
    fn mentions(&self, value: &str) -> bool {
        let Some(test) = self.seen.sample.test.as_ref().filter(|_| value.len() >= 3) else { return false };
        let is_name = value.contains(|mark: char| mark.is_ascii_digit() || "-/:".contains(mark))
            && value.contains(char::is_alphabetic);
        let is_in = |text: &str| {
            text.match_indices(value).any(|(at, _)| {
                let around = [text[..at].chars().next_back(), text[at + value.len()..].chars().next()];
                let is_whole = around.iter().flatten().all(|mark| !mark.is_alphanumeric() && *mark != '-');
                is_whole && (is_name || around.iter().flatten().any(|mark| "\"'/".contains(*mark)))
            })
        };
        is_in(&test.text) || test.step.as_deref().is_some_and(is_in)
    }
}

fn may_link(left: &Source, right: &Source) -> bool {
    let (left, right) = (&left.labels, &right.labels);
    let agree = |left: &Option<String>, right: &Option<String>| left.is_none() || right.is_none() || left == right;
    left.run.is_none() || right.run.is_none() || (left.run == right.run && agree(&left.job, &right.job))
}

impl<'a> Graph<'a> {
    pub fn new(entries: &'a Table<Entry>, rules: &'a RuleSet) -> Graph<'a> {
        Graph { entries, rules, candidates: Candidates::new(entries, rules) }
    }

    /// The alerts of `rule` under `lookup` to which `effect` may link.
    fn of_rule(&self, effect: Node<'a>, rule: usize, lookup: Lookup<'a>) -> impl Iterator<Item = Node<'a>> {
        let near = self.candidates.near(effect, rule, lookup).iter().copied();
        near.filter(move |cause| cause.id != effect.id && may_link(cause.source(), effect.source()))
    }

    /// The direct cause of `effect` that `run` may link to.
    fn firm_cause(&self, effect: Node<'a>, run: &Source) -> Option<Node<'a>> {
        let within =
            |cause: &Node<'_>, limit: i64| effect.after(cause).ok().filter(|after| after.is_none_or(|ms| ms <= limit));
        let words = LazyCell::new(|| effect.words());
        let links = effect.rule.explained_by.iter().filter(|link| self.candidates.has_any(link.cause));
        let declared = links.flat_map(|link| {
            // A test may also name a key in its message.
            let lookups = effect.seen.keys.iter().map(Lookup::Key).chain(words.iter().copied().map(Lookup::Word));
            lookups.flat_map(move |lookup| self.of_rule(effect, link.cause, lookup)).filter_map(move |cause| {
                let after = within(&cause, link.within_ms)?;
                link.on
                    .iter()
                    .map(String::as_str)
                    .chain([SAME_LINE])
                    .any(|field| effect.shares(&cause, field, after == Some(0)))
                    .then_some((cause, after))
            })
        });
        // A test's own message may be the very problem that another log shows.
        let own_rule = self
            .rules
            .index_of(&effect.rule.id)
            .filter(|_| effect.seen.sample.test.is_some() && effect.rule.spec.rank == Rank::Cause);
        let of_own_rule = |rule| effect.line_lookups().flat_map(move |lookup| self.of_rule(effect, rule, lookup));
        let same = own_rule.into_iter().flat_map(of_own_rule).filter_map(|cause| {
            let (ours, theirs) = (&effect.seen.sample, &cause.seen.sample);
            let agrees = |name: &String| {
                ours.fields.get(name).zip(theirs.fields.get(name)).is_none_or(|(ours, theirs)| ours == theirs)
            };
            // In the test's own log only a crash says more than the test does, as a race's report does.
            let is_elsewhere = theirs.stream != ours.stream || (theirs.signature.is_some() && ours.signature.is_none());
            // The link must not lend a retry to a failure that was refused one.
            let is_same = is_elsewhere && effect.rule.group_by.iter().all(agrees) && (ours.retry || !theirs.retry);
            Some((cause, within(&cause, OWN_MESSAGE_WINDOW_MS).filter(|_| is_same && cause.seen.grade == Grade::Live)?))
        });
        // Of several, one that offers no retry is believed first.
        let causes = declared.chain(same).filter(|(cause, _)| may_link(cause.source(), run));
        causes
            .min_by_key(|(cause, after)| {
                (cause.seen.sample.retry, std::cmp::Reverse(cause.severity), *after, cause.seen.first, cause.id)
            })
            .map(|(cause, _)| cause)
    }

    fn suspects(&self, effect: Node<'a>) -> Vec<Id> {
        let mut suspects: Vec<_> = (effect.rule.explained_by.iter())
            .filter_map(|link| {
                let near = self
                    .of_rule(effect, link.cause, Lookup::All)
                    .filter(|cause| cause.seen.grade > Grade::Provoked)
                    .filter_map(|cause| {
                        let after = effect.after(&cause).ok()??;
                        let mut keys = link.on.iter().filter(|field| !field.starts_with("source."));
                        let is_about_another =
                            effect.seen.sample.test.is_none() && keys.any(|field| effect.differs(&cause, field));
                        (after <= link.within_ms && !is_about_another).then_some((
                            std::cmp::Reverse(cause.severity),
                            after,
                            cause.id,
                        ))
                    });
                near.min()
            })
            .collect();
        suspects.sort_unstable();
        suspects.dedup();
        suspects.into_iter().take(MAX_RELATED).map(|(.., id)| id).collect()
    }

    pub fn links(&self, id: Id) -> Links {
        let Some(effect) = self.entries.get(id).and_then(|entry| Node::new(id, entry, self.rules)) else {
            return Links::default();
        };
        let in_its_lines = self.entries.get(id).and_then(|entry| entry.step.as_ref()?.cause);
        let in_its_lines = in_its_lines.and_then(|cause| Node::new(cause, self.entries.get(cause)?, self.rules));
        let direct = in_its_lines.or_else(|| self.firm_cause(effect, effect.source()));
        // Rules may not explain each other in a circle, so the chain ends.
        let chain = std::iter::successors(direct, |node| self.firm_cause(*node, effect.source()));
        let caused_by = chain.last().map(|root| root.id);
        let wants_suspects = caused_by.is_none() && effect.severity == Severity::Error;
        Links { caused_by, related: if wants_suspects { self.suspects(effect) } else { Vec::new() } }
    }
}

/// The indexes of the rules that `changed` ones can cause, however indirectly.
pub(super) fn reach(rules: &RuleSet, changed: &BTreeSet<usize>) -> BTreeSet<usize> {
    let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(changed.iter().copied()));
    while let Some(cause) = open.pop() {
        open.extend(
            rules.at(cause).explains().filter_map(|id| rules.index_of(id)).filter(|&effect| reached.insert(effect)),
        );
    }
    reached
}
