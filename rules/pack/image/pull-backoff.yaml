id: image.pull-backoff
severity: warning
rank: symptom
summary: "The kubelet is backing off pulling {image|an image}"
advice: >-
  An earlier pull failed, and this line does not say why. The pod's "Failed to pull image" event or the kubelet's log
  has the cause.
match:
  - 'Back-off pulling image "docker://{image}"'
  - "Back-off pulling image {image:quoted}"
  - "Back-off pulling image {image}"
  - "{pod}{_:space}{_:int}/{_:int}{_:space}{_:|Init:}ImagePullBackOff"
  - '{_:R|r}eason:{_:space}ImagePullBackOff'
  - "in pod {pod} is waiting to start: trying and failing to pull image"
  - '{_:Error: |"reason":"|"reason": "}ImagePullBackOff'
supersedes: [k8s.wait-timeout]
group_by: [image]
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
      - helm.hook-failed
      - helm.stuck-pending
    on: [image, pod, namespace]
    within: 30m
examples:
  match:
    - log: 'E0301 10:00:00.000000 1 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"sloe\" with ImagePullBackOff: \"Back-off pulling image \\\"orchard/sloe:5\\\"\"" pod="grove/sloe-0"'
      fields: {image: "orchard/sloe:5", namespace: grove, pod: sloe-0}
    - log: 'Back-off pulling image "docker://orchard/sloe:5"'
      fields: {image: "orchard/sloe:5"}
    - log: 'Back-off pulling image orchard/sloe:5'
      fields: {image: "orchard/sloe:5"}
    - log: 'sloe-0   0/1     Init:ImagePullBackOff   0          4m'
      fields: {pod: sloe-0}
    - log: '      Reason:       ImagePullBackOff'
    - log: 'container "sloe" in pod "sloe-0" is waiting to start: trying and failing to pull image'
      fields: {pod: sloe-0}
    - log: '  Warning  Failed  4m  kubelet  Error: ImagePullBackOff'
  no_match:
    - 'Back-off pulling image "orchard/sloe:5": ErrImagePull: manifest unknown'
    - 'Pulling image "orchard/sloe:5"'
    - '--- PASS: TestWaiting/ImagePullBackOff (0.00s)'
