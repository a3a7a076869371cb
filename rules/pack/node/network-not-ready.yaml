id: node.network-not-ready
severity: info
summary: "The container runtime's network is not ready"
advice: >-
  Every node says this until its CNI plugin has started. If it goes on, check the CNI's pod on that node, the files in
  `/etc/cni/net.d`, and that the node has a pod CIDR.
cluster_wide: true
match:
  - "NetworkPluginNotReady"
  - "runtime network not ready"
  - "network is not ready: "
  - "network plugin is not ready: "
  - "cni plugin not initialized"
  - "Has your network provider started?"
group_by: [source.node]
rate: {count: 300, within: 30m}
explains:
  - rules: [node.not-ready, cluster.node-count-mismatch, pod.start-timeout]
    on: [pod]
examples:
  match:
    - log: 'Ready   False   KubeletNotReady   NetworkReady=false reason:NetworkPluginNotReady'
    - log: 'Container runtime network not ready: NetworkReady=false'
    - log: '3s   Warning   NetworkNotReady   pod/reed-0   network is not ready: no CNI configuration file'
      fields: {pod: reed-0}
    - log: 'docker: network plugin is not ready: cni config uninitialized'
    - log: 'Network plugin returns error: cni plugin not initialized'
    - log: 'no CNI configuration file in /etc/cni/net.d/. Has your network provider started?'
  no_match:
    - 'Container runtime status: Runtime Conditions: RuntimeReady=true reason: message:, NetworkReady=true reason: message:'
