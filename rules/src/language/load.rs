//! Gathers rules from the built-in pack, users' files and the configuration.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::diagnostic::{Diagnostic, parse_yaml};
use super::spec::{Adjustment, RuleSpec};
use super::suggest::suggestion;
use crate::Wildcards;

/// The anchors of each of a built-in rule's matchers.
pub(crate) type PackAnchors = &'static [Option<&'static [&'static str]>];

/// Each built-in rule's path, its YAML, the same as JSON without examples, and its anchors.
const PACK: &[(&str, &str, &str, PackAnchors)] = include!(concat!(env!("OUT_DIR"), "/pack.rs"));

#[derive(Clone, Debug, PartialEq)]
pub struct RuleFile {
    pub name: Cow<'static, str>,
    pub yaml: Cow<'static, str>,
}

impl RuleFile {
    pub fn new(name: impl Into<String>, yaml: impl Into<String>) -> RuleFile {
        RuleFile { name: name.into().into(), yaml: yaml.into().into() }
    }

    pub(crate) fn parse(&self) -> Result<Vec<RuleSpec>, Diagnostic> {
        Ok(parse_yaml::<Document>(&self.name, &self.yaml)?.into_iter().flat_map(|document| document.0).collect())
    }
}

/// How the rules in force differ from the built-in pack.
#[derive(Clone, Debug, Default)]
pub struct RuleChanges {
    pub files: Vec<RuleFile>,
    /// Ids of built-in rules to leave out. `*` is a wildcard.
    pub disable: Vec<String>,
    pub adjust: BTreeMap<String, Adjustment>,
    /// The configuration that `disable` and `adjust` come from, for error messages.
    pub configuration: Option<RuleFile>,
}

pub(crate) struct Written {
    pub spec: RuleSpec,
    pub file: Arc<RuleFile>,
    pub built_in: bool,
    /// Known for a built-in rule that has not been adjusted.
    pub anchors: Option<PackAnchors>,
}

pub(crate) struct Gathered {
    pub rules: Vec<Written>,
    /// Other rules may still name these.
    pub disabled: Vec<String>,
}

pub(crate) fn gather(changes: &RuleChanges) -> Result<Gathered, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let mut all = Vec::new();
    for &(name, yaml, json, anchors) in PACK {
        let file = Arc::new(RuleFile { name: name.into(), yaml: yaml.into() });
        match serde_json::from_str::<RuleSpec>(json) {
            Ok(spec) => all.push(Written { spec, file, built_in: true, anchors: Some(anchors) }),
            Err(_) => {
                errors.extend(file.parse().err().or_else(|| Some(Diagnostic::new(name, "the rule cannot be read"))))
            }
        }
    }
    for file in &changes.files {
        let shared = Arc::new(file.clone());
        match file.parse() {
            Ok(specs) => all.extend(specs.into_iter().map(|spec| Written {
                spec,
                file: shared.clone(),
                built_in: false,
                anchors: None,
            })),
            Err(error) => errors.push(error),
        }
    }
    let names = changes.disable.iter().map(|id| ("disable", id)).chain(changes.adjust.keys().map(|id| ("adjust", id)));
    for (key, id) in
        names.filter(|(_, id)| !id.contains('*') && !all.iter().any(|Written { spec, .. }| spec.id == **id))
    {
        let (name, yaml) =
            changes.configuration.as_ref().map_or(("the configuration", ""), |file| (&file.name, &file.yaml));
        let help = suggestion(id, all.iter().map(|Written { spec, .. }| spec.id.as_str()));
        errors.push(
            Diagnostic::new(name, format!("there is no rule `{id}` to {key}")).at(yaml, &[key, id]).with_help(help),
        );
    }
    // Disabling a built-in rule makes way for a user's rule with its id.
    let built_in_ids: Vec<String> =
        all.iter().filter(|rule| rule.built_in).map(|Written { spec, .. }| spec.id.clone()).collect();
    let (disabled, mut rules): (Vec<_>, Vec<_>) = all.into_iter().partition(|Written { spec, built_in, .. }| {
        let is_named = |glob: &String| {
            if *built_in {
                Wildcards::new(glob).matches(&spec.id)
            } else {
                *glob == spec.id && !built_in_ids.contains(glob)
            }
        };
        changes.disable.iter().any(is_named)
    });
    for (glob, adjustment) in &changes.adjust {
        for rule in rules.iter_mut().filter(|rule| Wildcards::new(glob).matches(&rule.spec.id)) {
            adjustment.clone().apply(&mut rule.spec);
            rule.anchors = None;
        }
    }
    let disabled = disabled.into_iter().map(|Written { spec, .. }| spec.id).collect();
    if errors.is_empty() { Ok(Gathered { rules, disabled }) } else { Err(errors) }
}

/// One rule or a list of them.
struct Document(Vec<RuleSpec>);

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Rules;
        impl<'de> Visitor<'de> for Rules {
            type Value = Vec<RuleSpec>;
            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a rule or a list of rules")
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Ok(vec![RuleSpec::deserialize(MapAccessDeserializer::new(map))?])
            }
            fn visit_seq<A: SeqAccess<'de>>(self, rules: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(rules))
            }
        }
        deserializer.deserialize_any(Rules).map(Document)
    }
}
