id: volume.mount-failed
severity: info
summary: "A volume of {pod|a pod} could not be mounted"
advice: >-
  Mounts are retried, and often fail at first while a Secret, a ConfigMap or a CSI driver is on its way. If it goes on,
  check that the volume's source exists, then read the CSI node plugin's log.
match:
  - '{_:MountVolume|MapVolume}.{_}{_:| initialization| check} failed for volume {volume}'
  - 'MountVolume.Setup failed while expanding volume for volume {volume}'
  - 'Node has reached its volume attachment limit'
  - "Unable to {_:attach or |}mount volumes"
  - "timeout expired waiting for volumes to attach"
  - "unmounted volumes=[{_:text}]: {_:timed out waiting for the condition|context deadline exceeded}"
  - "Warning{_:space}FailedMount "
unless:
  # The pod was deleted while it waited.
  - "]: context canceled"
extract:
  - "pod {pod:quoted} (UID"
group_by: [namespace, pod]
rate: {count: 60, within: 30m}
explains:
  - rules:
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
    - log: 'MountVolume.SetUp failed for volume "seed" (UniqueName: "kubernetes.io/secret/5d1e-seed") pod "silo-0" (UID: "5d1e") : secret "seed" not found'
      fields: {volume: seed, pod: silo-0}
    - log: 'MapVolume.MapPodDevice failed for volume "pvc-17" : rpc error: code = Internal'
      fields: {volume: pvc-17}
    - log: 'Unable to mount volumes for pod "silo-0_barn(5d1e)": list of unmounted volumes=[grain]'
      fields: {pod: silo-0, namespace: barn}
    - log: 'Error syncing pod, skipping: timeout expired waiting for volumes to attach/mount for pod "barn"/"silo-0"'
    - log: '"Error syncing pod, skipping" err="unmounted volumes=[grain], unattached volumes=[], failed to process volumes=[]: context deadline exceeded" pod="barn/silo-0"'
      fields: {pod: silo-0, namespace: barn}
    - log: '  Warning  FailedMount  4s  kubelet  (combined from similar events)'
    - log: 'MountVolume.NodeAffinity check failed for volume "pvc-17" : no matching NodeSelectorTerms'
      fields: {volume: pvc-17}
    - log: 'MapVolume.NewBlockVolumeMapper initialization failed for volume "pvc-17" : no such driver'
      fields: {volume: pvc-17}
    - log: 'MountVolume.Setup failed while expanding volume for volume "pvc-17" : rpc error: code = Internal'
      fields: {volume: pvc-17}
    - log: 'Node has reached its volume attachment limit, rejecting pod. unmounted volumes=[grain], unattached volumes=[grain]'
  no_match:
    - 'MountVolume.SetUp succeeded for volume "seed"'
    - 'UnmountVolume.TearDown failed for volume "seed"'
