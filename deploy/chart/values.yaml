# image.repository, kafka.brokers and kafka.topics are required.

image:
  # No image is published: build deploy/Dockerfile and push it to a registry of yours.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

kafka:
  # HOST:PORT joined by commas, or a list.
  brokers: ""
  # Names, or globs such as logs-*. config.kafka.topic_labels can give each its cluster.
  topics: []
  # A second release on the same Kafka needs its own group and its own alerts topic.
  group: flakewatch
  alertsTopic: flakewatch.alerts
  # Where a new group begins: oldest, now, or a duration ago such as 2h.
  startFrom: oldest
  # librdkafka settings. They beat those that `tls` and `sasl` imply.
  properties: {}
  tls:
    enabled: false
    # A Secret with ca.crt. Without one, the image's CA roots are trusted.
    caSecret: ""
    # A Secret with tls.crt and tls.key, for brokers that ask for a client certificate.
    clientSecret: ""
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    # A Secret with username and password; for OAUTHBEARER, with token.
    secret: ""

alertmanager:
  # Every instance, each by its own name: not a Service that picks one.
  urls: []

# The rest of the configuration file (docs/configuration.md): labels, mutes, known_issues, memory_mib and so on.
config: {}

# Rules beside the built-in pack. Changes are picked up without a restart.
rules:
  # File name to YAML text: --set-file 'rules.files.widgets\.yaml=widgets.yaml'
  files: {}
  # A ConfigMap of rule files that you manage yourself.
  existingConfigMap: ""

replicas: 2
# Keep the memory limit at twice config.memory_mib, which is 128 by default.
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 256Mi}
podDisruptionBudget:
  enabled: true

# The page of failures and trends. It shows log text and has no login.
ui:
  enabled: false
  # false: it listens on the pod's loopback, for `kubectl port-forward`. true: it gets a Service.
  expose: false
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 256Mi}

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

networkPolicy:
  enabled: false
  # Peers that may reach the metrics, and the page. An empty list admits nobody.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  uiFrom: []
  # Egress rules for Kafka and Alertmanager; DNS is added. An empty list leaves egress open.
  egress: []

# Scales on consumer lag, in place of `replicas`. Needs KEDA.
keda:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  # Records of lag for each replica.
  lagThreshold: 500000

# For every pod.
listenHost: 0.0.0.0
env: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
# The image names its user, so no id is fixed here and OpenShift may pick one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
