//! Checks a rule against the examples in its file.

use std::sync::Arc;

use flakewatch_parsers::OwnedLabels;

use crate::language::spec::Example;
use crate::{Alert, DetectorSettings, Diagnostic, Rule, RuleSet, Scanner, Setup, Status, analyse, explain};

/// How many examples `rule` has, and what is wrong with those that fail.
pub fn test_examples(rules: &Arc<RuleSet>, rule: &Rule) -> (usize, Vec<Diagnostic>) {
    // A built-in rule is loaded without its examples.
    let written = rule.file.parse().ok().and_then(|specs| specs.into_iter().find(|spec| spec.id == *rule.id));
    let examples = written.map(|spec| spec.examples).unwrap_or_default();
    let mut scanner = Scanner::new(rules.clone(), DetectorSettings::default());
    // An example comes from a source that fits the rule's conditions on it.
    let fitting = |name: &str| rule.spec.source.get(name).map(|glob| glob.replace('*', "x"));
    let (setup, path) = (Setup::of_rules(rules.clone()), fitting("file").unwrap_or_else(|| "example".into()));
    let mut failures = Vec::new();
    for (key, list) in [("match:", &examples.matching), ("no_match:", &examples.no_match)] {
        for (index, example) in list.iter().map(|entry| &entry.0).enumerate() {
            let (must_match, log) = (key == "match:", example.log.as_bytes());
            let fault = if rule.is_sign() && rule.anchors.iter().flatten().all(|anchors| !anchors.is_empty()) {
                sign_fault(rules, rule, example, must_match)
            } else {
                let report = analyse(&setup, &mut scanner, &path, OwnedLabels::from_fn(fitting), log, true);
                alert_fault(&report.alerts, rule, example, must_match)
            };
            let first_line = example.log.lines().next().unwrap_or_default();
            let message = |fault| format!("has an example (number {} under `{key}`) that {fault}", index + 1);
            failures.extend(fault.map(|fault| rule.diagnostic(&message(fault), &["examples:", key, first_line])));
        }
    }
    (examples.matching.len() + examples.no_match.len(), failures)
}

fn alert_fault(alerts: &[Alert], rule: &Rule, example: &Example, must_match: bool) -> Option<String> {
    let own: Vec<&Alert> =
        alerts.iter().filter(|alert| alert.rule == *rule.id && alert.status != Status::Superseded).collect();
    match (must_match, own.first()) {
        (false, found) => found.map(|alert| format!("must not match, and gives: {}", alert.summary)),
        (true, None) => Some(format!("gives no live alert of it; it gives [{}]", describe(alerts))),
        (true, Some(first)) => {
            mismatch(example, first).filter(|_| own.iter().all(|alert| mismatch(example, alert).is_some()))
        }
    }
}

/// A sign's line gives no alert of its rule, so only the match is checked.
fn sign_fault(rules: &Arc<RuleSet>, rule: &Rule, example: &Example, must_match: bool) -> Option<String> {
    let lines = explain(rules, &DetectorSettings::default(), example.log.as_bytes(), 0);
    let found = lines.into_iter().flat_map(|line| line.matches).find(|(id, ..)| **id == *rule.id);
    match (must_match, found) {
        (false, found) => found.map(|_| "must not match, and does".into()),
        (true, None) => Some("does not match".into()),
        (true, Some((_, fields, _))) => {
            let (name, wanted) = example.fields.iter().find(|(name, wanted)| fields.get(*name) != Some(wanted))?;
            Some(format!("should give {name} `{wanted}`"))
        }
    }
}

fn describe(alerts: &[Alert]) -> String {
    alerts.iter().map(|alert| format!("{} ({})", alert.rule, alert.status)).collect::<Vec<_>>().join(", ")
}

fn mismatch(example: &Example, alert: &Alert) -> Option<String> {
    let fields = example
        .fields
        .iter()
        .map(|(name, wanted)| (name.as_str(), Some(wanted.clone()), alert.fields.get(name).cloned()));
    let states = [
        ("status", example.status.map(|status| status.to_string()), Some(alert.status.to_string())),
        ("severity", example.severity.map(|severity| severity.to_string()), Some(alert.severity.to_string())),
        ("retry", example.retry.map(|retry| retry.to_string()), Some(alert.retry.to_string())),
    ];
    fields.chain(states).find_map(|(name, wanted, got)| {
        let wanted = wanted.filter(|wanted| Some(wanted) != got.as_ref())?;
        Some(format!(
            "should give {name} `{wanted}`, and gives {}",
            got.map_or("none".into(), |got| format!("`{got}`"))
        ))
    })
}
