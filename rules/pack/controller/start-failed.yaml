id: controller.start-failed
severity: error
summary: 'The manager of {source.workload|a controller} could not start, or stopped: {message}'
advice: >-
  The manager exits on this error, so none of its controllers or webhooks run. The usual causes are a webhook
  certificate that is not mounted, a missing CRD, missing RBAC rules and a port that is taken.
yields: true
exits: true
group_by: [source.namespace, source.workload, source.container, masked.message]
match:
  # The words of Kubebuilder's and the Operator SDK's scaffolds, after which they exit.
  - level: [error, fatal]
    regex: '(?i)(?:problem running|(?:unable|failed) to (?:start|run|create)) manager\b|manager exited non-zero'
  - level: [error, fatal]
    regex: '(?i)(?:unable|failed) to (?:create (?:controller|webhook)|set up (?:health|ready) check)(?:"|\t| +\w+=| +\{)'
  # Kubernetes' own programs.
  - level: error
    pattern: '"command failed" err='
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, webhook.call-failed]
examples:
  match:
    - log: '{"level":"error","logger":"setup","msg":"problem running manager","error":"open tls.crt: no such file or directory"}'
      fields: {message: 'problem running manager: open tls.crt: no such file or directory'}
    - log: 'E0301 10:00:00.000000       1 main.go:90] "unable to create controller" err="no scheme" controller="Cart"'
    - log: 'E0301 10:00:00.000000       1 run.go:72] "command failed" err="no key file"'
  no_match:
    - '{"level":"error","logger":"setup","msg":"problem running manager","error":"leader election lost"}'
    - '{"level":"info","logger":"setup","msg":"starting manager"}'
    - 'E0301 10:00:00.000000       1 history.go:90] failed to create controller revision for cart'
