id: pod.evicted
severity: warning
summary: "{pod|A pod} was evicted for lack of {resource|resources}"
advice: >-
  The node ran low on memory, disk or process ids, or the pod passed its own storage limit. Pods that use more than they
  request go first, so set requests to match, and see what else filled the node.
match:
  - "The node was low on resource: [{resource}]"
  - "The node was low on resource: {resource}"
  - "The node was low on {resource:compute resources|memory|nodefs|imagefs}"
  - "The node had condition: {_:|[}{condition:DiskPressure|MemoryPressure|PIDPressure}"
  - pattern: "{_:ephemeral local storage usage exceeds the total limit|exceeded its local ephemeral storage limit}"
    fields: {resource: ephemeral-storage}
  - pattern: "Usage of EmptyDir volume {_} exceeds the limit"
    fields: {resource: ephemeral-storage}
  - 'viction manager: pod{_:text}evicted{_: successfully|, waiting for pod}'
  - "must evict pod(s) to reclaim"
  - '{pod}{_:space}0/{_:int}{_:space}Evicted '
  - "{_:R|r}eason:{_:| }Evicted"
  - 'Reason:{_:space}Evicted{$}'
  - 'Failed to admit pod {_:text}node has conditions: [{condition:DiskPressure|MemoryPressure|PIDPressure}'
extract:
  - "manager: pod {pod}_{namespace}("
group_by: [namespace, pod]
explains:
  - rules:
      - job.backoff-limit
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
    on: [pod]
    within: 15m
examples:
  match:
    - log: '1m   Warning   Evicted   pod/stork-0   The node was low on resource: memory. Threshold quantity: 100Mi, available: 81Mi.'
      fields: {pod: stork-0, resource: memory}
    - log: 'Pod The node was low on resource: [DiskPressure].'
      fields: {resource: DiskPressure}
    - log: 'The node was low on compute resources.'
    - log: 'Pod was rejected: The node had condition: [DiskPressure].'
      fields: {condition: DiskPressure}
    - log: 'Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.'
      fields: {resource: ephemeral-storage}
    - log: 'Usage of EmptyDir volume "nest" exceeds the limit "1Gi".'
    - log: 'I0301 10:00:00.000000 1 eviction_manager.go:616] "Eviction manager: pod is evicted successfully" pod="aviary/stork-0"'
      fields: {namespace: aviary, pod: stork-0}
    - log: 'eviction manager: must evict pod(s) to reclaim memory'
    - log: 'stork-0   0/1     Evicted   0     4m'
      fields: {pod: stork-0}
    - log: '  reason: Evicted'
    - log: 'Reason:         Evicted'
    - log: 'Failed to admit pod stork-0_aviary(5d1e) - node has conditions: [DiskPressure]'
      fields: {condition: DiskPressure}
  no_match:
    - 'Noticed Pod "stork-0" gets evicted.'
    - 'evicting pod aviary/stork-0'
    - 'Eviction manager: starting control loop'
