id: scheduler.volume-node-affinity-conflict
severity: warning
summary: "{pod|A pod} cannot be scheduled because its volume is tied to other nodes or zones"
advice: >-
  Compare the PersistentVolume's `nodeAffinity` with the nodes that the pod may use and that have room. A StorageClass
  with `volumeBindingMode: WaitForFirstConsumer` creates volumes where their pods can run.
links:
  - https://github.com/kubernetes-sigs/karpenter/pull/2743
match:
  - "volume node affinity conflict"
  - "t match PersistentVolume{_:'|''}s node affinity"
  - "had no available volume zone"
  - "{_:int} {_:NoVolumeZoneConflict|VolumeNodeAffinityConflict}"
  - "{_:NoVolumeZoneConflict|VolumeNodeAffinityConflict|NoVolumeNodeConflict} ({_:int})"
  - "{_:):|reason:} {_:NoVolumeZoneConflict|VolumeNodeAffinityConflict}"
unless:
  - "should {_:text}volume node affinity conflict"
extract:
  - "{_:Unable to |Error |Failed to }schedul{_:e|ing|e pod:} {namespace}/{pod}{_::|;|,} "
  - "Pod {namespace}/{pod} can't be scheduled"
  - "Pod {pod} can't be scheduled"
supersedes: [scheduler.no-matching-node, scheduler.untolerated-taint]
group_by: [namespace, pod]
explains:
  - rules:
      - scheduler.insufficient-resources
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
      - helm.stuck-pending
    on: [pod, namespace]
    within: 30m
  # A Job whose pods never run can pass its deadline, but one that ran and failed has another cause.
  - rules: [job.backoff-limit]
examples:
  match:
    - log: 'I0301 10:00:00.000000 1 schedule_one.go:826] "Unable to schedule pod; no fit; waiting" pod="cellar/cask-0" err="0/3 nodes are available: 3 node(s) had volume node affinity conflict."'
      fields: {namespace: cellar, pod: cask-0}
    - log: 'cellar   9s   Warning   FailedScheduling   pod/cask-0   0/2 nodes are available: 2 node(s) didn''t match PersistentVolume''s node affinity.'
      fields: {namespace: cellar, pod: cask-0}
    - log: 'Unable to schedule cellar/cask-0: no fit: 0/2 nodes are available: 2 node(s) had no available volume zone.; waiting'
      fields: {namespace: cellar, pod: cask-0}
    - log: '0/4 nodes are available: 4 NoVolumeZoneConflict.'
    - log: 'No nodes are available that match all of the predicates: NoVolumeZoneConflict (4).'
    - log: 'fit failure on node (oak-2): NoVolumeZoneConflict'
  no_match:
    - '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector.'
    - 'Creating scheduler with fit predicates ''map[NoDiskConflict:{} NoVolumeZoneConflict:{}]'''
