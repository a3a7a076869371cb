id: webhook.denied
severity: info
summary: 'The admission webhook {webhook} denied a request'
advice: >-
  The webhook was reached and refused the object; its reason ends the message. Mend the object or the policy. A steady
  stream means that a controller keeps sending something that will never be accepted.
group_by: [webhook]
rate: {count: 100, within: 5m}
match:
  - 'dmission webhook {webhook} denied the request'
explains:
  - rules:
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
    on: [namespace]
examples:
  match:
    - log: 'Error from server (Forbidden): admission webhook "check.toys.test" denied the request: size is immutable'
      fields: {webhook: check.toys.test}
  no_match:
    - 'Internal error occurred: failed calling webhook "check.toys.test": failed to call webhook: EOF'
