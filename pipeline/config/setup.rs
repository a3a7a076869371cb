//! What a configuration compiles to: rules, policy and the engine's settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use flakewatch_parsers::{LABEL_NAMES, OwnedLabels};
use flakewatch_rules::{
    CorrelatorSettings, DetectorSettings, Diagnostic, Policy, Redactor, RuleChanges, RuleFile, RuleSet, Setup, Source,
    suggestion,
};
use jiff::tz::TimeZone;
use walkdir::WalkDir;

use super::{Config, TopicLabels};

impl Config {
    pub fn setup(&self) -> Result<Setup> {
        let changes = RuleChanges {
            files: self.rule_files()?,
            disable: self.rules.disable.clone(),
            adjust: self.rules.adjust.clone(),
            configuration: self.file.clone(),
        };
        let rules = RuleSet::load(&changes).map_err(|errors| {
            anyhow!(errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\nerror: "))
        })?;
        Ok(Setup { rules: Arc::new(rules), policy: self.policy()? })
    }

    pub fn policy(&self) -> Result<Policy> {
        let policy = Policy::new(self.mutes.clone(), self.known_issues.clone())
            .and_then(|policy| policy.with_log_urls(self.log_urls.clone()));
        Ok(policy.map_err(|(message, text)| self.diagnostic(message, &[&text]))?)
    }

    /// The user's rule files as they are now.
    pub fn rule_files(&self) -> Result<Vec<RuleFile>> {
        let is_yaml = |path: &Path| path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let mut files = Vec::new();
        for root in &self.rules.paths {
            // A ConfigMap's mount holds each file a second time, under `..data`.
            let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
            for entry in entries
                .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
            {
                let entry = entry.map_err(|error| anyhow!("cannot read the rules in {}: {error}", root.display()))?;
                if !entry.file_type().is_dir() && (entry.depth() == 0 || is_yaml(entry.path())) {
                    let name = entry.path().display().to_string();
                    let yaml = std::fs::read_to_string(entry.path()).with_context(|| format!("cannot read {name}"))?;
                    files.push(RuleFile::new(name, yaml));
                }
            }
        }
        Ok(files)
    }

    /// The texts that a [`Setup`] is made from. While they stay equal there is nothing to reload.
    pub fn setup_texts(&self) -> Result<Vec<RuleFile>> {
        Ok(self.rule_files()?.into_iter().chain(self.file.clone()).collect())
    }

    /// What `labels` says of every source.
    pub fn source_labels(&self) -> Result<OwnedLabels> {
        self.checked_labels("labels", &self.labels)
    }

    pub fn topic_labels(&self) -> Result<TopicLabels> {
        let entries = self.kafka.topic_labels.iter();
        let entries = entries.map(|(glob, labels)| Ok((glob.clone(), self.checked_labels("topic_labels", labels)?)));
        Ok(TopicLabels::new(entries.collect::<Result<_>>()?, self.source_labels()?))
    }

    fn checked_labels(&self, key: &str, labels: &BTreeMap<String, String>) -> Result<OwnedLabels> {
        self.check_names(key, labels.keys(), LABEL_NAMES)?;
        Ok(OwnedLabels::from_fn(|name| labels.get(name).filter(|value| !value.is_empty()).cloned()))
    }

    pub fn detector_settings(&self) -> Result<DetectorSettings> {
        let zone = match &self.input.timezone {
            Some(name) => TimeZone::get(name).map_err(|_| {
                self.diagnostic(format!("`{name}` is not a time zone such as Europe/Berlin"), &["timezone", name])
            })?,
            None => TimeZone::UTC,
        };
        let redactor = Redactor::new(&self.redact).map_err(|(pattern, error)| {
            let help = error.to_string().lines().last().map(str::to_owned);
            self.diagnostic("the regex cannot be read".into(), &["redact", &pattern]).with_help(help)
        })?;
        Ok(DetectorSettings {
            format: self.input.format,
            mapping: self.input.fields.clone(),
            zone,
            redactor,
            ..DetectorSettings::default()
        })
    }

    /// A correlator may hold a quarter of the memory budget.
    pub fn correlator_settings(&self) -> Result<CorrelatorSettings> {
        self.check_names("scope", self.scope.iter(), &Vec::from_iter(Source::names()))?;
        Ok(CorrelatorSettings { scope: self.scope.clone(), budget_bytes: self.memory_bytes() / 4 })
    }

    fn check_names<'a>(&self, key: &str, mut names: impl Iterator<Item = &'a String>, known: &[&str]) -> Result<()> {
        let Some(name) = names.find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
        let help = suggestion(name, known.iter().copied());
        if self.file.as_ref().is_some_and(|file| file.yaml.contains(name.as_str())) {
            bail!(self.diagnostic(format!("`{key}` has the unknown name `{name}`"), &[key, name]).with_help(help));
        }
        bail!("there is no label `{name}`; {}", help.unwrap_or_default())
    }

    fn diagnostic(&self, message: String, trail: &[&str]) -> Diagnostic {
        let (name, yaml) = self.file.as_ref().map_or(("the configuration", ""), |file| (&file.name, &file.yaml));
        Diagnostic::new(name, message).at(yaml, trail)
    }
}
