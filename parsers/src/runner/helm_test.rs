//! `helm test`, which lists each test hook with its phase, and ends with the error of the one that failed.

use super::grammar::Runner;
use crate::block::text::{Excerpt, Row};
use crate::block::{BlockKind, BlockParser, Content, Failure, Grammar, Mark, Progress, RunnerName, Use};

const NAME: RunnerName = RunnerName::new("helm_test");
const SUITE: &str = "helm test";
/// A release with no tests has `TEST SUITE: None`, with one blank.
const HOOK_LABEL: &str = "TEST SUITE:  ";
const MAX_NAME_BYTES: usize = 253;
const MAX_ERROR_BYTES: usize = 4 << 10;
/// The chart's notes and the pods' logs come between the list and the error.
const MAX_LINES: usize = 200;

pub(super) struct HelmTest;

impl Grammar for HelmTest {
    fn anchors(&self) -> &'static [&'static str] {
        &[HOOK_LABEL]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        Some(Box::new(HookParser { hook: hook_in(row.printed)?, ..HookParser::default() }))
    }
}

impl Runner for HelmTest {
    fn name(&self) -> RunnerName {
        NAME
    }

    fn mark(&self, _row: &Row<'_>) -> Option<Mark> {
        None
    }
}

fn hook_in(text: &str) -> Option<String> {
    let name = text.trim_ascii().strip_prefix(HOOK_LABEL)?.trim_ascii();
    (!name.contains(' ') && name.len() <= MAX_NAME_BYTES).then(|| name.to_owned())
}

#[derive(Clone, Default)]
struct HookParser {
    /// The one whose phase comes next.
    hook: String,
    failed: Vec<String>,
    error: Option<String>,
    /// Helm 3 puts its error in a list, on the line below.
    awaits_listed_error: bool,
    is_in_pod_log: bool,
    lines: usize,
}

impl HookParser {
    /// Whether `error` is Helm's own. With `--logs`, a pod may have printed it.
    fn is_helms(&self, error: &str) -> bool {
        !self.is_in_pod_log
            || self.failed.iter().any(|hook| error.contains(hook))
            || ["timed out waiting for the condition", "context deadline exceeded"].contains(&error)
    }
}

impl BlockParser for HookParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Claimed)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        let listed_error = text.strip_prefix("* ").filter(|_| self.awaits_listed_error);
        self.lines += 1;
        if self.lines > MAX_LINES {
            return Progress::EndedBefore;
        } else if let Some(phase) = text.strip_prefix("Phase: ") {
            if phase.trim_ascii() == "Failed" && !self.hook.is_empty() {
                self.failed.push(std::mem::take(&mut self.hook));
            }
        } else if text.starts_with("Last Started: ") || text.starts_with("Last Completed: ") {
        } else if self.failed.is_empty() || text.starts_with("NAME: ") {
            return Progress::EndedBefore;
        } else if let Some(hook) = hook_in(text) {
            self.hook = hook;
        } else if text == "Error: 1 error occurred:" {
            self.awaits_listed_error = true;
        } else if let Some(error) = listed_error.or(text.strip_prefix("Error: ").filter(|error| self.is_helms(error))) {
            self.error = Some(error[..error.floor_char_boundary(MAX_ERROR_BYTES)].to_owned());
            excerpt.push(row);
            return Progress::End(Use::Claimed);
        } else if row.is_a_runners() {
            return Progress::EndedBefore;
        } else {
            self.is_in_pod_log |= text.starts_with("POD LOGS: ");
            if self.is_in_pod_log {
                excerpt.push(row);
            }
            return Progress::Continue(Use::Captured);
        }
        excerpt.push(row);
        Progress::Continue(Use::Claimed)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let failure = |hook: &String| {
            let message = match &self.error {
                Some(error) if error.contains(hook) => error.clone(),
                Some(error) => format!("{hook} failed: {error}"),
                None => format!("{hook} failed"),
            };
            Content::Failure(Box::new(Failure {
                test: Some(hook.clone()),
                suite: Some(SUITE.to_owned()),
                text: message.clone(),
                message: Some(message),
                // One error cannot speak for two tests.
                partial: self.failed.len() > 1,
                sounds_like_failure: true,
                ..Failure::new(NAME, BlockKind::TestFailure)
            }))
        };
        self.failed.iter().map(failure).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::{crashes, failed, recorded};

    fn hook(name: &str, phase: &str) -> String {
        let time = "Sat Mar  1 10:00:00 2025";
        format!("TEST SUITE:     {name}\nLast Started:   {time}\nLast Completed: {time}\nPhase:          {phase}\n")
    }

    #[test]
    fn a_failed_hook_is_a_failed_test_with_helms_error() {
        let error =
            "resource Pod/default/w-test-connection not ready. status: Failed, message: pod w-test-connection failed";
        assert_eq!(failed(&recorded("helm-test.log")), [format!("w-test-connection: {error}")]);
        assert_eq!(failed(&recorded("helm-pass.log")), [""; 0]);
        assert_eq!(failed("TEST SUITE: None\nPhase: Failed\n"), [""; 0]);
    }

    #[test]
    fn the_error_is_found_after_other_hooks_notes_and_logs() {
        let hooks = hook("door", "Succeeded") + &hook("till", "Failed") + &hook("bell", "Succeeded");
        let rest = "NOTES:\nVisit the shop.\n\nPOD LOGS: till\nError: no coins\n\nError: 1 error occurred:\n\t* pod till failed\n";
        assert_eq!(failed(&(hooks + rest)), ["till: pod till failed"]);
    }

    #[test]
    fn waiting_for_the_error_hides_nothing() {
        let log =
            hook("till", "Failed") + "panic: no coins\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:3 +0x1\n";
        assert_eq!((failed(&log), crashes(&log).len()), (vec!["till: till failed".into()], 1));
        assert_eq!(failed(&(hook("till", "Failed") + "--- FAIL: TestBell (0.00s)\n")).len(), 2);
    }
}
