id: test.failed
severity: error
summary: 'Test failed: {message|no message}'
advice: >-
  No known failure explains this test. Read its message, then the output captured with it and the logs of
  what it was testing.
rank: fallback
group_by: [location]
match:
  - block: {kind: [junit-failure, test-failure]}
examples:
  match:
    - log: |
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuite name="shop" tests="1" failures="1">
          <testcase name="adds up a cart" classname="shop" time="0.2">
            <failure message="got 4, want 5" type="failed">got 4, want 5</failure>
          </testcase>
        </testsuite>
  no_match:
    - |
      <?xml version="1.0" encoding="UTF-8"?>
      <testsuite name="shop" tests="1" failures="0">
        <testcase name="reports a failure to pay" classname="shop" time="0.2"></testcase>
      </testsuite>
