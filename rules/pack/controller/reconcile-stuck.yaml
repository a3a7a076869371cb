id: controller.reconcile-stuck
severity: error
summary: 'Controller {controller} keeps failing to reconcile {name|an object} {others}: {message}'
advice: >-
  The object has failed every retry for many minutes, and retries now come up to 17 minutes apart. If it is one object,
  look at its spec and at what it refers to. If it is many, look at the controller's last release and at what it calls.
retried:
  of: controller.reconcile-error
  per: [source.namespace, source.workload, controller, namespace, name]
  for: 10m
  gap: 20m
group_by: [source.namespace, source.workload, controller, namespace, masked.message]
expires_after: 25m
explains:
  - rules:
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - ginkgo.spec-failed
      - go.test-failed
      - go.test-timeout
      - helm.wait-timeout
    on: [name]
    within: 20m
examples:
  match:
    - log: |
        E0301 10:00:00.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
        E0301 10:01:22.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
        E0301 10:02:44.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
        E0301 10:05:28.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
        E0301 10:10:55.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
      fields: {namespace: shop, name: blue, message: no gears}
  no_match:
    - |
      E0301 10:00:00.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
      E0301 10:15:00.000000       1 cart.go:9] error syncing 'shop/blue': no gears, requeuing
