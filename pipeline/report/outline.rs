//! The order in which a report tells its alerts: the gravest root cause first, each with its consequences beneath.

use std::cmp::Reverse;
use std::collections::HashMap;

use flakewatch_rules::{Alert, Id, Severity, Status};

pub struct Entry<'a> {
    pub alert: &'a Alert,
    /// 0 for a root cause.
    pub depth: usize,
    /// Other tests that failed in the same way and for the same cause.
    pub alike: Vec<&'a Alert>,
    /// Alerts that are only near in time.
    pub suspects: Vec<&'a Alert>,
}

pub fn outline(alerts: &[Alert]) -> Vec<Entry<'_>> {
    let index_of: HashMap<Id, usize> = alerts.iter().enumerate().map(|(index, alert)| (alert.id, index)).collect();
    let mut consequences = vec![Vec::new(); alerts.len()];
    let mut roots = Vec::new();
    for (index, alert) in alerts.iter().enumerate() {
        match alert.caused_by.and_then(|cause| index_of.get(&cause)) {
            Some(&cause) => consequences[cause].push(index),
            None => roots.push(index),
        }
    }
    let entries_of = |siblings: &[usize], depth: usize| {
        let mut entries: Vec<(usize, Entry<'_>)> = Vec::new();
        let mut first_alike: HashMap<_, usize> = HashMap::new();
        for &index in siblings {
            let alert = &alerts[index];
            if alert.test.is_some() && consequences[index].is_empty() {
                let likeness = (
                    alert.fingerprint,
                    &alert.suite,
                    &alert.rule,
                    alert.status,
                    alert.outcome,
                    alert.muted,
                    alert.retry,
                );
                let first = *first_alike.entry(likeness).or_insert(entries.len());
                if let Some((_, entry)) = entries.get_mut(first) {
                    entry.alike.push(alert);
                    continue;
                }
            }
            let suspects = alert.related.iter().filter_map(|id| Some(&alerts[*index_of.get(id)?])).collect();
            entries.push((index, Entry { alert, depth, alike: Vec::new(), suspects }));
        }
        entries
    };

    let mut families = Vec::new();
    for root in entries_of(&roots, 0) {
        let (mut family, mut stack) = (Vec::new(), vec![root]);
        while let Some((index, entry)) = stack.pop() {
            stack.extend(entries_of(&consequences[index], entry.depth + 1).into_iter().rev());
            family.push(entry);
        }
        families.push(family);
    }
    families.sort_by_cached_key(|family| Reverse(family.iter().map(|entry| gravity(entry.alert)).max()));
    families.into_iter().flatten().collect()
}

fn gravity(alert: &Alert) -> (bool, bool, Severity) {
    (
        alert.status != Status::Superseded && alert.severity != Severity::Info,
        alert.status == Status::Firing,
        alert.severity,
    )
}
