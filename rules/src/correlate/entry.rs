//! One problem: what has been seen of it, and the alert that this amounts to.

use flakewatch_parsers::{BlockKind, Failure, Mention, Moment};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::sightings::{Grade, Sample, Sightings, value_of};
use super::step_alert::StepFacts;
use super::suite_claim::SuiteClaim;
use super::table::Row;
use super::window::Window;
use crate::event::Basis;
use crate::language::spec::Rank;
use crate::language::template;
use crate::stored::version_1;
use crate::{Alert, Id, Outcome, Rule, RuleSet, Severity, Status, fingerprint};

const MAX_PROVISIONAL: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub scope: Id,
    pub seen: Option<Sightings>,
    /// What the open blocks of some streams would add.
    pub provisional: Vec<Sightings>,
    pub attempts: Attempts,
    pub suite: SuiteClaim,
    pub window: Window,
    pub superseded_by: Option<Id>,
    pub links: Links,
    /// An alert links to it.
    pub linked: bool,
    /// Its test passed in the end, or what it missed came after all.
    pub excused: bool,
    pub expired: bool,
    /// Its rule has `novel`, and its error is no news.
    pub is_withheld: bool,
    /// Its job passed, so it failed nothing.
    pub job_passed: bool,
    pub step: Option<StepFacts>,
    /// When the last event for it arrived.
    pub touched_ms: i64,
    pub shown: Option<Shown>,
    /// The matches from before it was last forgotten.
    pub earlier_count: u64,
    /// What it was when links were last worked out.
    #[serde(skip)]
    pub linked_as: Option<LinkFacts>,
}

/// How a test's attempts went.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Attempts {
    pub in_log: u32,
    pub in_report: u32,
    /// Of those in the log, the ones after which it passed or was skipped.
    pub excused: u32,
    pub excused_in_report: u32,
    pub skipped: bool,
    pub most: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Links {
    pub caused_by: Option<Id>,
    pub related: Vec<Id>,
}

/// All that an entry's links, and others' links to it, depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LinkFacts {
    /// Covers all but `last`, which changes at each repeat.
    pub digest: u64,
    pub last: Option<Moment>,
}

/// The last revision published.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Shown {
    pub revision: u64,
    pub status: Status,
    pub severity: Severity,
    /// Covers all but the count and the last time, which change too often to publish each time.
    pub digest: Id,
    pub count: u64,
    pub at_ms: i64,
}

impl Row for Entry {
    const KIND: &str = "alert";
    const MIGRATE: fn(&mut serde_json::Value) -> Option<()> = version_1::entry;

    fn bytes(&self) -> usize {
        let provisional = self.provisional.capacity() * size_of::<Sightings>();
        self.seen.iter().chain(&self.provisional).map(Sightings::bytes).sum::<usize>()
            + provisional
            + self.suite.name().map_or(0, str::len)
            + self.window.bytes()
    }
}

impl Attempts {
    /// Counts a failure that a log, or else a report file, has told of.
    pub fn add(&mut self, failure: &Failure, from_report: bool) {
        let (failed, excused) = match from_report {
            true => (&mut self.in_report, &mut self.excused_in_report),
            false => (&mut self.in_log, &mut self.excused),
        };
        *failed = failed.saturating_add((failure.mention != Mention::Summary).into());
        *excused = excused.saturating_add(failure.flaked.into());
        self.most = self.most.max(failure.attempts);
    }

    /// `other` has turned out to be about the same test.
    pub fn merge(&mut self, other: Attempts) {
        self.in_log = self.in_log.saturating_add(other.in_log);
        self.in_report = self.in_report.saturating_add(other.in_report);
        self.excused = self.excused.saturating_add(other.excused);
        self.excused_in_report = self.excused_in_report.saturating_add(other.excused_in_report);
        self.skipped |= other.skipped;
        self.most = self.most.max(other.most);
    }

    fn outcome(&self) -> Outcome {
        // The log knows of retries that a report may not.
        let (failed, excused) =
            if self.in_log > 0 { (self.in_log, self.excused) } else { (self.in_report, self.excused_in_report) };
        match (failed > excused || excused == 0, self.skipped) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Skipped,
            (false, false) => Outcome::Flaked,
        }
    }
}

impl Entry {
    pub fn add(&mut self, seen: Sightings) {
        match &mut self.seen {
            Some(known) => known.merge(seen),
            None => self.seen = Some(seen),
        }
    }

    pub fn add_provisional(&mut self, seen: Sightings, suite: SuiteClaim) {
        // A suite is awaited only once the failure is filed, since only then is its name sure to be passed on.
        if suite.name().is_some() {
            self.suite.learn(suite);
        }
        if self.provisional.len() < MAX_PROVISIONAL {
            self.provisional.reserve_exact(1);
            self.provisional.push(seen);
        }
    }

    /// A block did not end as it seemed it would. If nothing else is known, the retraction still needs something to show.
    pub fn replace_provisional(&mut self, seen: Sightings, successor: Option<Id>) {
        if self.view().is_none() {
            (self.seen, self.superseded_by) = (Some(seen.graded(Grade::Superseded)), successor);
        }
    }

    /// What the alert said has turned out not to be so.
    pub fn withdraw(&mut self) {
        self.seen = self.seen.take().map(|seen| seen.graded(Grade::Provoked));
        self.excused = true;
    }

    /// It was put together wrongly, so it makes way for whatever is filed under its id next.
    pub fn retract(&mut self) {
        self.seen = self.seen.take().map(|seen| seen.graded(Grade::Superseded));
        self.attempts = Attempts::default();
    }

    /// The matches that the alert shows.
    pub fn view(&self) -> Option<&Sightings> {
        let provisional = self.provisional.iter().max_by_key(|seen| seen.grade);
        provisional.filter(|open| self.seen.as_ref().is_none_or(|seen| seen.grade < open.grade)).or(self.seen.as_ref())
    }

    pub fn is_test(&self) -> bool {
        self.view().is_some_and(|seen| seen.sample.test.is_some())
    }

    pub fn rule<'a>(&self, rules: &'a RuleSet) -> Option<&'a Rule> {
        rules.get(&self.view()?.sample.rule)
    }

    pub fn rule_index(&self, rules: &RuleSet) -> Option<usize> {
        rules.index_of(&self.view()?.sample.rule)
    }

    fn outcome(&self) -> Option<Outcome> {
        let sample = &self.view().filter(|seen| seen.grade > Grade::Superseded)?.sample;
        sample.test.as_ref()?;
        let outcome = if self.provisional.is_empty() { self.attempts.outcome() } else { Outcome::Failed };
        Some(outcome).filter(|outcome| *outcome != Outcome::Failed || sample.basis != Basis::Unconfirmed)
    }

    /// Whether it may have failed nothing, for all that its scattered stream shows.
    fn is_unconfirmed(&self, rules: &RuleSet) -> bool {
        let Some((Sightings { sample, .. }, rule)) = self.view().zip(self.rule(rules)) else { return false };
        match sample.basis {
            Basis::Unconfirmed => true,
            Basis::AmongTests if sample.signature.is_some() => rule.block_kinds().any(BlockKind::is_survived_by_tests),
            Basis::AmongTests => rule.waits_for_verdict(),
            Basis::OneRecord | Basis::WholeStream => false,
        }
    }

    pub fn is_firing_error(&self, rules: &RuleSet) -> bool {
        self.standing(rules) == Some((Status::Firing, Severity::Error))
    }

    /// Whether it is a sign of failure that nothing accounts for, and that proves too little to be an error.
    pub fn is_doubt(&self, rules: &RuleSet) -> bool {
        self.rule(rules).is_some_and(Rule::is_sign) && self.view().is_some_and(|seen| seen.grade == Grade::Live)
    }

    /// Whether it is known to be transient without the links between streams.
    pub fn is_transient(&self) -> bool {
        self.view().is_some_and(|seen| seen.sample.retry)
            || self.step.as_ref().is_some_and(|step| step.has_transient_cause)
    }

    /// What it is in its own right, before links and expiry. `None` if it is nothing yet.
    pub fn standing(&self, rules: &RuleSet) -> Option<(Status, Severity)> {
        match self.standing_in_log(rules)? {
            (Status::Firing, Severity::Error) if self.job_passed || self.is_unconfirmed(rules) => {
                Some((Status::Firing, Severity::Warning))
            }
            standing => Some(standing),
        }
    }

    fn standing_in_log(&self, rules: &RuleSet) -> Option<(Status, Severity)> {
        let (seen, rule) = (self.view().filter(|_| !self.is_withheld)?, self.rule(rules)?);
        if let Some(outcome) = self.outcome() {
            return Some((if outcome == Outcome::Failed { Status::Firing } else { Status::Resolved }, Severity::Error));
        }
        let is_routine = rule.spec.rate.is_some() && rule.spec.severity == Severity::Info;
        let status = self.window.status(rule, seen.last);
        match seen.grade {
            _ if status.is_none() && !is_routine => None,
            Grade::Superseded => Some((Status::Superseded, rule.spec.severity)),
            Grade::Provoked => Some((status.unwrap_or(Status::Firing), Severity::Info)),
            _ if is_routine => {
                Some(status.map_or((Status::Firing, Severity::Info), |status| (status, Severity::Warning)))
            }
            _ => Some((status?, rule.spec.severity)),
        }
    }

    /// Whether it is published without any alert linking to it.
    pub fn stands_alone(&self, rules: &RuleSet) -> bool {
        self.standing(rules).is_some_and(|(status, severity)| status != Status::Superseded && severity > Severity::Info)
    }

    /// The status and severity to publish, if any. With `all`, also those of what is otherwise left out.
    pub fn state(&self, rules: &RuleSet, all: bool) -> Option<(Status, Severity)> {
        let expire = |status| if self.expired && status == Status::Firing { Status::Expired } else { status };
        match (self.standing(rules), self.shown) {
            (Some((Status::Superseded, severity)), shown) => {
                (all || shown.is_some()).then_some((Status::Superseded, severity))
            }
            (Some((status, Severity::Info)), _) if self.linked => Some((expire(status), Severity::Warning)),
            (Some((status, severity)), _) if all || severity > Severity::Info => Some((expire(status), severity)),
            // It was published, and has lost the grounds for that.
            (_, Some(shown)) if shown.status != Status::Firing => Some((shown.status, shown.severity)),
            (_, Some(shown)) => Some((if self.excused { Status::Resolved } else { Status::Expired }, shown.severity)),
            (_, None) => None,
        }
    }

    pub fn count(&self) -> u64 {
        let provisional: u64 = self.provisional.iter().map(Sightings::count).sum();
        let confirmed = match &self.seen {
            Some(seen) if seen.sample.test.is_some() => self.attempts.in_log.max(self.attempts.in_report).max(1).into(),
            Some(seen) if seen.grade > Grade::Superseded || provisional == 0 => seen.count(),
            _ => 0,
        };
        self.earlier_count + confirmed + provisional
    }

    /// The alert, before policy is applied.
    pub fn alert(&self, id: Id, rules: &RuleSet, (status, severity): (Status, Severity)) -> Option<Alert> {
        let (seen, rule) = (self.view()?, self.rule(rules));
        let sample = &seen.sample;
        let value = |name: &str| match name.strip_prefix("source.") {
            Some(name) => sample.source.get(name),
            None => sample.fields.get(name).map(String::as_str),
        };
        let timestamp = |time: Option<Moment>| Timestamp::from_millisecond(time?.ms).ok();
        let is_superseded = status == Status::Superseded;
        Some(Alert {
            schema: 1,
            id,
            revision: self.shown.map_or(1, |shown| shown.revision),
            status,
            rule: sample.rule.to_string(),
            severity,
            retry: sample.retry,
            incomplete: !sample.basis.is_whole(),
            summary: rule.map_or_else(|| sample.rule.to_string(), |rule| template::render(&rule.spec.summary, value)),
            fields: sample.fields.clone(),
            test: sample.test.as_ref().and_then(|test| test.name.clone()),
            suite: self.suite.name().map(str::to_owned),
            outcome: self.outcome(),
            attempts: sample.test.as_ref().map(|_| self.attempts.most.max(1)),
            url: None,
            fingerprint: fingerprint_of(sample, rule),
            count: self.count(),
            first_seen: timestamp(seen.first),
            last_seen: timestamp(seen.last),
            source: sample.source.clone(),
            spread: seen.spread.clone(),
            evidence: sample.evidence.clone(),
            caused_by: self.links.caused_by.filter(|_| !is_superseded),
            related: if is_superseded { Vec::new() } else { self.links.related.clone() },
            superseded_by: self.superseded_by.filter(|_| is_superseded),
            advice: rule.and_then(|rule| rule.spec.advice.clone()),
            links: rule.map_or(Vec::new(), |rule| rule.spec.links.clone()),
            muted: false,
            mute_reason: None,
            known_issue: None,
            owner: None,
            fixed: None,
            regression: false,
        })
    }
}

fn fingerprint_of(sample: &Sample, rule: Option<&Rule>) -> Id {
    if let Some(signature) = sample.signature {
        return signature;
    }
    // Writing a rule for an unexplained failure does not restart its trend.
    if let Some(test) =
        sample.test.as_ref().filter(|_| rule.is_none_or(|rule| !rule.built_in || rule.spec.rank != Rank::Cause))
    {
        let [name, message, location] =
            [&test.name, &test.message, &test.location].map(|text| text.as_deref().unwrap_or(""));
        return fingerprint::of_test_failure(name, message, location);
    }
    // Where it happened is no part of which failure it is.
    let tells_apart =
        |name: &&String| !name.starts_with("source.") && !["namespace", "pod", "node"].contains(&name.as_str());
    let names = rule.into_iter().flat_map(|rule| rule.spec.fingerprint_by.as_ref().unwrap_or(&rule.group_by));
    let values = names.filter(tells_apart).map(|name| {
        let value = value_of(name, &sample.fields, &sample.source, sample.stream).unwrap_or_default();
        if name == "location" { fingerprint::file_name(&value).to_owned() } else { value }
    });
    let values: Vec<String> = values.collect();
    fingerprint::of_text([&*sample.rule].into_iter().chain(values.iter().map(String::as_str)))
}
