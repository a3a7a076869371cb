id: sign.unexplained
severity: info
summary: 'Something else may have failed: {message|the job ended with no reason given}'
advice: >-
  A command or step failed, and the errors before it may not be why. That is too little for an alert, but it forbids a retry.
sign: error-line
group_by: [source.stream]
match:
  - block: {kind: unexplained-sign}
examples:
  match:
    - |
      --- FAIL: TestCart (0.01s)
      FAIL
      ./hack/verify.sh
      make: *** [Makefile:9: all] Error 1
  no_match:
    - |
      --- FAIL: TestCart (0.01s)
      FAIL
      make: *** [Makefile:9: all] Error 1
