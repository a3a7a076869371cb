//! Writes to a log topic, in order and once, also across a broker's restart.

use std::sync::Mutex;
use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::DeliveryResult;
use rdkafka::producer::{BaseRecord, Producer, ProducerContext, ThreadedProducer};

use super::broker::{Broker, REQUEST_TIMEOUT};
use super::{PATIENCE, wait_until};

pub type Record<'a> = BaseRecord<'a, [u8], [u8]>;

pub struct Sender {
    producer: ThreadedProducer<FirstFailure>,
    topic: String,
}

impl Sender {
    pub fn new(broker: &Broker, topic: &str, codec: &str) -> Sender {
        let mut config = broker.client_config();
        config.set("enable.idempotence", "true").set("compression.type", codec).set("linger.ms", "20");
        // With more, a change of leader can make librdkafka start a new epoch and send again what had been stored.
        config.set("max.in.flight", "1");
        Sender { producer: config.create_with_context(FirstFailure::default()).unwrap(), topic: topic.into() }
    }

    /// A record with no key and no value yet.
    pub fn record(&self, partition: i32) -> Record<'_> {
        BaseRecord::to(&self.topic).partition(partition)
    }

    pub fn send_record(&self, mut record: Record<'_>) {
        while let Err((error, refused)) = self.producer.send(record) {
            assert_eq!(error, KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull));
            std::thread::sleep(Duration::from_millis(10));
            record = refused;
        }
    }

    pub fn send(&self, partition: i32, value: impl AsRef<[u8]>) {
        self.send_record(self.record(partition).payload(value.as_ref()));
    }

    pub fn send_all(&self, partition: i32, values: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        values.into_iter().for_each(|value| self.send(partition, value));
        self.flush();
    }

    pub fn flush(&self) {
        self.producer.flush(PATIENCE).unwrap();
        assert_eq!(*self.producer.context().0.lock().unwrap(), None, "the broker refused a log record");
    }

    pub fn wait_for_partitions(&self, count: i32) {
        wait_until("the producer sees the new partitions", || {
            let metadata = self.producer.client().fetch_metadata(Some(&self.topic), REQUEST_TIMEOUT);
            metadata.is_ok_and(|metadata| metadata.topics()[0].partitions().len() == count as usize)
        });
    }
}

#[derive(Default)]
struct FirstFailure(Mutex<Option<KafkaError>>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, _: ()) {
        if let Err((error, _)) = result {
            self.0.lock().unwrap().get_or_insert_with(|| error.clone());
        }
    }
}
