id: image.wrong-platform
severity: warning
summary: "Image {image|(unnamed)} was not built for this platform"
advice: >-
  The tag exists, but not for the node's architecture or operating system. Publish a multi-platform image, or keep the pod
  on matching nodes with `kubernetes.io/arch`.
match:
  - "no match for platform in manifest"
  - "no matching manifest for {platform} in the manifest list"
  - "no image found in {_:manifest list|image index} for architecture {platform}"
extract:
  - '"docker://{image}"'
  - "{_:ailed to pull|Back-off pulling|Pull} image {image:quoted}"
  - "PullImage {image:quoted}"
  - " image={image:quoted}"
  - "{_:pull and unpack|pulling|pull|find} image {image:quoted}"
  - "resolve reference {image:quoted}"
  - "docker://{image}: "
  - "{_:image pull failed|pull access denied} for {image},"
  - "manifest for {image} not found"
  - "{_:resolve source metadata for|failed to solve:|ailed to pull image} {image}: "
  - "reading manifest {_} in {image}: "
supersedes: [image.not-found, image.pull-backoff, image.pull-failed]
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
    - log: 'Failed to pull image "orchard/lime:1": no match for platform in manifest: not found'
      fields: {image: "orchard/lime:1"}
    - log: 'no matching manifest for linux/arm64/v8 in the manifest list entries'
      fields: {platform: linux/arm64/v8}
    - log: 'choosing image instance: no image found in manifest list for architecture arm64, variant "v8", OS linux'
      fields: {platform: arm64}
    - log: 'choosing an image from manifest list docker://reg.example/lime:1: no image found in image index for architecture "arm64", variant "v8", OS "linux"'
      fields: {platform: arm64, image: "reg.example/lime:1"}
  no_match:
    - 'Error response from daemon: manifest for orchard/lime:1 not found'
