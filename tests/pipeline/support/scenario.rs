//! The stories in tests/data/scenarios, as streams of shipper records, and the alerts that each must give.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::data;
use super::logs::Stream;

const RUN_LABEL: &str = "prow.k8s.io/build-id";

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    /// Each pod's records, in order.
    pub streams: Vec<Vec<Value>>,
    expectations: Vec<Value>,
}

impl Scenario {
    pub fn all() -> Vec<Scenario> {
        Scenario::all_in("scenarios")
    }

    /// Those in a folder of tests/data.
    pub fn all_in(folder: &str) -> Vec<Scenario> {
        entries(&data(folder)).iter().map(|folder| Scenario::load(folder)).collect()
    }

    fn load(folder: &Path) -> Scenario {
        let mut streams: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        // On Kafka a suite with no run would take its pod as one, and so differ from `scan`.
        let plain = Stream { run: Some("1".into()), ..Stream::of_pod("e2e-0") };
        for file in entries(&folder.join("logs")) {
            let is_shipped = file.extension().unwrap() == "jsonl";
            for line in fs::read_to_string(&file).unwrap().lines() {
                let record = if is_shipped { serde_json::from_str(line).unwrap() } else { plain.envelope(line) };
                streams.entry(record["kubernetes"]["pod_name"].to_string()).or_default().push(record);
            }
        }
        let expected: Value = serde_json::from_slice(&fs::read(folder.join("expect.json")).unwrap()).unwrap();
        Scenario {
            name: folder.file_name().unwrap().to_str().unwrap().into(),
            streams: streams.into_values().collect(),
            expectations: expected["alerts"].as_array().unwrap().clone(),
        }
    }

    pub fn in_cluster(mut self, cluster: &str) -> Scenario {
        self.streams.iter_mut().flatten().for_each(|record| record["cluster"] = cluster.into());
        self
    }

    /// Gives it pods and runs of its own, so that many copies can share a cluster.
    pub fn numbered(mut self, number: u64) -> Scenario {
        let run_of = |record: &Value| record["kubernetes"]["labels"][RUN_LABEL].as_str().map(str::to_owned);
        let main_run = self.streams.iter().find_map(|stream| run_of(&stream[0])).unwrap_or_default();
        for record in self.streams.iter_mut().flatten() {
            let run = run_of(record).unwrap_or_else(|| main_run.clone());
            let pod = &mut record["kubernetes"];
            pod["labels"][RUN_LABEL] = format!("{number}-{run}").into();
            pod["pod_name"] = format!("{}-{number}", pod["pod_name"].as_str().unwrap()).into();
        }
        self
    }

    /// Each expectation must fit exactly `n` of the alerts, or one.
    pub fn assert_told_by(&self, alerts: &[Value]) {
        for wanted in &self.expectations {
            let fitting = alerts.iter().filter(|alert| fits(alert, wanted, alerts)).count() as u64;
            assert_eq!(fitting, wanted["n"].as_u64().unwrap_or(1), "{}: {wanted} in {alerts:#?}", self.name);
        }
    }
}

fn fits(alert: &Value, wanted: &Value, all: &[Value]) -> bool {
    let has_rule = |id: &Value, rule: &Value| all.iter().any(|other| other["id"] == *id && other["rule"] == *rule);
    wanted.as_object().unwrap().iter().all(|(key, value)| match key.as_str() {
        "n" => true,
        "fields" | "source" => value.as_object().unwrap().iter().all(|(name, text)| alert[key][name] == *text),
        "test" => alert["test"].as_str().is_some_and(|test| test.contains(value.as_str().unwrap())),
        "caused_by" if !value.is_null() => has_rule(&alert["caused_by"], value),
        "linked_to" => {
            alert["related"].as_array().unwrap().iter().chain([&alert["caused_by"]]).any(|id| has_rule(id, value))
        }
        _ => alert[key] == *value,
    })
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
