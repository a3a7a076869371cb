# Values for Fluent Bit's Helm chart (fluent/fluent-bit). Set the three variables.
env:
  - {name: KAFKA_BROKERS, value: "kafka.kafka.svc:9092"}
  - {name: KAFKA_TOPIC, value: logs}
  - {name: CLUSTER, value: my-cluster}

config:
  # flakewatch's own output quotes the failures that it found, so it is left out.
  # New files are looked for every 5 s: at the default of 60 s, a short test's pod can be gone first.
  inputs: |
    [INPUT]
        Name              tail
        Tag               kube.*
        Path              /var/log/containers/*.log
        Exclude_Path      /var/log/containers/*_*_flakewatch-*.log
        Path_Key          file
        multiline.parser  cri, docker
        DB                /var/log/fluent-bit-kafka.db
        Read_from_Head    On
        Refresh_Interval  5
        Buffer_Max_Size   1M
        Skip_Long_Lines   On
        Mem_Buf_Limit     32M

  # Labels and annotations name the CI job and run. Lines stay as the program wrote them.
  filters: |
    [FILTER]
        Name         kubernetes
        Match        kube.*
        Merge_Log    Off
        Buffer_Size  1M

    [FILTER]
        Name   modify
        Match  kube.*
        Set    cluster ${CLUSTER}

  # The key must be a top-level field. A file is one container's, so its lines share a partition.
  # By default librdkafka drops a record after 5 minutes, whatever Retry_Limit says. It also refuses one over 1 MB,
  # which costs the rest of its chunk too. Left to the broker, such a line costs only itself.
  outputs: |
    [OUTPUT]
        Name                        kafka
        Match                       kube.*
        Brokers                     ${KAFKA_BROKERS}
        Topics                      ${KAFKA_TOPIC}
        Message_Key_Field           file
        Queue_Full_Retries          0
        Retry_Limit                 no_limits
        rdkafka.enable.idempotence  true
        rdkafka.compression.codec   lz4
        rdkafka.message.timeout.ms  0
        rdkafka.message.max.bytes   100000000
