id: go.test-exited
severity: error
summary: 'The test program failed: {message}'
advice: >-
  No failed assertion accounts for this. The program called log.Fatal or os.Exit, failed in TestMain or was killed, or
  its log is cut short. Its last lines are in the evidence; with -v the log also shows which test was running.
  "signal: killed" usually means that it ran out of memory.
rank: fallback
group_by: [suite, message]
match:
  - block: {kind: [program-exit]}
examples:
  match:
    - log: |
        2025/03/01 10:00:00 cannot read prices.json
        FAIL	example.test/shop/cart	0.035s
      fields: {suite: example.test/shop/cart, message: cannot read prices.json}
    - log: |
        === RUN   TestCartTotal
        signal: killed
        FAIL	example.test/shop/cart	9.035s
      fields: {message: 'signal: killed'}
  no_match:
    - |
      --- FAIL: TestCartTotal (0.02s)
          cart_test.go:31: got 4, want 5
      FAIL
      exit status 1
      FAIL	example.test/shop/cart	0.035s
