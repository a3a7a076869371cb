//! One search that spares most error lines the matchers that have both a `level` and a text.

use crate::RuleSet;
use crate::language::anchor;
use crate::language::spec::MatcherSpec;
use crate::prefilter::CaselessWords;
use crate::ruleset::MatcherRef;

/// A shorter word is in too many lines to turn any away.
const MIN_WORD_BYTES: usize = 6;

pub(crate) struct LevelGate {
    /// A line that one of `guarded` fits holds one of these.
    words: CaselessWords,
    guarded: Vec<MatcherRef>,
}

impl std::fmt::Debug for LevelGate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.guarded.fmt(formatter)
    }
}

fn words_of(matcher: &MatcherSpec) -> Option<Vec<String>> {
    // The gate ignores case anyway, and with this flag a regex has only short anchors.
    let regex = matcher.regex.as_deref().map(|source| source.strip_prefix("(?i)").unwrap_or(source));
    let words = anchor::of_matcher(matcher.pattern.as_deref(), regex).ok()??;
    (!words.is_empty() && words.iter().all(|word| word.len() >= MIN_WORD_BYTES)).then_some(words)
}

impl LevelGate {
    pub fn new(rules: &RuleSet, matchers: impl Iterator<Item = MatcherRef>) -> LevelGate {
        let (mut words, mut guarded) = (Vec::new(), Vec::new());
        for (rule, matcher) in matchers {
            if let Some(own) = rules.at(rule).spec.all_matchers().nth(matcher).and_then(|(spec, _)| words_of(spec)) {
                words.extend(own);
                guarded.push((rule, matcher));
            }
        }
        LevelGate { words: CaselessWords::new(words.iter().map(String::as_str)), guarded }
    }

    /// The matchers that cannot fit `text`.
    pub fn closed_to(&self, text: &str) -> &[MatcherRef] {
        // Beyond ASCII, other letters may stand for a word's in a regex that ignores case.
        let mut is_open = !text.is_ascii();
        self.words.find(text.as_bytes(), |_, _| is_open = true);
        if is_open { &[] } else { &self.guarded }
    }
}
