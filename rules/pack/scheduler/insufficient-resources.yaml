id: scheduler.insufficient-resources
severity: info
summary: "No node has enough {resource|room} for {pod|a pod}"
advice: >-
  This is normal while an autoscaler adds nodes. If it goes on, compare the pod's requests with what `kubectl describe
  nodes` shows as allocated, and lower them or add nodes.
match:
  - "nodes are available{_:text} Insufficient {resource}"
  - "{_:int} Insufficient {resource:cpu|memory|pods|ephemeral-storage|nvidia.com/gpu}"
  - "{_:):|error:|reason:|reasons:} Insufficient {resource:cpu|memory|pods|ephemeral-storage|CPU|Memory}{_:,|;|.|\"}"
  - "{_:):|error:|reason:|reasons:} Insufficient {resource:cpu|memory|pods|ephemeral-storage|CPU|Memory}{$}"
  - "Insufficient {resource} ({_:int})"
  - pattern: "{_:int} Too many pods"
    fields: {resource: pods}
  - "didn't have enough resource: {resource}"
  - "node(s) {_:did not have enough free storage|exceed max volume count}"
  - "{_:int} cannot allocate all claims"
  - '{_:PodExceedsFreeCPU|PodExceedsFreeMemory|PodExceedsMaxPodNumber}'
extract:
  - "{_:Unable to |Error |Failed to }schedul{_:e|ing|e pod:} {namespace}/{pod}{_::|;|,} "
  - "Pod {namespace}/{pod} can't be scheduled"
  - "Pod {pod} can't be scheduled"
# The scheduler checks resources last, so a node that is short of them would otherwise have taken the pod.
supersedes: [scheduler.no-matching-node, scheduler.untolerated-taint]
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
    on: [pod, namespace]
    within: 15m
  # A Job whose pods never run can pass its deadline, but one that ran and failed has another cause.
  - rules: [job.backoff-limit]
examples:
  match:
    - log: 'I0301 10:00:00.000000 1 schedule_one.go:826] "Unable to schedule pod; no fit; waiting" pod="cellar/press-0" err="0/9 nodes are available: 1 node(s) had untolerated taint(s), 8 Insufficient example.com/fpga."'
      fields: {namespace: cellar, pod: press-0, resource: example.com/fpga}
    - log: 'pod didn''t trigger scale-up: 2 Insufficient memory'
      fields: {resource: memory}
    - log: 'Pod press-0 can''t be scheduled on pool-a, predicate checking error: Insufficient cpu; predicateName=NodeResourcesFit'
      fields: {pod: press-0, resource: cpu}
    - log: 'fit failure on node (oak-2): Insufficient Memory'
    - log: 'fit failure summary on nodes : Insufficient cpu (4)'
      fields: {resource: cpu}
    - log: '0/2 nodes are available: 2 Too many pods.'
      fields: {resource: pods}
    - log: 'Node didn''t have enough resource: memory, requested: 900, used: 400, capacity: 1000'
      fields: {resource: memory}
    - log: '0/2 nodes are available: 2 node(s) exceed max volume count.'
    - log: '0/2 nodes are available: 2 cannot allocate all claims.'
    - log: 'Failed for reason PodExceedsFreeMemory and possibly others'
  no_match:
    - 'upload failed: 507 Insufficient Storage'
    - 'Node oak-2 status is now: NodeHasSufficientMemory'
