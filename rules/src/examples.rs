//! Checks a rule against the examples in its file.

use std::sync::Arc;

use flakewatch_parsers::OwnedLabels;

use crate::language::spec::Example;
use crate::{Alert, DetectorSettings, Diagnostic, Rule, RuleSet, Scanner, Setup, Status, analyse};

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
            let alerts =
                analyse(&setup, &mut scanner, &path, OwnedLabels::from_fn(fitting), example.log.as_bytes(), true)
                    .alerts;
            let own: Vec<&Alert> =
                alerts.iter().filter(|alert| alert.rule == *rule.id && alert.status != Status::Superseded).collect();
            let fault = match (key, own.first()) {
                ("no_match:", found) => found.map(|alert| format!("must not match, and gives: {}", alert.summary)),
                (_, None) => Some(format!("gives no live alert of it; it gives [{}]", describe(&alerts))),
                (_, Some(first)) => {
                    mismatch(example, first).filter(|_| own.iter().all(|alert| mismatch(example, alert).is_some()))
                }
            };
            let first_line = example.log.lines().next().unwrap_or_default();
            let message = |fault| format!("has an example (number {} under `{key}`) that {fault}", index + 1);
            failures.extend(fault.map(|fault| rule.diagnostic(&message(fault), &["examples:", key, first_line])));
        }
    }
    (examples.matching.len() + examples.no_match.len(), failures)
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
