id: ginkgo.eventually-timeout
severity: warning
summary: 'Eventually timed out after {timeout}'
advice: >-
  What the test waited for never became true, and the cause is usually in another log. The lines after the timeout
  show the last value seen; look at the controller, scheduler and events for that object during the wait.
rank: symptom
supersedes: [k8s.wait-timeout]
group_by: [source.stream]
match:
  # Gomega ends the sentence after the duration. Consistently says "Failed after".
  - 'Timed out after {timeout:duration}.'
  - 'Timed out while waiting on TryAgainAfter after {timeout:duration}.'
examples:
  match:
    - log: 'Timed out after 30.001s.'
      fields: {timeout: '30.001s'}
    - log: |
        • [FAILED] [5.010 seconds]
        Cart [It] empties
        /src/cart/cart_test.go:50

          [FAILED] Timed out after 5.000s.
          Expected
              <int>: 1
          to equal
              <int>: 0
          In [It] at: /src/cart/cart_test.go:58 @ 03/01/25 10:00:05.010
        ------------------------------
      fields: {timeout: '5.000s'}
      severity: error
    - log: 'Timed out while waiting on TryAgainAfter after 10.000s.'
      fields: {timeout: '10.000s'}
  no_match:
    - 'Failed after 2.104s.'
    - 'Timed out after 5m0s waiting for the till to open.'
