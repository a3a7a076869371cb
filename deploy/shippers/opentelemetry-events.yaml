# Values for a release of the OpenTelemetry Collector's Helm chart (open-telemetry/opentelemetry-collector) that ships
# the cluster's Events. It goes beside any log shipper. Set the cluster's name, the brokers and the topic.
mode: deployment
# Each collector sends every Event, so there must never be two.
replicaCount: 1
rollout: {strategy: Recreate}
image: {repository: otel/opentelemetry-collector-contrib, tag: 0.166.0}
resources: {limits: {memory: 256Mi}}
service: {enabled: false}
clusterRole:
  create: true
  rules:
    - {apiGroups: [events.k8s.io], resources: [events], verbs: [list, watch]}

alternateConfig:
  extensions:
    health_check: {endpoint: "${env:MY_POD_IP}:13133"}
  receivers:
    k8s_objects:
      objects:
        # An Event is deleted an hour after it last happened, which is no news.
        - {name: events, group: events.k8s.io, mode: watch, exclude_watch_type: [DELETED]}
  processors:
    # The same name as in the logs, or their alerts cannot be linked.
    resource/cluster:
      attributes:
        - {key: k8s.cluster.name, value: my-cluster, action: upsert}
  exporters:
    kafka:
      brokers: ["kafka.kafka.svc:9092"]
      logs: {topic: logs, encoding: otlp_proto}
      producer: {compression: lz4, required_acks: -1}
      retry_on_failure: {max_elapsed_time: 0s}
      sending_queue:
        num_consumers: 1
        block_on_overflow: true
        queue_size: 10000
        batch: {sizer: bytes, min_size: 1, max_size: 900000, flush_timeout: 200ms}
  service:
    extensions: [health_check]
    pipelines:
      logs:
        receivers: [k8s_objects]
        processors: [resource/cluster]
        exporters: [kafka]
