id: log.new-error
severity: warning
summary: '{source.workload|A program} logs a new error {others} {change}: {message}'
advice: >-
  The workload keeps logging an error that it had not logged before. If it was just released, compare with the release
  before; otherwise look at what it depends on. `flakewatch rules draft` turns this alert into a rule.
rank: fallback
novel: {of: log.error, after: 1h, count: 5, within: 1h}
group_by: [source.namespace, source.workload, source.container, masked.message]
explains:
  - rules: [ginkgo.spec-failed, ginkgo.eventually-timeout, ginkgo.timeout, go.test-failed, test.failed]
    within: 5m
examples:
  match:
    - log: |
        I0301 10:00:00.000000       1 sync.go:7] started
        E0301 11:10:00.000000       1 sync.go:9] cart 1 has an unknown currency
        E0301 11:11:00.000000       1 sync.go:9] cart 2 has an unknown currency
        E0301 11:12:00.000000       1 sync.go:9] cart 3 has an unknown currency
        E0301 11:13:00.000000       1 sync.go:9] cart 4 has an unknown currency
        E0301 11:14:00.000000       1 sync.go:9] cart 5 has an unknown currency
      fields: {message: cart 1 has an unknown currency}
  no_match:
    - |
      E0301 10:00:00.000000       1 sync.go:9] cart 0 has an unknown currency
      E0301 11:10:00.000000       1 sync.go:9] cart 1 has an unknown currency
      E0301 11:11:00.000000       1 sync.go:9] cart 2 has an unknown currency
      E0301 11:12:00.000000       1 sync.go:9] cart 3 has an unknown currency
      E0301 11:13:00.000000       1 sync.go:9] cart 4 has an unknown currency
      E0301 11:14:00.000000       1 sync.go:9] cart 5 has an unknown currency
