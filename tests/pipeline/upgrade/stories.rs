//! Copies of the scenarios, each in a cluster of its own and cut at another place.

use serde_json::Value;

use crate::support::logs::Stream;
use crate::support::scenario::Scenario;

/// A scenario is cut after each of this many equal parts but the last.
const PARTS: usize = 8;
const STUCK_RULE: &str = "helm.stuck-pending";
const RATE_RULE: &str = "etcd.leader-changed";

pub struct Story {
    pub cluster: String,
    pub logs: Vec<CutLog>,
    check: Check,
}

/// One pod's records.
pub struct CutLog {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// What a story must give, whatever `scan` says.
enum Check {
    Scenario(Scenario),
    /// One alert of this rule, for which neither side of the cut has enough lines.
    Window(&'static str),
}

impl Story {
    /// `cut` is given a log's index and length, and returns how many of its records come before the cut.
    fn of(scenario: &Scenario, name: &str, cut: impl Fn(usize, usize) -> usize) -> Story {
        let cluster = format!("{}-{name}", scenario.name);
        let scenario = scenario.clone().in_cluster(&cluster);
        let mut logs = Vec::new();
        for (index, records) in scenario.streams.iter().enumerate() {
            let mut before: Vec<String> = records.iter().map(Value::to_string).collect();
            let after = before.split_off(cut(index, records.len()));
            logs.push(CutLog { before, after });
        }
        Story { cluster, logs, check: Check::Scenario(scenario) }
    }

    /// `line` comes `count` times, `step_ms` apart, and the cut is in the middle.
    fn of_window(rule: &'static str, line: &str, count: i64, step_ms: i64) -> Story {
        let cluster = format!("window-{rule}");
        let stream = Stream { cluster: Some(cluster.clone()), ..Stream::of_pod("controller") };
        let mut before: Vec<String> = (0..count).map(|step| stream.record_at(step * step_ms, line)).collect();
        let after = before.split_off(before.len() / 2);
        Story { cluster, logs: vec![CutLog { before, after }], check: Check::Window(rule) }
    }

    fn own(&self, alerts: &[Value]) -> Vec<Value> {
        alerts.iter().filter(|alert| alert["source"]["cluster"] == *self.cluster).cloned().collect()
    }
}

pub struct Stories(pub Vec<Story>);

impl Stories {
    /// The scenarios cut at several places, and real output of the test runners cut after every line.
    pub fn cut_anywhere() -> Stories {
        let mut stories = windows();
        for scenario in Scenario::all() {
            for part in 1..PARTS {
                stories.push(Story::of(&scenario, &format!("part-{part}"), |_, length| length * part / PARTS));
            }
        }
        for scenario in Scenario::all_in("upgrade") {
            for line in 1..scenario.streams[0].len() {
                stories.push(Story::of(&scenario, &format!("line-{line}"), |_, _| line));
            }
        }
        Stories(stories)
    }

    /// Windows are cut, but no block or suite is: each log of a scenario is whole on one side.
    pub fn cut_between_logs() -> Stories {
        let mut stories = windows();
        for scenario in Scenario::all().into_iter().chain(Scenario::all_in("upgrade")) {
            // Bit `index` of `choice` says whether that log comes before the cut.
            for choice in 0..1 << scenario.streams.len() {
                let cut = |index: usize, length| if (choice >> index) & 1 == 1 { length } else { 0 };
                stories.push(Story::of(&scenario, &format!("choice-{choice}"), cut));
            }
        }
        Stories(stories)
    }

    pub fn logs(&self) -> impl Iterator<Item = &CutLog> {
        self.0.iter().flat_map(|story| &story.logs)
    }

    pub fn records(&self) -> Vec<String> {
        self.logs().flat_map(|log| log.before.iter().chain(&log.after)).cloned().collect()
    }

    /// `alerts` are those at the cut. `scan` shows that the rest cannot fill a window without what release 1 stored.
    pub fn assert_windows_are_open(&self, alerts: &[Value], scan: impl Fn(&[String]) -> Vec<Value>) {
        for story in self.0.iter().filter(|story| matches!(story.check, Check::Window(_))) {
            assert_eq!(story.own(alerts), [] as [Value; 0], "{} fired before the cut", story.cluster);
            assert_eq!(scan(&story.logs[0].after), [] as [Value; 0], "{} needs no stored window", story.cluster);
        }
    }

    pub fn assert_told_by(&self, alerts: &[Value]) {
        for story in &self.0 {
            let own = story.own(alerts);
            match &story.check {
                Check::Scenario(scenario) => scenario.assert_told_by(&own),
                Check::Window(rule) => assert!(own.len() == 1 && own[0]["rule"] == *rule, "{rule}: {own:#?}"),
            }
        }
    }
}

fn windows() -> Vec<Story> {
    vec![
        Story::of_window(STUCK_RULE, "Release kiln is still pending-upgrade", 4, 240_000),
        Story::of_window(RATE_RULE, "etcdserver: no leader", 60, 500),
    ]
}

/// Takes the cursors that release 1 stored, each of which lists its streams that are inside a block.
pub fn assert_blocks_are_open<'a>(stories: &Stories, cursors: impl Iterator<Item = &'a str>) {
    let open_in = |cursor| serde_json::from_str::<Value>(cursor).unwrap()["data"]["open"].as_array().unwrap().len();
    let open: usize = cursors.map(open_in).sum();
    eprintln!("{open} blocks are open in {} stories", stories.0.len());
    assert!(open >= stories.0.len() / 4, "only {open} blocks are open in {} stories", stories.0.len());
}
