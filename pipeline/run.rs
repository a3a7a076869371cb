//! `flakewatch run`: the long-running service, on Kafka topics or on followed files.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::config::{Config, KafkaFlags, LabelFlags, RuleFlags, StartFrom};
use crate::report::AlertFormat;
use crate::service::Service;
use crate::{follow, kafka};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    kafka: KafkaFlags,
    /// A log topic. A quoted glob such as 'logs-*' takes in topics as they are made
    #[arg(long = "topic", env = "FLAKEWATCH_TOPIC", value_name = "NAME|GLOB", num_args = 1.., value_delimiter = ',')]
    topics: Vec<String>,
    /// The consumer group. Internal topics are named after it [default: flakewatch]
    #[arg(long, env = "FLAKEWATCH_GROUP", value_name = "NAME")]
    group: Option<String>,
    /// Where a new group begins: oldest, now, or a duration ago such as 2h [default: oldest]
    #[arg(long, env = "FLAKEWATCH_START_FROM", value_name = "WHEN")]
    start_from: Option<StartFrom>,
    /// Follow these files in place of Kafka topics, as a sidecar; `-` is standard input
    #[arg(long, env = "FLAKEWATCH_FOLLOW", value_name = "GLOB", num_args = 1.., value_delimiter = ',')]
    follow: Vec<String>,
    /// How --follow prints alerts [default: json]
    #[arg(long, value_enum)]
    format: Option<AlertFormat>,
    /// Where the sidecar keeps its checkpoint
    #[arg(long, env = "FLAKEWATCH_STATE_DIR", value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Where /metrics, /healthz and /readyz are served [default: 127.0.0.1:9797]
    #[arg(long, env = "FLAKEWATCH_LISTEN", value_name = "HOST:PORT")]
    listen: Option<String>,
    /// An Alertmanager to send alerts to. Name every instance
    #[arg(
        long = "alertmanager",
        env = "FLAKEWATCH_ALERTMANAGER",
        value_name = "URL",
        value_delimiter = ',',
        hide_env_values = true
    )]
    alertmanagers: Vec<String>,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    labels: LabelFlags,
}

pub fn execute(args: Args, mut config: Config) -> Result<ExitCode> {
    let format = args.format;
    args.apply(&mut config)?;
    let (has_topics, has_files) = (!config.kafka.topics.is_empty(), !config.follow.is_empty());
    ensure!(has_topics || has_files, "there is nothing to read; give --brokers HOSTS --topic NAME, or --follow GLOB");
    ensure!(!(has_topics && has_files), "one process reads either topics or files; give --topic or --follow, not both");
    ensure!(has_files || config.kafka.brokers.is_some(), "no Kafka brokers are set; give --brokers HOST:PORT");
    ensure!(has_files || format.is_none(), "--format is for --follow; `flakewatch tail` prints the alerts on Kafka");
    let format = format.unwrap_or(AlertFormat::Json);
    let service = Service::start(&config)?;
    let result = if has_files { follow::run(&config, format, &service) } else { kafka::run(&config, &service) };
    service.shut_down();
    result.map(|()| ExitCode::SUCCESS)
}

impl Args {
    fn apply(self, config: &mut Config) -> Result<()> {
        self.kafka.apply(config)?;
        self.rules.apply(config);
        self.labels.apply(config);
        let (topics, follow) = (distinct(self.topics), distinct(self.follow));
        // Either flag replaces the file's choice of input.
        if !topics.is_empty() || !follow.is_empty() {
            (config.kafka.topics, config.follow) = (topics, follow);
        }
        config.kafka.topics = distinct(std::mem::take(&mut config.kafka.topics));
        let alertmanagers = distinct(self.alertmanagers);
        if !alertmanagers.is_empty() {
            config.alertmanager.urls = alertmanagers;
        }
        if let Some(group) = self.group {
            config.kafka.group = group;
        }
        if let Some(listen) = self.listen {
            config.listen = listen;
        }
        config.kafka.start_from = self.start_from.unwrap_or(config.kafka.start_from);
        config.state_dir = self.state_dir.or(config.state_dir.take());
        Ok(())
    }
}

/// Without repeats, and without the empty value of a variable that is set to nothing.
fn distinct(mut values: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| !value.is_empty() && seen.insert(value.clone()));
    values
}
