id: webhook.call-failed
severity: info
summary: 'The API server could not call the webhook {webhook|that converts a custom resource}'
advice: >-
  This is brief while the webhook's pod starts or rolls, and tests should wait until it answers. If it lasts, the end
  of the message says why: check the service's endpoints, the caBundle, and that the control plane can reach the
  webhook's port.
group_by: [webhook]
rate: {count: 100, within: 5m}
cluster_wide: true
match:
  - 'ailed calling {_:admission |}webhook {webhook:quoted}'
  - 'Failed calling webhook, failing {_:open|closed} {webhook}: '
  - 'conversion webhook for {_:text} {_:failed|returned invalid}'
  - 'ailed calling {_:admission |}webhook {webhook}: '
  - 'webhook {webhook:quoted}: failed to call webhook'
extract:
  - ', Kind={kind} failed'
explains:
  - rules: [controller.cache-sync-timeout]
    on: [kind, source.stream]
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
    - log: 'Internal error occurred: failed calling webhook "check.toys.test": failed to call webhook: Post "https://hooks.shop.svc:443/check?timeout=10s": context deadline exceeded'
      fields: {webhook: check.toys.test}
    - log: 'Internal error occurred: failed calling admission webhook "check.toys.test": the server is currently unable to handle the request'
      fields: {webhook: check.toys.test}
    - log: 'W0301 10:00:00.000000       1 dispatcher.go:210] Failed calling webhook, failing open check.toys.test: EOF'
      fields: {webhook: check.toys.test}
    - log: 'conversion webhook for toys.test/v1alpha1, Kind=Gadget failed: Post "https://hooks.shop.svc:443/convert?timeout=30s": no endpoints available for service "hooks"'
      fields: {kind: Gadget}
    - log: 'failed calling webhook check.toys.test: EOF'
      fields: {webhook: check.toys.test}
    - log: '  webhook "check.toys.test": failed to call webhook: EOF'
      fields: {webhook: check.toys.test}
  no_match:
    - 'admission webhook "check.toys.test" denied the request: size is immutable'
    - 'Registering the conversion webhook for Gadget'
