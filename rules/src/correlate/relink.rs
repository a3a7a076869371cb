//! Brings the entries' links up to date, and with them which routine matches are worth publishing.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use flakewatch_parsers::Moment;
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::entry::{Entry, LinkFacts, Links};
use super::ledger::Ledger;
use super::links::{Graph, reach};
use super::sightings::latest;
use crate::{Id, RuleSet};

/// Works out again only the links that the ledger's changes may have touched.
///
/// Most changes are repeats, which only move an alert's last time. That matters only to alerts that began after it.
#[derive(Default)]
pub(super) struct Relinker {
    /// By rule: when its newest alert began.
    starts: HashMap<usize, Option<Moment>>,
    /// By rule: the latest of those among the rules that it can be linked with.
    related_starts: HashMap<usize, Option<Moment>>,
}

fn link_facts(entry: &Entry, rules: &RuleSet) -> LinkFacts {
    let standing = entry.standing(rules).map(|(status, severity)| (status as u8, severity as u8));
    let seen = entry.view().map(|seen| {
        let sample = &seen.sample;
        let test = sample.test.as_ref().map(|test| (&test.text, &test.step, test.duration_ms));
        let place = (sample.stream, &sample.source.labels.job, &sample.source.labels.run);
        let found = (&sample.rule, &sample.fields, sample.retry, sample.signature);
        (found, test, place, seen.grade as u8, &seen.keys, seen.first.map(|time| time.ms))
    });
    let step = entry.step.as_ref().map(|step| step.cause);
    let digest = FixedState::default().hash_one((standing, seen, step, entry.expired));
    LinkFacts { digest, last: entry.view().and_then(|seen| seen.last) }
}

impl Relinker {
    pub fn relink_changed(&mut self, ledger: &mut Ledger) {
        let rules = ledger.rules.clone();
        let (mut changed, mut causes, mut of_lines) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for &id in ledger.changed.keys() {
            let Some(entry) = ledger.entries.get(id) else { continue };
            let (facts, rule) = (link_facts(entry, &rules), entry.rule_index(&rules));
            let is_only_repeated = entry.linked_as.is_some_and(|before| {
                before == facts || (before.digest == facts.digest && !self.has_start_after(before.last, rule, &rules))
            });
            if !is_only_repeated {
                changed.insert(id);
                causes.extend(rule);
                of_lines.extend(rule.filter(|_| !entry.is_test()));
            }
            ledger.entries.edit(id, |entry| entry.linked_as = Some(facts));
        }
        if changed.is_empty() {
            return;
        }
        let effects = reach(&rules, &causes);
        relink(ledger, |id, entry| {
            let has_changed_cause = |rule| effects.contains(&rule) || (entry.is_test() && of_lines.contains(&rule));
            // A failed step's cause may be of any rule.
            let has_own_cause = entry.step.as_ref().is_some_and(|step| step.cause.is_some());
            !entry.expired
                && (changed.contains(&id) || has_own_cause || entry.rule_index(&rules).is_some_and(has_changed_cause))
        });
        *self = Relinker::default();
        for (_, entry) in ledger.entries.iter() {
            if let Some((rule, seen)) = entry.rule_index(&rules).zip(entry.view()) {
                let start = self.starts.entry(rule).or_default();
                *start = latest(*start, seen.first);
            }
        }
    }

    /// Whether an alert that one of `rule` can be linked with may have begun after `time`.
    fn has_start_after(&mut self, time: Option<Moment>, rule: Option<usize>, rules: &RuleSet) -> bool {
        let Some((time, rule)) = time.zip(rule) else { return true };
        let related_start = self.related_starts.entry(rule).or_insert_with(|| {
            let effects_of = |cause| reach(rules, &BTreeSet::from([cause]));
            let effects = effects_of(rule);
            let is_related = |other| other == rule || effects.contains(&other) || effects_of(other).contains(&rule);
            self.starts.iter().filter(|(other, _)| is_related(**other)).map(|(_, start)| *start).fold(None, latest)
        });
        related_start.is_some_and(|start| start.since(time) > 0)
    }
}

/// Works out again the links of the alerts that are `stale`.
pub(super) fn relink(ledger: &mut Ledger, is_stale: impl Fn(Id, &Entry) -> bool) {
    let (entries, rules) = (&ledger.entries, &*ledger.rules);
    let graph = LazyCell::new(|| Graph::new(entries, rules));
    let (mut changes, mut linked) = (Vec::new(), BTreeSet::new());
    for (id, entry) in entries.iter().filter(|(_, entry)| entry.stands_alone(rules)) {
        let may_have_cause = entry.is_test()
            || entry.step.is_some()
            || entry.rule(rules).is_some_and(|rule| !rule.explained_by.is_empty());
        let links = match may_have_cause {
            false => Links::default(),
            true if is_stale(id, entry) => graph.links(id),
            true => entry.links.clone(),
        };
        linked.extend(links.caused_by.iter().chain(&links.related));
        if links != entry.links {
            changes.push((id, links));
        }
    }
    // A suspect is published too, and so is its own root cause.
    for id in linked.clone() {
        let Some(entry) = entries.get(id).filter(|entry| !entry.stands_alone(rules)) else { continue };
        let links = graph.links(id);
        linked.extend(links.caused_by);
        if links != entry.links {
            changes.push((id, links));
        }
    }
    let toggled: Vec<Id> =
        entries.iter().filter(|(id, entry)| entry.linked != linked.contains(id)).map(|(id, _)| id).collect();
    drop(graph);
    changes.into_iter().for_each(|(id, links)| ledger.amend(id, |entry| entry.links = links));
    toggled.into_iter().for_each(|id| ledger.amend(id, |entry| entry.linked = !entry.linked));
}
