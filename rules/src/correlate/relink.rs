//! Brings the entries' links up to date, and with them which routine matches are worth publishing.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::entry::{Entry, Links};
use super::ledger::Ledger;
use super::links::{Graph, reach};
use crate::{Id, RuleSet};

fn rule_index(entry: &Entry, rules: &RuleSet) -> Option<usize> {
    rules.index_of(&entry.view()?.sample.rule)
}

/// Works out again only the links that the ledger's changes may have touched.
pub(super) fn relink_changed(ledger: &mut Ledger) {
    let rules = ledger.rules.clone();
    let changed: BTreeSet<Id> = ledger.changed.keys().copied().collect();
    let changed_rules: BTreeSet<usize> =
        changed.iter().filter_map(|id| rule_index(ledger.entries.get(*id)?, &rules)).collect();
    let effects = reach(&rules, &changed_rules);
    relink(ledger, |id, entry| {
        let has_changed_cause = rule_index(entry, &rules)
            .is_some_and(|rule| effects.contains(&rule) || (entry.is_test() && changed_rules.contains(&rule)));
        !entry.expired && (changed.contains(&id) || has_changed_cause)
    });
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
