//! Files matches under their alerts' ids, and results under their runs'.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use flakewatch_parsers::BlockKind;
use jiff::Timestamp;

use super::entry::Entry;
use super::forgotten::Forgotten;
use super::learnt::Learnt;
use super::losses::Losses;
use super::runs::Run;
use super::settings::{CorrelatorSettings, LedgerOptions};
use super::sightings::{Grade, Sightings, value_of};
use super::suite_claim::SuiteClaim;
use super::table::Table;
use super::window::Horizon;
use crate::event::{Finding, Role};
use crate::language::fields::fields_from;
use crate::language::matcher::BlockView;
use crate::{Alert, Event, Id, Policy, Rule, RuleSet, Setup, Severity, Source, Status, stable_hash};

pub(super) struct Ledger {
    policy: Policy,
    pub rules: Arc<RuleSet>,
    pub settings: CorrelatorSettings,
    pub options: LedgerOptions,
    pub entries: Table<Entry>,
    pub forgotten: Table<Forgotten>,
    /// Forgotten alerts of which nothing is left.
    pub released: Vec<Id>,
    pub runs: Table<Run>,
    pub learnt: Learnt,
    /// Entries that may need a revision, and when the event that changed each arrived.
    pub changed: BTreeMap<Id, i64>,
    pub changed_runs: BTreeSet<Id>,
    /// Made since output was last taken.
    pub new_entries: usize,
    /// The entries that have had a match since their stream last asked.
    pub touched: Vec<Id>,
    pub now_ms: i64,
    pub losses: Losses,
    /// Events that came on another partition than their stream's last.
    pub scattered: u64,
}

impl Ledger {
    pub fn new(setup: &Setup, settings: CorrelatorSettings, options: LedgerOptions) -> Ledger {
        Ledger {
            rules: setup.rules.clone(),
            policy: setup.policy.clone(),
            settings,
            options,
            entries: Table::new(options.tracks_changes),
            forgotten: Table::new(options.tracks_changes),
            released: Vec::new(),
            runs: Table::new(options.tracks_changes),
            learnt: Learnt::new(options.tracks_changes),
            changed: BTreeMap::new(),
            changed_runs: BTreeSet::new(),
            new_entries: 0,
            touched: Vec::new(),
            now_ms: 0,
            losses: Losses::default(),
            scattered: 0,
        }
    }

    pub fn set_setup(&mut self, setup: &Setup) {
        if !Arc::ptr_eq(&setup.rules, &self.rules) {
            self.entries.ids_where(|_| true).into_iter().for_each(|id| self.amend(id, |entry| entry.linked_as = None));
        }
        (self.rules, self.policy) = (setup.rules.clone(), setup.policy.clone());
    }

    /// Every alert that leaves the engine is made here, so this is where policy is applied.
    pub fn alert(&self, id: Id, entry: &Entry, state: (Status, Severity), now: Timestamp) -> Option<Alert> {
        let mut alert = entry.alert(id, &self.rules, state)?;
        self.policy.apply(&mut alert, now);
        Some(alert)
    }

    pub fn scope(&self, source: &Source) -> Id {
        Id(stable_hash(self.settings.scope.iter().map(|name| source.get(name).unwrap_or_default())))
    }

    /// Run numbers repeat from job to job, so the job is part of a run's name.
    pub fn id<'a>(&self, source: &'a Source, parts: impl IntoIterator<Item = &'a str>) -> Id {
        let labels = source.labels.borrowed();
        let run = [labels.job.filter(|_| labels.run.is_some()), labels.run].map(Option::unwrap_or_default);
        Id(self.scope(source).0.rotate_left(1) ^ stable_hash(run.into_iter().chain(parts)))
    }

    pub fn run_id(&self, source: &Source) -> Id {
        self.id(source, ["run"])
    }

    pub fn match_id(&self, event: &Event, finding: &Finding, rule: &Rule) -> Id {
        let key = |name: &String| value_of(name, &finding.fields, &event.source, event.stream).unwrap_or_default();
        let keys: Vec<String> = rule.group_by.iter().map(key).collect();
        let shared = self.id(&event.source, ["rule", &rule.id].into_iter().chain(keys.iter().map(String::as_str)));
        let Some(tenant) = rule.tenant(&finding.fields, &event.source) else { return shared };
        // Release 1 had one alert for all namespaces. It goes on as that of the namespace that it shows.
        let inherited = self.entries.get(shared).and_then(Entry::view);
        if inherited.is_some_and(|seen| rule.tenant(&seen.sample.fields, &seen.sample.source) == Some(tenant)) {
            return shared;
        }
        Id(shared.0 ^ stable_hash(["namespace", tenant]))
    }

    /// Changes the entry `id`, which is made if there is none.
    pub fn touch(&mut self, id: Id, source: &Source, change: impl FnOnce(&mut Entry)) {
        let scope = self.entries.get(id).is_none().then(|| self.scope(source));
        self.touch_in(id, scope, change);
    }

    /// `new_in` is the entry's scope, if there is no entry yet.
    fn touch_in(&mut self, id: Id, new_in: Option<Id>, change: impl FnOnce(&mut Entry)) {
        let now_ms = self.now_ms;
        let revive = |entry: &mut Entry| {
            if std::mem::take(&mut entry.expired) {
                entry.window = Default::default();
            }
            (entry.touched_ms, entry.job_passed) = (now_ms, false);
            change(entry);
        };
        if let Some(scope) = new_in {
            let mut entry = Box::new(Entry { scope, ..Entry::default() });
            revive(&mut entry);
            if self.forgotten.edit(id, |row| row.absorbs(&entry, &self.rules, now_ms)) == Some(true) {
                return;
            }
            self.entries.put(id, entry);
            self.new_entries += 1;
        } else {
            self.entries.edit(id, revive);
        }
        self.touched.push(id);
        self.mark_changed(id);
    }

    /// Changes the entry `id`, if there is one, without counting as a new match.
    pub fn amend(&mut self, id: Id, change: impl FnOnce(&mut Entry)) {
        if self.entries.edit(id, change).is_some() {
            self.mark_changed(id);
        }
    }

    fn mark_changed(&mut self, id: Id) {
        if self.options.tracks_changes {
            self.changed.entry(id).or_insert(self.now_ms);
        }
    }

    pub fn touch_run(&mut self, source: &Source, change: impl FnOnce(&mut Run)) {
        let id = self.run_id(source);
        let mut run = self.runs.take(id).unwrap_or_else(|| Box::new(Run::new(source)));
        run.touched_ms = self.now_ms;
        run.learn_labels(source);
        change(&mut run);
        self.runs.put(id, run);
        if self.options.tracks_changes {
            self.changed_runs.insert(id);
        }
    }

    pub fn add(&mut self, id: Id, seen: Sightings) {
        let (rules, now_ms) = (self.rules.clone(), self.now_ms);
        let scope = self.entries.get(id).is_none().then(|| self.scope(&seen.sample.source));
        self.touch_in(id, scope, |entry| {
            if let Some(rule) = rules.get(&seen.sample.rule).filter(|_| seen.grade > Grade::Provoked) {
                entry.window.add_match(rule, &seen, now_ms);
                entry.excused = false;
            }
            entry.add(seen);
        });
    }

    pub fn add_finding(&mut self, event: &Event, finding: &Finding, rule: &Rule) {
        let id = self.match_id(event, finding, rule);
        match finding.role {
            Role::Clear => {
                self.released.extend(self.forgotten.take(id).map(|_| id));
                self.touch_quietly(id, event, |entry| entry.window.add_clear(rule, event.stream, event.time))
            }
            Role::Then => self.touch_quietly(id, event, |entry| {
                entry.window.add_then(rule, event.time);
                entry.excused = true;
            }),
            Role::Match if finding.superseded_by.is_none() => self.add(id, Sightings::new(event, finding, rule)),
            Role::Match if self.options.keeps_superseded => {
                let winner = self.winner_over(event, finding);
                self.add_superseded(id, Sightings::new(event, finding, rule), winner);
            }
            Role::Match => {}
        }
    }

    /// Like [`Ledger::touch`], for a line that does not reopen an alert.
    fn touch_quietly(&mut self, id: Id, event: &Event, change: impl FnOnce(&mut Entry)) {
        let now_ms = self.now_ms;
        match self.entries.get(id) {
            Some(_) => self.amend(id, |entry| {
                entry.touched_ms = entry.touched_ms.max(if entry.seen.is_none() { now_ms } else { 0 });
                change(entry);
            }),
            None => self.touch(id, &event.source, change),
        }
    }

    pub fn add_superseded(&mut self, id: Id, seen: Sightings, winner: Option<Id>) {
        self.add(id, seen.graded(Grade::Superseded));
        self.amend(id, |entry| entry.superseded_by = entry.superseded_by.or(winner));
    }

    fn winner_over(&self, event: &Event, loser: &Finding) -> Option<Id> {
        let beats =
            |loser: &&Finding| event.findings.iter().find(|other| Some(&other.rule) == loser.superseded_by.as_ref());
        let winner = std::iter::successors(Some(loser), beats).take(event.findings.len()).last()?;
        Some(self.match_id(event, winner, self.rules.get(&winner.rule)?))
    }

    /// Files what the rules make of a suite as a whole, which counted `failed` tests. Returns the alerts' ids.
    pub fn add_suite_block(
        &mut self,
        kind: BlockKind,
        suite: Option<&str>,
        failed: Option<u32>,
        mut event: Event,
    ) -> Vec<Id> {
        let (rules, source) = (self.rules.clone(), event.source.clone());
        let failed = failed.map(|count| count.to_string()).unwrap_or_default();
        let fields = fields_from([("suite", suite.unwrap_or_default()), ("failed", &failed)]);
        rules.find_in_block(&BlockView::of_fields(kind, &fields), &|| source.clone(), &mut event.findings);
        rules.settle(&mut event.findings);
        let mut ids = Vec::new();
        for (finding, rule) in rules.in_force(&event.findings) {
            let id = self.match_id(&event, finding, rule);
            self.add_finding(&event, finding, rule);
            self.amend(id, |entry| {
                if entry.suite == SuiteClaim::Unknown {
                    entry.suite = SuiteClaim::of_log(suite);
                }
            });
            ids.push(id);
        }
        ids
    }

    /// Fires the absences that are overdue, now that the input has been read as far as `horizon`.
    pub fn judge_absences(&mut self, horizon: Horizon) {
        let (rules, now_ms) = (self.rules.clone(), self.now_ms);
        let is_due = |entry: &Entry| {
            entry.window.is_waiting()
                && entry.rule(&rules).is_some_and(|rule| entry.window.has_due_absence(rule, horizon))
        };
        for id in self.entries.ids_where(is_due) {
            self.amend(id, |entry| {
                if let Some(rule) = entry.rule(&rules) {
                    entry.window.judge_absence(rule, horizon);
                }
                entry.touched_ms = now_ms;
            });
        }
    }
}
