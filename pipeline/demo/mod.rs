//! `flakewatch demo`: the Kafka pipeline itself, on the broker that librdkafka embeds for tests.

mod samples;
mod shipper;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use flakewatch_parsers::Labels;
use flakewatch_rules::{Alert, Id, Report, RunRecord, Status};
use rdkafka::mocking::MockCluster;

use crate::config::{AlertmanagerConfig, Config, KafkaConfig, RuleFlags, StartFrom};
use crate::kafka::{self, AlertReader, Item, Progress, Topics};
use crate::service::{Service, now_ms};
use crate::{report, scan, triage};
use shipper::Shipper;

const LOG_TOPIC: &str = "logs";
const PAGE_ADDRESS: &str = "127.0.0.1:9798";
const ANY_PORT: &str = "127.0.0.1:0";
/// A block that a file leaves open is published after half a second of silence.
const SILENCE: Duration = Duration::from_millis(700);
const MAX_EVENT_LAG: i64 = 2000;
const STEP: Duration = Duration::from_millis(5);

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders or archives to send in place of the bundled logs of five incidents
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keep serving the metrics and the page of failures until interrupted
    #[arg(long)]
    serve: bool,
    /// Where the metrics are served [default: 127.0.0.1:9797]
    #[arg(long, env = "FLAKEWATCH_LISTEN", value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Where the page is served
    #[arg(long, env = "FLAKEWATCH_UI_LISTEN", value_name = "HOST:PORT", default_value = PAGE_ADDRESS)]
    ui_listen: String,
    #[command(flatten)]
    rules: RuleFlags,
}

pub fn execute(args: Args, mut config: Config) -> Result<ExitCode> {
    let Args { paths, serve, listen, ui_listen, rules } = args;
    config.listen = listen.unwrap_or(config.listen);
    rules.apply(&mut config);
    let broker = MockCluster::new(1)?;
    // A configuration lends its rules. Its cluster and its Alertmanagers must not get made-up alerts.
    config.alertmanager = AlertmanagerConfig::default();
    config.kafka = embedded(broker.bootstrap_servers());
    broker.create_topic(LOG_TOPIC, 1, 1)?;
    for topic in Topics::new(&config.kafka).all() {
        broker.create_topic(&topic.name, topic.partitions as i32, 1)?;
    }
    let service = Service::start(&config).or_else(|error| {
        tracing::warn!("{error:#}; taking a free port");
        config.listen = ANY_PORT.into();
        Service::start(&config)
    })?;
    let progress = Arc::new(Progress::default());
    let (pipeline, shown) = thread::scope(|scope| {
        let pipeline = scope.spawn(|| {
            let result = kafka::run_with_progress(&config, &service, progress.clone());
            service.stop();
            result
        });
        let shown = show(&paths, serve.then_some(&ui_listen), &config, &service, &progress);
        service.stop();
        (pipeline.join().unwrap_or_else(|_| Err(anyhow!("the pipeline crashed"))), shown)
    });
    service.shut_down();
    pipeline.and(shown).map(|()| ExitCode::SUCCESS)
}

fn embedded(brokers: String) -> KafkaConfig {
    let properties = [
        // The embedded broker forgets offsets, so a session that ends on a busy machine would count everything twice.
        ("session.timeout.ms", "120000"),
        ("max.poll.interval.ms", "120000"),
        ("transaction.timeout.ms", "120000"),
        // It always waits this long before an empty answer.
        ("fetch.wait.max.ms", "20"),
    ];
    KafkaConfig {
        brokers: Some(brokers),
        topics: vec![LOG_TOPIC.into()],
        properties: properties.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        ..KafkaConfig::default()
    }
}

fn show(
    paths: &[PathBuf],
    page_address: Option<&str>,
    config: &Config,
    service: &Service,
    progress: &Progress,
) -> Result<()> {
    let serve_page = |address| {
        triage::spawn_ui(config, address).or_else(|error| {
            tracing::warn!("{error:#}; taking a free port");
            triage::spawn_ui(config, ANY_PORT)
        })
    };
    let page = page_address.map(serve_page).transpose()?;
    let reader = AlertReader::new(&config.kafka, StartFrom::Oldest, true)?;
    let mut results = Results { reader, service, alerts: BTreeMap::new(), runs: BTreeMap::new() };
    let mut shipper = Shipper::new(config.kafka.brokers.as_deref().unwrap_or_default(), LOG_TOPIC)?;
    let matches = Topics::new(&config.kafka).matches.name;
    let mut wait = |sent: u64| {
        results.gather_until(|_| {
            progress.read_and_lag(LOG_TOPIC).0 >= sent as i64 && progress.read_and_lag(&matches).1 <= MAX_EVENT_LAG
        })
    };
    for sample in samples::SAMPLES.iter().filter(|_| paths.is_empty()) {
        shipper.send(sample.name, sample.labels(), sample.text.as_bytes(), &mut wait)?;
    }
    for path in paths {
        scan::read_lines(path, &mut |name, lines| {
            let labels = Labels::from_path(name).or(Labels { pod: Some(name), ..Labels::default() });
            shipper.send(name, labels, lines, &mut wait)
        })?;
    }
    let sent = shipper.flush()?;
    wait(sent)?;
    results.gather_the_rest(progress)?;

    let mut report = results.into_report();
    report.alerts.iter_mut().for_each(|alert| shipper.locate(&mut alert.source));
    let mut out = anstream::stdout();
    report::write_text(&mut out, &report)?;
    writeln!(out, "\n{sent} log lines went through an embedded Kafka broker and both stages of the pipeline.")?;
    writeln!(out, "Metrics: http://{}/metrics", service.address())?;
    let Some(page) = page else {
        return Ok(writeln!(out, "Add --serve to keep them up, with a page of these failures.")?);
    };
    writeln!(out, "Page:    http://{page}/\nPress Ctrl-C to stop.")?;
    while !service.is_stopping() {
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// The latest revisions on the topics. They are read as they come, before the embedded broker drops them.
struct Results<'a> {
    reader: AlertReader,
    service: &'a Service,
    alerts: BTreeMap<Id, Alert>,
    runs: BTreeMap<Id, RunRecord>,
}

impl Results<'_> {
    fn gather_until(&mut self, is_done: impl Fn(&AlertReader) -> bool) -> Result<()> {
        loop {
            ensure!(!self.service.is_stopping(), "stopped before all logs were analysed");
            match self.reader.next(STEP)? {
                Some(Item::Alert(alert)) => drop(self.alerts.insert(alert.id, *alert)),
                Some(Item::Run(run)) => drop(self.runs.insert(run.id, *run)),
                None if is_done(&self.reader) => return Ok(()),
                None => {}
            }
        }
    }

    fn gather_the_rest(&mut self, progress: &Progress) -> Result<()> {
        let read_at = Instant::now();
        self.gather_until(|_| read_at.elapsed() >= SILENCE)?;
        progress.want_flush(true);
        let now = now_ms();
        self.gather_until(|_| progress.has_published(now))?;
        progress.want_flush(false);
        self.reader.mark_end()?;
        self.gather_until(AlertReader::is_caught_up)
    }

    fn into_report(self) -> Report {
        let mut alerts: Vec<Alert> =
            self.alerts.into_values().filter(|alert| alert.status != Status::Superseded).collect();
        alerts.sort_by_key(|alert| alert.source.offset);
        let runs: Vec<RunRecord> = self.runs.into_values().collect();
        Report { alerts, unseen_failures: runs.iter().map(|run| run.unseen_failures).sum(), runs, ..Report::default() }
    }
}
