//! What the stories must end with: the alerts of this build's `scan`, but for what release 1 had settled already.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::stories::Stories;
use crate::support::alerts::agree;
use crate::support::process::{release_1, scan, scan_with};

pub struct Expected<'a> {
    stories: &'a Stories,
    of_this_build: Vec<Value>,
    of_release_1: Vec<Value>,
}

impl Expected<'_> {
    pub fn of(stories: &Stories) -> Expected<'_> {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, stories.records().join("\n") + "\n").unwrap();
        Expected { stories, of_this_build: scan(file.path()), of_release_1: scan_with(release_1(), file.path()) }
    }

    pub fn agrees_with(&self, alerts: &[Value]) -> Result<(), String> {
        agree(&self.of_this_build, &self.in_todays_terms(alerts))
    }

    #[track_caller]
    pub fn assert_met_by(&self, alerts: &[Value]) {
        self.agrees_with(alerts).unwrap_or_else(|differences| panic!("{differences}"));
        assert_eq!(alerts.len(), self.of_this_build.len(), "an alert is there under both of its ids");
        self.stories.assert_told_by(&self.in_todays_terms(alerts));
    }

    /// An alert that release 1 opened keeps its id, which had no namespace in it, and the message that was chosen for it.
    fn in_todays_terms(&self, alerts: &[Value]) -> Vec<Value> {
        let (mut alerts, mut new_ids) = (alerts.to_vec(), BTreeMap::new());
        for alert in &mut alerts {
            let Some(old) = self.of_release_1.iter().find(|old| old["id"] == alert["id"]) else { continue };
            let is_same_failure = |new: &&Value| {
                ["/source/cluster", "/source/pod", "/rule", "/fingerprint"]
                    .iter()
                    .all(|at| new.pointer(at) == old.pointer(at))
            };
            let of_same_id = self.of_this_build.iter().find(|new| new["id"] == old["id"]);
            let Some(new) = of_same_id.or_else(|| self.of_this_build.iter().find(is_same_failure)) else { continue };
            new_ids.insert(old["id"].to_string(), new["id"].clone());
            if alert["fields"] == old["fields"] {
                alert["fields"] = new["fields"].clone();
            }
        }
        let rename = |id: &mut Value| *id = new_ids.get(&id.to_string()).unwrap_or(id).clone();
        for alert in &mut alerts {
            rename(&mut alert["id"]);
            rename(&mut alert["caused_by"]);
            alert["related"].as_array_mut().unwrap().iter_mut().for_each(rename);
        }
        alerts
    }
}
