{{- define "flakewatch.brokers" -}}
{{- required "set kafka.brokers to HOST:PORT" (join "," .Values.kafka.brokers) -}}
{{- end }}

{{/* The `kafka` section. Secrets are named by their files, so the ConfigMap holds none. */}}
{{- define "flakewatch.kafkaConfig" -}}
{{- $kafka := .Values.kafka }}
{{- if not $kafka.topics }}{{ fail "set kafka.topics to the log topics, such as {logs}" }}{{ end }}
{{- if and (not $kafka.tls.enabled) (or $kafka.tls.caSecret $kafka.tls.clientSecret) }}
  {{- fail "kafka.tls names a Secret, so set kafka.tls.enabled too" }}
{{- end }}
{{- if ne (empty $kafka.sasl.mechanism) (empty $kafka.sasl.secret) }}
  {{- fail "set kafka.sasl.mechanism and kafka.sasl.secret together" }}
{{- end }}

{{- $properties := dict }}
{{- if $kafka.sasl.mechanism }}
  {{- $_ := set $properties "security.protocol" (ternary "SASL_SSL" "SASL_PLAINTEXT" $kafka.tls.enabled) }}
  {{- $_ = set $properties "sasl.mechanism" $kafka.sasl.mechanism }}
{{- else if $kafka.tls.enabled }}
  {{- $_ := set $properties "security.protocol" "SSL" }}
{{- end }}
{{- if $kafka.tls.caSecret }}
  {{- $_ := set $properties "ssl.ca.location" "/etc/flakewatch/kafka-ca/ca.crt" }}
{{- end }}
{{- if $kafka.tls.clientSecret }}
  {{- $_ := set $properties "ssl.certificate.location" "/etc/flakewatch/kafka-client/tls.crt" }}
  {{- $_ = set $properties "ssl.key.location" "/etc/flakewatch/kafka-client/tls.key" }}
{{- end }}
{{- range $key, $value := $kafka.properties }}
  {{- /* toString would write a million as 1e+06. */}}
  {{- $_ := set $properties $key (ternary $value (toJson $value) (kindIs "string" $value)) }}
{{- end -}}

brokers: {{ include "flakewatch.brokers" . | quote }}
topics: {{ toJson $kafka.topics }}
group: {{ quote $kafka.group }}
alerts_topic: {{ quote $kafka.alertsTopic }}
start_from: {{ quote $kafka.startFrom }}
properties: {{ toJson $properties }}
{{- if eq $kafka.sasl.mechanism "OAUTHBEARER" }}
oauth_token_file: /etc/flakewatch/kafka-sasl/token
{{- else if $kafka.sasl.mechanism }}
property_files:
  sasl.username: /etc/flakewatch/kafka-sasl/username
  sasl.password: /etc/flakewatch/kafka-sasl/password
{{- end }}
{{- end }}

{{/* The configuration file: what the values imply, under whatever `config` says. */}}
{{- define "flakewatch.config" -}}
{{- /* The folder is there even when empty, so that a first rule needs no restart. */}}
{{- $paths := list "/etc/flakewatch/rules" }}
{{- if .Values.rules.existingConfigMap }}{{ $paths = append $paths "/etc/flakewatch/existing-rules" }}{{ end }}
{{- $implied := dict
  "kafka" (include "flakewatch.kafkaConfig" . | fromYaml)
  "alertmanager" (deepCopy .Values.alertmanager)
  "rules" (dict "paths" $paths) }}
{{- mergeOverwrite $implied (deepCopy .Values.config) | toYaml }}
{{- end }}

{{/* Changes when the configuration does, except in the parts that a running flakewatch reloads. */}}
{{- define "flakewatch.restartChecksum" -}}
{{- omit (include "flakewatch.config" . | fromYaml) "rules" "mutes" "known_issues" "log_urls" | toJson | sha256sum -}}
{{- end }}

{{/* Volumes by name. Each is mounted at /etc/flakewatch/NAME. */}}
{{- define "flakewatch.volumes" -}}
config: {configMap: {name: {{ include "flakewatch.name" . }}}}
rules: {configMap: {name: {{ include "flakewatch.name" . }}-rules}}
{{- with .Values.rules.existingConfigMap }}
existing-rules: {configMap: {name: {{ quote . }}}}
{{- end }}
{{- with .Values.kafka.tls.caSecret }}
kafka-ca: {secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
{{- end }}
{{- with .Values.kafka.tls.clientSecret }}
kafka-client: {secret: {secretName: {{ quote . }}}}
{{- end }}
{{- with .Values.kafka.sasl.secret }}
kafka-sasl: {secret: {secretName: {{ quote . }}}}
{{- end }}
{{- end }}
