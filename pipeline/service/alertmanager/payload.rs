//! An alert as Alertmanager's labels and annotations.

use std::collections::BTreeMap;

use flakewatch_parsers::{ORIGIN_CI, ORIGIN_WORKLOAD};
use flakewatch_rules::Alert;

use crate::service::plain_text;

const MAX_LABEL_BYTES: usize = 256;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_EVIDENCE_LINE_BYTES: usize = 400;
const MAX_EVIDENCE_BYTES: usize = 1600;

pub type Pairs = BTreeMap<&'static str, String>;

/// What an alert gives the labels of those that it is the root cause of, its own included.
#[derive(Clone)]
pub struct Root {
    rule: Box<str>,
    /// Equal for the copies of one failure in the pods of one workload.
    incident: Box<str>,
}

impl Root {
    pub fn of(alert: &Alert) -> Root {
        let labels = &alert.source.labels;
        // Only a crash has a signature. Two crashes of one workload are two bugs.
        let [signature, about] = ["signature", "namespace"].map(|name| alert.fields.get(name));
        let about = about.filter(|about| Some(*about) != labels.namespace.as_ref());
        let parts = [signature, labels.namespace.as_ref(), labels.workload.as_ref(), about];
        let parts: Vec<&str> = parts.into_iter().flatten().map(String::as_str).collect();
        Root { rule: alert.rule.as_str().into(), incident: plain_text(&parts.join("/"), MAX_LABEL_BYTES).into() }
    }
}

/// A copy of `alert` with only what is needed to mute and to send it, so that it is small.
pub fn essentials(alert: &Alert) -> Alert {
    let mut room = MAX_EVIDENCE_BYTES;
    let lines = alert.evidence.iter().map(|line| plain_text(line, MAX_EVIDENCE_LINE_BYTES));
    let evidence = lines.take_while(|line| room.checked_sub(line.len() + 1).inspect(|left| room = *left).is_some());
    let evidence = vec![evidence.collect::<Vec<_>>().join("\n")];
    let mut alert = Alert { evidence, related: Vec::new(), ..alert.clone() };
    alert.fields.retain(|name, _| name == "namespace" || name == "signature");
    alert
}

pub fn labels(alert: &Alert, cause: Option<&Root>) -> Pairs {
    let root = cause.cloned().unwrap_or_else(|| Root::of(alert));
    let source = &alert.source;
    let labels = [
        ("alertname", Some(alert.rule.clone())),
        ("severity", Some(alert.severity.to_string())),
        ("origin", Some(if source.is_ci() { ORIGIN_CI } else { ORIGIN_WORKLOAD }.into())),
        ("role", Some(if alert.caused_by.is_some() { "consequence" } else { "cause" }.into())),
        ("cluster", source.labels.cluster.clone()),
        ("namespace", source.labels.namespace.as_ref().or(alert.fields.get("namespace")).cloned()),
        ("ci_job", source.labels.job.clone()),
        ("owner", alert.owner.clone()),
        ("alert_id", Some(alert.id.to_string())),
        ("cause", Some(root.rule.into())),
        ("incident", Some(root.incident.into())),
    ];
    present(labels, MAX_LABEL_BYTES)
}

/// `alert` has been through [`essentials`].
pub fn annotations(alert: &Alert) -> Pairs {
    let source = &alert.source;
    let annotations = [
        ("summary", Some(alert.summary.clone())),
        ("description", alert.advice.as_deref().map(|advice| advice.trim().to_owned())),
        ("runbook_url", alert.links.first().cloned()),
        ("known_issue", alert.known_issue.clone()),
        ("fixed", alert.fixed.clone()),
        ("regression", alert.regression.then(|| "true".into())),
        ("test", alert.test.clone()),
        ("count", Some(alert.count.to_string())),
        ("retry", Some(alert.retry.to_string())),
        ("incomplete", alert.incomplete.then(|| "true".into())),
        ("fingerprint", Some(alert.fingerprint.to_string())),
        ("caused_by", alert.caused_by.map(|id| id.to_string())),
        ("run", source.labels.run.clone()),
        ("workload", source.labels.workload.clone()),
        ("pod", source.labels.pod.clone()),
        ("container", source.labels.container.clone()),
        ("node", source.labels.node.clone()),
        ("file", source.file.clone()),
    ];
    let mut annotations = present(annotations, MAX_TEXT_BYTES);
    annotations.extend(alert.evidence.iter().filter(|text| !text.is_empty()).map(|text| ("evidence", text.clone())));
    annotations
}

fn present(pairs: impl IntoIterator<Item = (&'static str, Option<String>)>, limit: usize) -> Pairs {
    let known = pairs.into_iter().filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?)));
    known.map(|(name, value)| (name, plain_text(&value, limit))).collect()
}
