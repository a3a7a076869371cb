//! Takes a consumer's records in batches, through librdkafka's C interface.
//!
//! rdkafka's `poll` reads the clock three times, takes three locks and allocates for every record, which costs nearly
//! as much as detecting. It also panics on a header whose name is not UTF-8. Only records come this way: rebalances
//! and the client's own errors stay on the consumer's queue, which must still be polled.
#![expect(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use flakewatch_parsers::Labels;
use flakewatch_rules::Record;
use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{IsError, RDKafkaErrorCode};

use super::cluster::Partition;

pub const BATCH_RECORDS: usize = 128;

pub struct Fetcher<C: ConsumerContext> {
    queue: NonNull<c::rd_kafka_queue_t>,
    batch: Vec<Fetched>,
    /// Keeps the client alive for as long as its queue and its records.
    consumer: Arc<BaseConsumer<C>>,
}

/// A record, or an error of its partition.
#[repr(transparent)]
pub struct Fetched(NonNull<c::rd_kafka_message_t>);

impl<C: ConsumerContext> Fetcher<C> {
    pub fn new(consumer: Arc<BaseConsumer<C>>) -> Result<Fetcher<C>> {
        // SAFETY: the client is alive.
        let queue = NonNull::new(unsafe { c::rd_kafka_queue_new(consumer.client().native_ptr()) });
        Ok(Fetcher {
            queue: queue.context("librdkafka gave no queue")?,
            batch: Vec::with_capacity(BATCH_RECORDS),
            consumer,
        })
    }

    /// Sends a partition's records here. Call it before the partition is assigned.
    pub fn divert(&self, partition: &Partition) -> Result<()> {
        let topic = CString::new(partition.topic.as_str())?;
        // SAFETY: the client and our queue are alive. The handle is checked for null, and destroying it leaves the
        // partition's queue, which the client owns, as it is.
        unsafe {
            let handle =
                c::rd_kafka_queue_get_partition(self.consumer.client().native_ptr(), topic.as_ptr(), partition.number);
            let handle = NonNull::new(handle).with_context(|| format!("librdkafka has no queue for {partition}"))?;
            c::rd_kafka_queue_forward(handle.as_ptr(), self.queue.as_ptr());
            c::rd_kafka_queue_destroy(handle.as_ptr());
        }
        Ok(())
    }

    /// What is queued, or else the first record to come in time. The consumer's position moves past all of them.
    pub fn next(&mut self, timeout: Duration) -> &[Fetched] {
        self.take(BATCH_RECORDS, 0);
        if self.batch.is_empty() {
            // Waiting for a full batch would let large records pile up outside the queue's limit.
            self.take(1, timeout.as_millis().try_into().unwrap_or(i32::MAX));
        }
        &self.batch
    }

    fn take(&mut self, most: usize, timeout_ms: i32) {
        self.batch.clear();
        let most = most.min(self.batch.capacity());
        // SAFETY: `Fetched` is laid out as a pointer and there is room for `most`. librdkafka writes as many valid,
        // owned pointers as it returns, or returns -1.
        unsafe {
            let count =
                c::rd_kafka_consume_batch_queue(self.queue.as_ptr(), timeout_ms, self.batch.as_mut_ptr().cast(), most);
            self.batch.set_len(usize::try_from(count).unwrap_or(0));
        }
    }
}

impl<C: ConsumerContext> Drop for Fetcher<C> {
    fn drop(&mut self) {
        self.batch.clear();
        // SAFETY: the queue is ours, and the client outlives this call.
        unsafe { c::rd_kafka_queue_destroy(self.queue.as_ptr()) }
    }
}

impl Fetched {
    fn raw(&self) -> &c::rd_kafka_message_t {
        // SAFETY: the message is valid until `drop`, and its public fields never change.
        unsafe { self.0.as_ref() }
    }

    /// If there is one, the value is its text.
    pub fn error(&self) -> Option<RDKafkaErrorCode> {
        self.raw().err.is_error().then(|| self.raw().err.into())
    }

    /// Equal for the records of one partition, while it stays assigned.
    pub fn partition_id(&self) -> (usize, i32) {
        (self.raw().rkt as usize, self.raw().partition)
    }

    pub fn partition(&self) -> Option<Partition> {
        let topic = NonNull::new(self.raw().rkt)?;
        // SAFETY: the message holds a reference to its topic, whose name ends in NUL.
        let name = unsafe { CStr::from_ptr(c::rd_kafka_topic_name(topic.as_ptr())) };
        Some(Partition { topic: name.to_string_lossy().into_owned(), number: self.raw().partition })
    }

    pub fn offset(&self) -> i64 {
        self.raw().offset
    }

    pub fn key(&self) -> Option<&[u8]> {
        // SAFETY: the key and its length are the message's.
        unsafe { self.bytes(self.raw().key, self.raw().key_len) }
    }

    /// Empty for a null record.
    pub fn value(&self) -> &[u8] {
        // SAFETY: the payload and its length are the message's.
        unsafe { self.bytes(self.raw().payload, self.raw().len) }.unwrap_or_default()
    }

    pub fn timestamp_ms(&self) -> Option<i64> {
        // SAFETY: the message is valid, and the timestamp's type may be left unasked.
        Some(unsafe { c::rd_kafka_message_timestamp(self.0.as_ptr(), ptr::null_mut()) }).filter(|ms| *ms >= 0)
    }

    /// Names and values of the headers that have a value.
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
        let mut list = ptr::null_mut();
        // SAFETY: the message is valid, and it owns the list that is written on success.
        let has_headers = !unsafe { c::rd_kafka_message_headers(self.0.as_ptr(), &mut list) }.is_error();
        let header = move |index| {
            let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
            // SAFETY: the list, its NUL-terminated names and its values belong to the message. An index past the end
            // is an error, and nothing is read then.
            unsafe {
                let is_found = has_headers
                    && !c::rd_kafka_header_get_all(list, index, &mut name, &mut value, &mut size).is_error();
                is_found.then(|| (CStr::from_ptr(name).to_bytes(), self.bytes(value, size)))
            }
        };
        (0..).map_while(header).filter_map(|(name, value)| Some((name, value?)))
    }

    /// Lends it to `take` as a log record.
    #[inline]
    pub fn as_record(&self, take: impl FnOnce(&Record<'_>)) {
        let texts = || self.headers().filter_map(|(name, value)| Some((name, str::from_utf8(value).ok()?)));
        take(&Record {
            value: self.value(),
            key: self.key(),
            offset: self.offset() as u64,
            timestamp_ms: self.timestamp_ms(),
            headers: &|| Labels::from_pairs(texts()),
        })
    }

    /// # Safety
    /// `start` is null, or begins `length` bytes that this message owns.
    unsafe fn bytes(&self, start: *const c_void, length: usize) -> Option<&[u8]> {
        // SAFETY: the caller vouches for the bytes, and the slice borrows the message.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        // SAFETY: the message is ours, and only a `Fetcher` holds one, so the client is alive.
        unsafe { c::rd_kafka_message_destroy(self.0.as_ptr()) }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use rdkafka::message::{Header, OwnedHeaders};
    use rdkafka::mocking::MockCluster;
    use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
    use rdkafka::{ClientConfig, Offset};

    use super::super::cluster;
    use super::*;

    const DEADLINE: Duration = Duration::from_secs(120);

    #[test]
    fn random_records_come_back_unchanged_and_in_order() {
        let broker = MockCluster::new(1).unwrap();
        broker.create_topic("logs", 1, 1).unwrap();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", broker.bootstrap_servers()).set("enable.idempotence", "true");
        let producer: BaseProducer = config.create().unwrap();
        let mut random = fastrand::Rng::with_seed(7);
        let mut bytes =
            || (random.u8(..5) > 0).then(|| (0..random.usize(..4).pow(4)).map(|_| random.u8(..)).collect::<Vec<u8>>());
        let sent: Vec<_> = (0..1000).map(|_| (bytes(), bytes(), [bytes(), bytes()])).collect();
        for (index, (key, value, headers)) in sent.iter().enumerate() {
            let headers = headers.iter().take(index % 3).map(|value| Header { key: "name", value: value.as_deref() });
            let mut record = BaseRecord::to("logs")
                .timestamp(index as i64 + 1)
                .headers(headers.fold(OwnedHeaders::new(), OwnedHeaders::insert));
            (record.key, record.payload) = (key.as_deref(), value.as_deref());
            producer.send(record).unwrap();
        }
        producer.flush(DEADLINE).unwrap();

        let consumer: Arc<BaseConsumer> =
            Arc::new(config.set("group.id", "g").set("enable.auto.commit", "false").create().unwrap());
        let (mut fetcher, partition) =
            (Fetcher::new(consumer.clone()).unwrap(), Partition { topic: "logs".into(), number: 0 });
        fetcher.divert(&partition).unwrap();
        consumer.assign(&cluster::list([(&partition, Offset::Offset(0))]).unwrap()).unwrap();
        let (mut index, started) = (0, Instant::now());
        while index < sent.len() {
            assert!(started.elapsed() < DEADLINE, "only {index} records came");
            for record in fetcher.next(Duration::from_millis(100)) {
                let (key, value, headers) = &sent[index];
                assert_eq!((record.error(), record.partition()), (None, Some(partition.clone())));
                assert_eq!((record.offset(), record.timestamp_ms()), (index as i64, Some(index as i64 + 1)));
                assert_eq!((record.key(), record.value()), (key.as_deref(), value.as_deref().unwrap_or_default()));
                assert!(
                    record.headers().eq(headers
                        .iter()
                        .take(index % 3)
                        .flatten()
                        .map(|value| (&b"name"[..], &value[..])))
                );
                index += 1;
            }
        }
        assert_eq!(cluster::positions(&consumer).unwrap(), [(partition, 1000)]);
    }
}
