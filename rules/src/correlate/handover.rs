//! What the next owner of a correlator's state needs to carry its pages on.

use super::entry::Entry;
use super::ledger::Ledger;
use super::publish::timestamp;
use crate::{Alert, Id, Status};

/// An alert that was firing when last published.
#[derive(Clone, Debug)]
pub struct OpenAlert {
    pub alert: Alert,
    /// When its last match arrived, which tells a page from a backlog. `None` if it is due to expire.
    pub arrived_ms: Option<i64>,
    /// Its root cause, which may have ended.
    pub cause: Option<Alert>,
}

pub(super) fn open_alerts(ledger: &Ledger, now_ms: i64) -> Vec<OpenAlert> {
    let as_published = |id: Id, entry: &Entry| {
        let shown = entry.shown?;
        ledger.alert(id, entry, (shown.status, shown.severity), timestamp(now_ms))
    };
    let open = |(id, entry): (Id, &Entry)| {
        entry.shown.filter(|shown| shown.status == Status::Firing)?;
        let alert = as_published(id, entry)?;
        let is_current = entry.rule(&ledger.rules).is_some_and(|rule| now_ms - entry.touched_ms < rule.expiry_ms());
        let cause = alert.caused_by.and_then(|id| as_published(id, ledger.entries.get(id)?));
        Some(OpenAlert { alert, arrived_ms: is_current.then_some(entry.touched_ms), cause })
    };
    ledger.entries.iter().filter_map(open).collect()
}
