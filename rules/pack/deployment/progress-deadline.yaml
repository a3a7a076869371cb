id: deployment.progress-deadline
severity: error
rank: symptom
summary: "The rollout of {deployment|a Deployment} exceeded its progress deadline"
advice: >-
  No new pod became available within `progressDeadlineSeconds`. Describe the newest ReplicaSet and its pods: the cause is
  usually an image pull, a crash, a failing probe, a quota or no room on the nodes.
match:
  - "{_:D|d}eployment {deployment} exceeded its progress deadline"
  - "{_:D|d}eployment {deployment} has timed out progressing"
  - "ReplicaSet {replicaset} has timed out progressing"
  - "exceeded its progress deadline"
  - "{_:R|r}eason{_::|=}{_:| }{_:|\"}ProgressDeadlineExceeded"
  - '"reason":{_:| }"ProgressDeadlineExceeded"'
  - "{_:False|Reason:}{_:space}ProgressDeadlineExceeded"
  - "ProgressDeadlineExceeded: "
  - 'Progress deadline exceeded'
unless:
  - "kube_deployment_status_condition"
  - '{^}STEP: '
extract:
  - 'deployment="{namespace}/{deployment}"'
  - " deployment/{deployment}"
group_by: [namespace, deployment]
explains:
  - rules: [helm.wait-timeout, ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout]
    on: [deployment, namespace]
examples:
  match:
    - log: 'error: deployment "lantern" exceeded its progress deadline'
      fields: {deployment: lantern}
    - log: '    message: Deployment "lantern" has timed out progressing.'
      fields: {deployment: lantern}
    - log: '    message: ReplicaSet "lantern-6b7c9" has timed out progressing.'
      fields: {replicaset: lantern-6b7c9}
    - log: 'the rollout exceeded its progress deadline'
    - log: '    reason: ProgressDeadlineExceeded'
    - log: '    "reason": "ProgressDeadlineExceeded",'
    - log: '  Progressing    False   ProgressDeadlineExceeded'
    - log: 'Degraded: ProgressDeadlineExceeded: no new replica is available'
    - log: 'deployment lantern failed: Progress deadline exceeded'
  no_match:
    - '  progressDeadlineSeconds: 600'
    - '--- PASS: TestRollout/ProgressDeadlineExceeded (0.00s)'
