//! Finds what is wrong with rules that parse: unknown names, circles and slow patterns.

use super::diagnostic::Diagnostic;
use super::pattern::Pattern;
use super::suggest::suggestion;
use super::template;
use crate::prefilter::LONG_ANCHOR_BYTES;
use crate::sign::SignKind;
use crate::{Rule, RuleSet, Source, mask};

/// Fields that any match may have, from a structured line or a failed test.
const COMMON_FIELDS: &[&str] = &["namespace", "pod", "message", "location", "step", "phase"];
/// What `retried` and `novel` add to the fields of the rule that they judge.
const JUDGES_FIELDS: &[&str] = &["others", "change"];
/// A rate's window holds at most this many distinct values.
pub(crate) const MAX_DISTINCT: u64 = 500;

pub(crate) fn errors(rules: &RuleSet, disabled: &[String]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| !rule.is_checked) {
        let spec = &rule.spec;
        let mut fail = |message: String, trail: &[&str], help: Option<String>| {
            errors.push(rule.diagnostic(&message, trail).with_help(help))
        };
        let is_id_byte = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte);
        if !spec.id.contains('.') || !spec.id.bytes().all(is_id_byte) {
            fail(
                "has an id that is not `family.name`".into(),
                &[],
                Some("use lower case, digits, dashes and a dot".into()),
            );
        }
        if let Some(first) = rules.index_of(&spec.id).filter(|&first| first != index).map(|first| rules.at(first)) {
            let help = first
                .built_in
                .then(|| "to replace a built-in rule, list it under `rules.disable` in the configuration".into());
            fail(format!("is already defined in {}", first.file.name), &[], help);
        }
        let judged = spec.judges().and_then(|id| rules.get(id));
        if spec.judges().is_none() && spec.matchers.is_empty() {
            fail("has nothing to match".into(), &["match"], None);
        } else if spec.judges().is_some() {
            let has_both = spec.retried.is_some() && spec.novel.is_some();
            if has_both || spec.all_matchers().next().is_some() || !rule.is_shapeless() {
                let message = "judges another rule's matches, so it has no `match`, no `clear` and no second shape";
                fail(message.into(), &[], None);
            } else if judged.is_some_and(|judged| judged.spec.matchers.is_empty()) {
                fail("judges a rule that has no `match`".into(), &["of:"], None);
            }
        }
        let signs = || (0..spec.matchers.len()).map(|matcher| rule.sign_of(matcher));
        if signs().any(|sign| sign.is_some() != rule.is_sign()) {
            fail("has `sign` on only some of its matchers".into(), &["sign:"], Some("write a rule for each".into()));
        } else if rule.is_sign() && !(rule.is_shapeless() && spec.clear.is_empty()) {
            fail("is a sign, and a sign is one line: it has no `clear` and no shape".into(), &["sign:"], None);
        } else if signs().flatten().any(SignKind::names_test) && !rule.field_names().contains(&"test") {
            fail("names a failed test, and nothing gives the field `test`".into(), &["sign:"], None);
        }
        if [spec.rate.is_some(), spec.stuck.is_some(), spec.sequence.is_some(), spec.absent.is_some()]
            .iter()
            .filter(|&&has| has)
            .count()
            > 1
        {
            fail(
                "has more than one of `rate`, `stuck`, `sequence` and `absent`".into(),
                &[],
                Some("write a rule for each".into()),
            );
        }
        if spec
            .rate
            .as_ref()
            .is_some_and(|rate| rate.count == 0 || (rate.distinct.is_some() && rate.count > MAX_DISTINCT))
        {
            fail(
                format!("needs a rate's count of at least 1, and at most {MAX_DISTINCT} with `distinct`"),
                &["rate", "count"],
                None,
            );
        }
        for name in spec.source.keys().filter(|name| !Source::has_name(name)) {
            fail(
                format!("has a condition on `{name}`, which a source lacks"),
                &["source:", name],
                suggestion(name, Source::names()),
            );
        }
        let mut known = field_names(judged.unwrap_or(rule));
        known.extend(JUDGES_FIELDS.iter().filter(|_| spec.judges().is_some()));
        for (key, name) in used_fields(rule).into_iter().filter(|(_, name)| !is_field(name, &known)) {
            let help = suggestion(&name, known.iter().copied());
            fail(format!("uses `{name}` in `{key}`, and nothing gives that field"), &[&format!("{key}:"), &name], help);
        }
        let explained = spec.explains.iter().flat_map(|explains| &explains.rules.0).map(|id| ("explains", id));
        let named = spec.supersedes.iter().map(|id| ("supersedes", id)).chain(explained);
        for (key, id) in named.map(|(key, id)| (key, id.as_str())).chain(spec.judges().map(|id| ("judges", id))) {
            if rules.get(id).is_none() && !disabled.iter().any(|disabled| disabled == id) {
                fail(
                    format!("{key} `{id}`, which is not a rule"),
                    &[key, id],
                    suggestion(id, rules.iter().map(|rule| &*rule.id)),
                );
            }
        }
    }
    let superseded = |rule: &Rule| rule.spec.supersedes.iter().filter_map(|id| rules.index_of(id)).collect();
    let explainers = |rule: &Rule| rule.explained_by.iter().map(|link| link.cause).collect();
    for (key, circle) in [("supersedes", circle(rules, superseded)), ("explains", circle(rules, explainers))] {
        // A user's rule is likelier to be at fault, and is the one that they can change.
        if let Some(rule) = circle.iter().min_by_key(|rule| rule.built_in) {
            let ids: Vec<&str> = circle.iter().map(|rule| &*rule.id).collect();
            errors.push(rule.diagnostic(&format!("is in a circle of `{key}`: {}", ids.join(", ")), &[key]));
        }
    }
    errors
}

/// Matchers that make every scan slower.
pub(crate) fn warnings(rules: &RuleSet) -> Vec<Diagnostic> {
    let help = format!("give it a run of {LONG_ANCHOR_BYTES} literal bytes without \" = / \\ < > or &");
    let slow = rules.matchers().filter_map(|((rule, matcher), anchors)| {
        let message = match anchors {
            None => "has a pattern with no usable anchor, so every line must be decoded",
            Some(anchors) if anchors.iter().any(|anchor| anchor.len() < 6) => {
                "has a pattern whose anchor is so short that many lines will be decoded"
            }
            Some(_) => return None,
        };
        // A farewell is tried only on the lines before a sign.
        let rule = Some(rules.at(rule)).filter(|rule| rule.sign_of(matcher) != Some(SignKind::Farewell))?;
        Some(rule.diagnostic(message, &[rule.compiled().matchers.get(matcher)?.source()?]).with_help(help.clone()))
    });
    slow.collect()
}

fn field_names(rule: &Rule) -> Vec<&str> {
    let mut names = rule.field_names();
    names.extend(COMMON_FIELDS);
    names.extend(rule.compiled().extract.iter().flat_map(Pattern::names));
    names.sort_unstable();
    names.dedup();
    names
}

fn is_field(name: &str, known: &[&str]) -> bool {
    let name = name.strip_prefix(mask::PREFIX).unwrap_or(name);
    name.strip_prefix("source.").map_or(known.contains(&name), |name| name == "stream" || Source::has_name(name))
}

/// Each field that the rule names, with the key that names it.
fn used_fields(rule: &Rule) -> Vec<(&'static str, String)> {
    let spec = &rule.spec;
    let filters = rule.compiled().matchers.iter().map(|matcher| &matcher.filter).chain([&rule.compiled().filter]);
    let lists = [
        ("summary", template::fields(&spec.summary)),
        ("group_by", spec.group_by.clone().unwrap_or_default()),
        ("fingerprint_by", spec.fingerprint_by.clone().unwrap_or_default()),
        ("per", spec.retried.iter().flat_map(|retried| retried.per.clone()).collect()),
        ("lowercase", spec.lowercase.clone()),
        ("metric_labels", spec.metric_labels.clone()),
        ("distinct", spec.rate.iter().filter_map(|rate| rate.distinct.clone()).collect()),
        ("on", spec.explains.iter().flat_map(|explains| explains.on.0.clone()).collect()),
        (
            "where",
            filters
                .flat_map(|filter| &filter.conditions)
                .flat_map(|condition| condition.fields())
                .map(str::to_owned)
                .collect(),
        ),
    ];
    lists.into_iter().flat_map(|(key, names)| names.into_iter().map(move |name| (key, name))).collect()
}

/// The rules of one circle along `next`, or none.
fn circle(rules: &RuleSet, next: impl Fn(&Rule) -> Vec<usize>) -> Vec<&Rule> {
    let edges: Vec<Vec<usize>> = rules.iter().map(next).collect();
    // Peel off rules that lead nowhere. Any that are left lead into a circle.
    let mut left = vec![true; edges.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, targets) in edges.iter().enumerate() {
            if left[index] && !targets.iter().any(|&target| left[target]) {
                (left[index], changed) = (false, true);
            }
        }
    }
    let mut path: Vec<usize> = left.iter().position(|&is_left| is_left).into_iter().collect();
    while let Some(&target) = path.last().and_then(|&last| edges[last].iter().find(|&&target| left[target])) {
        if let Some(start) = path.iter().position(|&seen| seen == target) {
            return path[start..].iter().map(|&index| rules.at(index)).collect();
        }
        path.push(target);
    }
    Vec::new()
}
