id: volume.attach-failed
severity: warning
summary: "Volume {volume} could not be attached"
advice: >-
  The end of the line is the storage driver's reason. Check the VolumeAttachment and the external-attacher's log, the
  node's limit of volumes, and that the disk and the node are in one zone.
cluster_wide: true
match:
  - "AttachVolume.{_:Attach|NewAttacher|FindAttachablePluginBySpec} failed for volume {volume}"
  - "Failed to attach volume {volume:quoted} on node {node:quoted}"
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
    - log: '1m   Warning   FailedAttachVolume   pod/silo-0   AttachVolume.Attach failed for volume "pvc-17" : rpc error: code = DeadlineExceeded'
      fields: {volume: pvc-17, pod: silo-0}
    - log: 'Failed to attach volume "pvc-17" on node "oak-2" with: disk is in another zone'
      fields: {volume: pvc-17, node: oak-2}
  no_match:
    - 'AttachVolume.Attach succeeded for volume "pvc-17"'
    - 'DetachVolume.Detach failed for volume "pvc-17"'
