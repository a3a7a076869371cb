id: scheduler.volume-unavailable
severity: info
summary: "No volume can be found for a claim of {pod|a pod}"
advice: >-
  The claim does not exist yet, or it waits for its first consumer and no PersistentVolume or provisioner serves the
  nodes that the pod may use. Check the claim's name, size and StorageClass, and the class's allowed topologies.
match:
  - "didn't find available persistent volumes to bind"
  - "nodes are available: {_:text}persistentvolumeclaim {claim:quoted} {_:not found|is being deleted|bound to non-existent}"
  - "pvc(s) bound to non-existent pv(s)"
extract:
  - "{_:Unable to |Error |Failed to }schedul{_:e|ing|e pod:} {namespace}/{pod}{_::|;|,} "
  - "Pod {namespace}/{pod} can't be scheduled"
  - "Pod {pod} can't be scheduled"
supersedes: [scheduler.untolerated-taint]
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
      - volume.pvc-not-bound
    on: [pod, claim, namespace]
    within: 15m
examples:
  match:
    - log: '0/2 nodes are available: 2 node(s) didn''t find available persistent volumes to bind.'
    - log: '0/2 nodes are available: persistentvolumeclaim "must-vat-0" not found.'
      fields: {claim: must-vat-0}
    - log: '0/2 nodes are available: persistentvolumeclaim "must-vat-0" bound to non-existent persistentvolume "pv-17".'
      fields: {claim: must-vat-0}
    - log: '0/2 nodes are available: 2 node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s).'
  no_match:
    - 'Error from server (NotFound): persistentvolumeclaims "must-vat-0" not found'
