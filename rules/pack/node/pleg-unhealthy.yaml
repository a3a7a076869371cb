id: node.pleg-unhealthy
severity: warning
summary: "The kubelet's PLEG is not healthy"
advice: >-
  The kubelet could not list containers for three minutes, and marks the node not ready. The container runtime is hung or
  overloaded: try `crictl ps` there and look at load, disk latency and stuck mounts.
cluster_wide: true
match:
  - "PLEG is not healthy"
  - "pleg was last seen active {inactive:duration} ago"
unless:
  - "has yet to be successful"
  # Older kubelets count from the zero time at start-up, which saturates the duration.
  - "last seen active 2562047h"
extract:
  - "last seen active {inactive:duration} ago"
  - " node={node:quoted}"
group_by: [source.node]
explains:
  - rules: [node.not-ready, namespace.delete-timeout-pods-remain, pod.start-timeout]
    on: [node]
    within: 15m
examples:
  match:
    - log: '"Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen active 3m12.5s ago; threshold is 3m0s"'
      fields: {inactive: 3m12.5s}
    - log: 'healthz check failed: pleg was last seen active 5m1s ago; threshold is 3m0s'
  no_match:
    - 'skipping pod synchronization - PLEG is not healthy: pleg has yet to be successful'
    - 'skipping pod synchronization - [container runtime is down PLEG is not healthy: pleg was last seen active 2562047h47m16.854775807s ago; threshold is 3m0s]'
