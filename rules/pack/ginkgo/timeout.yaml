id: ginkgo.timeout
severity: error
summary: 'Ginkgo timed out: {message|the time allowed ran out}'
advice: >-
  A spec, one of its nodes or the whole suite ran out of time. The progress report shows the step and the goroutine
  that were waiting. After a suite timeout the spec that was running may be innocent: look for what made the run slow.
rank: symptom
group_by: [location]
match:
  - block: {kind: [spec-timeout]}
  - 'A {_:node|spec|suite|grace period} timeout occurred'
  - 'Interrupted by Timeout'
  - 'FAIL! - {_:text}Suite Timeout Elapsed'
  - pattern: '{suite} [Suite did not run because the timeout elapsed]'
    fields: {message: 'no time was left for a suite'}
explains:
  - rules: [ginkgo.suite-failed]
    on: [source.stream]
examples:
  match:
    - log: |
        • [TIMEDOUT] [60.002 seconds]
        Cart [It] checks out
        /src/cart/cart_test.go:40

          [TIMEDOUT] A spec timeout occurred
          In [It] at: /src/cart/cart_test.go:40 @ 03/01/25 10:01:00.002
        ------------------------------
      fields: {location: '/src/cart/cart_test.go:40'}
    - log: 'A node timeout occurred'
    - log: 'FAIL! - Interrupted by Timeout -- 3 Passed | 0 Failed | 0 Pending | 9 Skipped'
    - log: 'FAIL! - Suite Timeout Elapsed -- 3 Passed | 0 Failed | 0 Pending | 9 Skipped'
    - log: '  cart ./suites/cart [Suite did not run because the timeout elapsed]'
      fields: {suite: ./suites/cart}
  no_match:
    - '+ ginkgo --timeout=1h --poll-progress-after=5m ./test/e2e'
    - 'Interrupted by User'
