id: image.pull-failed
severity: warning
rank: symptom
summary: "The pull of image {image} failed"
advice: >-
  The registry gave no clear refusal, so suspect the way to it: DNS, a proxy, certificates, a timeout or the node's
  disk. Try `crictl pull` on the node. CRI-O also refuses an image that fails its signature policy, and a short name
  that several registries could serve: write the registry's name too.
match:
  - "{_:F|f}ailed to pull image {image:quoted}: "
  - '"{_:Failed to pull image|PullImage from image service failed}"{_:text} image={image:quoted}'
  - "PullImage {image:quoted} from image service failed"
  - "image pull failed for {image} because the {_:registry is unavailable|signature validation failed}"
  # CRI-O
  - "short name mode is enforcing, but image name {image} returns ambiguous list"
  - pattern: "unable to pull image{_:text}initializing source docker://{image}: "
    unless: ["Back-off pulling image"]
unless:
  # The pod was deleted during the pull.
  - "context canceled"
supersedes: [k8s.wait-timeout]
group_by: [image]
explains:
  - rules:
      - image.pull-backoff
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
    - log: 'Failed to pull image "reg.example/date:4": failed to do request: dial tcp 192.0.2.7:443: i/o timeout'
      fields: {image: "reg.example/date:4"}
    - log: 'E0301 10:00:00.000000 1 log.go:32] "PullImage from image service failed" err="unexpected EOF" image="reg.example/date:4"'
      fields: {image: "reg.example/date:4"}
    - log: 'PullImage "reg.example/date:4" from image service failed: unexpected EOF'
      fields: {image: "reg.example/date:4"}
    - log: 'image pull failed for reg.example/date:4 because the registry is unavailable'
      fields: {image: "reg.example/date:4"}
    - log: '3s   Warning   InspectFailed   pod/date-0   Failed to inspect image "date:4": rpc error: code = Unknown desc = short name mode is enforcing, but image name date:4 returns ambiguous list'
      fields: {image: "date:4", pod: date-0}
    - log: 'with ErrImagePull: "unable to pull image or OCI artifact: pull image err: initializing source docker://reg.example/date:4: pinging container registry reg.example: EOF; artifact err: EOF"'
      fields: {image: "reg.example/date:4"}
  no_match:
    - 'Failed to pull image "reg.example/date:4": manifest unknown'
    - 'Successfully pulled image "reg.example/date:4" in 1.2s'
    - 'unable to pull image or OCI artifact: pull image err: initializing source docker://reg.example/date:4: reading manifest 4 in reg.example/date: manifest unknown'
