id: scheduler.unbound-pvc
severity: info
summary: "{pod|A pod} is waiting for a PersistentVolumeClaim to be bound"
advice: >-
  This is normal while a volume is provisioned. If it goes on, describe the claim: its StorageClass may be missing, its
  provisioner down, or no PersistentVolume may fit it.
match:
  - "has unbound {_:immediate |}PersistentVolumeClaims"
  - "PersistentVolumeClaim is not bound: {claim:quoted}"
extract:
  - "{_:Unable to |Error |Failed to }schedul{_:e|ing|e pod:} {namespace}/{pod}{_::|;|,} "
  - "Pod {namespace}/{pod} can't be scheduled"
  - "Pod {pod} can't be scheduled"
group_by: [namespace, pod]
rate: {count: 50, within: 15m}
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
      - helm.stuck-pending
      - volume.pvc-not-bound
    on: [pod, claim, namespace]
    within: 15m
examples:
  match:
    - log: 'E0301 10:00:00.000000 1 factory.go:660] Error scheduling cellar/vat-0: pod has unbound immediate PersistentVolumeClaims; retrying'
      fields: {namespace: cellar, pod: vat-0}
    - log: 'pod has unbound PersistentVolumeClaims (repeated 3 times)'
    - log: 'PersistentVolumeClaim is not bound: "must-vat-0"'
      fields: {claim: must-vat-0}
  no_match:
    - 'waiting for first consumer to be created before binding'
