id: sign.prow
severity: info
summary: 'Prow or ci-operator reported how a step or job ended'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: 'wrapped process failed: '
    sign: step-failed
  - pattern: '{^}error: failed to execute wrapped command: '
    sign: step-failed
  # OpenShift's ci-operator
  - regex: '(?:^|\] |")Step (?:phase )?\S+ failed after \d'
    sign: step-failed
  - pattern: '{^}Container {_} exited with code {code:int}, reason '
    sign: step-failed
    where: [code != 0]
  - pattern: 'could not run steps: '
    sign: job-failed
  - pattern: 'Reporting job state ''failed'''
    sign: job-failed
  - pattern: 'Reporting job state ''succeeded'''
    sign: job-passed
examples:
  match:
    - log: '{"component":"entrypoint","error":"wrapped process failed: exit status 2","level":"error","msg":"Error executing test process"}'
    - log: 'error: failed to execute wrapped command: exit status 2'
    - log: 'INFO[2025-03-01T10:00:00Z] Step e2e-install failed after 4m2s.'
    - log: 'INFO[2025-03-01T10:00:00Z] Step phase pre failed after 4m2s.'
    - log: 'Container test exited with code 2, reason Error'
    - log: '  * could not run steps: step unit failed: test "unit" failed'
    - log: 'INFO[2025-03-01T10:00:00Z] Reporting job state ''failed'' with reason ''executing_graph:step_failed'''
    - log: 'INFO[2025-03-01T10:00:00Z] Reporting job state ''succeeded'''
  no_match:
    - 'INFO[2025-03-01T10:00:00Z] Step e2e-install succeeded after 4m2s.'
