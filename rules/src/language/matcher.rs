//! One entry of a rule's `match`, `clear` or `then`, compiled.

use flakewatch_parsers::{BlockKind, Frame, Level, Line};

use super::anchor;
use super::condition::Condition;
use super::fields::add_absent;
use super::lazy_regex::LazyRegex;
use super::pattern::Pattern;
use super::spec::MatcherSpec;
use super::syntax::Fault;
use crate::Fields;
use crate::event::Role;
use crate::sign::SignKind;

#[derive(Debug)]
pub(crate) struct Matcher {
    pub role: Role,
    pub form: Form,
    /// If there are any, it is tried on every line of these levels, and needs no anchor.
    pub levels: Vec<Level>,
    pub filter: Filter,
    pub retry: Option<bool>,
    pub before_script: bool,
    pub sign: Option<SignKind>,
}

#[derive(Debug)]
pub(crate) enum Form {
    Pattern(Pattern),
    Regex(LazyRegex),
    /// Any line of its levels.
    Level,
    Block {
        kinds: Vec<BlockKind>,
        messages: Vec<Pattern>,
        frames: Vec<String>,
    },
}

/// The keys that a rule and each of its matchers both have.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    pub unless: Vec<Pattern>,
    pub conditions: Vec<Condition>,
    pub constants: Fields,
}

impl Filter {
    pub fn new(unless: &[String], conditions: &[String], constants: &Fields) -> Result<Filter, Fault> {
        let conditions = conditions.iter().map(|source| Condition::new(source)).collect::<Result<_, _>>()?;
        Ok(Filter { unless: patterns(unless)?, conditions, constants: constants.clone() })
    }
}

/// A block, as rules see it.
pub(crate) struct BlockView<'a> {
    pub kind: BlockKind,
    /// What a matcher's `message` and a rule's `unless` are tried on.
    pub message: &'a str,
    pub frames: &'a [Frame],
    pub fields: &'a Fields,
}

impl<'a> BlockView<'a> {
    /// A block with no message and no trace.
    pub fn of_fields(kind: BlockKind, fields: &'a Fields) -> BlockView<'a> {
        BlockView { kind, message: "", frames: &[], fields }
    }
}

pub(crate) fn patterns(sources: &[String]) -> Result<Vec<Pattern>, Fault> {
    sources.iter().map(|source| Pattern::new(source)).collect()
}

impl Matcher {
    pub fn new(spec: &MatcherSpec, role: Role) -> Result<Matcher, Fault> {
        let form = match (&spec.pattern, &spec.regex, &spec.block) {
            (Some(source), None, None) => Form::Pattern(Pattern::new(source)?),
            (None, Some(source), None) => Form::Regex(LazyRegex::new(source)),
            (None, None, None) if !spec.level.0.is_empty() => Form::Level,
            (None, None, Some(block)) if spec.level.0.is_empty() => Form::Block {
                kinds: block.kind.0.clone(),
                messages: patterns(&block.message.0)?,
                frames: block.frames.0.clone(),
            },
            _ => {
                let help = "`level` may stand alone, or go with `pattern` or `regex`".to_owned();
                return Err(Fault::new(
                    "a matcher needs exactly one of `pattern`, `regex` and `block`",
                    "match",
                    Some(help),
                ));
            }
        };
        Ok(Matcher {
            role,
            form,
            levels: spec.level.0.clone(),
            filter: Filter::new(&spec.unless, &spec.conditions, &spec.fields)?,
            retry: spec.retry,
            before_script: spec.before_script,
            sign: spec.sign,
        })
    }

    /// Finds the faults that [`Matcher::new`] leaves for later.
    pub fn check(&self) -> Result<(), Fault> {
        match &self.form {
            Form::Regex(regex) => match regex.whole() {
                Ok(_) => Ok(()),
                Err(error) => Err(anchor::unreadable_regex(&regex.source, &error.to_string())),
            },
            _ => Ok(()),
        }
    }

    /// The pattern or regex as it was written.
    pub fn source(&self) -> Option<&str> {
        match &self.form {
            Form::Pattern(pattern) => Some(&pattern.source),
            Form::Regex(regex) => Some(&regex.source),
            Form::Level | Form::Block { .. } => None,
        }
    }

    pub fn field_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = match &self.form {
            Form::Pattern(pattern) => pattern.names().collect(),
            Form::Regex(regex) => regex.for_text("").iter().flat_map(|regex| regex.capture_names()).flatten().collect(),
            Form::Level => Vec::new(),
            Form::Block { kinds, messages, .. } => kinds
                .iter()
                .flat_map(|kind| kind.fields())
                .copied()
                .chain(messages.iter().flat_map(Pattern::names))
                .collect(),
        };
        names.extend(self.levels.first().map(|_| "message"));
        names.extend(self.filter.constants.keys().map(String::as_str));
        names
    }

    /// Turns most lines away before anything is prepared for a match. Looking for a regex's captures would allocate.
    #[inline]
    pub fn may_fit(&self, line: &Line<'_>, block: Option<&BlockView<'_>>) -> bool {
        match (&self.form, block) {
            (Form::Regex(regex), None) => {
                regex.for_text(line.text).is_some_and(|regex| regex.is_match(line.text.as_bytes()))
            }
            (Form::Block { kinds, .. }, Some(block)) => kinds.contains(&block.kind),
            (Form::Level | Form::Pattern(_), None) => true,
            _ => false,
        }
    }

    /// The first match whose fields `finish` accepts. For a block, `line` is its message.
    pub fn find(
        &self,
        line: &Line<'_>,
        block: Option<&BlockView<'_>>,
        mut finish: impl FnMut(Fields) -> Option<Fields>,
    ) -> Option<Fields> {
        let mut accept = |captures: &mut dyn Iterator<Item = (&str, &str)>| {
            if !self.levels.is_empty() && line.level().is_none_or(|level| !self.levels.contains(&level)) {
                return None;
            }
            let mut fields = Fields::new();
            add_absent(&mut fields, captures);
            add_absent(
                &mut fields,
                block.into_iter().flat_map(|block| block.fields).map(|(name, value)| (&**name, &**value)),
            );
            finish(fields)
        };
        match (&self.form, block) {
            (Form::Level, None) => accept(&mut std::iter::empty()),
            (Form::Pattern(pattern), None) => pattern.find(line, |captures| accept(&mut captures.iter().copied())),
            (Form::Regex(regex), None) => {
                let regex = regex.for_text(line.text)?;
                regex.captures_iter(line.text.as_bytes()).take(64).find_map(|found| {
                    let value_of = |name| Some((name, line.text.get(found.name(name)?.range())?));
                    accept(&mut regex.capture_names().flatten().filter_map(value_of))
                })
            }
            (Form::Block { kinds, messages, frames }, Some(block)) if kinds.contains(&block.kind) => {
                let is_in_trace = |text: &String| {
                    block.frames.iter().any(|frame| frame.function.contains(text) || frame.file.contains(text))
                };
                if !frames.is_empty() && !frames.iter().any(is_in_trace) {
                    None
                } else if messages.is_empty() {
                    accept(&mut std::iter::empty())
                } else {
                    messages
                        .iter()
                        .find_map(|pattern| pattern.find(line, |captures| accept(&mut captures.iter().copied())))
                }
            }
            _ => None,
        }
    }
}
