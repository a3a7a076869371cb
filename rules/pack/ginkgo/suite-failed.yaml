id: ginkgo.suite-failed
severity: error
summary: 'Suite {suite|run} failed, and its log shows no failed spec'
advice: >-
  Ginkgo reported a failure that this log does not hold. The log may be cut short, or the suite did not compile,
  died before its first spec, was interrupted or failed on pending specs. Scan its JUnit or JSON report too.
rank: fallback
group_by: [source.stream, suite]
match:
  - block: {kind: [failed-suite]}
examples:
  match:
    - log: |
        Running Suite: Cart Suite - /src/cart
        =====================================
        Random Seed: 7

        Will run 3 of 3 specs

        Ran 3 of 3 Specs in 1.204 seconds
        FAIL! -- 2 Passed | 1 Failed | 0 Pending | 0 Skipped
      fields: {failed: '1'}
    - log: |
        There were failures detected in the following suites:
          cart ./suites/cart [Compilation failure]

      fields: {suite: ./suites/cart}
  no_match:
    - |
      Running Suite: Cart Suite - /src/cart
      Will run 3 of 3 specs
      Ran 3 of 3 Specs in 1.204 seconds
      SUCCESS! -- 3 Passed | 0 Failed | 0 Pending | 0 Skipped
