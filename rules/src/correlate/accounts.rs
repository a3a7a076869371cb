//! Holds each of a stream's signs of failure against the errors before it, so that no failure goes untold.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::ledger::Ledger;
use super::step_alert::{self, doubt};
use crate::event::Kind;
use crate::sign::{Gap, Reason, Sign, SignKind, Teller};
use crate::{Event, Id, RunResult};

/// An error beyond these stays one even if its job passes.
const MAX_ERRORS: usize = 256;
/// Later failed steps of one stream are counted with the last.
const MAX_STEP_ALERTS: u32 = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Accounts {
    phase: Phase,
    errors: Vec<Error>,
    /// The step's last sign of failure.
    last_sign: Option<LastSign>,
    /// The worst that a sign has said of the job.
    worst: Option<SignKind>,
    /// The signs that forbid a retry and are no errors.
    doubts: Vec<Id>,
    step_alerts: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Unknown,
    Preparing,
    Script,
    CleanUp {
        after_script: bool,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Error {
    id: Id,
    since: Since,
    /// It is a sign's own alert.
    is_of_step: bool,
}

/// What has not happened since an error was last seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Since {
    JobStart,
    StepStart,
    LastSign,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LastSign {
    kind: SignKind,
    depth: Option<u32>,
}

enum Judgement {
    AccountedFor,
    /// It may be another failure, so a retry may not help.
    Doubtful,
    Failure,
    /// The job failed for no reason that this stream shows.
    BareEnd,
}

impl Accounts {
    pub fn is_idle(&self) -> bool {
        self.phase == Phase::Unknown && self.errors.is_empty() && self.doubts.is_empty() && self.worst.is_none()
    }

    pub fn is_in_job(&self) -> bool {
        self.phase != Phase::Unknown
    }

    pub fn bytes(&self) -> usize {
        self.errors.len() * size_of::<Error>() + self.doubts.len() * size_of::<Id>()
    }

    pub fn has_script_started(&self) -> bool {
        matches!(self.phase, Phase::Script | Phase::CleanUp { after_script: true })
    }

    /// The CI system's own commands print errors that it gets over, and it says so when it does not.
    pub fn heeds_error_lines(&self) -> bool {
        matches!(self.phase, Phase::Unknown | Phase::Script)
    }

    /// Notes the errors and doubts that the stream has filed since the last call.
    pub fn learn(&mut self, ledger: &mut Ledger) {
        let mut touched = std::mem::take(&mut ledger.touched);
        for id in touched.drain(..) {
            if step_alert::review_bare_end(ledger, id) == Some(id) {
                continue;
            }
            let Some(entry) = ledger.entries.get(id) else { continue };
            if entry.is_doubt(&ledger.rules) {
                if self.doubts.len() < MAX_ERRORS && !self.doubts.contains(&id) {
                    self.doubts.push(id);
                }
            } else if entry.is_firing_error(&ledger.rules) && entry.seen.is_some() {
                self.note_error(Error { id, since: Since::LastSign, is_of_step: entry.step.is_some() });
            }
        }
        ledger.touched = touched;
    }

    fn note_error(&mut self, error: Error) {
        self.errors.retain(|known| known.id != error.id);
        if self.errors.len() == MAX_ERRORS {
            self.errors.remove(0);
        }
        self.errors.push(error);
    }

    fn age_errors(&mut self, since: Since) {
        self.errors.iter_mut().for_each(|error| error.since = error.since.min(since));
    }

    fn firing<'a>(&'a self, ledger: &'a Ledger, since: Since) -> impl Iterator<Item = (Error, &'a Entry)> {
        let recent = self.errors.iter().filter(move |error| error.since >= since);
        let entries = recent.filter_map(|error| Some((*error, ledger.entries.get(error.id)?)));
        entries.filter(|(_, entry)| entry.is_firing_error(&ledger.rules))
    }

    /// `event` has the source that an alert would have.
    pub fn take(&mut self, ledger: &mut Ledger, event: &Event) {
        let Kind::Sign(sign) = &event.kind else { return };
        match sign.kind {
            SignKind::JobStarted => *self = Accounts { phase: Phase::Preparing, ..self.for_next_job() },
            SignKind::CleanupStarted => self.phase = Phase::CleanUp { after_script: self.has_script_started() },
            SignKind::JobPassed => self.pass_job(ledger, event),
            kind if kind.starts_step() => {
                if kind == SignKind::ScriptStarted {
                    self.phase = Phase::Script;
                }
                self.last_sign = None;
                self.age_errors(Since::JobStart);
            }
            _ => self.settle(ledger, event, sign),
        }
    }

    fn for_next_job(&self) -> Accounts {
        Accounts { step_alerts: self.step_alerts, ..Accounts::default() }
    }

    fn pass_job(&mut self, ledger: &mut Ledger, event: &Event) {
        // A job that has failed does not pass later, so this is another's line.
        if self.worst != Some(SignKind::JobFailed) {
            let own_alerts = self.errors.iter().filter(|error| error.is_of_step).map(|error| error.id);
            for id in own_alerts.chain(self.doubts.iter().copied()) {
                ledger.amend(id, Entry::withdraw);
            }
            for error in &self.errors {
                ledger.amend(error.id, |entry| {
                    entry.job_passed = entry.seen.as_ref().is_some_and(|seen| seen.is_only_of(event.stream));
                });
            }
            ledger.touch_run(&event.source, |run| run.pass_job(event.time));
        }
        *self = self.for_next_job();
    }

    fn settle(&mut self, ledger: &mut Ledger, event: &Event, sign: &Sign) {
        match self.judge(ledger, sign) {
            Judgement::AccountedFor => self.explain_again(ledger, event, sign),
            Judgement::Doubtful => {
                doubt(ledger, event, sign);
                self.explain_again(ledger, event, sign);
            }
            Judgement::Failure => self.raise(ledger, event, sign),
            Judgement::BareEnd => step_alert::add_bare_end(ledger, event, sign),
        }
        self.learn(ledger);
        self.age_errors(Since::StepStart);
        self.last_sign = Some(LastSign { kind: sign.kind, depth: sign.depth });
        self.worst = self.worst.max(Some(sign.kind));
        if sign.kind >= SignKind::StepFailed && sign.teller == Teller::Line {
            ledger.touch_run(&event.source, |run| run.end_with(RunResult::Failed, event.time));
        }
        if sign.kind == SignKind::JobFailed {
            self.phase = Phase::Unknown;
        }
    }

    fn judge(&self, ledger: &Ledger, sign: &Sign) -> Judgement {
        let is_of_job = sign.kind == SignKind::JobFailed;
        let is_of_command = sign.kind <= SignKind::CommandFailed;
        let has_errors = |since| self.firing(ledger, since).next().is_some();
        let scope = if is_of_job { Since::JobStart } else { Since::StepStart };
        let has_lasting_error = self.firing(ledger, scope).any(|(_, entry)| !entry.is_transient());
        if is_of_command && matches!(self.phase, Phase::CleanUp { .. }) {
            return Judgement::Doubtful;
        }
        if !has_errors(scope) {
            let is_bare = sign.of_step.as_ref().is_none_or(|reason| reason.weight == 0);
            return match sign.teller {
                Teller::ExitStatus => Judgement::AccountedFor,
                _ if is_of_job && is_bare => Judgement::BareEnd,
                _ => Judgement::Failure,
            };
        }
        if is_of_job && self.worst >= Some(SignKind::StepFailed) {
            return Judgement::AccountedFor;
        }
        // make passes on the failure of a deeper make, and never that of its own other target.
        let depths = self.last_sign.and_then(|last| last.depth).zip(sign.depth);
        if depths.is_some_and(|(last, own)| own >= last) && !has_errors(Since::LastSign) {
            return if has_lasting_error && sign.gap == Gap::Nothing {
                Judgement::Doubtful
            } else {
                Judgement::Failure
            };
        }
        // A runner that is understood has its totals read with its tests, so these are another's.
        let gap = if sign.kind == SignKind::TestsFailed && !has_lasting_error { Gap::Failure } else { sign.gap };
        match gap {
            Gap::Nothing => Judgement::AccountedFor,
            // Scripts clean up after a failure, and only then does their step end.
            Gap::Output if !is_of_command => Judgement::AccountedFor,
            Gap::Failure if !has_lasting_error => Judgement::Failure,
            Gap::Output | Gap::Failure => Judgement::Doubtful,
        }
    }

    fn raise(&mut self, ledger: &mut Ledger, event: &Event, sign: &Sign) {
        let follows_error = self.firing(ledger, Since::StepStart).next().is_some() || self.last_sign.is_some();
        let reason = sign.of_gap.as_ref().filter(|_| follows_error).or(sign.of_step.as_ref());
        let repeated = self.firing(ledger, Since::JobStart).find(|(error, entry)| {
            let message = entry.seen.as_ref().and_then(|seen| seen.sample.fields.get("message"));
            error.is_of_step && message.is_some_and(|message| Some(message) == reason.map(|reason| &reason.message))
        });
        let id = repeated.map(|(error, _)| error.id).unwrap_or_else(|| {
            self.step_alerts = (self.step_alerts + 1).min(MAX_STEP_ALERTS);
            ledger.id(&event.source, ["step", &event.stream.to_string(), &self.step_alerts.to_string()])
        });
        step_alert::add(ledger, id, event, sign, reason);
        self.doubt_other_errors(ledger, event, sign, reason);
    }

    /// An outer sign has seen more of the step. If that has only one failure, it is the better judge of the reason.
    fn explain_again(&self, ledger: &mut Ledger, event: &Event, sign: &Sign) {
        let of_step: Vec<Error> = self.firing(ledger, Since::StepStart).map(|(error, _)| error).take(2).collect();
        let is_outer =
            sign.teller == Teller::Line && self.last_sign.is_some_and(|last| last.kind < SignKind::JobFailed);
        if let ([Error { id, is_of_step: true, .. }], Some(reason), true) = (&of_step[..], &sign.of_step, is_outer) {
            step_alert::replace(ledger, *id, event, sign, reason);
            self.doubt_other_errors(ledger, event, sign, Some(reason));
        }
    }

    fn doubt_other_errors(&self, ledger: &mut Ledger, event: &Event, sign: &Sign, reason: Option<&Reason>) {
        if self.has_script_started() || self.phase == Phase::Unknown {
            reason.filter(|reason| reason.has_other_error).inspect(|_| doubt(ledger, event, sign));
        }
    }
}
