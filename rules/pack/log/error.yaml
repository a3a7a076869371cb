id: log.error
severity: info
summary: '{source.workload|A program} logged an error: {message}'
advice: >-
  No rule knows this error, and many are routine. It is shown because a test failed near it: see whether it began with
  the failure or had been there all along.
rank: fallback
yields: true
group_by: [source.namespace, source.workload, source.container, masked.message]
expires_after: 15m
match:
  - level: error
explains:
  - rules: [ginkgo.spec-failed, ginkgo.eventually-timeout, ginkgo.timeout, go.test-failed, test.failed]
    within: 1m
examples:
  match:
    - log: 'E0301 10:00:00.000000       1 sync.go:7] "Sync failed" err="no gears" try=3'
      fields: {message: 'Sync failed: no gears'}
    - log: '{"level":"error","msg":"cannot read the catalogue"}'
      fields: {message: cannot read the catalogue}
  no_match:
    - 'W0301 10:00:00.000000       1 sync.go:7] "Sync failed" err="no gears"'
    - 'E0301 10:00:00.000000       1 sync.go:7] "Sync failed" err="etcdserver: request timed out"'
