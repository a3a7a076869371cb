id: namespace.delete-timeout
severity: error
rank: symptom
summary: "Namespace {namespace} was not deleted in time"
advice: >-
  The message does not say what remained. `kubectl describe namespace` lists the resources and finalizers that hold a
  namespace, and any API that the namespace controller could not discover.
match:
  - "namespace {namespace} was not deleted {_:within|with} limit"
  - "Couldn't delete ns{_::|} {namespace:quoted}: timed out"
  - "timed out waiting for the condition on namespaces/{namespace}"
supersedes: [k8s.wait-timeout]
group_by: [namespace]
explains:
  - rules: [namespace.delete-conflict, namespace.terminating]
    on: [namespace]
    within: 1h
examples:
  match:
    - log: 'namespace e2e-ferry-a1 was not deleted with limit: timed out waiting for the condition'
      fields: {namespace: e2e-ferry-a1}
    - log: 'Couldn''t delete ns "e2e-ferry-b2": timed out waiting for the condition'
      fields: {namespace: e2e-ferry-b2}
    - log: 'error: timed out waiting for the condition on namespaces/harbour'
      fields: {namespace: harbour}
  no_match:
    - 'namespace e2e-ferry-a1 was not deleted within limit: timed out waiting for the condition, pods remaining: []'
    - 'STEP: Waiting for namespaces [harbour] to vanish'
