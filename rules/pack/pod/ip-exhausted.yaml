id: pod.ip-exhausted
severity: warning
summary: "The CNI has no address left to give a pod"
advice: >-
  The node's range, its network interfaces or the subnet are full, or addresses have leaked from pods that are gone.
  Compare the allocations with the running pods, then widen the range or lower the node's pod limit.
cluster_wide: true
match:
  - "{_:N|n}o IP addresses available in {_:range|network}"
  - "failed to assign an IP address to container"
  - 'no available IP{_:s| addresses|/Prefix addresses}'
  - "InsufficientFreeAddressesInSubnet"
  - "ailed to allocate {_:address|pool}: {_:text}No available address"
  - "{_:no|not enough} IPs available{_:, waiting on Azure CNS| for}"
  - "No more IPs available"
  - "{_:unable to allocate IP via local cilium agent|postIpamFailure}{_:text}{_:range is full|o IPs currently available}"
  - "all {_:pod |}CIDR ranges are exhausted"
  - "Could not allocate IP in range"
  - "{_:No more free affine blocks|pools are likely exhausted|IPAM allocated only 0}"
  - "Assigned 0 out of {_:int} requested IPv{_:4|6} addresses"
extract:
  - 'set up pod "{pod}_{namespace}" network'
group_by: [source.node]
explains:
  - rules:
      - pod.sandbox-failed
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
    on: [pod, namespace]
    within: 15m
examples:
  match:
    - log: 'cni failed to set up pod "tern-0_aviary" network: failed to allocate for range 0: no IP addresses available in range set: 10.9.0.1-10.9.0.14'
      fields: {pod: tern-0, namespace: aviary}
    - log: 'plugin type="aws-cni" failed (add): add cmd: failed to assign an IP address to container'
    - log: 'DataStore has no available IP/Prefix addresses'
    - log: 'InsufficientFreeAddressesInSubnet: The specified subnet does not have enough free addresses'
    - log: 'Failed to allocate address: No available addresses'
    - log: 'AllocateIPConfig failed: not enough IPs available, waiting on Azure CNS to allocate more'
    - log: 'postIpamFailure  No more IPs available'
    - log: 'unable to allocate IP via local cilium agent: [POST /ipam][502] postIpamFailure  range is full'
    - log: 'all CIDR ranges are exhausted'
    - log: 'error at storage engine: Could not allocate IP in range: ip: 10.9.0.1 / - 10.9.0.14'
    - log: 'Unable to autoassign an address - pools are likely exhausted'
    - log: 'failed to request IPv4 addresses: Assigned 0 out of 1 requested IPv4 addresses'
  no_match:
    - 'failed to allocate a serviceIP: range is full'
    - 'Auto-assigned 1 out of 1 IPv4s: [10.9.0.5/26]'
