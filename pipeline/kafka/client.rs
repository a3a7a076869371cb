//! Builds librdkafka clients from three layers: our defaults, the user's settings, and what the guarantees rest on.
//!
//! librdkafka reports every failed connection attempt. Its clients are kept silent here and only remember the last
//! reason, which is added to the error of whichever call then fails.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use rdkafka::ClientContext;
use rdkafka::client::OAuthToken;
use rdkafka::config::{ClientConfig, FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::{BaseConsumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Message};
use rdkafka::producer::ProducerContext;

use super::size_limit::TooLarge;
use super::trouble;
use crate::config::KafkaConfig;
use crate::service::{lock, now_ms};

/// The largest record that flakewatch writes, and that its topics are created to take.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

const RESERVED: &[&str] = &[
    "acks",
    "allow.auto.create.topics",
    "auto.offset.reset",
    "bootstrap.servers",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "group.instance.id",
    "group.protocol",
    "isolation.level",
    "partition.assignment.strategy",
    "partitioner",
    "transactional.id",
];

/// librdkafka's second names. Given both, it would take either.
const ALIASES: &[(&str, &str)] = &[
    ("auto.commit.enable", "enable.auto.commit"),
    ("compression.codec", "compression.type"),
    ("delivery.timeout.ms", "message.timeout.ms"),
    ("fetch.message.max.bytes", "max.partition.fetch.bytes"),
    ("metadata.broker.list", "bootstrap.servers"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("request.required.acks", "acks"),
    ("sasl.mechanisms", "sasl.mechanism"),
];

const COMMON: &[(&str, &str)] = &[
    ("client.id", "flakewatch"),
    ("allow.auto.create.topics", "false"),
    ("reconnect.backoff.max.ms", "2000"),
    ("retry.backoff.ms", "20"),
    ("socket.keepalive.enable", "true"),
    ("socket.nagle.disable", "true"),
    // How soon added partitions are noticed.
    ("topic.metadata.refresh.interval.ms", "10000"),
];

/// The token's own expiry is the broker's business. This only makes librdkafka ask for the file again.
const TOKEN_LIFETIME_MS: i64 = 30_000;
const SMALLEST_FETCH_BYTES: usize = 64 << 10;
const REASON_LIFETIME: Duration = Duration::from_secs(60);

/// The user's way to a cluster. It has no `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Connection {
    pub brokers: String,
    properties: BTreeMap<String, String>,
    secrets: Vec<String>,
    token_file: Option<PathBuf>,
}

/// What one kind of client needs.
#[derive(Default)]
pub struct Settings {
    defaults: Vec<(&'static str, String)>,
    fixed: Vec<(&'static str, String)>,
}

impl Settings {
    /// A consumer that queues about `queue_bytes`, and on top of that the last fetch from each broker.
    pub fn consumer(group: &str, queue_bytes: usize) -> Settings {
        let queue_bytes = queue_bytes.clamp(512 << 10, 512 << 20);
        Settings::default()
            .fix("group.id", group)
            .fix("group.protocol", "classic")
            .fix("enable.auto.commit", false)
            .fix("enable.auto.offset.store", false)
            .fix("isolation.level", "read_committed")
            .fix("auto.offset.reset", "earliest")
            // Consumers take records of any size. This need only stay under fetch.max.bytes.
            .fix("message.max.bytes", SMALLEST_FETCH_BYTES)
            .prefer("fetch.max.bytes", SMALLEST_FETCH_BYTES)
            .prefer("queued.max.messages.kbytes", queue_bytes >> 10)
            // Each queued record costs about 300 bytes beside its text.
            .prefer("queued.min.messages", queue_bytes / 300)
            .prefer("fetch.queue.backoff.ms", 5)
            .prefer("fetch.wait.max.ms", 100)
    }

    /// Counts compressed bytes. A broker sends one batch of records even if that is more.
    pub fn fetching(self, bytes: usize) -> Settings {
        self.prefer("fetch.max.bytes", bytes.clamp(SMALLEST_FETCH_BYTES, 32 << 20))
    }

    pub fn producer(queue_bytes: usize) -> Settings {
        Settings::default()
            .fix("enable.idempotence", true)
            .fix("partitioner", "murmur2_random")
            .prefer("compression.type", "lz4")
            .prefer("linger.ms", 2)
            .prefer("message.max.bytes", MAX_MESSAGE_BYTES)
            .prefer("queue.buffering.max.kbytes", queue_bytes.clamp(MAX_MESSAGE_BYTES, 1 << 30) >> 10)
    }

    pub fn prefer(mut self, key: &'static str, value: impl ToString) -> Settings {
        self.defaults.push((key, value.to_string()));
        self
    }

    pub fn fix(mut self, key: &'static str, value: impl ToString) -> Settings {
        self.fixed.push((key, value.to_string()));
        self
    }
}

impl Connection {
    pub fn new(config: &KafkaConfig) -> Result<Connection> {
        let brokers = config.brokers.clone().context("no Kafka brokers are set; give --brokers HOST:PORT")?;
        ensure!(!brokers.contains('@'), "brokers are HOST:PORT; give credentials as sasl.username and sasl.password");
        let (mut properties, mut secrets) = (BTreeMap::new(), Vec::new());
        for (key, value) in &config.properties {
            if ["password", "secret", "passphrase", "key.pem", ".config"].iter().any(|word| key.contains(word)) {
                secrets.push(value.clone());
            }
            properties.insert(usual_name(key)?, value.clone());
        }
        for (key, path) in &config.property_files {
            let value =
                read_secret(path).with_context(|| format!("cannot read the file of kafka.property_files.{key}"))?;
            secrets.push(value.clone());
            properties.insert(usual_name(key)?, value);
        }
        secrets.retain(|secret| !secret.is_empty());
        let uses_token = properties.get("sasl.mechanism").is_some_and(|name| name == "OAUTHBEARER");
        match &config.oauth_token_file {
            Some(path) if uses_token => drop(read_secret(path).context("cannot read kafka.oauth_token_file")?),
            Some(_) => bail!("kafka.oauth_token_file is set, so the Kafka setting sasl.mechanism must be OAUTHBEARER"),
            None => ensure!(!uses_token, "OAUTHBEARER needs a token; set kafka.oauth_token_file in the configuration"),
        }
        Ok(Connection { brokers, properties, secrets, token_file: config.oauth_token_file.clone() })
    }

    pub fn context(&self) -> Context {
        let (reason, failed_deliveries, too_large) = Default::default();
        Context { connection: self.clone(), reason, failed_deliveries, too_large }
    }

    /// What a producer refuses to send more than.
    pub fn largest_message(&self) -> usize {
        self.properties.get("message.max.bytes").and_then(|text| text.parse().ok()).unwrap_or(MAX_MESSAGE_BYTES)
    }

    pub fn create<C: ClientContext, T: FromClientConfigAndContext<C>>(
        &self,
        settings: &Settings,
        context: C,
    ) -> Result<T> {
        self.client_config(settings).create_with_context(context).map_err(|error| {
            let reason = match error {
                // Its own text would repeat the value.
                KafkaError::ClientConfig(_, reason, ..) | KafkaError::ClientCreation(reason) => reason,
                KafkaError::Nul(_) => "one of them holds a NUL byte".into(),
                other => other.to_string(),
            };
            anyhow!("the Kafka settings are not valid: {}", self.without_secrets(&reason))
        })
    }

    /// A consumer that joins no group.
    pub fn consumer(&self, settings: &Settings) -> Result<BaseConsumer<Context>> {
        let consumer: BaseConsumer<Context> = self.create(settings, self.context())?;
        if self.token_file.is_some() {
            // The token is asked for only inside a poll, and no connection is made without it.
            let _ = consumer.poll(Duration::from_millis(20));
        }
        Ok(consumer)
    }

    pub fn token(&self) -> Result<Option<OAuthToken>> {
        let Some(path) = &self.token_file else { return Ok(None) };
        let (principal_name, lifetime_ms) = ("flakewatch".into(), now_ms() + TOKEN_LIFETIME_MS);
        Ok(Some(OAuthToken {
            token: read_secret(path).context("cannot read kafka.oauth_token_file")?,
            principal_name,
            lifetime_ms,
        }))
    }

    fn client_config(&self, settings: &Settings) -> ClientConfig {
        let owned = |(key, value): &(&str, String)| (key.to_string(), value.clone());
        let mut config: ClientConfig = COMMON.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        config.extend(settings.defaults.iter().map(owned));
        config.extend(self.properties.clone());
        config.extend(settings.fixed.iter().map(owned));
        config.set("bootstrap.servers", &self.brokers);
        config.set_log_level(if self.is_debugging() { RDKafkaLogLevel::Debug } else { RDKafkaLogLevel::Info });
        config
    }

    fn is_debugging(&self) -> bool {
        self.properties.contains_key("debug")
    }

    fn without_secrets(&self, text: &str) -> String {
        let token = self.token().ok().flatten().map(|token| token.token).filter(|token| !token.is_empty());
        self.secrets.iter().chain(&token).fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }
}

fn usual_name(key: &str) -> Result<String> {
    // librdkafka takes a topic's settings with or without this prefix.
    let bare = key.strip_prefix("topic.").filter(|rest| !rest.starts_with("metadata.") && *rest != "blacklist");
    let bare = bare.unwrap_or(key);
    let name = ALIASES.iter().find(|(alias, _)| *alias == bare).map_or(bare, |(_, name)| name);
    match name {
        "bootstrap.servers" => bail!("the Kafka setting {key} cannot be set; use --brokers"),
        "group.id" => bail!("the Kafka setting {key} cannot be set; use --group"),
        "auto.offset.reset" => bail!("the Kafka setting {key} cannot be set; use --start-from"),
        _ if RESERVED.contains(&name) => {
            bail!("the Kafka setting {key} cannot be set: exactly-once delivery rests on it")
        }
        _ => Ok(name.to_owned()),
    }
}

/// Errors leave out the path, which by mistake may be the secret itself.
fn read_secret(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path)?;
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

struct Reason {
    code: Option<RDKafkaErrorCode>,
    text: String,
    at: Instant,
}

/// Receives one client's callbacks.
pub struct Context {
    connection: Connection,
    reason: Mutex<Option<Reason>>,
    failed_deliveries: AtomicU64,
    too_large: Mutex<Option<TooLarge>>,
}

impl Context {
    /// The latest thing that went wrong in the background, to be appended to an error.
    pub fn reason(&self) -> String {
        let reason = lock(&self.reason);
        let recent = reason.as_ref().filter(|reason| reason.at.elapsed() < REASON_LIFETIME);
        recent.map(|reason| format!(": {}", reason.text)).unwrap_or_default()
    }

    pub fn was_refused_entry(&self) -> bool {
        lock(&self.reason).as_ref().is_some_and(|reason| reason.code == Some(RDKafkaErrorCode::Authentication))
    }

    pub fn brokers(&self) -> &str {
        &self.connection.brokers
    }

    pub fn take_failed_deliveries(&self) -> u64 {
        self.failed_deliveries.swap(0, Ordering::Relaxed)
    }

    /// What the first topic to refuse records for their size has refused since the last call.
    pub fn take_too_large(&self) -> Option<TooLarge> {
        lock(&self.too_large).take()
    }

    /// A broker or librdkafka itself has refused a record.
    pub fn note_refusal(&self, code: RDKafkaErrorCode, topic: &str, bytes: usize) {
        if matches!(code, RDKafkaErrorCode::MessageSizeTooLarge | RDKafkaErrorCode::MessageBatchTooLarge) {
            let mut too_large = lock(&self.too_large);
            let first = too_large.get_or_insert_with(|| TooLarge { topic: topic.to_owned(), bytes: 0 });
            first.bytes += if first.topic == topic { bytes } else { 0 };
        }
        self.remember(Some(code), &format!("topic {topic}: {}", trouble::words(code)));
    }

    fn remember(&self, code: Option<RDKafkaErrorCode>, text: &str) {
        // What follows is the connection's state and age, which tell a user nothing.
        let text = text.rsplit_once(" (after ").map_or(text, |(cause, _)| cause);
        *lock(&self.reason) = Some(Reason { code, text: self.connection.without_secrets(text), at: Instant::now() });
    }
}

impl ClientContext for Context {
    const ENABLE_REFRESH_OAUTH_TOKEN: bool = true;

    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        if self.connection.is_debugging() {
            tracing::info!("librdkafka {facility}: {}", self.connection.without_secrets(message));
        }
        // A broker that hangs up, as on a wrong security.protocol, is only logged.
        if facility == "FAIL" && self.reason().is_empty() {
            self.remember(None, message.split_once("]: ").map_or(message, |(_thread, text)| text));
        }
    }

    fn stats_raw(&self, _: &[u8]) {}

    fn error(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code();
        if !matches!(code, Some(RDKafkaErrorCode::AllBrokersDown | RDKafkaErrorCode::PartitionEOF)) {
            self.remember(code, reason);
        }
    }

    fn generate_oauth_token(&self, _: Option<&str>) -> Result<OAuthToken, Box<dyn Error>> {
        let token = self.connection.token().map_err(|error| format!("{error:#}"))?;
        Ok(token.ok_or("kafka.oauth_token_file is not set")?)
    }
}

impl ConsumerContext for Context {}

impl ProducerContext for Context {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, _: ()) {
        let Err((error, message)) = result else { return };
        self.failed_deliveries.fetch_add(1, Ordering::Relaxed);
        match error.rdkafka_error_code() {
            // These follow another failure, which says more.
            Some(RDKafkaErrorCode::PurgeQueue | RDKafkaErrorCode::PurgeInflight) | None => {}
            Some(code) => self.note_refusal(code, message.topic(), message.payload_len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connection(properties: &[(&str, &str)]) -> Result<Connection> {
        let properties = properties.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Connection::new(&KafkaConfig { brokers: Some(String::new()), properties, ..KafkaConfig::default() })
    }

    #[test]
    fn settings_behind_the_guarantees_are_refused_under_every_name() {
        for key in ["isolation.level", "acks", "request.required.acks", "topic.auto.offset.reset", "transactional.id"] {
            let error = connection(&[(key, "1")]).err().expect(key).to_string();
            assert!(error.contains(key) && error.contains("cannot be set"), "{error}");
        }
    }

    #[test]
    fn a_users_setting_replaces_our_default_under_its_other_name() {
        let config = connection(&[("queue.buffering.max.ms", "70")]).unwrap().client_config(&Settings::producer(0));
        assert_eq!((config.get("linger.ms"), config.get("queue.buffering.max.ms")), (Some("70"), None));
    }

    #[test]
    fn a_misspelt_secret_setting_is_named_without_its_value() {
        let connection = connection(&[("sasl.pasword", "hunter2")]).unwrap();
        let error = connection.consumer(&Settings::consumer("g", 0)).err().unwrap().to_string();
        assert!(error.contains("sasl.pasword") && !error.contains("hunter2"), "{error}");
    }

    #[test]
    fn a_secret_in_the_wrong_place_is_not_repeated() {
        let in_brokers = KafkaConfig { brokers: Some("me:hunter2@kafka:9092".into()), ..KafkaConfig::default() };
        let property_files = [("sasl.password".into(), "hunter2".into())].into();
        let as_path = KafkaConfig { brokers: Some(String::new()), property_files, ..KafkaConfig::default() };
        for config in [in_brokers, as_path] {
            let error = format!("{:#}", Connection::new(&config).err().unwrap());
            assert!(error.contains("sasl.password") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_secret_is_removed_from_what_librdkafka_reports() {
        let context = connection(&[("sasl.password", "hunter2")]).unwrap().context();
        context.error(KafkaError::Global(RDKafkaErrorCode::Authentication), "bad hunter2 (after 3ms in state AUTH)");
        assert_eq!(context.reason(), ": bad [secret]");
    }

    #[test]
    fn every_codec_and_mechanism_is_built_in() {
        let features = "gzip,snappy,lz4,zstd,ssl,sasl_plain,sasl_scram,sasl_oauthbearer";
        connection(&[("builtin.features", features)]).unwrap().consumer(&Settings::consumer("g", 0)).unwrap();
    }
}
