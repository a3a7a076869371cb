id: ci.step-failed
severity: error
summary: 'Step failed: {message|the log does not say why}'
advice: >-
  A job, step or command failed, and no rule or failed test accounts for it. The evidence is the lines that most likely say
  why. `scan --baseline` with a passing run's log sharpens them, and a rule for the cause names it next time.
rank: fallback
match:
  - block: {kind: failed-step}
examples:
  match:
    - log: |
        checking generated files
        api/zz_generated.go is out of date
        make: *** [Makefile:9: verify] Error 1
      fields: {message: api/zz_generated.go is out of date}
    - log: 'error: timed out waiting for a volunteer'
    - log: |
        make: *** [Makefile:9: lint] Error 1
        Job succeeded
      severity: info
  no_match:
    - |
      --- FAIL: TestCart (0.01s)
      FAIL
      make: *** [Makefile:9: test] Error 1
