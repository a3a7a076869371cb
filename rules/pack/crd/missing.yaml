id: crd.missing
severity: warning
summary: 'The cluster does not serve the kind {kind|that was asked for}'
advice: >-
  Its CRD is not installed, is not established yet, or lacks this version. Install CRDs first and wait for the
  Established condition. For a built-in kind, this Kubernetes release has removed the API version that was asked for.
group_by: [kind, resource]
supersedes: [apiserver.aggregated-api-down]
match:
  - 'no matches for kind {kind:quoted}'
  - 'no matches for kind {kind}.{_}'
  - 'no matches for kind {kind}'
  - 'no matches for {_}, Kind={kind}'
  - 'no matches for {version}, Resource='
  - 'if kind is a CRD, it should be installed{_:text}kind{_:=|": |":|"=}"{kind}.'
  - 'failed to get API group resources: unable to retrieve the complete list of server APIs: {version}: the server could not find'
  - "the server doesn't have a resource type {resource:quoted}"
extract:
  - 'in version {version:quoted}'
explains:
  - rules: [controller.cache-sync-timeout]
    on: [kind, source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
    on: [namespace]
examples:
  match:
    - log: 'no matches for kind "Gadget" in version "toys.test/v1"'
      fields: {kind: Gadget, version: toys.test/v1}
    - log: 'unable to recognize "gadget.yaml": no matches for toys.test/, Kind=Gadget'
      fields: {kind: Gadget}
    - log: 'unable to retrieve the complete list of server APIs: toys.test/v1: no matches for toys.test/v1, Resource='
      fields: {version: toys.test/v1}
    - log: '{"level":"error","msg":"if kind is a CRD, it should be installed before calling Start","kind":"Gadget.toys.test"}'
      fields: {kind: Gadget}
    - log: 'failed to get API group resources: unable to retrieve the complete list of server APIs: toys.test/v1: the server could not find the requested resource'
      fields: {version: toys.test/v1}
    - log: 'error: the server doesn''t have a resource type "gadgets"'
      fields: {resource: gadgets}
    - log: 'no matches for kind Gadget.toys.test'
      fields: {kind: Gadget}
  no_match:
    - 'no kind "Gadget" is registered for version "toys.test/v1" in scheme "pkg/runtime/scheme.go:100"'
    - 'customresourcedefinition.apiextensions.k8s.io/gadgets.toys.test created'
