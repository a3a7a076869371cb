id: pod.config-error
severity: warning
summary: "A container of {pod|a pod} cannot be created from its configuration"
advice: >-
  The pod refers to a Secret, ConfigMap or key that does not exist, or `runAsNonRoot` does not fit the image's user. The
  pod's events say which.
match:
  - "with CreateContainerConfigError: "
  - "{pod}{_:space}{_:int}/{_:int}{_:space}{_:|Init:}CreateContainerConfigError"
  - "couldn't find key {key} in {_:Secret|ConfigMap} "
  - "container has runAsNonRoot and image"
group_by: [namespace, pod]
explains:
  - rules:
      - job.backoff-limit
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
      - helm.stuck-pending
    on: [pod, namespace]
    within: 15m
examples:
  match:
    - log: 'E0301 10:00:00.000000 1 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"lark\" with CreateContainerConfigError: \"secret \\\"song\\\" not found\"" pod="aviary/lark-0"'
      fields: {namespace: aviary, pod: lark-0}
    - log: 'lark-0   0/1   CreateContainerConfigError   0   2m'
      fields: {pod: lark-0}
    - log: 'Error: couldn''t find key verse in ConfigMap aviary/song'
      fields: {key: verse}
    - log: 'Error: container has runAsNonRoot and image will run as root'
  no_match:
    - '--- PASS: TestWaiting/CreateContainerConfigError (0.00s)'
