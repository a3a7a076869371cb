id: scheduler.no-matching-node
severity: info
summary: "Selectors, affinity, spread or ports rule out every node for {pod|a pod}"
advice: >-
  Compare the pod's `nodeSelector`, affinity and spread constraints with the nodes' labels. Required anti-affinity and
  host ports allow one pod a node, so a rollout needs a spare node.
match:
  # YAML doubles an apostrophe inside quotes.
  - "node(s) didn{_:'|''}t match {_:node selector|Pod's node affinity|Pod''s node affinity|pod's node affinity|the requested}"
  - "node(s) didn{_:'|''}t match {_:pod affinity|pod anti-affinity|pod topology spread}"
  - "node(s) didn{_:'|''}t match {_:scheduler-enforced node affinity|Pod's required features|Pod''s required features}"
  - "node(s) didn{_:'|''}t satisfy {_:existing pods anti-affinity|plugin(s) [NodeAffinity}"
  - "node(s) didn{_:'|''}t have free ports"
  - "{_:int} {_:MatchNodeSelector|MatchInterPodAffinity|PodFitsHostPorts}"
  - "{_:MatchNodeSelector|MatchInterPodAffinity|PodFitsHostPorts} ({_:int})"
  - "): {_:MatchNodeSelector|MatchInterPodAffinity|PodFitsHostPorts}"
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
    on: [pod, namespace]
    within: 15m
examples:
  match:
    - log: '9s   Warning   FailedScheduling   pod/cork-0   0/4 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 3 node(s) didn''t match Pod''s node affinity/selector.'
      fields: {pod: cork-0}
    - log: '0/2 nodes are available: 2 node(s) didn''t match pod anti-affinity rules.'
    - log: '0/2 nodes are available: 2 node(s) didn''t satisfy existing pods anti-affinity rules.'
    - log: '0/2 nodes are available: 2 node(s) didn''t have free ports for the requested pod ports.'
    - log: '0/2 nodes are available: 2 MatchNodeSelector.'
    - log: 'No nodes are available that match all of the predicates: PodFitsHostPorts (2).'
    - log: 'fit failure on node (oak-2): MatchInterPodAffinity'
    - log: "message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector.'"
    - log: '0/4 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 3 node(s) had untolerated taint(s).'
    - log: '0/2 nodes are available: 2 node(s) didn''t match scheduler-enforced node affinity.'
    - log: '0/2 nodes are available: 2 node(s) didn''t match Pod''s required features.'
    - log: '0/2 nodes are available: 2 node(s) didn''t satisfy plugin(s) [NodeAffinity VolumeBinding].'
  no_match:
    - '0/4 nodes are available: 2 Insufficient cpu, 2 node(s) didn''t match node selector.'
    - '0/2 nodes are available: 2 node(s) didn''t match PersistentVolume''s node affinity.'
