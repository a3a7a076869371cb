id: namespace.content-remains
severity: info
summary: "The namespace controller cannot finish deleting {namespace|a namespace} yet"
advice: >-
  This is normal while pods shut down. If it goes on, `kubectl describe namespace` names the resources and finalizers
  that remain, and `kubectl get apiservices` shows any API whose failed discovery blocks every deletion.
match:
  - "Content remaining in namespace {namespace}, waiting"
  - 'Content remaining in namespace"'
  - "unexpected items still remain in namespace: {namespace} for gvr"
  - "deletion of namespace {namespace} failed: "
  - 'Deletion of namespace failed"'
  - "some content remains in the namespace, estimate"
  - "namespace_controller.go:{_:text}unable to retrieve the complete list of server APIs"
  # The namespace's status conditions.
  - "Some resources are remaining: "
  - "Some content in the namespace has finalizers remaining"
  - "Discovery failed for some groups, {_:int} failing"
  - "Failed to delete all resource types, {_:int} remaining"
group_by: [namespace]
examples:
  match:
    - log: 'I0301 10:00:00.000000 1 namespace_controller.go:143] Content remaining in namespace harbour, waiting 8 seconds'
      fields: {namespace: harbour}
    - log: '{"ts":1772359200000.5,"msg":"Content remaining in namespace","v":4,"namespace":"harbour","waitSeconds":8}'
      fields: {namespace: harbour}
    - log: 'E0301 10:00:00.000000 1 namespace_controller.go:148] unexpected items still remain in namespace: harbour for gvr: /v1, Resource=pods'
      fields: {namespace: harbour}
    - log: 'E0301 10:00:00.000000 1 namespace_controller.go:162] deletion of namespace harbour failed: unable to retrieve the complete list of server APIs: tides.example.com/v1: stale GroupVersion discovery'
      fields: {namespace: harbour}
    - log: 'E0301 10:00:00.000000 1 namespace_controller.go:139] some content remains in the namespace, estimate 30 seconds before it is removed'
    - log: 'E0301 10:00:00.000000 1 namespace_controller.go:148] unable to retrieve the complete list of server APIs: tides.example.com/v1: the server is currently unable to handle the request'
    - log: '    message: ''Some resources are remaining: buoys.example.com has 2 resource instances'''
    - log: '    message: ''Some content in the namespace has finalizers remaining: example.com/anchor in 2 resource instances'''
    - log: '    message: ''Discovery failed for some groups, 2 failing: unable to retrieve the'
    - log: '    message: ''Failed to delete all resource types, 1 remaining: conversion failed'''
    - log: 'E0301 10:00:00.000000 1 namespace_controller.go:164] "Deletion of namespace failed" err="conversion failed" logger="namespace-controller.UnhandledError" namespace="harbour"'
      fields: {namespace: harbour}
  no_match:
    - 'E0301 10:00:00.000000 1 memcache.go:206] unable to retrieve the complete list of server APIs: tides.example.com/v1: stale GroupVersion discovery'
    - '    message: All content successfully deleted, may be waiting on finalization'
