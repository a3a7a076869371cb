id: scheduler.untolerated-taint
severity: info
summary: "Taints keep {pod|a pod} off the nodes"
advice: >-
  Taints under `node.kubernetes.io/` mean that the nodes are starting or unwell, so look at their conditions. For any
  other, give the pod a toleration or add a node without it. If the line names no taint, `kubectl describe nodes` lists
  them.
match:
  - pattern: "node(s) had {_:untolerated taint|taint}"
    unless: ["node(s) didn{_:'|''}t {_:match|satisfy|have}"]
  # Beside selectors, taints are the cause when they mark unwell nodes, or cover more nodes and not the control plane.
  - "node(s) had {_:untolerated taint|taint} {{node.{_:kubernetes.io|cloudprovider.kubernetes.io}/"
  - pattern: "{unmatched:int} node(s) didn't {_:text} {tainted:int} node(s) had {_:untolerated taint|taint}"
    where: [tainted > unmatched]
    unless: ["{{node-role.kubernetes.io/", "untolerated taint(s)"]
  - pattern: "{tainted:int} node(s) had {_:untolerated taint|taint}{_:text} {unmatched:int} node(s) didn't "
    where: [tainted > unmatched]
    unless: ["{{node-role.kubernetes.io/", "untolerated taint(s)"]
  # Newer schedulers do not name the taint, and up to five tainted nodes may be just the control plane.
  - pattern: "{unmatched:int} node(s) didn't {_:text} {tainted:int} node(s) had untolerated taint(s)"
    where: [tainted > unmatched, tainted > 5]
  - pattern: "{tainted:int} node(s) had untolerated taint(s){_:text} {unmatched:int} node(s) didn't "
    where: [tainted > unmatched, tainted > 5]
  - pattern: "{_:int} PodToleratesNodeTaints"
    unless: [MatchNodeSelector]
  - pattern: "PodToleratesNodeTaints ({_:int})"
    unless: [MatchNodeSelector]
  - "): PodToleratesNodeTaints"
extract:
  - "taint {{{taint}:"
  - "{_:Unable to |Error |Failed to }schedul{_:e|ing|e pod:} {namespace}/{pod}{_::|;|,} "
  - "Pod {namespace}/{pod} can't be scheduled"
  - "Pod {pod} can't be scheduled"
supersedes: [scheduler.no-matching-node]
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
    - log: '0/2 nodes are available: 2 node(s) had untolerated taint {team: vintners}.'
      fields: {taint: team}
    - log: '0/2 nodes are available: 2 node(s) had taints that the pod didn''t tolerate.'
    - log: '0/5 nodes are available: 1 node(s) had taint {node.kubernetes.io/disk-pressure: }, that the pod didn''t tolerate, 4 node(s) didn''t match node selector.'
      fields: {taint: node.kubernetes.io/disk-pressure}
    - log: '0/9 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 8 node(s) had untolerated taint(s).'
    - log: '0/9 nodes are available: 8 node(s) had untolerated taint {team: vintners}, 1 node(s) didn''t match Pod''s node affinity/selector.'
    - log: '0/2 nodes are available: 2 PodToleratesNodeTaints.'
    - log: 'No nodes are available that match all of the predicates: PodToleratesNodeTaints (2).'
    - log: 'fit failure on node (oak-2): PodToleratesNodeTaints'
    - log: '0/3 nodes are available: 3 node(s) had untolerated taint(s).'
    - log: '0/14 nodes are available: 12 node(s) had untolerated taint(s), 2 node(s) didn''t match Pod''s node affinity/selector.'
  no_match:
    - '0/20 nodes are available: 17 Insufficient memory, 3 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }.'
    - '0/5 nodes are available: 2 node(s) didn''t match node selector, 3 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }.'
    - '0/4 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 3 node(s) had untolerated taint(s).'
    - '0/7 nodes are available: 5 node(s) had untolerated taint(s), 2 node(s) didn''t match pod anti-affinity rules.'
