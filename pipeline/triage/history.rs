//! The newest revision of each alert and run, within a budget of bytes.
//!
//! Trends need little of an alert, so old evidence goes first. When that is not enough, everything before some log
//! time goes, and stays out if it arrives later: a run kept without its alerts would pass for a clean one.

use std::sync::Arc;

use flakewatch_rules::{Alert, Executed, Id, RunRecord, Source};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::replaced::Publications;

/// What the allocator adds to a string, and its own size.
const STRING_OVERHEAD: usize = 48;
/// A B-tree allocates room for eleven entries at once.
const FIELDS_NODE_BYTES: usize = 560;

struct Kept<T> {
    item: Box<T>,
    /// Its log time, or its arrival if that is earlier or it has none.
    time: Timestamp,
    bytes: usize,
}

pub struct History {
    alerts: HashMap<Id, Kept<Alert>>,
    runs: HashMap<Id, Kept<RunRecord>>,
    /// Most runs of a job ran the same tests, so they share one list.
    executed: HashSet<Arc<Executed>>,
    bytes: usize,
    budget_bytes: usize,
    forgotten_through: Option<Timestamp>,
}

impl History {
    pub fn new(budget_bytes: usize) -> History {
        History {
            alerts: HashMap::default(),
            runs: HashMap::default(),
            executed: HashSet::default(),
            bytes: 0,
            budget_bytes,
            forgotten_through: None,
        }
    }

    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        let publications = self.publications();
        self.alerts.values().map(|kept| &*kept.item).filter(move |alert| !publications.have_replaced_alert(alert))
    }

    pub fn alert(&self, id: Id) -> Option<&Alert> {
        self.alerts.get(&id).map(|kept| &*kept.item)
    }

    pub fn runs(&self) -> impl Iterator<Item = &RunRecord> {
        let publications = self.publications();
        self.runs.values().map(|kept| &*kept.item).filter(move |run| !publications.have_replaced_record(run))
    }

    fn publications(&self) -> Publications<'_> {
        Publications::new(self.runs.values().map(|kept| &*kept.item))
    }

    pub fn forgotten_through(&self) -> Option<Timestamp> {
        self.forgotten_through
    }

    pub fn add_alert(&mut self, alert: Box<Alert>, now: Timestamp) {
        if self.alerts.get(&alert.id).is_some_and(|kept| kept.item.revision > alert.revision) {
            return;
        }
        self.bytes -= self.alerts.remove(&alert.id).map_or(0, |kept| kept.bytes);
        let (time, bytes) = (alert.last_seen.unwrap_or(now).min(now), alert_bytes(&alert));
        if Some(time) > self.forgotten_through {
            self.alerts.insert(alert.id, Kept { item: alert, time, bytes });
            self.grow(bytes);
        }
    }

    pub fn add_run(&mut self, mut run: Box<RunRecord>, now: Timestamp) {
        if self.runs.get(&run.id).is_some_and(|kept| kept.item.revision > run.revision) {
            return;
        }
        let published = run.published.unwrap_or(now);
        if let Some(earlier) = self.remove_run(run.id) {
            // A run that is published again keeps its place.
            run.published = earlier.published.or(run.published);
        }
        let time = run.started.or(run.ended).unwrap_or(published).min(now);
        let texts = text_bytes(run.rules.iter().chain(&run.paths));
        let bytes = size_of::<RunRecord>() + source_bytes(&run.source) + texts;
        if Some(time) > self.forgotten_through {
            run.executed = run.executed.map(|executed| self.share(executed));
            self.runs.insert(run.id, Kept { item: run, time, bytes });
            self.grow(bytes);
        }
    }

    fn share(&mut self, executed: Arc<Executed>) -> Arc<Executed> {
        if let Some(known) = self.executed.get(&executed) {
            return known.clone();
        }
        self.bytes += executed_bytes(&executed);
        self.executed.insert(executed.clone());
        executed
    }

    fn remove_run(&mut self, id: Id) -> Option<Box<RunRecord>> {
        let Kept { item: mut run, bytes, .. } = self.runs.remove(&id)?;
        self.bytes -= bytes;
        // The other holder is the set.
        if let Some(executed) = run.executed.take().filter(|executed| Arc::strong_count(executed) == 2) {
            self.executed.remove(&executed);
            self.bytes -= executed_bytes(&executed);
        }
        Some(run)
    }

    fn grow(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes > self.budget_bytes {
            self.drop_old_evidence();
            self.forget_oldest();
        }
    }

    /// The newest alerts stay whole, up to a quarter of the budget.
    fn drop_old_evidence(&mut self) {
        let mut alerts: Vec<&mut Kept<Alert>> = self.alerts.values_mut().collect();
        alerts.sort_unstable_by_key(|kept| kept.time);
        let mut newer_bytes = 0;
        for kept in alerts.into_iter().rev() {
            newer_bytes += kept.bytes;
            if newer_bytes > self.budget_bytes / 4 {
                (kept.item.evidence, kept.item.fields) = Default::default();
                self.bytes -= kept.bytes;
                kept.bytes = alert_bytes(&kept.item);
                self.bytes += kept.bytes;
            }
        }
    }

    /// Frees a quarter of the budget, so that the sorting is seldom done.
    fn forget_oldest(&mut self) {
        let alerts = self.alerts.values().map(|kept| (kept.time, kept.bytes));
        let mut ages: Vec<_> = alerts.chain(self.runs.values().map(|kept| (kept.time, kept.bytes))).collect();
        // A shared list goes with the newest run that has it.
        let mut lists: HashMap<*const Executed, (Timestamp, usize)> = HashMap::default();
        for (time, executed) in self.runs.values().filter_map(|kept| Some((kept.time, kept.item.executed.as_ref()?))) {
            let age = lists.entry(Arc::as_ptr(executed)).or_insert((time, executed_bytes(executed)));
            age.0 = age.0.max(time);
        }
        ages.extend(lists.into_values());
        ages.sort_unstable();
        for (time, bytes) in ages {
            if self.bytes <= self.budget_bytes / 4 * 3 && Some(time) > self.forgotten_through {
                break;
            }
            self.bytes -= bytes;
            self.forgotten_through = Some(time);
        }
        self.alerts.retain(|_, kept| Some(kept.time) > self.forgotten_through);
        self.runs.retain(|_, kept| Some(kept.time) > self.forgotten_through);
        self.executed.retain(|executed| Arc::strong_count(executed) > 1);
    }
}

fn alert_bytes(alert: &Alert) -> usize {
    let optional =
        [&alert.test, &alert.suite, &alert.url, &alert.advice, &alert.mute_reason, &alert.known_issue, &alert.owner];
    size_of::<Alert>()
        + size_of_val(&*alert.related)
        + source_bytes(&alert.source)
        + alert.fields.len().div_ceil(11) * FIELDS_NODE_BYTES
        + text_bytes(alert.fields.keys().chain(alert.fields.values()).chain(&alert.evidence).chain(&alert.links))
        + text_bytes([&alert.rule, &alert.summary].into_iter().chain(optional.into_iter().flatten()))
}

fn executed_bytes(executed: &Executed) -> usize {
    size_of::<Executed>() + STRING_OVERHEAD + executed.bytes()
}

fn source_bytes(source: &Source) -> usize {
    text_bytes(Source::names().filter_map(|name| source.get(name)))
}

fn text_bytes(texts: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    texts.into_iter().map(|text| text.as_ref().len() + STRING_OVERHEAD).sum()
}

#[cfg(test)]
mod tests {
    use super::super::samples::{alert, record};
    use super::*;

    const NOW: Timestamp = Timestamp::MAX;

    #[test]
    fn an_older_revision_never_replaces_a_newer() {
        let mut history = History::new(1 << 20);
        for revision in [1, 3, 2] {
            history.add_alert(Box::new(Alert { revision, ..alert("e2e", 1, 1) }), NOW);
            history.add_run(Box::new(RunRecord { revision, ..record("e2e", 1) }), NOW);
        }
        let revisions = history.alerts().map(|alert| alert.revision).chain(history.runs().map(|run| run.revision));
        assert_eq!(revisions.collect::<Vec<_>>(), [3, 3]);
    }

    #[test]
    fn old_evidence_goes_before_any_alert() {
        let mut history = History::new(1 << 20);
        for number in 0..200 {
            history.add_alert(Box::new(Alert { evidence: vec!["x".repeat(20_000)], ..alert("e2e", number, 1) }), NOW);
        }
        assert_eq!((history.alerts().count(), history.forgotten_through()), (200, None));
        let evidence = |number| history.alerts[&alert("e2e", number, 1).id].item.evidence.len();
        assert_eq!([evidence(0), evidence(199)], [0, 1]);
    }

    #[test]
    fn within_its_budget_no_run_is_kept_without_its_alerts() {
        let mut steps: Vec<u64> = (0..4000).collect();
        fastrand::Rng::with_seed(8).shuffle(&mut steps);
        let mut history = History::new(200_000);
        for step in steps {
            match step % 2 {
                0 => history.add_alert(Box::new(alert("e2e", step / 2, 1)), NOW),
                _ => {
                    // An earlier revision, whose list is shared with other runs or with none.
                    for (revision, key) in [(1, step % 500), (2, step % 100)] {
                        let executed = serde_json::from_value(serde_json::json!({"suites": [{"key": key}]})).unwrap();
                        history.add_run(Box::new(RunRecord { revision, executed, ..record("e2e", step / 2) }), NOW);
                    }
                }
            }
            assert!(history.bytes <= 200_000);
        }
        let bytes = history.alerts.values().map(|kept| kept.bytes).chain(history.runs.values().map(|kept| kept.bytes));
        let lists: HashSet<&Executed> = history.runs().filter_map(|run| run.executed.as_deref()).collect();
        assert_eq!(bytes.chain(lists.into_iter().map(executed_bytes)).sum::<usize>(), history.bytes);
        assert!(history.runs().any(|run| run.source.labels.run.as_deref() == Some("1999")));
        assert!(history.runs().all(|run| history.alerts().any(|alert| alert.source == run.source)));
    }
}
