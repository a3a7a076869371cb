id: process.fatal
severity: error
summary: '{source.workload|A program} exited on a fatal error: {message}'
advice: >-
  The program logged this and exited. If it does so at every start, look at its flags, its configuration and what it
  needs to reach; the lines before say how far it had come.
yields: true
exits: true
group_by: [source.namespace, source.workload, source.container, masked.message]
match:
  - level: fatal
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned, ginkgo.process-died, ginkgo.suite-failed, go.test-exited]
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, webhook.call-failed]
examples:
  match:
    - log: 'F0301 10:00:00.000000       1 main.go:88] no region is set'
      fields: {message: no region is set}
    - log: 'time="2024-03-01T10:00:00Z" level=fatal msg="Cannot start" error="no region is set"'
      fields: {message: 'Cannot start: no region is set'}
  no_match:
    - 'F0301 10:00:00.000000       1 controllermanager.go:294] leaderelection lost'
    - '{"level":"info","msg":"errors of level fatal are reported"}'
