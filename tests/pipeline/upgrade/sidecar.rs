//! Upgrades of a sidecar with a state folder.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::expected::Expected;
use super::stories::{CutLog, Stories, assert_blocks_are_open};
use crate::support::eventually;
use crate::support::process::{Process, flakewatch, json_lines, release_1, scan};

/// Release 1 does not write these.
const NEW_KEYS: &[&str] = &["suite", "spread", "fixed", "incomplete", "url"];
const NEW_LABELS: &[&str] = &["workload", "image", "origin", "commit", "url"];

/// A folder with a file for each log of the stories.
struct Pod {
    folder: TempDir,
    stories: Stories,
}

impl Pod {
    fn new(stories: Stories) -> Pod {
        let folder = TempDir::new().unwrap();
        // Some hundred alerts need more than a sidecar's share of the default.
        fs::write(folder.path().join("config.yaml"), "memory_mib: 2048").unwrap();
        Pod { folder, stories }
    }

    /// Adds a part of every log to its file. Returns the number of bytes.
    fn append(&self, part: fn(&CutLog) -> &[String]) -> u64 {
        let mut bytes = 0;
        for (index, log) in self.stories.logs().enumerate() {
            let text: String = part(log).iter().flat_map(|record| [record, "\n"]).collect();
            let path = self.folder.path().join(format!("{index}.log"));
            OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
            bytes += text.len() as u64;
        }
        bytes
    }

    fn start(&self, mut command: Command) -> Process {
        command.current_dir(self.folder.path()).args(["run", "--config", "config.yaml", "--follow", "*.log"]);
        let mut sidecar = Process::spawn(command.args(["--state-dir", "state", "--listen", "127.0.0.1:0"]));
        sidecar.wait_until_ready();
        sidecar
    }

    /// The files in release 1's checkpoint, once that covers this many bytes.
    fn wait_for_checkpoint(&self, bytes: u64) -> Vec<Value> {
        eventually(|| {
            let json = fs::read(self.folder.path().join("state/checkpoint.json")).map_err(|error| error.to_string())?;
            let checkpoint: Value = serde_json::from_slice(&json).unwrap();
            let files = checkpoint["data"]["files"].as_array().unwrap();
            let segments = files.iter().flat_map(|file| file["segments"].as_array().unwrap());
            let saved: u64 = segments.map(|segment| segment["length"].as_u64().unwrap()).sum();
            if saved == bytes { Ok(files.clone()) } else { Err(format!("{saved} of {bytes} bytes are saved")) }
        })
    }

    fn scan(&self, records: &[String]) -> Vec<Value> {
        let path = self.folder.path().join("records.jsonl");
        fs::write(&path, records.join("\n") + "\n").unwrap();
        scan(&path)
    }

    /// Has this build read the rest, after `old` has ended.
    fn assert_nothing_is_lost(&self, old: &Process) {
        let mut revisions = printed_by(old);
        self.stories.assert_windows_are_open(&final_alerts(&revisions), |records| self.scan(records));

        self.append(|log| &log.after);
        let mut new = self.start(flakewatch());
        new.wait_for_metric("records_total", "", self.stories.logs().map(|log| log.after.len()).sum());
        new.stop();
        assert!(!new.stderr().contains("WARN"), "{}", new.stderr());

        revisions.extend(printed_by(&new));
        Expected::of(&self.stories).assert_met_by(&final_alerts(&revisions));
    }
}

/// A kill may leave half a line, which the next start prints again.
fn printed_by(sidecar: &Process) -> Vec<Value> {
    let stdout = sidecar.stdout();
    json_lines(stdout.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines))
}

/// The last revision of each alert that was not retracted. A revision must rise, or repeat an earlier one exactly.
fn final_alerts(revisions: &[Value]) -> Vec<Value> {
    let mut by_id: BTreeMap<String, BTreeMap<u64, Value>> = BTreeMap::new();
    for alert in revisions {
        let mut alert = alert.clone();
        alert.as_object_mut().unwrap().retain(|key, _| !NEW_KEYS.contains(&key.as_str()));
        alert["source"].as_object_mut().unwrap().retain(|key, _| !NEW_LABELS.contains(&key.as_str()));
        let (earlier, revision) =
            (by_id.entry(alert["id"].to_string()).or_default(), alert["revision"].as_u64().unwrap());
        if earlier.keys().any(|&number| number >= revision) {
            assert_eq!(earlier.get(&revision), Some(&alert), "a revision went back, or was given to other content");
        }
        earlier.insert(revision, alert);
    }
    let latest = by_id.into_values().filter_map(|earlier| earlier.into_values().next_back());
    latest.filter(|alert| alert["status"] != "superseded").collect()
}

#[test]
#[ignore = "needs release 1"]
fn this_build_goes_on_where_release_1_was_killed() {
    let pod = Pod::new(Stories::cut_anywhere());
    let bytes = pod.append(|log| &log.before);
    let mut old = pod.start(release_1());
    let files = pod.wait_for_checkpoint(bytes);
    assert_blocks_are_open(&pod.stories, files.iter().map(|file| file["cursor"].as_str().unwrap()));
    // Silence publishes an open crash as far as it goes, and this build must take that back or complete it.
    eventually(|| {
        let has_crash = printed_by(&old).iter().any(|alert| alert["rule"] == "go.panic");
        if has_crash { Ok(()) } else { Err("no crash was published".into()) }
    });
    old.kill();
    pod.assert_nothing_is_lost(&old);
}

/// SIGTERM tells a sidecar that its writers have ended, so it would close a block or a suite that was cut.
#[test]
#[ignore = "needs release 1"]
fn this_build_goes_on_where_release_1_was_terminated() {
    let pod = Pod::new(Stories::cut_between_logs());
    pod.append(|log| &log.before);
    let mut old = pod.start(release_1());
    old.stop();
    pod.assert_nothing_is_lost(&old);
}
