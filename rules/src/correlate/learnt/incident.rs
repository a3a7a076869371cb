//! Objects that keep failing with one error. Each namespace has its alert, until so many have that it is one for all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{others, set_field};
use crate::correlate::ledger::Ledger;
use crate::correlate::sightings::{Grade, Sightings, value_of};
use crate::correlate::table::Row;
use crate::event::Finding;
use crate::{Event, Id, Rule};

const MAX_NAMESPACES: usize = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Incident {
    /// How many objects each of its alerts stands for.
    objects: BTreeMap<Id, usize>,
    pub kept_until_ms: i64,
}

impl Row for Incident {
    const KIND: &str = "incident";

    fn bytes(&self) -> usize {
        256
    }
}

/// The two alerts that an object may come under.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Membership {
    of_namespace: Id,
    /// It is also the incident's id.
    of_all: Id,
}

impl Membership {
    pub fn of(ledger: &Ledger, event: &Event, finding: &Finding, rule: &Rule) -> Membership {
        let value = |name: &String| value_of(name, &finding.fields, &event.source, event.stream).unwrap_or_default();
        let keys: Vec<String> = rule.group_by.iter().filter(|name| *name != "namespace").map(value).collect();
        Membership {
            of_namespace: ledger.match_id(event, finding, rule),
            of_all: ledger.id(&event.source, ["incident", &rule.id].into_iter().chain(keys.iter().map(String::as_str))),
        }
    }
}

pub(super) fn add(ledger: &mut Ledger, member: Membership, is_new_member: bool, seen: Sightings, kept_until_ms: i64) {
    let Membership { of_namespace, of_all } = member;
    let mut incident = ledger.learnt.incidents.take(of_all).unwrap_or_default();
    if incident.objects.len() == MAX_NAMESPACES && !incident.objects.contains_key(&of_namespace) {
        let merged = std::mem::take(&mut incident.objects);
        incident.objects.insert(of_all, merged.values().sum());
        merged.into_keys().for_each(|id| supersede(ledger, id, of_all));
    }
    let is_of_all = incident.objects.contains_key(&of_all);
    let id = if is_of_all { of_all } else { of_namespace };
    let objects = incident.objects.entry(id).or_default();
    *objects = (*objects + usize::from(is_new_member)).max(1);
    ledger.add(id, seen);
    let extent = if is_of_all { " in several namespaces" } else { "" };
    set_field(ledger, id, "others", others(*objects - 1, "object").map(|text| text + extent));
    incident.kept_until_ms = kept_until_ms;
    ledger.learnt.incidents.put(of_all, incident);
}

/// Moves what the alert `id` has seen to `successor`.
fn supersede(ledger: &mut Ledger, id: Id, successor: Id) {
    let Some(seen) = ledger.entries.get(id).and_then(|entry| entry.seen.clone()) else { return };
    ledger.amend(id, |entry| {
        (entry.seen, entry.superseded_by) = (Some(seen.clone().graded(Grade::Superseded)), Some(successor));
    });
    ledger.add(successor, seen);
}
