id: csi.driver-not-registered
severity: info
summary: "CSI driver {driver} is not registered on the node"
advice: >-
  This is normal for a few seconds after a node or the driver starts. If it goes on, check that the driver's node pod
  runs there, that its registrar uses the kubelet's root directory, and what `kubectl get csinode -o yaml` lists.
cluster_wide: true
match:
  - 'driver name {driver} not found in the list of registered'
  - "{_:CSINode|CSINodeInfo|csinode} {node} does not contain driver {driver}"
  - "{_:CSINode|CSINodeInfo} does not contain driver {driver}"
extract:
  - "failed for volume {volume:quoted}"
  - "pod {pod:quoted} (UID"
group_by: [driver]
rate: {count: 100, within: 30m}
explains:
  - rules: [volume.mount-failed, volume.attach-failed, pod.start-timeout]
    on: [volume, pod]
examples:
  match:
    - log: 'MountVolume.MountDevice failed for volume "pvc-17" : driver name disk.csi.example.com not found in the list of registered CSI drivers'
      fields: {driver: disk.csi.example.com, volume: pvc-17}
    - log: 'AttachVolume.Attach failed for volume "pvc-17" : CSINode oak-2 does not contain driver disk.csi.example.com'
      fields: {driver: disk.csi.example.com, node: oak-2}
    - log: 'failed to attach: CSINode does not contain driver disk.csi.example.com'
      fields: {driver: disk.csi.example.com}
  no_match:
    - 'kubernetes.io/csi: Register new plugin with name: disk.csi.example.com at endpoint: /var/lib/kubelet/plugins/disk/csi.sock'
