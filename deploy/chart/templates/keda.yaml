{{- if .Values.keda.enabled -}}
{{- $kafka := .Values.kafka }}
{{- $secrets := or $kafka.sasl.secret $kafka.tls.caSecret $kafka.tls.clientSecret }}
{{- $mechanisms := dict "" "none" "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" }}
{{- $sasl := get $mechanisms $kafka.sasl.mechanism | required "KEDA cannot log in with a token file: turn keda.enabled off, or use another kafka.sasl.mechanism" }}
{{- if gt (int .Values.keda.minReplicas) (int .Values.keda.maxReplicas) }}{{ fail "keda.minReplicas is above keda.maxReplicas" }}{{ end -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "flakewatch.metadata" (dict "root" .) }}
spec:
  scaleTargetRef:
    name: {{ include "flakewatch.name" . }}
  minReplicaCount: {{ .Values.keda.minReplicas }}
  maxReplicaCount: {{ .Values.keda.maxReplicas }}
  {{- /* Every change of size is a rebalance, so shrink reluctantly. */}}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 900}
  triggers:
    {{- /* KEDA has no globs. With no topic named, it adds up the lag of all that the group reads. */}}
    {{- range ternary (list "") $kafka.topics (contains "*" (join "," $kafka.topics)) }}
    - type: kafka
      metadata:
        bootstrapServers: {{ include "flakewatch.brokers" $ | quote }}
        consumerGroup: {{ quote $kafka.group }}
        {{- with . }}
        topic: {{ quote . }}
        {{- end }}
        lagThreshold: {{ int64 $.Values.keda.lagThreshold | quote }}
        offsetResetPolicy: {{ ternary "earliest" "latest" (eq $kafka.startFrom "oldest") }}
        sasl: {{ $sasl }}
        tls: {{ ternary "enable" "disable" $kafka.tls.enabled }}
      {{- if $secrets }}
      authenticationRef:
        name: {{ include "flakewatch.name" $ }}
      {{- end }}
    {{- end }}
{{- if $secrets }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
{{ include "flakewatch.metadata" (dict "root" .) }}
spec:
  secretTargetRef:
    {{- with $kafka.sasl.secret }}
    - {parameter: username, name: {{ quote . }}, key: username}
    - {parameter: password, name: {{ quote . }}, key: password}
    {{- end }}
    {{- with $kafka.tls.caSecret }}
    - {parameter: ca, name: {{ quote . }}, key: ca.crt}
    {{- end }}
    {{- with $kafka.tls.clientSecret }}
    - {parameter: cert, name: {{ quote . }}, key: tls.crt}
    - {parameter: key, name: {{ quote . }}, key: tls.key}
    {{- end }}
{{- end }}
{{- end }}
