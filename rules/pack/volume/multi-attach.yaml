id: volume.multi-attach
severity: warning
summary: "Volume {volume|(unnamed)} is already attached to another node"
advice: >-
  A ReadWriteOnce volume moves only after its old pod has gone, which takes six minutes or more if that node is dead.
  A Deployment with such a volume needs the `Recreate` strategy.
cluster_wide: true
match:
  - "{_:Multi-Attach error|Waiting for detach} for volume {volume}"
  - '{_:Multi-Attach error|Waiting for detach}: volume is {_:already |in use by pods}'
  - 'Volume is already exclusively attached to one node'
extract:
  - "from node {node:quoted}"
group_by: [volume]
explains:
  - rules:
      - volume.mount-failed
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
    on: [volume, pod, namespace]
    within: 15m
examples:
  match:
    - log: 'barn   1m   Warning   FailedAttachVolume   pod/silo-1   Multi-Attach error for volume "pvc-17" Volume is already used by pod(s) silo-0'
      fields: {volume: pvc-17, namespace: barn, pod: silo-1}
    - log: "Volume is already exclusively attached to one node and can't be attached to another"
    - log: 'barn   1m   Warning   FailedAttachVolume   pod/silo-1   Waiting for detach for volume "pvc-17" Volume is already used by 1 pod(s) in different namespaces'
      fields: {volume: pvc-17, namespace: barn, pod: silo-1}
    - log: 'Waiting for detach for volume "pvc-17" Volume is already exclusively attached to one node, waiting on detach before it can be attached to another node'
      fields: {volume: pvc-17}
    - log: 'I0301 10:00:00.000000 1 reconciler.go:470] "Waiting for detach: volume is in use by pods" pods=["barn/silo-0"] attachedTo=["oak-2"]'
    - log: 'I0301 10:00:00.000000 1 reconciler.go:430] "Multi-Attach error: volume is already exclusively attached and can''t be attached to another node" attachedTo=["oak-2"]'
  no_match:
    - 'AttachVolume.Attach failed for volume "pvc-17" : rpc error: code = DeadlineExceeded'
