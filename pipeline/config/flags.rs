//! Flags that several commands share. Each has a variable, and both beat the file.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use flakewatch_parsers::LABEL_NAMES;

use super::Config;

#[derive(Args)]
pub struct RuleFlags {
    /// A rule file or folder to add to the built-in pack
    #[arg(
        id = "rule_paths",
        long = "rules",
        global = true,
        env = "FLAKEWATCH_RULES",
        value_name = "PATH",
        value_delimiter = ','
    )]
    paths: Vec<PathBuf>,
}

impl RuleFlags {
    pub fn apply(self, config: &mut Config) {
        if !self.paths.is_empty() {
            (config.rules.paths, config.rule_paths_are_fixed) = (self.paths, true);
        }
    }
}

#[derive(Args)]
pub struct LabelFlags {
    /// Sets cluster, job, run, pull_request, commit or url (the run's page) where records do not say
    #[arg(long = "label", env = "FLAKEWATCH_LABEL", value_name = "KEY=VALUE", value_parser = labels)]
    labels: Vec<Labels>,
}

impl LabelFlags {
    pub fn apply(self, config: &mut Config) {
        config.labels.extend(self.labels.into_iter().flatten());
    }
}

type Labels = Vec<(String, String)>;

/// Pairs joined by commas. A value may hold commas too, as the name of a matrix job does.
fn labels(text: &str) -> Result<Labels, &'static str> {
    let is_name = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let mut labels = Labels::new();
    for piece in text.split_terminator(',') {
        let starts_pair = |key: &str| match labels.last() {
            None => true,
            // An address may have pairs of its own.
            Some((last, _)) if last == "url" => LABEL_NAMES.contains(&key),
            Some(_) => is_name(key),
        };
        match piece.split_once('=').filter(|(key, _)| starts_pair(key)) {
            Some((key, value)) => labels.push((key.to_owned(), value.to_owned())),
            None => labels.last_mut().ok_or("write it as KEY=VALUE")?.1.extend([",", piece]),
        }
    }
    Ok(labels)
}

#[derive(Args)]
pub struct KafkaFlags {
    /// Kafka brokers, as HOST:PORT joined by commas
    #[arg(long, env = "FLAKEWATCH_BROKERS", value_name = "HOSTS")]
    brokers: Option<String>,
    /// Run results go to NAME.runs [default: flakewatch.alerts]
    #[arg(long, env = "FLAKEWATCH_ALERTS_TOPIC", value_name = "NAME")]
    alerts_topic: Option<String>,
    /// A librdkafka setting. Give a secret as a variable: FLAKEWATCH_X_SASL_PASSWORD sets sasl.password
    #[arg(short = 'X', value_name = "KEY=VALUE")]
    properties: Vec<String>,
}

impl KafkaFlags {
    pub fn apply(self, config: &mut Config) -> Result<()> {
        let kafka = &mut config.kafka;
        kafka.brokers = self.brokers.or(kafka.brokers.take()).filter(|brokers| !brokers.is_empty());
        if let Some(topic) = self.alerts_topic {
            kafka.alerts_topic = topic;
        }
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            let key = name.to_str()?.strip_prefix("FLAKEWATCH_X_")?.to_ascii_lowercase().replace('_', ".");
            Some((key, value.into_string().ok()?))
        });
        let mut properties: Vec<(String, String)> = variables.collect();
        for property in &self.properties {
            // The text is not repeated in the error, since it may be a secret.
            let Some((key, value)) = property.split_once('=') else { bail!("write -X as KEY=VALUE") };
            properties.push((key.to_owned(), value.to_owned()));
        }
        for (key, value) in properties {
            kafka.property_files.remove(&key);
            kafka.properties.insert(key, value);
        }
        Ok(())
    }
}
