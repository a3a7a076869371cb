# Values for the OpenTelemetry Collector's Helm chart (open-telemetry/opentelemetry-collector).
# Set the cluster's name, the brokers and the topic.
mode: daemonset
image: {repository: otel/opentelemetry-collector-contrib, tag: 0.166.0}
resources: {limits: {memory: 512Mi}}
# The kubelet's logs are root's.
securityContext: {runAsUser: 0, runAsGroup: 0}
extraEnvs:
  - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
extraVolumes:
  - {name: logs, hostPath: {path: /var/log/pods}}
  - {name: state, hostPath: {path: /var/lib/otelcol-flakewatch, type: DirectoryOrCreate}}
extraVolumeMounts:
  - {name: logs, mountPath: /var/log/pods, readOnly: true}
  - {name: state, mountPath: /var/lib/otelcol}
clusterRole:
  create: true
  rules:
    - {apiGroups: [""], resources: [pods, namespaces], verbs: [get, list, watch]}
ports:
  otlp: {enabled: false}
  otlp-http: {enabled: false}
  jaeger-compact: {enabled: false}
  jaeger-thrift: {enabled: false}
  jaeger-grpc: {enabled: false}
  zipkin: {enabled: false}

# The whole configuration. The chart's presets would cut lines at 100 kB, and add every pod label to the key.
alternateConfig:
  extensions:
    health_check: {endpoint: "${env:MY_POD_IP}:13133"}
    file_storage: {directory: /var/lib/otelcol}
  receivers:
    file_log:
      include: [/var/log/pods/*/*/*.log]
      # flakewatch's own output quotes the failures that it found.
      exclude: [/var/log/pods/*/flakewatch/*.log, /var/log/pods/*/opentelemetry-collector/*.log]
      include_file_name: false
      include_file_path: true
      start_at: beginning
      storage: file_storage
      retry_on_failure: {enabled: true, max_elapsed_time: 0s}
      operators:
        # A longer line is sent as several, so that each fits in a Kafka record.
        - {type: container, max_log_size: 500000}
  processors:
    memory_limiter: {check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 25}
    k8s_attributes:
      filter: {node_from_env_var: NODE_NAME}
      wait_for_metadata: true
      pod_association:
        - sources: [{from: resource_attribute, name: k8s.pod.uid}]
      # The key is a hash of all of these, and one that changed would move its container to another partition.
      # So only those are taken that name the CI job and run, which a pod has from its start.
      extract:
        metadata: [k8s.node.name, container.image.name, container.image.tags]
        labels: &ci-names
          - {from: pod, tag_name: $$0, key_regex: 'prow\.k8s\.io/.*'}
          - {from: pod, tag_name: $$0, key_regex: 'tekton\.dev/(pipeline|task)(Run)?'}
          - {from: pod, tag_name: $$0, key_regex: 'pipelinesascode\.tekton\.dev/(pull-request|sha|log-url)'}
          - {from: pod, tag_name: $$0, key_regex: 'workflows\.argoproj\.io/(workflow|workflow-template|cron-workflow)'}
          - {from: pod, tag_name: $$0, key_regex: '(job|project)\.runner\.gitlab\.com/.*'}
          - {from: pod, tag_name: $$0, key_regex: 'jenkins|jenkins/label(-digest)?|runUrl|buildUrl'}
          - {from: pod, tag_name: $$0, key_regex: 'actions\.github\.com/scale-set-name|actions-(ephemeral-)?runner'}
          - {from: pod, tag_name: $$0, key_regex: '(batch\.kubernetes\.io/)?job-name'}
        annotations: *ci-names
    resource/cluster:
      attributes:
        - {key: k8s.cluster.name, value: my-cluster, action: upsert}
  exporters:
    kafka:
      brokers: ["kafka.kafka.svc:9092"]
      logs: {topic: logs, encoding: otlp_proto}
      # The resource is one container, so its lines share a partition.
      partition_logs_by_resource_attributes: true
      producer: {compression: lz4, required_acks: -1}
      retry_on_failure: {max_elapsed_time: 0s}
      # Add no `batch` processor: it drops what a full queue refuses, and cannot keep a record under 1 MB.
      sending_queue:
        # Several senders would reorder the lines.
        num_consumers: 1
        block_on_overflow: true
        storage: file_storage
        batch: {sizer: bytes, min_size: 1, max_size: 900000, flush_timeout: 200ms}
  service:
    extensions: [health_check, file_storage]
    pipelines:
      logs:
        receivers: [file_log]
        processors: [memory_limiter, k8s_attributes, resource/cluster]
        exporters: [kafka]
