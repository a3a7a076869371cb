//! Plays the log shipper: one record a line, keyed by file, with labels in headers.

use std::time::Duration;

use anyhow::{Result, ensure};
use flakewatch_parsers::Labels;
use flakewatch_rules::Source;
use rdkafka::ClientConfig;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

/// The embedded broker keeps only the last 5 MiB of a partition, so no more than this is sent before it has been read.
const WINDOW_BYTES: usize = 3 << 20;
/// Any line may become an event, and the topic of events has the same limit.
const WINDOW_RECORDS: usize = 10_000;
const RECORD_OVERHEAD_BYTES: usize = 64;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Shipper {
    producer: BaseProducer,
    topic: String,
    /// Each file's name, and the offset of its first line.
    files: Vec<(String, u64)>,
    sent: u64,
    window_bytes: usize,
    window_records: usize,
}

impl Shipper {
    /// `topic` must be empty and have one partition, so that offsets count lines.
    pub fn new(brokers: &str, topic: &str) -> Result<Shipper> {
        let producer = ClientConfig::new()
            .set("bootstrap.servers", brokers)
            .set("enable.idempotence", "true")
            .set("message.max.bytes", WINDOW_BYTES.to_string())
            .create()?;
        Ok(Shipper { producer, topic: topic.into(), files: Vec::new(), sent: 0, window_bytes: 0, window_records: 0 })
    }

    /// Sends whole lines. `wait` is called with the number sent so far, and returns once they have been read.
    pub fn send(
        &mut self,
        file: &str,
        labels: Labels<'_>,
        lines: &[u8],
        wait: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        if self.files.last().is_none_or(|(name, _)| name != file) {
            self.files.push((file.into(), self.sent));
        }
        let headers: Vec<_> = labels.iter().map(|(key, &value)| Header { key, value: Some(value) }).collect();
        let header_bytes: usize =
            headers.iter().map(|header| header.key.len() + header.value.map_or(0, str::len)).sum();
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            let bytes = line.len() + file.len() + header_bytes + RECORD_OVERHEAD_BYTES;
            if self.window_bytes + bytes > WINDOW_BYTES || self.window_records == WINDOW_RECORDS {
                wait(self.flush()?)?;
            }
            let headers = headers.iter().cloned().fold(OwnedHeaders::new(), OwnedHeaders::insert);
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            self.producer
                .send(BaseRecord::to(&self.topic).key(file).payload(line).headers(headers))
                .map_err(|(error, _)| error)?;
            self.sent += 1;
            self.window_bytes += bytes;
            self.window_records += 1;
        }
        Ok(())
    }

    /// Returns the number of lines sent so far.
    pub fn flush(&mut self) -> Result<u64> {
        let started = std::time::Instant::now();
        while self.producer.in_flight_count() > 0 {
            ensure!(started.elapsed() < FLUSH_TIMEOUT, "the embedded broker takes no records");
            self.producer.poll(Duration::from_millis(2));
        }
        (self.window_bytes, self.window_records) = (0, 0);
        Ok(self.sent)
    }

    /// Names the file and line that an offset came from.
    pub fn locate(&self, source: &mut Source) {
        let Some(offset) = source.offset else { return };
        if let Some((name, first)) = self.files.iter().rfind(|(_, first)| *first <= offset) {
            (source.file, source.line) = (Some(name.clone()), Some(offset - first + 1));
        }
    }
}
