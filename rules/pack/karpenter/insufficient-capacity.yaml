id: karpenter.insufficient-capacity
severity: warning
summary: "The cloud had no capacity to launch {instance_type|a node}"
advice: >-
  The zone has run out of this kind of machine for now. Allow more instance types, zones or capacity types, so that the
  launch has something to fall back on.
links:
  - https://github.com/aws/karpenter-provider-aws/issues/5578
cluster_wide: true
match:
  - "We currently do not have sufficient {instance_type} capacity"
  - "{_:InsufficientInstanceCapacity|UnfulfillableCapacity|InsufficientHostCapacity}"
  - "There is no Spot capacity available"
  # Karpenter also files quota, address and configuration errors under this name.
  - pattern: "{_:insufficient capacity, |InsufficientCapacityError}"
    unless:
      - "{_:LimitExceeded|CountExceeded|InsufficientFreeAddressesInSubnet|uota}"
      - "{_:resolving nodeclass|truncating instance types}"
  - "{_:ZONE_RESOURCE_POOL_EXHAUSTED|GCE_STOCKOUT}"
  - "does not have enough resources available to fulfill the request"
  - "ZonalAllocationFailed"
  - "do not have sufficient capacity for the requested VM size"
  - "Out of host capacity"
  - 'all requested instance types were unavailable'
  - '{_:Code="|ERROR CODE: |"code": "}AllocationFailed'
  - 'failed for Capacity Restrictions'
extract:
  - ' NodeClaim={nodeclaim:quoted}'
group_by: [instance_type]
explains:
  - rules:
      - scheduler.insufficient-resources
      - cluster.node-count-mismatch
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
    on: [nodeclaim, pod]
    within: 30m
examples:
  match:
    - log: 'InsufficientInstanceCapacity: We currently do not have sufficient m9.huge capacity in the Availability Zone you requested (north-1a).'
      fields: {instance_type: m9.huge}
    - log: 'creating instance, with fleet error(s), UnfulfillableCapacity: Unable to fulfill capacity due to your request configuration.'
    - log: 'There is no Spot capacity available that matches your request.'
    - log: '{"level":"ERROR","message":"failed launching nodeclaim","error":"insufficient capacity, all requested instance types were unavailable during launch"}'
    - log: 'Instance creation failed: ZONE_RESOURCE_POOL_EXHAUSTED'
    - log: 'The zone ''north-1-a'' does not have enough resources available to fulfill the request.'
    - log: 'Code="ZonalAllocationFailed"'
    - log: 'Allocation failed. We do not have sufficient capacity for the requested VM size in this region.'
    - log: 'InternalError: Out of host capacity.'
    - log: 'all requested instance types were unavailable during launch'
    - log: 'Code="AllocationFailed"'
    - log: 'Following SKUs have failed for Capacity Restrictions: Standard_X9'
  no_match:
    - 'creating instance, insufficient capacity, with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity than your limit allows'
    - '0/3 nodes are available: 3 Insufficient cpu.'
    - 'creating instance, insufficient capacity, with fleet error(s), MaxFleetCountExceeded: no more fleets'
    - 'insufficient capacity, resolving nodeclass, EC2NodeClass.karpenter.k8s.aws "hive" not found'
