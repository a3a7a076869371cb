id: go.test-timeout
severity: error
summary: 'go test timed out after {timeout}'
advice: >-
  The package's tests together ran past go test's -timeout, which is 10 minutes unless set. See "running tests" and
  the goroutine dump for the test that hung; if none did, raise the limit.
group_by: [source.stream]
supersedes: [go.panic]
immediate: true
match:
  - block:
      kind: [panic]
      message:
        - 'test timed out after {timeout:duration}'
  - '*** Test killed{_: with quit|}: ran too long ({timeout:duration})'
explains:
  - rules: [ci.run-abandoned, go.test-exited, ginkgo.process-died]
    on: [source.stream]
examples:
  match:
    - log: |
        panic: test timed out after 10m0s

        goroutine 21 [running]:
        testing.(*M).startAlarm.func1()
        	/usr/local/go/src/testing/testing.go:2259 +0x3b9
      fields: {timeout: '10m0s'}
    - log: '*** Test killed with quit: ran too long (11m0s).'
      fields: {timeout: '11m0s'}
  no_match:
    - 'go test -timeout 10m0s ./cart/...'
