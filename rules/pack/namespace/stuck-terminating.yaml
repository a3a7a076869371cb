id: namespace.stuck-terminating
severity: warning
summary: "Namespace {namespace} has been terminating for more than 5 minutes"
advice: >-
  `kubectl describe namespace` names what holds it: usually a finalizer whose controller is gone, a pod on a dead node,
  or an aggregated API that is down. Mend that before removing finalizers by hand, which leaks what they guard.
match:
  - "Content remaining in namespace {namespace}, waiting"
  - 'Content remaining in namespace"{_:text} namespace={namespace:quoted}'
  - "unexpected items still remain in namespace: {namespace} for gvr"
  - "deletion of namespace {namespace} failed: "
  - 'Deletion of namespace failed"{_:text} namespace={namespace:quoted}'
stuck: {for: 5m}
clear:
  - 'Namespace has been deleted"{_:text} namespace={namespace:quoted}'
  - "Namespace has been deleted {namespace}"
group_by: [namespace]
explains:
  - rules:
      - namespace.delete-timeout
      - namespace.delete-timeout-no-pods
      - namespace.delete-timeout-pods-remain
      - namespace.delete-conflict
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
    on: [namespace]
    within: 30m
examples:
  match:
    - log: |
        I0301 10:00:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds
        E0301 10:03:00.000000 1 namespace_controller.go:148] unexpected items still remain in namespace: harbour for gvr: /v1, Resource=pods
        E0301 10:06:00.000000 1 namespace_controller.go:162] deletion of namespace harbour failed: conversion failed
      fields: {namespace: harbour}
      status: firing
    - log: |
        I0301 10:00:00.000000 1 namespace_controller.go:159] "Content remaining in namespace" namespace="harbour" waitSeconds=8
        I0301 10:03:00.000000 1 namespace_controller.go:159] "Content remaining in namespace" namespace="harbour" waitSeconds=8
        I0301 10:06:00.000000 1 namespace_controller.go:159] "Content remaining in namespace" namespace="harbour" waitSeconds=8
        I0301 10:07:00.000000 1 namespace_controller.go:187] "Namespace has been deleted" namespace="harbour"
      fields: {namespace: harbour}
      status: resolved
    - log: |
        E0301 10:00:00.000000 1 namespace_controller.go:164] "Deletion of namespace failed" err="conversion failed" namespace="harbour"
        E0301 10:03:00.000000 1 namespace_controller.go:164] "Deletion of namespace failed" err="conversion failed" namespace="harbour"
        E0301 10:06:00.000000 1 namespace_controller.go:164] "Deletion of namespace failed" err="conversion failed" namespace="harbour"
      fields: {namespace: harbour}
      status: firing
  no_match:
    - |
      I0301 10:00:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds
      I0301 10:03:00.000000 1 namespace_controller.go:143] Content remaining in namespace quay, waiting 8 seconds
      I0301 10:06:00.000000 1 namespace_controller.go:143] Content remaining in namespace jetty, waiting 8 seconds
    - |
      I0301 10:00:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds
      I0301 10:01:00.000000 1 namespace_controller.go:171] Namespace has been deleted harbour
      I0301 10:04:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds
      I0301 10:06:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds
