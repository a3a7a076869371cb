//! The configuration file. docs/configuration.md is the reference.

mod flags;
mod setup;
mod topic_labels;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use flakewatch_parsers::{FieldMapping, Format};
use flakewatch_rules::{Adjustment, KnownIssue, LogUrl, Mute, RuleFile, Span, parse_yaml};
use schemars::JsonSchema;
use serde::Deserialize;

pub use flags::{KafkaFlags, LabelFlags, RuleFlags};
pub use topic_labels::TopicLabels;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "flakewatch configuration")]
pub struct Config {
    pub kafka: KafkaConfig,
    /// Where /metrics, /healthz and /readyz are served.
    pub listen: String,
    /// `cluster`, `job`, `run` and the like, for records that do not say.
    pub labels: BTreeMap<String, String>,
    /// Sources that agree on these are correlated together.
    pub scope: Vec<String>,
    /// Globs of files to follow, in place of Kafka topics.
    pub follow: Vec<String>,
    /// Where the sidecar keeps its checkpoint.
    pub state_dir: Option<PathBuf>,
    pub input: InputConfig,
    pub rules: RulesConfig,
    pub alertmanager: AlertmanagerConfig,
    pub mutes: Vec<Mute>,
    pub known_issues: Vec<KnownIssue>,
    /// Templates of the links from alerts to their logs. The first that fits is used.
    pub log_urls: Vec<LogUrl>,
    /// Regexes of further secrets. Their groups are removed, or all of the match if they have none.
    pub redact: Vec<String>,
    /// What all buffers and state may hold together.
    pub memory_mib: usize,
    #[serde(skip)]
    file: Option<RuleFile>,
    /// `rules.paths` came from a flag or a variable, so a reload keeps it.
    #[serde(skip)]
    rule_paths_are_fixed: bool,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KafkaConfig {
    /// HOST:PORT, several joined by commas.
    pub brokers: Option<String>,
    /// The log topics. `*` is a wildcard.
    pub topics: Vec<String>,
    /// Like `labels`, by a topic's name or a glob. A `*` in a value stands for what the glob's matched.
    pub topic_labels: BTreeMap<String, BTreeMap<String, String>>,
    pub group: String,
    pub alerts_topic: String,
    /// Where a new group begins: `oldest`, `now`, or a duration ago.
    #[schemars(with = "String")]
    pub start_from: StartFrom,
    /// librdkafka settings.
    pub properties: BTreeMap<String, String>,
    /// librdkafka settings whose values are read from these files.
    pub property_files: BTreeMap<String, PathBuf>,
    /// A file with the SASL OAUTHBEARER token. It is read again at each refresh.
    pub oauth_token_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum StartFrom {
    #[default]
    Oldest,
    Now,
    Ago(Span),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InputConfig {
    pub format: Format,
    pub fields: Option<FieldMapping>,
    /// The IANA zone of times that name none. The default is UTC.
    pub timezone: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RulesConfig {
    /// Rule files and folders, beside the built-in pack.
    pub paths: Vec<PathBuf>,
    /// Ids of built-in rules to leave out. `*` is a wildcard.
    pub disable: Vec<String>,
    pub adjust: BTreeMap<String, Adjustment>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AlertmanagerConfig {
    /// Every instance.
    pub urls: Vec<String>,
    /// An alert whose log time is older is not sent. The default is 15m.
    pub max_age: Span,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            kafka: KafkaConfig::default(),
            listen: "127.0.0.1:9797".into(),
            labels: BTreeMap::new(),
            scope: vec!["cluster".into()],
            follow: Vec::new(),
            state_dir: None,
            input: InputConfig::default(),
            rules: RulesConfig::default(),
            alertmanager: AlertmanagerConfig::default(),
            mutes: Vec::new(),
            known_issues: Vec::new(),
            log_urls: Vec::new(),
            redact: Vec::new(),
            memory_mib: 128,
            file: None,
            rule_paths_are_fixed: false,
        }
    }
}

impl Default for KafkaConfig {
    fn default() -> Self {
        KafkaConfig {
            brokers: None,
            topics: Vec::new(),
            topic_labels: BTreeMap::new(),
            group: "flakewatch".into(),
            alerts_topic: "flakewatch.alerts".into(),
            start_from: StartFrom::default(),
            properties: BTreeMap::new(),
            property_files: BTreeMap::new(),
            oauth_token_file: None,
        }
    }
}

impl Default for AlertmanagerConfig {
    fn default() -> Self {
        AlertmanagerConfig { urls: Vec::new(), max_age: Span { ms: 15 * 60_000 } }
    }
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Config> {
        let Some(path) = path else { return Ok(Config::default()) };
        let name = path.display().to_string();
        let yaml = std::fs::read_to_string(path).with_context(|| format!("cannot read the configuration {name}"))?;
        let mut documents = parse_yaml::<Config>(&name, &yaml)?;
        if documents.len() > 1 {
            bail!("{name} holds several YAML documents, and a configuration is one");
        }
        Ok(Config { file: Some(RuleFile::new(name, yaml)), ..documents.pop().unwrap_or_default() })
    }

    /// This configuration with the rules and the policy that its file has now.
    pub fn reloaded(&self) -> Result<Config> {
        let Some(file) = &self.file else { return Ok(self.clone()) };
        let Config { mut rules, mutes, known_issues, log_urls, file, .. } = Config::load(Some(Path::new(&*file.name)))?;
        if self.rule_paths_are_fixed {
            rules.paths = self.rules.paths.clone();
        }
        Ok(Config { rules, mutes, known_issues, log_urls, file, ..self.clone() })
    }

    pub fn memory_bytes(&self) -> usize {
        self.memory_mib.max(16).saturating_mul(1 << 20)
    }
}

impl FromStr for StartFrom {
    type Err = String;

    fn from_str(text: &str) -> Result<StartFrom, String> {
        match text {
            "oldest" => Ok(StartFrom::Oldest),
            "now" => Ok(StartFrom::Now),
            _ => text
                .parse()
                .map(StartFrom::Ago)
                .map_err(|_| format!("`{text}` is not oldest, now or a duration such as 2h")),
        }
    }
}

impl TryFrom<String> for StartFrom {
    type Error = String;

    fn try_from(text: String) -> Result<StartFrom, String> {
        text.parse()
    }
}
