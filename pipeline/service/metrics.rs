//! The /metrics page. docs/metrics.md is the reference.
//!
//! `increase()` cannot see a series that is born at 1, so every series that can be known starts at 0.

use std::collections::BTreeMap;
use std::sync::Mutex;

use flakewatch_rules::{Alert, Event, Id, Output, RuleSet, RunResult, RunUpdate, Status, Tally};
use foldhash::{HashMap, HashSet};
use prometheus::core::Collector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result, TextEncoder,
};

use super::{lock, plain_text};

const OTHER: &str = "other";
const UNKNOWN: &str = "unknown";
const MAX_JOBS: usize = 200;
const MAX_JOB_RULE_PAIRS: usize = 2000;
const MAX_NAMESPACES: usize = 500;
const MAX_VALUES_PER_FIELD: usize = 50;
const MAX_LABEL_BYTES: usize = 128;
const MAX_FIRING: usize = 200_000;
const LATENCY_BUCKETS: &[f64] = &[0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];

pub const SCATTERED_STREAM: &str = "scattered_stream";
pub const ALERTMANAGER_ALERTS: &str = "alertmanager_alerts";
const FIRING_GAUGE: &str = "firing_gauge";

/// What a batch of events will add to the match counters.
#[derive(Default)]
pub struct Matches {
    rules: BTreeMap<String, RuleMatches>,
}

#[derive(Default)]
struct RuleMatches {
    count: u64,
    /// `i64::MAX` if a match had no time of its own.
    last_ms: i64,
    /// By field and value.
    values: BTreeMap<(String, String), u64>,
}

impl Matches {
    pub fn add(&mut self, rules: &RuleSet, event: &Event) {
        for (rule, fields, count) in event.matches() {
            let matches = self.rules.entry(rule.to_owned()).or_default();
            matches.count += count;
            matches.last_ms = matches.last_ms.max(event.time_ms().unwrap_or(i64::MAX));
            for field in rules.get(rule).iter().flat_map(|rule| &rule.spec.metric_labels) {
                if let Some(value) = fields.get(field) {
                    *matches.values.entry((field.clone(), plain_text(value, MAX_LABEL_BYTES))).or_default() += count;
                }
            }
        }
    }
}

/// The label values that came first. Later ones are counted as `other`.
#[derive(Default)]
struct Admitted(HashSet<String>);

impl Admitted {
    fn admits(&mut self, value: &str, cap: usize) -> bool {
        self.0.contains(value) || (self.0.len() < cap && self.0.insert(value.to_owned()))
    }
}

#[derive(Default)]
struct Labels {
    jobs: Admitted,
    job_rule_pairs: Admitted,
    /// Each with its cluster.
    namespaces: Admitted,
    /// By rule and field.
    values: HashMap<(String, String), Admitted>,
}

pub struct Metrics {
    registry: Registry,
    /// The job of runs whose records name none.
    default_job: String,
    labels: Mutex<Labels>,
    /// The series in which each firing alert is counted.
    firing: Mutex<HashMap<Id, [IntGauge; 2]>>,
    records: IntCounterVec,
    bytes: IntCounterVec,
    matches: IntCounterVec,
    field_matches: IntCounterVec,
    last_match: GaugeVec,
    alerts: IntCounterVec,
    alerts_firing: IntGaugeVec,
    namespace_alerts: IntCounterVec,
    namespace_alerts_firing: IntGaugeVec,
    runs: IntCounterVec,
    runs_seen: IntCounterVec,
    runs_hit: IntCounterVec,
    lag: IntGaugeVec,
    rules_loaded: IntGauge,
    pub input_problems: IntCounterVec,
    pub evictions: IntCounterVec,
    pub delivery_errors: IntCounterVec,
    pub latency: Histogram,
    pub reload_success: IntGauge,
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, collector: Result<C>) -> Result<C> {
    let collector = collector?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

impl Metrics {
    pub fn new(default_job: Option<&str>) -> Result<Metrics> {
        let registry = Registry::new_custom(Some("flakewatch".into()), None)?;
        let counter = |name: &str, labels: &[&str], help: &str| {
            register(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let gauges = |name: &str, labels: &[&str], help: &str| {
            register(&registry, IntGaugeVec::new(Opts::new(name, help), labels))
        };
        let gauge = |name: &str, help: &str| register(&registry, IntGauge::new(name, help));
        let last_match = Opts::new("last_match_timestamp_seconds", "Log time of the rule's newest match, or 0.");
        let latency =
            HistogramOpts::new("alert_latency_seconds", "Time from a record's arrival to its alert's publication.");
        gauges("build_info", &["version"], "Always 1.")?.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        let metrics = Metrics {
            default_job: label_or_unknown(default_job),
            labels: Mutex::default(),
            firing: Mutex::default(),
            records: counter("records_total", &["source"], "Records or lines read.")?,
            bytes: counter("bytes_total", &["source"], "Bytes of input read.")?,
            matches: counter("matches_total", &["rule"], "Lines and blocks that a rule matched.")?,
            field_matches: counter(
                "field_matches_total",
                &["rule", "field", "value"],
                "Matches by the fields in a rule's metric_labels.",
            )?,
            last_match: register(&registry, GaugeVec::new(last_match, &["rule"]))?,
            alerts: counter("alerts_total", &["rule", "severity"], "Alerts that began to fire, muted ones included.")?,
            alerts_firing: gauges(
                "alerts_firing",
                &["rule", "severity"],
                "Alerts that are firing, muted ones included.",
            )?,
            namespace_alerts: counter(
                "namespace_alerts_total",
                &["cluster", "namespace", "severity"],
                "Alerts that began to fire, by where they happened.",
            )?,
            namespace_alerts_firing: gauges(
                "namespace_alerts_firing",
                &["cluster", "namespace", "severity"],
                "Alerts that are firing, by where they happened.",
            )?,
            runs: counter("runs_total", &["ci_job", "result"], "CI runs by result.")?,
            runs_seen: counter("runs_seen_total", &["ci_job"], "CI runs, each counted once.")?,
            runs_hit: counter(
                "runs_hit_total",
                &["ci_job", "rule"],
                "CI runs in which a rule gave an error or a flake.",
            )?,
            lag: gauges(
                "consumer_lag_records",
                &["topic", "partition"],
                "Records of an assigned partition that are yet to be read.",
            )?,
            rules_loaded: gauge("rules_loaded", "Rules in force.")?,
            input_problems: counter(
                "input_problems_total",
                &["reason"],
                "Input that was skipped, cut or out of order.",
            )?,
            evictions: counter(
                "evictions_total",
                &["reason"],
                "State dropped to stay within a bound. Results are exact while this is 0.",
            )?,
            delivery_errors: counter(
                "delivery_errors_total",
                &["reason"],
                "Failed attempts to deliver or store results.",
            )?,
            latency: register(&registry, Histogram::with_opts(latency.buckets(LATENCY_BUCKETS.into())))?,
            reload_success: gauge(
                "rules_reload_success",
                "0 if the last reload failed and the old rules are still in force.",
            )?,
            registry,
        };
        metrics.reload_success.set(1);
        metrics.start_known_series();
        Ok(metrics)
    }

    fn start_known_series(&self) {
        for reason in Tally::PROBLEMS.iter().map(|(reason, _)| *reason).chain(["offsets_gone"]) {
            self.input_problems.with_label_values(&[reason]);
        }
        let own = [ALERTMANAGER_ALERTS, FIRING_GAUGE];
        for reason in Tally::EVICTIONS.iter().map(|(reason, _)| *reason).chain(own) {
            self.evictions.with_label_values(&[reason]);
        }
        for reason in ["kafka", "alertmanager", "checkpoint"] {
            self.delivery_errors.with_label_values(&[reason]);
        }
        lock(&self.labels).jobs.admits(&self.default_job, MAX_JOBS);
        self.start_job(&self.default_job);
        self.start_job(OTHER);
        self.start_namespace(OTHER, OTHER);
    }

    fn start_namespace(&self, cluster: &str, namespace: &str) {
        for severity in ["warning", "error"] {
            self.namespace_alerts.with_label_values(&[cluster, namespace, severity]);
            self.namespace_alerts_firing.with_label_values(&[cluster, namespace, severity]);
        }
    }

    /// The cluster, namespace and severity under which `alert` is counted.
    fn place_of(&self, alert: &Alert) -> [String; 3] {
        let source = &alert.source.labels;
        let [cluster, namespace] =
            [source.cluster.as_ref(), source.namespace.as_ref().or(alert.fields.get("namespace"))]
                .map(|name| label_or_unknown(name.map(String::as_str)));
        if !lock(&self.labels).namespaces.admits(&format!("{cluster}/{namespace}"), MAX_NAMESPACES) {
            return [OTHER.into(), OTHER.into(), alert.severity.to_string()];
        }
        self.start_namespace(&cluster, &namespace);
        [cluster, namespace, alert.severity.to_string()]
    }

    fn start_job(&self, job: &str) {
        self.runs_seen.with_label_values(&[job]);
        for result in [RunResult::Passed, RunResult::Failed, RunResult::Abandoned, RunResult::Unknown] {
            self.runs.with_label_values(&[job, &result.to_string()]);
        }
    }

    /// The series of rules that a reload has removed stay, since their alerts may still fire.
    pub fn set_rules(&self, rules: &RuleSet) {
        self.rules_loaded.set(rules.iter().len() as i64);
        for rule in rules.iter() {
            let id = &*rule.id;
            self.matches.with_label_values(&[id]);
            self.last_match.with_label_values(&[id]);
            self.runs_hit.with_label_values(&[&self.default_job, id]);
            // Any rule may explain a failed test, which is an error, or a flake, which is not.
            for severity in ["warning", "error"] {
                self.alerts.with_label_values(&[id, severity]);
                self.alerts_firing.with_label_values(&[id, severity]);
            }
            for field in &rule.spec.metric_labels {
                self.field_matches.with_label_values(&[id, field, OTHER]);
            }
        }
    }

    pub fn remove_source(&self, source: &str) {
        for counters in [&self.records, &self.bytes] {
            // It fails only if there was no such series.
            let _ = counters.remove_label_values(&[source]);
        }
    }

    pub fn count_input(&self, source: &str, tally: &Tally) {
        self.records.with_label_values(&[source]).inc_by(tally.records);
        self.bytes.with_label_values(&[source]).inc_by(tally.bytes);
        for (counters, counts) in [(&self.input_problems, &tally.problems), (&self.evictions, &tally.evictions)] {
            counts.iter().for_each(|(reason, count)| counters.with_label_values(&[reason]).inc_by(*count));
        }
    }

    pub fn count_matches(&self, batch: &Matches, now_ms: i64) {
        let mut labels = lock(&self.labels);
        for (rule, matches) in &batch.rules {
            self.matches.with_label_values(&[rule]).inc_by(matches.count);
            // A source whose clock is ahead must not hide every later match.
            let last = self.last_match.with_label_values(&[rule]);
            last.set(last.get().max(matches.last_ms.min(now_ms) as f64 / 1000.0));
            for ((field, value), count) in &matches.values {
                let admitted = labels.values.entry((rule.clone(), field.clone())).or_default();
                let value = if admitted.admits(value, MAX_VALUES_PER_FIELD) { value } else { OTHER };
                self.field_matches.with_label_values(&[rule.as_str(), field, value]).inc_by(*count);
            }
        }
    }

    pub fn count_output(&self, output: &Output) {
        for published in &output.alerts {
            let alert = &published.alert;
            if published.opened {
                self.alerts.with_label_values(&[&alert.rule, &alert.severity.to_string()]).inc();
                self.namespace_alerts.with_label_values(&self.place_of(alert)).inc();
            }
            self.track_firing(alert);
        }
        output.runs.iter().for_each(|update| self.count_run(update));
        for (reason, count) in output.losses.by_reason() {
            self.evictions.with_label_values(&[reason]).inc_by(count);
        }
        self.input_problems.with_label_values(&[SCATTERED_STREAM]).inc_by(output.scattered);
    }

    fn count_run(&self, update: &RunUpdate) {
        let mut labels = lock(&self.labels);
        let job = label_or_unknown(update.record.source.labels.job.as_deref());
        let job = if labels.jobs.admits(&job, MAX_JOBS) { &job } else { OTHER };
        self.start_job(job);
        self.runs_seen.with_label_values(&[job]).inc_by(update.is_first.into());
        if update.new_result {
            self.runs.with_label_values(&[job, &update.record.result.to_string()]).inc();
        }
        for rule in &update.new_rules {
            let fits =
                job == self.default_job || labels.job_rule_pairs.admits(&format!("{rule} {job}"), MAX_JOB_RULE_PAIRS);
            self.runs_hit.with_label_values(&[if fits { job } else { OTHER }, rule]).inc();
        }
    }

    /// Counts `alert` as firing under its present rule, place and severity, or no longer.
    pub fn track_firing(&self, alert: &Alert) {
        let mut firing = lock(&self.firing);
        firing.remove(&alert.id).iter().flatten().for_each(IntGauge::dec);
        if alert.status != Status::Firing {
            return;
        }
        if firing.len() >= MAX_FIRING {
            return self.evictions.with_label_values(&[FIRING_GAUGE]).inc();
        }
        let gauges = [
            self.alerts_firing.with_label_values(&[&alert.rule, &alert.severity.to_string()]),
            self.namespace_alerts_firing.with_label_values(&self.place_of(alert)),
        ];
        gauges.iter().for_each(IntGauge::inc);
        firing.insert(alert.id, gauges);
    }

    pub fn forget_firing(&self, id: Id) {
        lock(&self.firing).remove(&id).iter().flatten().for_each(IntGauge::dec);
    }

    pub fn set_lag(&self, topic: &str, partition: i32, records: Option<i64>) {
        let labels = [topic, &partition.to_string()];
        match records {
            Some(records) => self.lag.with_label_values(&labels).set(records.max(0)),
            // A partition may be revoked before its lag was ever known.
            None => drop(self.lag.remove_label_values(&labels)),
        }
    }

    pub fn render(&self) -> Result<String> {
        // A revision takes an alert out of its gauge and puts it back; a scrape must not fall between.
        let families = {
            let _firing = lock(&self.firing);
            self.registry.gather()
        };
        TextEncoder::new().encode_to_string(&families)
    }
}

fn label_or_unknown(name: Option<&str>) -> String {
    plain_text(name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN), MAX_LABEL_BYTES)
}

#[cfg(test)]
mod tests {
    use flakewatch_rules::{Published, Severity};
    use serde_json::json;

    use super::*;
    use crate::service::alertmanager::tests::alert;

    fn series(metrics: &Metrics, prefix: &str) -> Vec<String> {
        let page = metrics.render().unwrap();
        page.lines()
            .filter_map(|line| line.strip_prefix("flakewatch_")?.strip_prefix(prefix))
            .map(str::to_owned)
            .collect()
    }

    #[test]
    fn a_revision_moves_its_alert_between_firing_series() {
        let metrics = Metrics::new(None).unwrap();
        let publish = |alert: Alert, opened| {
            metrics.count_output(&Output {
                alerts: vec![Published { alert, opened, arrived_ms: 0 }],
                ..Output::default()
            });
        };
        publish(Alert { severity: Severity::Warning, ..alert(1) }, true);
        publish(alert(1), false);
        let expected = [r#"{rule="a.b",severity="error"} 1"#, r#"{rule="a.b",severity="warning"} 0"#];
        assert_eq!(series(&metrics, "alerts_firing"), expected);
        publish(Alert { status: Status::Expired, ..alert(1) }, false);
        assert!(series(&metrics, "alerts_firing").iter().all(|line| line.ends_with(" 0")));
        assert_eq!(series(&metrics, "alerts_total"), [r#"{rule="a.b",severity="warning"} 1"#]);
    }

    #[test]
    fn jobs_past_the_cap_are_counted_as_other() {
        let metrics = Metrics::new(Some("job-0")).unwrap();
        for job in 0..MAX_JOBS + 7 {
            let record = json!({
                "schema": 1, "id": "1", "revision": 1, "result": "failed", "source": {"job": format!("job-{job}")},
                "started": null, "ended": null,
                "passed": 0, "failed": 1, "flaked": 0, "skipped": 0, "unseen_failures": 0, "rules": [],
            });
            let record = serde_json::from_value(record).unwrap();
            let first = RunUpdate { record, is_first: true, new_result: true, new_rules: vec!["a.b".into()] };
            metrics.count_run(&first);
            metrics.count_run(&RunUpdate { is_first: false, new_result: false, new_rules: Vec::new(), ..first });
        }
        assert_eq!(series(&metrics, "runs_total").len(), 4 * (MAX_JOBS + 1));
        assert_eq!(series(&metrics, r#"runs_seen_total{ci_job="other"} "#), ["7"]);
        assert_eq!(series(&metrics, r#"runs_total{ci_job="other",result="failed"} "#), ["7"]);
        assert_eq!(series(&metrics, r#"runs_hit_total{ci_job="other",rule="a.b"} "#), ["7"]);
    }

    #[test]
    fn namespaces_past_the_cap_are_counted_as_other() {
        let metrics = Metrics::new(None).unwrap();
        for id in 0..MAX_NAMESPACES as u64 + 7 {
            let mut alert = alert(id);
            alert.source.labels.namespace = Some(format!("shop-{id}"));
            let alerts = vec![Published { alert, opened: true, arrived_ms: 0 }];
            metrics.count_output(&Output { alerts, ..Output::default() });
        }
        metrics.forget_firing(Id(0));
        assert_eq!(series(&metrics, "namespace_alerts_total").len(), 2 * (MAX_NAMESPACES + 1));
        let errors = |name, cluster, namespace| {
            series(&metrics, &format!(r#"{name}{{cluster="{cluster}",namespace="{namespace}",severity="error"}} "#))
        };
        assert_eq!(errors("namespace_alerts_total", "other", "other"), ["7"]);
        assert_eq!(errors("namespace_alerts_total", "east", "shop-0"), ["1"]);
        assert_eq!(errors("namespace_alerts_firing", "east", "shop-0"), ["0"]);
        assert_eq!(errors("namespace_alerts_firing", "east", "shop-1"), ["1"]);
    }

    #[test]
    fn a_revoked_partition_has_no_lag_series() {
        let metrics = Metrics::new(None).unwrap();
        metrics.set_lag("logs", 0, Some(5));
        metrics.set_lag("logs", 1, Some(9));
        metrics.set_lag("logs", 0, None);
        assert_eq!(series(&metrics, "consumer_lag_records"), [r#"{partition="1",topic="logs"} 9"#]);
    }
}
