//! Shows how a record is decoded, what matches it, and where the nearest patterns stop.

use std::sync::Arc;

use flakewatch_parsers::{Envelope, Line, Moment, Sink};

use crate::detect::clock::place;
use crate::detect::origin::shown_labels;
use crate::language::matcher::{Form, Matcher};
use crate::language::syntax::Part;
use crate::{DetectorSettings, Fields, Rule, RuleSet, Source};

const MAX_NEAR_MISSES: usize = 3;
/// A pattern is near once this much of its literal text fits.
const NEAR_BYTES: usize = 10;

#[derive(Clone, Debug)]
pub struct Explanation {
    /// The wrappers, outermost first.
    pub formats: Vec<&'static str>,
    pub source: Source,
    pub time_ms: Option<i64>,
    /// The text that patterns see.
    pub text: String,
    /// Each rule, its fields, and the rule that supersedes it.
    pub matches: Vec<(String, Fields, Option<String>)>,
    pub near_misses: Vec<NearMiss>,
}

#[derive(Clone, Debug)]
pub struct NearMiss {
    pub rule: String,
    pub pattern: String,
    /// An offset in the explanation's text.
    pub stopped_at: usize,
    pub reason: String,
}

/// One explanation for each line in `record`.
pub fn explain(rules: &Arc<RuleSet>, settings: &DetectorSettings, record: &[u8], now_ms: i64) -> Vec<Explanation> {
    let mut explainer = Explainer { rules, settings, now_ms, explanations: Vec::new() };
    settings.decoder().decode(record, &Envelope::default(), &mut explainer);
    explainer.explanations
}

struct Explainer<'a> {
    rules: &'a RuleSet,
    settings: &'a DetectorSettings,
    now_ms: i64,
    explanations: Vec<Explanation>,
}

impl Sink for Explainer<'_> {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        let source = Source { labels: shown_labels(envelope.labels.completed()), ..Source::default() };
        let of_text = self.rules.matchers().filter(|(_, anchors)| anchors.as_ref().is_none_or(|all| !all.is_empty()));
        let (every, mut findings): (Vec<_>, _) = (of_text.map(|(at, _)| at).collect(), Vec::new());
        self.rules.find(&every, line, None, &|| source.clone(), &mut findings);
        self.rules.find_by_level(line, &|| source.clone(), &mut findings);
        self.rules.settle(&mut findings);
        let unmatched = self.rules.iter().filter(|rule| findings.iter().all(|finding| finding.rule != rule.id));
        let nearest = |rule: &Rule| {
            rule.compiled()
                .matchers
                .iter()
                .filter_map(|matcher| near_miss(rule, matcher, line))
                .max_by_key(|(bytes, _)| *bytes)
        };
        let mut near_misses: Vec<_> = unmatched.filter_map(nearest).collect();
        near_misses.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
        let matches = findings.into_iter().map(|mut finding| {
            self.settings.redactor.clean_fields(&mut finding.fields, line.text);
            (
                format!("{}{}", finding.rule, finding.role.suffix()),
                finding.fields,
                finding.superseded_by.map(|rule| rule.to_string()),
            )
        });
        self.explanations.push(Explanation {
            formats: envelope.formats(),
            time_ms: place(line.stamp(), envelope.time, Moment::year_before(self.now_ms), &self.settings.zone)
                .map(|time| time.ms),
            text: line.text.to_owned(),
            matches: matches.collect(),
            near_misses: near_misses.into_iter().take(MAX_NEAR_MISSES).map(|(_, miss)| miss).collect(),
            source,
        });
    }

    fn keep_piece(&mut self, envelope: &Envelope<'_>, _slot: usize, piece: &[u8]) {
        Line::with(&String::from_utf8_lossy(piece), |line| self.line(envelope, line));
    }
}

/// How many literal bytes of `matcher` fit `line`, and why it went no further.
fn near_miss(rule: &Rule, matcher: &Matcher, line: &Line<'_>) -> Option<(usize, NearMiss)> {
    let Form::Pattern(pattern) = &matcher.form else { return None };
    let (parts, mut stopped_at) = pattern.progress(line);
    let mut bytes: usize =
        pattern.parts[..parts].iter().map(|part| if let Part::Literal(text) = part { text.len() } else { 0 }).sum();
    let reason = match pattern.parts.get(parts) {
        Some(Part::Literal(literal)) => {
            let rest = &line.text[stopped_at..];
            let prefixes = (1..literal.len()).rev().filter_map(|length| literal.get(..length));
            let fitting = prefixes.filter_map(|prefix| {
                Some((
                    if parts == 0 { rest.find(prefix)? } else { rest.starts_with(prefix).then_some(0)? },
                    prefix.len(),
                ))
            });
            let (start, length) = fitting.take(1).next().unwrap_or((0, 0));
            (stopped_at, bytes) = (stopped_at + start + length, bytes + length);
            format!("expected `{}`", &literal[length..])
        }
        Some(Part::Hole(name, hole)) => {
            format!("the hole `{}` does not fit: {hole:?}", name.as_deref().unwrap_or("_")).to_lowercase()
        }
        None => {
            let mut exclusions = matcher.filter.unless.iter().chain(&rule.compiled().filter.unless);
            let excluded = exclusions
                .find(|pattern| pattern.is_in(line))
                .map(|pattern| format!("it fits, but so does the exclusion `{}`", pattern.source));
            excluded
                .unwrap_or_else(|| "it fits, but a condition under `where`, `level` or `source` does not hold".into())
        }
    };
    (bytes >= NEAR_BYTES)
        .then(|| (bytes, NearMiss { rule: rule.id.to_string(), pattern: pattern.source.clone(), stopped_at, reason }))
}
