//! One rule, compiled, and how it is tried on a line or block.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use flakewatch_parsers::{BlockKind, Line};

use crate::event::{Finding, Role};
use crate::language::fields::add_absent;
use crate::language::load::{PackAnchors, Written};
use crate::language::matcher::{BlockView, Filter, Matcher, patterns};
use crate::language::pattern::Pattern;
use crate::language::spec::MatcherSpec;
use crate::language::syntax::Fault;
use crate::language::{anchor, common, template};
use crate::sign::SignKind;
use crate::{Diagnostic, Fields, RuleFile, RuleSpec, Source, mask};

const DEFAULT_EXPIRY_MS: i64 = 3_600_000;

/// The literals of which a line must hold one for a matcher to fit. `None` if any line may.
pub(crate) type Anchors = Option<Vec<Cow<'static, str>>>;

#[derive(Debug)]
pub struct Rule {
    pub id: Arc<str>,
    pub spec: RuleSpec,
    pub file: Arc<RuleFile>,
    pub built_in: bool,
    /// It is as the pack has it, so the pack's tests have checked it.
    pub(crate) is_checked: bool,
    /// For each matcher.
    pub(crate) anchors: Vec<Anchors>,
    /// Most rules are never tried, and compiling the pack takes longer than scanning a small log.
    compiled: OnceLock<Compiled>,
    pub(crate) group_by: Vec<String>,
    /// The rules that can cause this one.
    pub(crate) explained_by: Vec<Link>,
    /// The fields on which this rule's alerts are linked, as a cause or as an effect.
    pub(crate) link_fields: Vec<String>,
    /// The rules whose `retried` or `novel` is of this one.
    pub(crate) judged_by: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Compiled {
    pub matchers: Vec<Matcher>,
    pub filter: Filter,
    pub extract: Vec<Pattern>,
}

#[derive(Debug)]
pub(crate) struct Link {
    pub cause: usize,
    pub on: Vec<String>,
    pub within_ms: i64,
}

impl RuleSpec {
    /// In the order that the build script lists their anchors in.
    pub(crate) fn all_matchers(&self) -> impl Iterator<Item = (&MatcherSpec, Role)> {
        let follow_ups = self.sequence.iter().chain(&self.absent).flat_map(|follow_up| &follow_up.then);
        (self.matchers.iter().map(|entry| (&entry.0, Role::Match)))
            .chain(self.clear.iter().map(|entry| (&entry.0, Role::Clear)))
            .chain(follow_ups.map(|entry| (&entry.0, Role::Then)))
    }

    /// The rule whose matches this one judges, having none of its own.
    pub(crate) fn judges(&self) -> Option<&str> {
        self.retried.as_ref().map(|retried| &*retried.of).or(self.novel.as_ref().map(|novel| &*novel.of))
    }

    fn compile(&self) -> Result<Compiled, Fault> {
        let matchers =
            self.all_matchers().map(|(matcher, role)| Matcher::new(matcher, role)).collect::<Result<_, _>>()?;
        Ok(Compiled {
            matchers,
            filter: Filter::new(&self.unless, &self.conditions, &self.fields)?,
            extract: patterns(&self.extract)?,
        })
    }

    fn compile_and_check(&self) -> Result<(Vec<Anchors>, Compiled), Fault> {
        let compiled = self.compile()?;
        compiled.matchers.iter().try_for_each(Matcher::check)?;
        Ok((self.anchors()?, compiled))
    }

    fn anchors(&self) -> Result<Vec<Anchors>, Fault> {
        let of = |(matcher, _): (&MatcherSpec, Role)| {
            if !matcher.level.0.is_empty() {
                return Ok(Some(Vec::new()));
            }
            anchor::of_matcher(matcher.pattern.as_deref(), matcher.regex.as_deref())
        };
        self.all_matchers()
            .map(|matcher| Ok(of(matcher)?.map(|anchors| anchors.into_iter().map(Cow::Owned).collect())))
            .collect()
    }
}

fn borrowed(anchors: PackAnchors) -> Vec<Anchors> {
    anchors.iter().map(|anchors| anchors.map(|anchors| anchors.iter().copied().map(Cow::Borrowed).collect())).collect()
}

impl Rule {
    pub(crate) fn new(Written { spec, file, built_in, anchors }: Written) -> Result<Rule, Diagnostic> {
        let is_checked = anchors.is_some();
        let (anchors, compiled) = match anchors {
            Some(anchors) => (borrowed(anchors), OnceLock::new()),
            None => {
                spec.compile_and_check().map(|(anchors, compiled)| (anchors, compiled.into())).map_err(|fault| {
                    let message = format!("rule `{}`: {}", spec.id, fault.message);
                    Diagnostic::new(&file.name, message)
                        .at(&file.yaml, &[&format!("id: {}", spec.id), &fault.text])
                        .with_help(fault.help)
                })?
            }
        };
        let group_by = spec.group_by.clone().unwrap_or_else(|| template::fields(&spec.summary));
        let id = spec.id.as_str().into();
        Ok(Rule {
            id,
            spec,
            file,
            built_in,
            is_checked,
            anchors,
            compiled,
            group_by,
            explained_by: Vec::new(),
            link_fields: Vec::new(),
            judged_by: Vec::new(),
        })
    }

    pub(crate) fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| self.spec.compile().unwrap_or_default())
    }

    pub(crate) fn diagnostic(&self, message: &str, trail: &[&str]) -> Diagnostic {
        let start = format!("id: {}", self.id);
        Diagnostic::new(&self.file.name, format!("rule `{}` {message}", self.id))
            .at(&self.file.yaml, &[&[&*start], trail].concat())
    }

    /// The fields that the rule's matchers can give, in order of first mention.
    pub fn field_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let matched = self.compiled().matchers.iter().flat_map(Matcher::field_names);
        for name in matched
            .chain(self.compiled().filter.constants.keys().map(String::as_str))
            .chain(self.compiled().extract.iter().flat_map(Pattern::names))
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// When the rule alerts, in words, if that is not on every match.
    pub fn shape(&self) -> Option<String> {
        let spec = &self.spec;
        let rate = spec.rate.as_ref().map(|rate| match &rate.distinct {
            Some(field) => format!("{} values of {field} in {}", rate.count, rate.within),
            None => format!("{} matches in {}", rate.count, rate.within),
        });
        rate.or_else(|| spec.stuck.as_ref().map(|stuck| format!("stuck for {}", stuck.duration)))
            .or_else(|| spec.sequence.as_ref().map(|sequence| format!("followed within {}", sequence.within)))
            .or_else(|| spec.absent.as_ref().map(|absent| format!("not followed within {}", absent.within)))
            .or_else(|| spec.retried.as_ref().map(|it| format!("`{}` of one object for {}", it.of, it.duration)))
            .or_else(|| spec.novel.as_ref().map(|it| format!("{} of a new `{}` in {}", it.count, it.of, it.within)))
    }

    /// The namespace that keeps a match apart from others with the same `group_by` values, if one must.
    pub(crate) fn tenant<'a>(&self, fields: &'a Fields, source: &'a Source) -> Option<&'a str> {
        let spec = &self.spec;
        let named = fields.get("namespace").map(String::as_str);
        let is_kept_apart = self.group_by.iter().any(|name| match name.as_str() {
            "source.namespace" | "source.stream" => true,
            "namespace" => named.is_some(),
            _ => false,
        });
        // These shapes exist to bring lines from several places together.
        let joins_places = spec.sequence.is_some()
            || spec.absent.is_some()
            || spec.rate.as_ref().is_some_and(|rate| rate.distinct.is_some());
        if spec.cluster_wide || is_kept_apart || joins_places || (source.labels.run.is_some() && source.is_ci()) {
            return None;
        }
        // A clearing line must find its alert, whether or not it names the namespace too.
        named.filter(|_| spec.clear.is_empty()).or(source.labels.namespace.as_deref())
    }

    /// Whether its alerts go only by their source and their masked message, so that one line can stand for all alike.
    pub(crate) fn goes_by_masked_message(&self) -> bool {
        let mut fields = self.group_by.iter().filter(|name| !name.starts_with("source."));
        fields.next().is_some_and(|name| name.strip_prefix(mask::PREFIX) == Some("message"))
            && fields.next().is_none()
            && self.spec.metric_labels.is_empty()
    }

    /// The ids of the rules that this one can cause.
    pub fn explains(&self) -> impl Iterator<Item = &str> {
        self.spec.explains.iter().flat_map(|explains| &explains.rules.0).map(String::as_str)
    }

    /// What the matcher with this index is a sign of.
    pub(crate) fn sign_of(&self, matcher: usize) -> Option<SignKind> {
        self.spec.matchers.get(matcher)?.0.sign.or(self.spec.sign)
    }

    pub fn is_sign(&self) -> bool {
        self.sign_of(0).is_some()
    }

    /// Whether a line's match inside a test is left to that test's verdict.
    pub(crate) fn waits_for_verdict(&self) -> bool {
        !self.spec.immediate && (self.is_shapeless() || self.spec.rate.is_some())
    }

    pub(crate) fn block_kinds(&self) -> impl Iterator<Item = BlockKind> {
        self.spec
            .all_matchers()
            .filter_map(|(matcher, _)| matcher.block.as_ref())
            .flat_map(|block| &block.kind.0)
            .copied()
    }

    pub(crate) fn is_shapeless(&self) -> bool {
        self.window_ms().is_none()
    }

    /// How far back its shape looks.
    pub(crate) fn window_ms(&self) -> Option<i64> {
        let spec = &self.spec;
        let follow_up = spec.sequence.as_ref().or(spec.absent.as_ref()).map(|follow_up| follow_up.within);
        let stuck = spec.stuck.as_ref().map(|stuck| stuck.gap.unwrap_or(stuck.duration));
        spec.rate.as_ref().map(|rate| rate.within).or(stuck).or(follow_up).map(|span| span.ms)
    }

    pub(crate) fn expiry_ms(&self) -> i64 {
        self.spec.expires_after.map_or(DEFAULT_EXPIRY_MS, |span| span.ms)
    }

    pub(crate) fn try_matcher(
        &self,
        matcher: &Matcher,
        line: &Line<'_>,
        block: Option<&BlockView<'_>>,
    ) -> Option<Finding> {
        // The rule's own conditions describe the failure, not what clears or follows it.
        let filters = [&matcher.filter, &self.compiled().filter];
        let conditions =
            filters[..1 + usize::from(matcher.role == Role::Match)].iter().flat_map(|filter| &filter.conditions);
        // What depends only on the line is worked out once, however many matches the conditions refuse.
        let mut of_line: Option<Option<Fields>> = None;
        let fields = matcher.find(line, block, |mut fields| {
            let of_line = of_line.get_or_insert_with(|| {
                let only_quotes = block.is_none() && !self.spec.in_commands && common::only_quotes(line);
                let is_excluded =
                    only_quotes || filters.iter().flat_map(|filter| &filter.unless).any(|pattern| pattern.is_in(line));
                (!is_excluded).then(|| self.fields_of_line(matcher, line))
            });
            add_absent(&mut fields, of_line.as_ref()?.iter().map(|(name, value)| (&**name, &**value)));
            for name in &self.spec.lowercase {
                fields.get_mut(name).into_iter().for_each(|value| *value = value.to_lowercase());
            }
            conditions.clone().all(|condition| condition.holds(&fields)).then_some(fields)
        })?;
        Some(Finding {
            rule: self.id.clone(),
            role: matcher.role,
            fields,
            retry: matcher.retry.unwrap_or(self.spec.retry),
            signature: None,
            superseded_by: None,
            sign: matcher.sign.or(self.spec.sign),
            before_script: matcher.before_script,
            in_baseline: None,
        })
    }

    /// Constants, extracted fields, and the pod or namespace that a structured line names.
    fn fields_of_line(&self, matcher: &Matcher, line: &Line<'_>) -> Fields {
        let mut fields = matcher.filter.constants.clone();
        add_absent(&mut fields, self.compiled().filter.constants.iter().map(|(name, value)| (&**name, &**value)));
        for pattern in &self.compiled().extract {
            if pattern.names().any(|name| !fields.contains_key(name)) {
                pattern.add_captures(line, &mut fields);
            }
        }
        if !matcher.levels.is_empty() && !fields.contains_key("message") {
            add_absent(&mut fields, line.logged_message().as_deref().map(|message| ("message", message)));
        }
        let is_about_pods = self.group_by.iter().chain(&self.link_fields).any(|name| name == "pod");
        common::add_pod_and_namespace(&mut fields, line, is_about_pods);
        fields
    }
}
