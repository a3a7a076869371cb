//! Picks alerts for the live page. data.js does the same for the saved one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use flakewatch_rules::{Alert, Id, Source, Status};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::runs::key_of;
use super::{is_failure, is_hit};

const ALERTS_OF_LIST: usize = 50;
const ALERTS_OF_RUN: usize = 300;

/// What the reader has narrowed a view to.
#[derive(Deserialize)]
pub struct Narrowing {
    job: Option<String>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

impl Narrowing {
    fn admits(&self, alert: &Alert) -> bool {
        self.job.as_ref().is_none_or(|job| alert.source.labels.job.as_ref() == Some(job))
            && self.from.is_none_or(|from| alert.last_seen >= Some(from))
            && self.to.is_none_or(|to| alert.first_seen.or(alert.last_seen).is_some_and(|time| time < to))
    }
}

/// The page that shows the alerts.
#[derive(Deserialize)]
#[serde(tag = "view", rename_all = "lowercase")]
pub enum Subject {
    Group { fingerprint: Id },
    Test { test: String, suite: Option<String> },
    Run { cluster: Option<String>, job: Option<String>, run: Option<String> },
    Alert { id: Id },
}

impl Subject {
    fn has(&self, alert: &Alert) -> bool {
        match self {
            // A link to an alert holds after it was superseded.
            Subject::Alert { id } => alert.id == *id,
            _ if !is_hit(alert) => false,
            Subject::Group { fingerprint } => alert.fingerprint == *fingerprint,
            Subject::Test { test, suite } => {
                alert.test.as_ref() == Some(test) && (alert.suite.is_none() || alert.suite == *suite)
            }
            Subject::Run { cluster, job, run } => key_of(&alert.source) == [cluster, job, run].map(Option::as_deref),
        }
    }
}

/// `AlertSelection` in types.d.ts.
#[derive(Serialize)]
pub struct Selection<'a> {
    total: usize,
    alerts: Vec<&'a Alert>,
    /// Their causes, suspects and successors, which may be from outside the run.
    linked: Vec<&'a Alert>,
}

/// Failures before warnings, and the newest first.
pub fn select<'a>(history: &'a History, subject: &Subject, narrowing: &Narrowing) -> Selection<'a> {
    let mut alerts: Vec<&Alert> =
        history.alerts().filter(|alert| subject.has(alert) && narrowing.admits(alert)).collect();
    let total = alerts.len();
    alerts.sort_unstable_by_key(|alert| Reverse((is_failure(alert), alert.last_seen, alert.id)));
    alerts.truncate(if matches!(subject, Subject::Run { .. }) { ALERTS_OF_RUN } else { ALERTS_OF_LIST });
    let links =
        alerts.iter().flat_map(|alert| alert.caused_by.iter().chain(&alert.superseded_by).chain(&alert.related));
    let linked = links.collect::<BTreeSet<_>>().into_iter().filter_map(|id| history.alert(*id)).collect();
    Selection { total, alerts, linked }
}

#[derive(Deserialize)]
pub struct Search {
    q: String,
    list: List,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum List {
    Now,
    Failures,
    Tests,
    Jobs,
    Runs,
}

/// The keys of the list's rows that have an alert with every word of the query.
pub fn search(history: &History, Search { q, list }: &Search, narrowing: &Narrowing) -> BTreeSet<String> {
    let query = q.to_lowercase();
    let (mut keys, mut text) = (BTreeSet::new(), String::new());
    for alert in history.alerts().filter(|alert| is_hit(alert) && narrowing.admits(alert)) {
        let Some(key) = row_key(alert, *list).filter(|key| !keys.contains(key)) else { continue };
        text.clear();
        text.extend(texts(alert).chain([&*alert.id.to_string()]).flat_map(|piece| [piece, "\n"]));
        let text = text.to_lowercase();
        if query.split_whitespace().all(|word| text.contains(word)) {
            keys.insert(key);
        }
    }
    keys
}

fn row_key(alert: &Alert, list: List) -> Option<String> {
    match list {
        List::Now => (alert.status == Status::Firing).then(|| alert.id.to_string()),
        List::Failures => Some(alert.fingerprint.to_string()),
        List::Tests => Some(format!("{}\n{}", alert.suite.as_deref().unwrap_or_default(), alert.test.as_ref()?)),
        List::Jobs => Some(alert.source.labels.job.clone().unwrap_or_default()),
        List::Runs => Some(key_of(&alert.source).map(Option::unwrap_or_default).join("\n")),
    }
}

fn texts(alert: &Alert) -> impl Iterator<Item = &str> {
    let optional = [&alert.test, &alert.suite, &alert.owner, &alert.known_issue].into_iter().flatten();
    let own =
        [&alert.summary, &alert.rule].into_iter().chain(optional).chain(alert.fields.values()).chain(&alert.evidence);
    // Nearly every source has one of two origins, which would make `ci` and `workload` find everything.
    let names = Source::names().filter(|name| *name != "origin");
    let sources =
        names.flat_map(|name| alert.spread.values(name, &alert.source).into_iter().chain(alert.source.get(name)));
    own.map(String::as_str).chain(sources)
}
