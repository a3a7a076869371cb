//! Takes one stream's events in order, and knows the test that each falls in.

use flakewatch_parsers::{Failure, Memories, Mention, Moment, News, ORIGIN_CI, Report};
use serde::{Deserialize, Serialize};

use super::accounts::Accounts;
use super::learnt;
use super::ledger::Ledger;
use super::scatter::Scatter;
use super::sightings::{Sightings, latest};
use super::step_alert::as_doubt;
use super::suite_claim::SuiteClaim;
use super::table::Row;
use super::test_progress::{SoFar, TestProgress};
use crate::event::{Finding, Kind, Lines, Role};
use crate::sign::{SignKind, Teller};
use crate::stored::version_1;
use crate::{Event, Id, Rule, Severity, Source};

const MAX_WAITING_SIGNS: usize = 3;
/// A suite is abandoned after this long a silence.
const ABANDONED_AFTER_MS: i64 = 2 * 3_600_000;
/// The same after a line that says that its command or job has ended. A slow test may print such a line and go on.
const CLOSED_AFTER_MS: i64 = 10 * 60_000;

type Findings = Vec<Finding>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    #[serde(serialize_with = "crate::stored::source::without_nulls")]
    source: Source,
    pub touched_ms: i64,
    last_time: Option<Moment>,
    memories: Memories<Findings>,
    tests: TestProgress,
    accounts: Accounts,
    /// Signs that came inside a test. They count only if its runner prints nothing more.
    waiting_signs: Vec<Event>,
    /// The entries to which its open blocks have added.
    provisional: Vec<Id>,
    /// The message of its last crash with a trace.
    last_crash: Option<Id>,
    #[serde(skip_serializing_if = "Scatter::is_unused")]
    scatter: Scatter,
}

/// An alert that an open block would give.
struct Preview {
    id: Id,
    seen: Sightings,
    suite: SuiteClaim,
}

impl Row for Stream {
    const KIND: &str = "stream";
    const MIGRATE: fn(&mut serde_json::Value) -> Option<()> = version_1::stream;

    fn bytes(&self) -> usize {
        let signs: usize = self.waiting_signs.iter().map(Event::bytes).sum();
        self.source.bytes()
            + self.memories.bytes()
            + self.tests.bytes()
            + self.accounts.bytes()
            + self.scatter.bytes()
            + signs
    }
}

impl Stream {
    pub fn is_idle(&self) -> bool {
        self.holds_only_the_past() && self.accounts.is_idle() && self.last_crash.is_none() && self.scatter.is_idle()
    }

    /// No test, block or CI job is under way in it.
    pub fn holds_only_the_past(&self) -> bool {
        let is_outside_tests = self.tests.is_idle() && self.memories.is_idle() && self.waiting_signs.is_empty();
        is_outside_tests && self.provisional.is_empty() && !self.accounts.is_in_job()
    }

    pub fn has_accounts(&self) -> bool {
        !self.accounts.is_idle() || self.scatter.has_claims()
    }

    /// Whether [`Stream::give_up`] would do anything.
    pub fn awaits_verdict(&self) -> bool {
        self.tests.awaits_verdict() || self.memories.is_holding_back() || self.has_waiting_signs()
    }

    /// How long a silence shows that no verdict will come.
    pub fn patience_ms(&self) -> i64 {
        if self.has_waiting_signs() { CLOSED_AFTER_MS } else { ABANDONED_AFTER_MS }
    }

    /// Whether it has logged so lately that a verdict may still come.
    pub fn may_go_on_at(&self, now_ms: i64) -> bool {
        self.last_time.is_some_and(|time| now_ms.saturating_sub(time.ms) < self.patience_ms())
    }

    fn has_waiting_signs(&self) -> bool {
        !self.waiting_signs.is_empty()
    }

    fn name_run(&self, ledger: &Ledger, event: &mut Event) {
        let is_in_test = self.tests.is_in_test() || self.scatter.is_among_tests();
        let is_of_tests = match &event.kind {
            Kind::Mark { .. } | Kind::Failure(_) | Kind::Sign(_) => true,
            Kind::Lines(lines) if lines.test.is_some() => true,
            _ => is_in_test,
        };
        // A workload's script may print a sign of failure too.
        let is_lone_sign = matches!(event.kind, Kind::Sign(_)) && !is_in_test && !self.source.is_ci();
        if is_of_tests && !is_lone_sign && !event.source.is_ci() {
            event.source.labels.origin = Some(ORIGIN_CI.into());
        }
        let labels = &mut event.source.labels;
        if is_of_tests && ledger.options.pod_names_run && labels.run.is_none() {
            labels.run = labels.pod.clone();
        }
    }

    pub fn push(&mut self, ledger: &mut Ledger, event: Event) {
        match &event.kind {
            Kind::Presence => learnt::note_presence(ledger, &event),
            Kind::Standalone(_) => {}
            Kind::InputEnded => self.tests.program.name_suite(ledger, event.stream, None),
            Kind::Sign(sign) if sign.teller == Teller::LastLine && self.may_only_be_quiet(ledger, &event) => {}
            _ => self.take(ledger, event),
        }
        self.accounts.learn(ledger);
    }

    /// Takes an event from a record with no key. `last_partition` is where the stream was seen before it had a row.
    pub fn push_unkeyed(&mut self, ledger: &mut Ledger, event: Event, last_partition: Option<i32>) {
        if self.scatter.moves_to(event.source.partition, last_partition) {
            ledger.scattered += 1;
            if !self.scatter.is_known() {
                self.give_up_order(ledger, event.stream);
            }
        }
        if self.scatter.is_known() {
            return self.take_scattered(ledger, event);
        }
        if self.scatter.keep(&event) {
            self.touched_ms = ledger.now_ms;
        }
        self.push(ledger, event);
    }

    /// The stream has proved to be scattered, so whatever was concluded from the order of its lines is taken back.
    fn give_up_order(&mut self, ledger: &mut Ledger, id: Id) {
        for (entry, seen) in self.retract(ledger, id) {
            ledger.amend(entry, |entry| entry.replace_provisional(seen, None));
        }
        self.tests.release_held(ledger);
        let Stream { source, scatter, .. } = std::mem::take(self);
        (self.source, self.scatter) = (source, scatter);
        for event in self.scatter.start_over(ledger, id, &self.source) {
            self.take_scattered(ledger, event);
        }
    }

    fn take_scattered(&mut self, ledger: &mut Ledger, mut event: Event) {
        self.touched_ms = ledger.now_ms;
        match &mut event.kind {
            Kind::Standalone(shown) => self.name_run(ledger, shown),
            _ => self.name_run(ledger, &mut event),
        }
        self.scatter.take(ledger, event);
    }

    /// A controller may print an error and then nothing for hours, so silence is an end only in a CI run.
    fn may_only_be_quiet(&self, ledger: &Ledger, event: &Event) -> bool {
        let labels = &event.source.labels;
        ledger.options.pod_names_run && labels.pod.is_some() && labels.run.is_none() && self.source.labels.run.is_none()
    }

    fn take(&mut self, ledger: &mut Ledger, mut event: Event) {
        if self.accounts.has_script_started() {
            event.findings.iter_mut().for_each(|finding| finding.retry &= !finding.before_script);
        }
        if !self.accounts.heeds_error_lines() {
            event.findings.retain(|finding| finding.sign.is_none());
        }
        self.name_run(ledger, &mut event);
        (self.touched_ms, self.last_time) = (ledger.now_ms, latest(self.last_time, event.time));
        if self.source.labels.run != event.source.labels.run || !self.tests.has_open_business() {
            self.source.copy_from(&event.source);
        }
        let replaces_provisional = match &event.kind {
            Kind::Failure(failure) => failure.has_verdict(),
            kind => matches!(kind, Kind::Crash { .. } | Kind::Provisional(_)),
        };
        if !replaces_provisional || self.provisional.is_empty() {
            return self.file(ledger, event);
        }
        let retracted = self.retract(ledger, event.stream);
        let successor = self.previews(ledger, event.clone()).first().map(|preview| preview.id);
        self.file(ledger, event);
        for (id, seen) in retracted {
            ledger.amend(id, |entry| entry.replace_provisional(seen, successor.filter(|successor| *successor != id)));
        }
    }

    fn file(&mut self, ledger: &mut Ledger, mut event: Event) {
        if matches!(event.kind, Kind::Mark { .. } | Kind::Failure(_)) {
            self.waiting_signs.clear();
        }
        match &mut event.kind {
            Kind::Sign(_) => self.file_sign(ledger, event),
            Kind::Lines(lines) if lines.is_result && self.tests.is_result_explained => {}
            Kind::Lines(lines) => {
                let lines = lines.clone();
                self.file_lines(ledger, &event, &lines);
            }
            Kind::Crash { is_survivable: true, .. } if self.tests.is_in_test() => {
                event.findings.retain(|finding| finding.sign.is_some());
                self.file_lines(ledger, &event, &Lines::one(event.time));
            }
            &mut Kind::Crash { message, has_trace, .. } if self.is_new_crash(message, has_trace) => {
                self.last_crash = has_trace.then_some(message);
                self.tests.program.has_failure = true;
                event.findings.retain(|finding| finding.sign.is_none());
                for (finding, rule) in ledger.rules.clone().in_force(&event.findings) {
                    ledger.add_finding(&event, finding, rule);
                }
            }
            Kind::Mark { runner, mark } => {
                let told = self.memories.hear(News::Mark(runner.clone(), mark.clone()));
                self.act_on(ledger, told, &event);
            }
            Kind::Failure(failure) => {
                let failure = (**failure).clone();
                let told = self.memories.hear(self.news_of(&mut event, failure));
                self.act_on(ledger, told, &event);
            }
            Kind::Provisional(_) => {
                for Preview { id, seen, suite } in self.previews(ledger, event) {
                    self.provisional.push(id);
                    ledger.touch(id, &seen.sample.source.clone(), |entry| entry.add_provisional(seen, suite));
                }
            }
            Kind::Steps(steps) => self.tests.steps.extend(std::mem::take(steps)),
            Kind::Crash { .. } | Kind::Standalone(_) | Kind::Presence | Kind::InputEnded => {}
        }
    }

    fn file_sign(&mut self, ledger: &mut Ledger, event: Event) {
        let Kind::Sign(sign) = &event.kind else { return };
        if !self.tests.is_in_test() && !self.memories.is_holding_back() {
            return self.accounts.take(ledger, &event);
        }
        if sign.kind.starts_step() {
            // After a closing line, it shows that the test will never have a verdict.
            if self.has_waiting_signs() {
                self.give_up(ledger, event.stream);
            }
            return self.accounts.take(ledger, &event);
        }
        if sign.kind != SignKind::JobPassed
            && sign.teller == Teller::Line
            && let Some((id, seen)) = as_doubt(ledger, &event, sign)
        {
            self.tests.hold(ledger, id, seen, None);
        }
        if self.waiting_signs.len() == MAX_WAITING_SIGNS {
            self.waiting_signs.remove(0);
        }
        self.waiting_signs.push(event);
    }

    /// Libraries log a panic's message again after its trace.
    fn is_new_crash(&self, message: Id, has_trace: bool) -> bool {
        has_trace || self.last_crash != Some(message)
    }

    /// Moves a failure's evidence and findings out of its `event`, for the runners' memories.
    fn news_of(&self, event: &mut Event, mut failure: Failure) -> News<Findings> {
        self.tests.add_step(&mut failure);
        let (evidence, matches) = (std::mem::take(&mut event.evidence), std::mem::take(&mut event.findings));
        News::Failure(Box::new(Report {
            failure,
            position: event.source.position(),
            time: event.time,
            evidence,
            matches,
        }))
    }

    /// `event` is the one that the runners heard, or any other of this stream.
    fn act_on(&mut self, ledger: &mut Ledger, told: Vec<News<Findings>>, event: &Event) {
        for news in told {
            match news {
                News::Mark(runner, mark) => {
                    let so_far = SoFar { source: &self.source, last_time: self.last_time };
                    self.tests.mark(ledger, runner, mark, event, so_far);
                }
                News::Failure(report) => {
                    let (event, failure) = event_of(*report, event);
                    self.tests.fail(ledger, &event, &failure);
                }
            }
        }
    }

    fn file_lines(&mut self, ledger: &mut Ledger, event: &Event, lines: &Lines) {
        learnt::note_presence(ledger, event);
        for (finding, rule) in ledger.rules.clone().in_force(&event.findings) {
            let substitute =
                learnt::judge(ledger, event, finding, rule, self.tests.is_in_test() || lines.test.is_some());
            let finding = substitute.as_ref().unwrap_or(finding);
            if self.must_wait(lines, finding, rule) {
                let id = ledger.match_id(event, finding, rule);
                self.tests.hold(ledger, id, Sightings::new(event, finding, rule), lines.test.as_deref());
            } else {
                let ends_program = rule.spec.immediate && rule.spec.severity == Severity::Error;
                self.tests.program.has_failure |= ends_program && finding.role == Role::Match;
                ledger.add_finding(event, finding, rule);
            }
        }
    }

    fn must_wait(&self, lines: &Lines, finding: &Finding, rule: &Rule) -> bool {
        let is_in_test = self.tests.is_in_test() || lines.test.is_some();
        is_in_test && finding.is_live_match() && rule.waits_for_verdict()
    }

    /// The alerts that a block's event would open, without changing anything.
    fn previews(&self, ledger: &Ledger, mut event: Event) -> Vec<Preview> {
        self.name_run(ledger, &mut event);
        let lines = match &mut event.kind {
            Kind::Provisional(events) => {
                return events.drain(..).flat_map(|event| self.previews(ledger, event)).collect();
            }
            Kind::Failure(failure) => {
                let failure = (**failure).clone();
                return self.failure_previews(ledger, event, failure);
            }
            Kind::Crash { is_survivable: true, .. } if self.tests.is_in_test() => return Vec::new(),
            &mut Kind::Crash { message, has_trace, .. } if self.is_new_crash(message, has_trace) => None,
            Kind::Lines(lines) => Some(lines.clone()),
            _ => return Vec::new(),
        };
        let mut previews = Vec::new();
        for (finding, rule) in ledger.rules.in_force(&event.findings) {
            let must_wait = lines.as_ref().is_some_and(|lines| self.must_wait(lines, finding, rule));
            if finding.is_live_match() && rule.is_shapeless() && !rule.is_sign() && !must_wait {
                let (id, seen) = (ledger.match_id(&event, finding, rule), Sightings::new(&event, finding, rule));
                previews.push(Preview { id, seen, suite: SuiteClaim::Unknown });
            }
        }
        previews
    }

    fn failure_previews(&self, ledger: &Ledger, mut event: Event, failure: Failure) -> Vec<Preview> {
        let mut previews = Vec::new();
        for news in self.memories.clone().hear(self.news_of(&mut event, failure)) {
            let News::Failure(report) = news else { continue };
            let (event, failure) = event_of(*report, &event);
            if failure.mention == Mention::Report
                && !failure.flaked
                && self.tests.is_worth_previewing(&failure)
                && let Some(test) = self.tests.failed_test(ledger, &event, &failure)
            {
                previews.push(Preview { id: test.id, seen: test.seen, suite: test.suite });
            }
        }
        previews
    }

    /// Takes back what the open blocks added.
    fn retract(&mut self, ledger: &mut Ledger, stream: Id) -> Vec<(Id, Sightings)> {
        let mut retracted = Vec::new();
        for id in std::mem::take(&mut self.provisional) {
            ledger.amend(id, |entry| {
                let own = entry.provisional.extract_if(.., |seen| seen.sample.stream == stream);
                retracted.extend(own.map(|seen| (id, seen)));
            });
        }
        retracted
    }

    /// No verdict has come, so what waited for one stands as it is.
    pub fn give_up(&mut self, ledger: &mut Ledger, id: Id) {
        let told = self.memories.give_up();
        self.act_on(ledger, told, &Event::new(id, self.source.clone(), Kind::InputEnded));
        self.tests.give_up(ledger, id, SoFar { source: &self.source, last_time: self.last_time });
        self.accounts.learn(ledger);
        for sign in std::mem::take(&mut self.waiting_signs) {
            self.accounts.take(ledger, &sign);
        }
    }
}

/// A report as an event of the stream of `like`, and its failure.
fn event_of(report: Report<Findings>, like: &Event) -> (Event, Failure) {
    let Report { failure, position, time, evidence, matches: findings } = report;
    let event = Event::new(like.stream, like.source.clone().at(position), Kind::Failure(Box::new(failure.clone())));
    (Event { time, evidence, findings, from_report: like.from_report, ..event }, failure)
}
