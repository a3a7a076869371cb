//! A topic's id, which tells it from an earlier topic of the same name. rdkafka has no call for it.
#![expect(unsafe_code)]

use std::ffi::CString;
use std::ptr::NonNull;

use anyhow::{Context, Result, anyhow};

use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{IsError, RDKafkaErrorCode};

use super::cluster::REQUEST_TIMEOUT;
use super::trouble::{self, Failure};

/// Brokers before Kafka 2.8 give 0 for every topic.
pub fn of<C: ConsumerContext>(consumer: &BaseConsumer<C>, topic: &str) -> Result<u128> {
    let metadata = consumer.fetch_metadata(Some(topic), REQUEST_TIMEOUT).map_err(Failure::from)?;
    // librdkafka would ask the controller, which the demo's broker does not name.
    let leaders = metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|partition| partition.leader());
    let broker = leaders.chain(metadata.brokers().iter().map(|broker| broker.id())).find(|&id| id >= 0);
    let (broker, name) = (broker.context("the cluster lists no broker")?, CString::new(topic)?);
    let (client, mut reason) = (consumer.client().native_ptr(), [0; 256]);
    // SAFETY: the client is alive, the name ends in NUL, and the length given is that of `reason`. The request copies
    // the options and the collection and holds its own reference to the queue, so all may go while it runs. The queue
    // gets only that request's result.
    let id = unsafe {
        let options = c::rd_kafka_AdminOptions_new(client, c::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
        c::rd_kafka_AdminOptions_set_broker(options, broker, reason.as_mut_ptr(), reason.len());
        let topics = c::rd_kafka_TopicCollection_of_topic_names([name.as_ptr()].as_mut_ptr(), 1);
        let queue = c::rd_kafka_queue_new(client);
        c::rd_kafka_DescribeTopics(client, topics, options, queue);
        c::rd_kafka_TopicCollection_destroy(topics);
        c::rd_kafka_AdminOptions_destroy(options);
        let event = NonNull::new(c::rd_kafka_queue_poll(queue, REQUEST_TIMEOUT.as_millis() as i32));
        let id = event.map_or(Err(RDKafkaErrorCode::OperationTimedOut), |event| take_id(event.as_ptr()));
        c::rd_kafka_queue_destroy(queue);
        id
    };
    id.map_err(|code| anyhow!("cannot look up topic {topic}: {}", trouble::words(code)))
}

/// # Safety
/// `event` is the result of a DescribeTopics request, and is not used again.
unsafe fn take_id(event: *mut c::rd_kafka_event_t) -> Result<u128, RDKafkaErrorCode> {
    // SAFETY: all that is read belongs to the event, and the list is read only within its count.
    let read = || unsafe {
        let code = c::rd_kafka_event_error(event);
        if code.is_error() {
            return Err(code.into());
        }
        let mut count = 0;
        let list = c::rd_kafka_DescribeTopics_result_topics(c::rd_kafka_event_DescribeTopics_result(event), &mut count);
        if count == 0 {
            return Err(RDKafkaErrorCode::UnknownTopicOrPartition);
        }
        // A null error has no code.
        let code = c::rd_kafka_error_code(c::rd_kafka_TopicDescription_error(*list));
        if code.is_error() {
            return Err(code.into());
        }
        let id = c::rd_kafka_TopicDescription_topic_id(*list);
        let (high, low) = (c::rd_kafka_Uuid_most_significant_bits(id), c::rd_kafka_Uuid_least_significant_bits(id));
        Ok(u128::from(high as u64) << 64 | u128::from(low as u64))
    };
    let id = read();
    // SAFETY: the caller gave the event up, and nothing read from it is kept.
    unsafe { c::rd_kafka_event_destroy(event) };
    id
}

#[cfg(test)]
mod tests {
    use rdkafka::ClientConfig;

    use rdkafka::mocking::MockCluster;

    use super::*;

    #[test]
    fn each_topic_keeps_an_id_of_its_own() {
        let broker = MockCluster::new(1).unwrap();
        ["one", "two"].iter().for_each(|name| broker.create_topic(name, 1, 1).unwrap());
        let consumer: BaseConsumer =
            ClientConfig::new().set("bootstrap.servers", broker.bootstrap_servers()).create().unwrap();
        let [one, two, again] = ["one", "two", "one"].map(|name| of(&consumer, name).unwrap());
        assert!(one == again && one != two, "{one} {two} {again}");
        let error = format!("{:#}", of(&consumer, "missing").unwrap_err());
        assert!(error.contains("topic missing") && error.contains("Unknown topic"), "{error}");
    }
}
