//! Puts Kafka's errors into plain words, and keeps a lasting one from flooding the log.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use crate::service::lock;

const REPEAT_AFTER: Duration = Duration::from_secs(60);

/// Logs at most one warning a minute about `subject`, which must come from a small set.
pub fn warn_rarely(subject: &str, message: impl Display) {
    static WARNED: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());
    let mut warned = lock(&WARNED);
    if warned.get(subject).is_none_or(|at| at.elapsed() >= REPEAT_AFTER) {
        warned.insert(subject.into(), Instant::now());
        tracing::warn!("{message}");
    }
}

/// A failed Kafka call, without the wrappers that rdkafka prints around it.
#[derive(Debug)]
pub struct Failure {
    pub code: Option<RDKafkaErrorCode>,
    text: String,
}

impl Failure {
    pub fn new(code: RDKafkaErrorCode, text: String) -> Failure {
        Failure { code: Some(code), text }
    }

    /// The partition does not hold the offset that was asked for, and is no longer being fetched.
    pub fn is_offset_gone(&self) -> bool {
        matches!(self.code, Some(RDKafkaErrorCode::AutoOffsetReset | RDKafkaErrorCode::LogTruncation))
    }

    /// Appends what the client saw in the background.
    pub fn because(mut self, reason: &str) -> Failure {
        if !self.text.contains(reason.trim_start_matches(": ")) {
            self.text.push_str(reason);
        }
        self
    }
}

impl From<KafkaError> for Failure {
    fn from(error: KafkaError) -> Failure {
        let (code, text) = match (&error, error.rdkafka_error_code()) {
            (KafkaError::Transaction(inner), _) => (Some(inner.code()), inner.string()),
            (KafkaError::AdminOp(code), _) => (Some(*code), words(*code)),
            (_, Some(code)) => (Some(code), words(code)),
            (_, None) => (None, error.to_string()),
        };
        Failure { code, text }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl std::error::Error for Failure {}

pub fn code_of(error: &anyhow::Error) -> Option<RDKafkaErrorCode> {
    error.downcast_ref::<Failure>()?.code
}

/// `Broker: Not enough in-sync replicas`, from `NotEnoughReplicas (Broker: Not enough in-sync replicas)`.
pub fn words(code: RDKafkaErrorCode) -> String {
    let text = code.to_string();
    text.split_once(" (").and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(&text).to_owned()
}
