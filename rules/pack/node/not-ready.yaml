id: node.not-ready
# Nodes also go this way whenever they are scaled down or restarted.
severity: info
summary: "{node|A node} is not ready"
advice: >-
  The kubelet reported a fault or stopped reporting, so the node's pods stop serving and are later evicted. Read the
  node's conditions and the kubelet's log, and check that the machine still exists.
cluster_wide: true
match:
  - "Node {node} status is now: NodeNotReady"
  - "Node became not ready"
  - "Kubelet stopped posting node status"
  - "Not ready nodes: "
extract:
  - " node={node:quoted}"
group_by: [node]
rate: {count: 20, within: 30m}
explains:
  - rules: [cluster.node-count-mismatch, namespace.delete-timeout-pods-remain, volume.multi-attach, pod.start-timeout]
    on: [node]
    within: 15m
examples:
  match:
    - log: 'Node oak-2 status is now: NodeNotReady'
      fields: {node: oak-2}
    - log: 'I0301 10:00:00.000000 1 setters.go:602] "Node became not ready" node="oak-2"'
      fields: {node: oak-2}
    - log: 'Ready   Unknown   NodeStatusUnknown   Kubelet stopped posting node status.'
    - log: 'All nodes should be ready after test, Not ready nodes: ", oak-2"'
  no_match:
    - 'Node oak-2 status is now: NodeReady'
