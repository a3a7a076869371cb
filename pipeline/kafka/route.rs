//! What each stage reads and writes, and so which rights it needs.

use rdkafka::error::RDKafkaErrorCode;

use super::pipeline::Pipeline;
use super::trouble;

pub struct Route {
    pub group: String,
    /// Of the transactional ids.
    pub id_prefix: String,
    /// Names and globs.
    inputs: Vec<String>,
    outputs: Vec<String>,
    pub bookmark_partition: i32,
    pub queue_bytes: usize,
    /// From each broker.
    pub fetch_bytes: usize,
}

impl Route {
    pub fn detect(Pipeline { config, topics, budget, .. }: &Pipeline, brokers: usize) -> Route {
        Route {
            group: config.kafka.group.clone(),
            id_prefix: format!("{}.", config.kafka.group),
            inputs: config.kafka.topics.clone(),
            outputs: [&topics.matches, &topics.bookmarks].map(|topic| topic.name.clone()).into(),
            bookmark_partition: 0,
            queue_bytes: budget.log_queue,
            fetch_bytes: budget.fetches / brokers,
        }
    }

    pub fn correlate(Pipeline { config, topics, budget, .. }: &Pipeline, brokers: usize) -> Route {
        Route {
            group: format!("{}.correlate", config.kafka.group),
            id_prefix: format!("{}.", config.kafka.group),
            inputs: vec![topics.matches.name.clone()],
            outputs: [&topics.alerts, &topics.runs, &topics.state, &topics.bookmarks]
                .map(|topic| topic.name.clone())
                .into(),
            bookmark_partition: 1,
            queue_bytes: budget.matches_queue,
            fetch_bytes: budget.fetches / brokers,
        }
    }

    pub fn describe(&self, error: &anyhow::Error, is_reading: bool) -> String {
        self.missing_right(error, is_reading).unwrap_or_else(|| format!("{error:#}"))
    }

    pub fn missing_right(&self, error: &anyhow::Error, is_reading: bool) -> Option<String> {
        let Route { group, id_prefix, inputs, outputs, .. } = self;
        let right = match trouble::code_of(error)? {
            RDKafkaErrorCode::GroupAuthorizationFailed => format!("Read on group {group}"),
            RDKafkaErrorCode::TopicAuthorizationFailed if is_reading => {
                format!("Read on topic {}", inputs.join(" or "))
            }
            RDKafkaErrorCode::TopicAuthorizationFailed => format!("Write on topic {}", outputs.join(" or ")),
            RDKafkaErrorCode::TransactionalIdAuthorizationFailed => {
                format!("Write on transactional ids with the prefix `{id_prefix}`")
            }
            _ => return None,
        };
        Some(format!("this Kafka user lacks {right}"))
    }
}
