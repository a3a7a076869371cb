//! `rules draft`: writes a rule for each failure that no rule explains.
//!
//! A message can be cut into a pattern in several ways. Each is tried with the real engine, on its own examples and
//! on the input, and only one that works is printed.

mod input;
mod pattern;
mod stock;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use flakewatch_rules::{Alert, RuleChanges, RuleFile, RuleSet, Setup, printable, test_examples};

use self::input::Input;
use self::pattern::Shape;
use super::{is_hit, is_unexplained};
use crate::config::Config;

const MAX_DRAFTS: usize = 10;
/// Each try that passes its examples reads the input again.
const MAX_TRIES: usize = 6;
const MAX_PATTERN_BYTES: usize = 240;
/// With fewer letters of its own, a pattern would claim other failures too.
const MIN_TELLING_LETTERS: usize = 8;
const CRASH_RULE: &str = "go.panic";
const NEW_ERROR_RULE: &str = "log.new-error";

pub fn draft(path: &Path, config: &Config, setup: &Setup) -> Result<String> {
    let input = Input::open(path)?;
    let name = if path == Path::new("-") { "the input".into() } else { path.display().to_string() };
    let alerts = input.alerts(config, setup)?;
    let mut seen = BTreeSet::new();
    let is_bare = |alert: &Alert| is_hit(alert) && [CRASH_RULE, NEW_ERROR_RULE].contains(&alert.rule.as_str());
    let wanted =
        alerts.iter().filter(|alert| (is_unexplained(alert) || is_bare(alert)) && seen.insert(alert.fingerprint));
    let wanted: Vec<&Alert> = wanted.collect();
    if wanted.is_empty() {
        let rules: BTreeSet<&str> = alerts.iter().filter(|alert| is_hit(alert)).map(|alert| &*alert.rule).collect();
        if rules.is_empty() {
            bail!("nothing to draft: no failure was found in {name}");
        }
        bail!(
            "nothing to draft: all that failed in {name} is explained ({})",
            printable(&Vec::from_iter(rules).join(", "))
        );
    }

    let mut drafter = Drafter { input, config, setup, drafts: Vec::new(), explained: BTreeSet::new() };
    let mut notes = Vec::new();
    for (done, alert) in wanted.iter().enumerate() {
        if drafter.drafts.len() == MAX_DRAFTS {
            notes.push(format!("{} more failures are left. Draft again with these rules loaded.", wanted.len() - done));
            break;
        }
        if !drafter.add(alert)? {
            let (what, fingerprint) = (printable(alert.test.as_ref().unwrap_or(&alert.summary)), alert.fingerprint);
            notes.push(format!(
                "No rule for \"{what}\": its message has no text that tells it from other failures. \
                 To track it, list the fingerprint {fingerprint} under known_issues."
            ));
        }
    }
    if drafter.drafts.is_empty() {
        bail!("nothing could be drafted from {name}\n{}", notes.join("\n"));
    }
    let rules: Vec<String> = drafter.drafts.into_iter().map(|draft| draft.yaml.into_owned()).collect();
    Ok(notes.iter().fold(rules.join("---\n"), |yaml, note| yaml + "# " + note + "\n"))
}

struct Drafter<'a> {
    input: Input,
    config: &'a Config,
    setup: &'a Setup,
    /// Each is named by its rule's id.
    drafts: Vec<RuleFile>,
    /// The tests that the drafts explain, since one pattern may fit several fingerprints.
    explained: BTreeSet<String>,
}

impl Drafter<'_> {
    /// Whether `alert` has a rule now.
    fn add(&mut self, alert: &Alert) -> Result<bool> {
        if alert.test.as_ref().is_some_and(|test| self.explained.contains(test)) {
            return Ok(true);
        }
        let Some(message) = alert.fields.get("message") else { return Ok(false) };
        for text in excerpts(message, &alert.evidence).into_iter().take(MAX_TRIES) {
            let shape = if alert.rule == NEW_ERROR_RULE { Shape::of_repeated(text) } else { Shape::of(text) };
            let id = self.free_id(&shape);
            let draft = RuleFile::new(&id, rule_yaml(&id, alert, text, &shape));
            let Some(rules) = self.tested_rules(&draft)? else { continue };
            let mut matched = self.input.replay(self.config, &Setup { rules, policy: self.setup.policy.clone() })?;
            matched.retain(|found| found.rule == id && is_hit(found));
            if matched.iter().any(|found| found.test == alert.test || !self.input.is_whole_log()) {
                self.explained.extend(matched.into_iter().filter_map(|found| found.test));
                self.drafts.push(draft);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn free_id(&self, shape: &Shape) -> String {
        let words: Vec<&str> = shape.telling_words().filter(|word| word.is_ascii()).take(4).collect();
        let base =
            format!("local.{}", if words.is_empty() { "failure".into() } else { words.join("-").to_lowercase() });
        let is_free =
            |id: &String| self.setup.rules.get(id).is_none() && self.drafts.iter().all(|draft| draft.name != **id);
        [base.clone()].into_iter().chain((2..).map(|number| format!("{base}-{number}"))).find(is_free).unwrap_or(base)
    }

    /// The rules in force with all drafts, if `draft` loads and passes its examples among them.
    fn tested_rules(&self, draft: &RuleFile) -> Result<Option<Arc<RuleSet>>> {
        let changes = RuleChanges {
            files: self.config.rule_files()?.into_iter().chain(self.drafts.iter().chain([draft]).cloned()).collect(),
            disable: self.config.rules.disable.clone(),
            adjust: self.config.rules.adjust.clone(),
            configuration: None,
        };
        let passes = |rules: &Arc<RuleSet>| {
            let mut drafted = self.drafts.iter().chain([draft]).filter_map(|draft| rules.get(&draft.name));
            drafted.all(|rule| test_examples(rules, rule).1.is_empty())
        };
        Ok(RuleSet::load(&changes).ok().map(Arc::new).filter(passes))
    }
}

/// The parts of a failure's message that could be its pattern, best first.
fn excerpts<'a>(message: &'a str, evidence: &'a [String]) -> Vec<&'a str> {
    let message = stock::before_comparison(message.trim_end_matches('…'));
    // The field has the message's lines joined, and no pattern crosses a line's end.
    let lines = evidence.iter().map(|line| line.trim().trim_start_matches("[FAILED] "));
    let mut lines: Vec<&str> = lines.filter(|line| message.contains(line)).chain([message]).map(prose).collect();
    let is_in_one_line = |text: &str| evidence.iter().any(|line| line.contains(text));
    lines.sort_by_cached_key(|text| (!is_in_one_line(text), message.find(text), Reverse(text.len())));

    let mut excerpts = Vec::new();
    for line in lines {
        // A wrapped error ends in its cause, so a long one loses its start first.
        let tails = line.match_indices(": ").map(|(at, _)| &line[at + 2..]);
        excerpts.extend([line].into_iter().chain(tails).filter(|text| text.len() <= MAX_PATTERN_BYTES).take(2));
        excerpts.push(head(line));
    }
    excerpts.extend(message.split(": ").map(|clause| head(prose(clause))));
    let letters = |text: &str| Shape::of(&stock::without_phrases(text)).telling_words().map(str::len).sum::<usize>();
    let mut seen = BTreeSet::new();
    excerpts.retain(|text| seen.insert(*text) && is_balanced(text) && letters(text) >= MIN_TELLING_LETTERS);
    excerpts
}

/// `text` up to where a value that Gomega prints or a dump of a Go struct starts.
fn prose(text: &str) -> &str {
    let is_dump = |&(at, _): &(usize, &str)| {
        let inside = &text[at + 1..];
        inside.starts_with(char::is_uppercase) && inside.trim_start_matches(char::is_alphanumeric).starts_with(':')
    };
    let dump = text.match_indices('{').find(is_dump).map(|(at, _)| at);
    let value = (text.starts_with('<') && text.contains(">:")).then_some(0);
    text[..[dump, value].into_iter().flatten().min().unwrap_or(text.len())].trim()
}

/// A cut inside quotes or braces leaves a pattern that makes no sense to its reader.
fn is_balanced(text: &str) -> bool {
    text.matches('"').count().is_multiple_of(2) && text.matches('}').count() <= text.matches('{').count()
}

/// As many whole words as fit in a pattern.
fn head(text: &str) -> &str {
    let end =
        text.match_indices(' ').map(|(at, _)| at).chain([text.len()]).take_while(|&at| at <= MAX_PATTERN_BYTES).last();
    text[..end.unwrap_or(0)].trim()
}

/// The first function of a crash's trace that is not Go's own.
fn crashing_frame(evidence: &[String]) -> Option<&str> {
    let calls = evidence.windows(2).filter(|pair| pair[1].contains(".go:")).map(|pair| pair[0].trim());
    let functions: Vec<&str> = calls.filter_map(|call| Some(call.strip_suffix(')')?.rsplit_once('(')?.0)).collect();
    let raised = functions.iter().rposition(|function| *function == "panic").unwrap_or(0);
    let is_own = |function: &&str| {
        function.contains('.')
            && !function.contains(' ')
            && !["runtime.", "runtime/", "internal/", "sync."].iter().any(|start| function.starts_with(start))
    };
    let function = functions[raised..].iter().copied().find(is_own)?;
    Some(function.split_once(".func").map_or(function, |(outer, _)| outer))
}

fn rule_yaml(id: &str, alert: &Alert, text: &str, shape: &Shape) -> String {
    let pattern = quoted(&shape.pattern());
    let is_crash = alert.rule == CRASH_RULE;
    let frame = crashing_frame(&alert.evidence);
    let (severity, matcher) = if is_crash {
        let frames = frame.map_or(String::new(), |frame| format!("\n      frames: [{}]", quoted(frame)));
        let block = format!("block:\n      kind: [panic, fatal-error]\n      message: [{pattern}]{frames}");
        ("error", format!("{block}\nsupersedes: [{CRASH_RULE}]"))
    } else {
        ("warning  # A test that fails with it is an error all the same.", pattern)
    };
    let trace = format!("goroutine 1 [running]:\n{}()\n\t/src/main.go:1", frame.unwrap_or("main.main"));
    let log = |message: &str| {
        if is_crash {
            serde_json::Value::from(format!("panic: {message}\n\n{trace}")).to_string()
        } else {
            quoted(message)
        }
    };
    let origin = printable(alert.test.as_ref().unwrap_or(&alert.summary));
    let mut lines = vec![
        format!("# Drafted from: {origin}"),
        "# Give it an id and advice of your own. Add `retry: true` only if the cause is known to pass.".into(),
        format!("id: {id}"),
        format!("severity: {severity}"),
        format!("summary: {}", quoted(&shape.summary())),
        format!("group_by: [{}]", if alert.rule == NEW_ERROR_RULE { "source.workload" } else { "source.stream" }),
        format!("match:\n  - {matcher}"),
        format!("examples:\n  match:\n    - log: {}", log(text)),
    ];
    let fields: Vec<String> =
        shape.fields().map(|(name, value)| format!("        {name}: {}", quoted(value))).collect();
    if !fields.is_empty() {
        lines.push(format!("      fields:\n{}", fields.join("\n")));
    }
    let other = shape.with_other_values();
    if other != text {
        lines.push(format!("    - {}", log(&other)));
    }
    lines.push(format!("  no_match:\n    - {}\n", log(&shape.near_miss())));
    lines.join("\n")
}

fn quoted(text: &str) -> String {
    format!("'{}'", printable(text).replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The excerpts of a failure that was printed as `text`.
    fn excerpts_of(text: &str) -> Vec<String> {
        let message = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let evidence: Vec<String> = text.lines().map(str::to_owned).collect();
        excerpts(&message, &evidence).into_iter().map(str::to_owned).collect()
    }

    #[test]
    fn a_matchers_own_words_are_no_pattern() {
        for text in [
            "Expected\n    <int>: 7\nto be zero-valued",
            "Timed out after 1.001s.\nExpected\n    <[]string | len:0, cap:0>: nil\nto contain element matching\n    <string>: tea",
            "Expected\n    <map[string]int | len:0>: {}\nto have key with value\n    <string>: key\nthe missing elements were",
            "Condition never satisfied",
            "\"[]\" should have 2 item(s), but has 0",
            "AssertionError: assert 2 == 3",
            "expect(received).toStrictEqual(expected) // deep equality",
            "assertion `left == right` failed\n  left: 2\n right: 3",
        ] {
            assert_eq!(excerpts_of(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn the_authors_words_beside_a_matchers_are_a_pattern() {
        assert_eq!(
            excerpts_of("the drawer stays open\nExpected\n    <int>: 7\nto be zero-valued"),
            ["the drawer stays open"]
        );
    }
}
