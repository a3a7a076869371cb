id: karpenter.incompatible-requirements
severity: warning
summary: "Karpenter found no node pool that fits {pod|a pod}"
advice: >-
  The pod's selectors, tolerations, spread constraints or the zone of its volume rule out every NodePool, or those that
  fit have reached their `spec.limits`; the line gives each pool's reason. A zone of `DoesNotExist` means that two zone
  requirements have nothing in common.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2743
  - https://github.com/aws/karpenter-provider-aws/issues/7713
match:
  - "incompatible requirements, key {key},"
  - "incompatible requirements, label {key:quoted}"
  - "incompatible with {_:provisioner|nodepool} {_:quoted}"
  - "incompatible {_:volume|topology} requirements"
  - "{_:ould not|ailed to} schedule pod{_:text}{_:incompatible|did not tolerate|no instance type |minValues requirement|nodepools found}"
  - "no instance type {_:satisfied resources|met the scheduling requirements|met all requirements|has enough resources}"
  - "no instance type {_:has the required offering|which had enough resources|which met the scheduling requirements}"
  - "unsatisfiable topology constraint"
  - "{_:nodepool|NodePool} requirements filtered out all"
  - "all available instance types exceed limits for "
  - "node limits have been exhausted for nodepool"
extract:
  - ' Pod="{namespace}/{pod}"'
  - '"pod":{_:| }"{namespace}/{pod}"'
  - "with {_:provisioner|nodepool} {nodepool:quoted}"
  - "exceed limits for {_:provisioner|nodepool}: {nodepool:quoted}"
  - "(NodePool={nodepool})"
group_by: [namespace, pod]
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
      - volume.pvc-not-bound
    on: [pod, namespace]
    within: 30m
examples:
  match:
    - log: '{"level":"ERROR","message":"could not schedule pod","Pod":{"name":"hive-0","namespace":"apiary"},"error":"incompatible with nodepool \"spot\", incompatible requirements, key topology.kubernetes.io/zone, topology.kubernetes.io/zone In [north-1] not in topology.kubernetes.io/zone In [north-2]"}'
      fields: {namespace: apiary, pod: hive-0, key: topology.kubernetes.io/zone, nodepool: spot}
    - log: 'incompatible requirements, label "hive" does not have known values'
      fields: {key: hive}
    - log: 'Could not schedule pod, incompatible with provisioner "spot", did not tolerate hive=true:NoSchedule {"pod": "apiary/hive-0"}'
      fields: {namespace: apiary, pod: hive-0, nodepool: spot}
    - log: 'incompatible volume requirements, no zone in common'
    - log: 'Failed to schedule pod, did not tolerate taint (taint=hive=true:NoSchedule)'
    - log: 'no instance type satisfied resources {"cpu":"200"} and requirements kubernetes.io/arch In [arm64]'
    - log: 'no instance type has the required offering, requirements=karpenter.sh/capacity-type In [spot]'
    - log: 'unsatisfiable topology constraint for topology spread, key=topology.kubernetes.io/zone'
    - log: 'skipping, nodepool requirements filtered out all instance types'
    - log: '{"level":"ERROR","message":"could not schedule pod","Pod":{"name":"hive-0","namespace":"apiary"},"error":"all available instance types exceed limits for nodepool (NodePool=spot)"}'
      fields: {namespace: apiary, pod: hive-0, nodepool: spot}
    - log: 'Could not schedule pod, all available instance types exceed limits for provisioner: "spot"'
      fields: {nodepool: spot}
    - log: 'apiary   9s   Warning   FailedScheduling   pod/hive-0   Failed to schedule pod, node limits have been exhausted for nodepool (NodePool=spot)'
      fields: {namespace: apiary, pod: hive-0, nodepool: spot}
    - log: 'Failed to schedule pod, no instance type had enough resources or had a required offering, requirements=kubernetes.io/arch In [arm64]'
    - log: 'Failed to schedule pod, minValues requirement is not met for label(s) (label(s)=[node.kubernetes.io/instance-type])'
    - log: 'Failed to schedule pod, no dynamic nodepools found'
    - log: 'Warning   NoCompatibleInstanceTypes   nodepool/spot   NodePool requirements filtered out all compatible available instance types'
  no_match:
    - 'The lock file has incompatible requirements for two packages'
    - '{"level":"INFO","message":"found provisionable pod(s)","Pods":"apiary/hive-0"}'
    - '{"level":"INFO","message":"no dynamic nodepools found"}'
    - '{"level":"DEBUG","message":"instance types were excluded because they would breach limits","NodePool":{"name":"spot"}}'
