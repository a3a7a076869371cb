id: ginkgo.process-died
severity: error
summary: '{message|A parallel Ginkgo process ended without reporting back}'
advice: >-
  A test process exited or was killed; even if Ginkgo says that it timed out, nothing was slow. Look in the process's
  last output for a panic, os.Exit or klog.Fatal, and on the machine for an out-of-memory kill.
rank: symptom
group_by: [source.stream]
immediate: true
match:
  - block: {kind: [spec-failure], message: ['{^}The test process died']}
  - 'Ginkgo timed out waiting for all parallel {_:procs|nodes}'
  - '{_:disappeared|disappeard} before SynchronizedBeforeSuite could report back'
  - 'Node 1 disappeared before completing BeforeSuite'
explains:
  - rules: [ci.run-abandoned, ginkgo.suite-failed]
    on: [source.stream]
examples:
  match:
    - log: '** Ginkgo timed out waiting for all parallel procs to report back. **'
    - log: '|  Ginkgo timed out waiting for all parallel nodes to report back!  |'
    - log: 'Process #1 disappeared before SynchronizedBeforeSuite could report back'
    - log: 'Node 1 disappeared before completing BeforeSuite'
    - log: |
        Running Suite: Cart Suite - /src/cart
        Will run 3 of 3 specs
        ------------------------------
        Cart reads the prices
        /src/cart/cart_test.go:20
        2025/03/01 10:00:00 no price list

        Ginkgo ran 1 suite in 1.2s

        Test Suite Failed
      fields: {message: 'The test process died: no price list', location: '/src/cart/cart_test.go:20'}
  no_match:
    - 'Running in parallel across 4 processes'
