//! Leaves out what a later `scan --publish` has replaced.
//!
//! A publication names the paths that it read, and its revision is its time. It replaces what its run had from those
//! paths before, and adds to what the run has from others. The reader decides this, so a CI job needs no right to read
//! the topics.

use flakewatch_rules::{Alert, RunRecord};
use foldhash::HashMap;

use super::runs::{RunKey, key_of};

pub struct Publications<'a>(HashMap<RunKey<'a>, Vec<&'a RunRecord>>);

impl<'a> Publications<'a> {
    pub fn new(records: impl Iterator<Item = &'a RunRecord>) -> Publications<'a> {
        let mut by_run: HashMap<RunKey, Vec<&RunRecord>> = HashMap::default();
        for record in records.filter(|record| !record.paths.is_empty()) {
            by_run.entry(key_of(&record.source)).or_default().push(record);
        }
        Publications(by_run)
    }

    pub fn have_replaced_alert(&self, alert: &'a Alert) -> bool {
        let file = alert.source.file.as_deref().unwrap_or_default();
        self.after(key_of(&alert.source), alert.revision).any(|later| has_read(later, file))
    }

    pub fn have_replaced_record(&self, record: &'a RunRecord) -> bool {
        self.after(key_of(&record.source), record.revision).any(|later| match record.paths.as_slice() {
            [] => has_read(later, record.source.file.as_deref().unwrap_or_default()),
            paths => paths.iter().all(|path| has_read(later, path)),
        })
    }

    fn after(&self, run: RunKey<'a>, revision: u64) -> impl Iterator<Item = &'a RunRecord> {
        self.0.get(&run).into_iter().flatten().copied().filter(move |record| record.revision > revision)
    }
}

fn has_read(record: &RunRecord, file: &str) -> bool {
    record.paths.iter().any(|path| path.is_empty() || is_within(file, path))
}

/// Whether `file` is `path`, or is in that folder or archive.
fn is_within(file: &str, path: &str) -> bool {
    let path = path.trim_end_matches('/');
    let rest = file.strip_prefix(path).or(file.trim_start_matches("./").strip_prefix(path.trim_start_matches("./")));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || rest.starts_with("!/"))
}

#[cfg(test)]
mod tests {
    use super::super::samples::{alert, record};
    use super::*;

    fn publication(run: u64, revision: u64, paths: &[&str]) -> RunRecord {
        RunRecord { revision, paths: paths.iter().map(|path| path.to_string()).collect(), ..record("e2e", run) }
    }

    #[test]
    fn an_alert_is_replaced_only_by_a_later_publication_of_its_run_and_its_file() {
        let mut alert = Alert { revision: 5, ..alert("e2e", 1, 1) };
        alert.source.file = Some("./logs/all.zip!/unit.log".into());
        let replaces = |later: RunRecord| Publications::new([&later].into_iter()).have_replaced_alert(&alert);
        for path in ["logs/all.zip", "./logs/", ".", ""] {
            assert!(replaces(publication(1, 6, &["other.log", path])), "{path}");
        }
        let others = [publication(1, 6, &["log"]), publication(1, 5, &["logs"]), publication(2, 6, &[""])];
        assert_eq!(others.map(replaces), [false; 3]);
    }

    #[test]
    fn a_record_is_replaced_only_when_all_that_it_read_was_read_again() {
        let replaces = |earlier: RunRecord, paths: &[&str]| {
            Publications::new([&publication(1, 6, paths)].into_iter()).have_replaced_record(&earlier)
        };
        let both = || publication(1, 5, &["logs/a.log", "logs/b.log"]);
        assert_eq!([replaces(both(), &["logs"]), replaces(both(), &["logs/a.log"])], [true, false]);
        assert!(!replaces(publication(1, 5, &[""]), &["logs"]));
        let mut of_earlier_release = record("e2e", 1);
        of_earlier_release.source.file = Some("logs/a.log".into());
        assert!(replaces(of_earlier_release, &["logs/a.log"]));
    }
}
