# Values for Vector's Helm chart (vector/vector). Set the cluster's name, the brokers and the topic.
role: Agent
service: {enabled: false}
serviceHeadless: {enabled: false}

customConfig:
  data_dir: /vector-data-dir
  sources:
    pods:
      type: kubernetes_logs
      # At the default of 60 s, a short test's pod can be gone before its file is found.
      glob_minimum_cooldown_ms: 5000
      # A longer line would not fit in a Kafka record.
      max_line_bytes: 524288
      max_merged_line_bytes: 524288
      # The first two are Vector's defaults. flakewatch's own output quotes the failures that it found.
      exclude_paths_glob_patterns: ["**/*.gz", "**/*.tmp", "/var/log/pods/*/flakewatch/*"]
  transforms:
    named:
      type: remap
      inputs: [pods]
      source: .cluster = "my-cluster"
  sinks:
    kafka:
      type: kafka
      inputs: [named]
      bootstrap_servers: kafka.kafka.svc:9092
      topic: logs
      # A file is one container's, so its lines share a partition.
      key_field: file
      encoding: {codec: json}
      compression: lz4
      # By default librdkafka drops a record after 5 minutes.
      message_timeout_ms: 0
      librdkafka_options: {enable.idempotence: "true"}
