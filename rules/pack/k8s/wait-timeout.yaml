id: k8s.wait-timeout
severity: error
rank: symptom
summary: "Timed out waiting for {resource|the} {name|condition}"
advice: >-
  The wait is only the symptom. Describe the object that it waited for: its conditions and events, and those of its pods,
  say how far it got. Then read the log of the controller that should have acted on it.
match:
  # `kubectl wait` and `kubectl delete` name the object; `kubectl rollout status` does not.
  - "timed out waiting for the condition on {resource}/{name}"
  - "{^}error: timed out waiting for the condition"
  - 'error when evicting {resource}/{name:quoted} -n {namespace:quoted}: global timeout reached'
  # client-go's poll. Controllers log this and try again, so it counts only where it failed a test.
  - block:
      kind: [spec-failure, go-test-failure, junit-failure, test-failure]
      message: [timed out waiting for the condition]
extract:
  - " on deployments/{deployment}"
  - " on jobs/{job}"
group_by: [source.stream, resource, name]
examples:
  match:
    - log: 'error: timed out waiting for the condition on deployments/lantern'
      fields: {resource: deployments, name: lantern, deployment: lantern}
    - log: 'timed out waiting for the condition on jobs/grind'
      fields: {resource: jobs, name: grind, job: grind}
    - log: |
        Waiting for deployment "lantern" rollout to finish: 1 of 3 updated replicas are available...
        error: timed out waiting for the condition
      severity: error
      retry: false
    - log: 'error when evicting pods/"owl-0" -n "aviary": global timeout reached: 2m0s'
      fields: {resource: pods, name: owl-0, namespace: aviary}
    - log: |
        --- FAIL: TestGadget (30.01s)
            gadget_test.go:41: the gadget never became ready: timed out waiting for the condition
        FAIL
      severity: error
      retry: false
  no_match:
    - 'error: timed out waiting for the condition on pods/owl-0'
    - 'error: timed out waiting for the condition on namespaces/harbour'
    - 'error: timed out waiting for the condition on persistentvolumeclaims/grain'
    - 'Error: UPGRADE FAILED: timed out waiting for the condition'
    - 'E0301 10:00:00.000000       1 secret.go:188] Couldn''t get secret shop/keys: failed to sync secret cache: timed out waiting for the condition'
    - 'deployment.apps/lantern condition met'
    - |
      --- FAIL: TestGadget (30.01s)
          gadget_test.go:41: pod "owl-0" is not Running: timed out waiting for the condition
      FAIL
