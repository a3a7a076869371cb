id: image.rate-limited
severity: warning
summary: "A registry's rate limit refused the pull of {image|an image}"
advice: >-
  Docker Hub counts anonymous pulls by address over hours, so an immediate retry from the same network fails too. Pull
  with credentials or through a mirror. "Pull QPS exceeded" is the kubelet's own `registryPullQPS`.
match:
  - "toomanyrequests"
  - "TOOMANYREQUESTS"
  - "You have reached your {_:|unauthenticated }pull rate limit"
  - '{_:ailed to pull image|failed to pull and unpack image|failed to resolve |httpReadSeeker: failed open|Error response from daemon: |/manifests/}{_:text}429 Too Many Requests'
  - "too many requests to registry"
  - "pull QPS exceeded"
  - 'error parsing HTTP 429 response body'
unless:
  - 'reason="toomanyrequests"'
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
supersedes: [image.pull-backoff, image.pull-failed, image.unauthorized]
group_by: [image]
explains:
  - rules:
      - image.pull-backoff
      - pod.sandbox-failed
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
    - log: 'Failed to pull image "orchard/fig:3": Error response from daemon: toomanyrequests: Rate exceeded'
      fields: {image: "orchard/fig:3"}
    - log: 'GET https://reg.example/v2/fig/manifests/3: TOOMANYREQUESTS: retry later'
    - log: 'Error response from daemon: You have reached your unauthenticated pull rate limit.'
    - log: 'failed to pull and unpack image "reg.example/fig:3": unexpected status code https://reg.example/v2/fig/manifests/3: 429 Too Many Requests'
      fields: {image: "reg.example/fig:3"}
    - log: 'initializing source docker://reg.example/fig:3: too many requests to registry'
      fields: {image: "reg.example/fig:3"}
    - log: 'Failed to pull image "orchard/fig:3": pull QPS exceeded'
    - log: 'Error response from daemon: error parsing HTTP 429 response body: invalid character'
  no_match:
    - 'Error from server (TooManyRequests): the server has received too many requests and has asked us to try again later'
    - 'GET https://api.example/v1/figs: 429 Too Many Requests'
