id: image.unauthorized
severity: warning
summary: "The registry refused the pull of {image|an image}"
advice: >-
  Check the pod's `imagePullSecrets` or the node's registry credentials, and whether they have expired. Docker Hub gives
  the same answer for a repository that does not exist, so check the name too.
match:
  - "pull access denied"
  - "no basic auth credentials"
  - "requested access to the resource is denied"
  - "unauthorized: {_:authentication required|access to the requested resource is not authorized}"
  - "unauthorized: unauthorized to access repository"
  - "insufficient_scope: authorization failed"
  - "failed to authorize: {_:text}{_:401 Unauthorized|403 Forbidden|: 401|: 403}"
  - "failed to resolve {_:reference|image|source metadata for} {_:text}{_:401 Unauthorized|403 Forbidden}"
  - "{_:ailed to pull image|failed to pull and unpack image|with ErrImagePull|from image service failed|error pulling image configuration}{_:text}{_:401 Unauthorized|403 Forbidden|unauthorized|UNAUTHORIZED|denied: |: denied|authentication required|invalid username/password|403 (Forbidden)|: Forbidden}"
  - "reading manifest {_} in {_}: {_:unauthorized|denied|authentication required}"
  - "initializing source docker://{_:text}{_:unauthorized|invalid username/password|403 (Forbidden)}"
  - "Error response from daemon: {_:text}/manifests/{_:text}: {_:unauthorized|denied}"
  - 'Error response from daemon: {_:unauthorized|denied|error parsing HTTP 401|error parsing HTTP 403}'
  - 'Status {_:401|403} trying to pull repository {image}: '
  - 'GET http{_}/v2/{_}: {_:UNAUTHORIZED: |DENIED: denied|DENIED: Permission}'
unless:
  # A push or a login is refused in the same words.
  - "{_:push access denied|failed to push|error pushing|Error pushing|action: push|/blobs/uploads/|writing blob|login attempt}"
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
supersedes: [image.pull-backoff, image.pull-failed]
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
    - log: 'Error response from daemon: pull access denied for orchard/plum, repository does not exist or may require ''docker login'''
      fields: {image: orchard/plum}
    - log: 'PullImage "reg.example/plum:2" from image service failed: Get https://reg.example/v2/plum/manifests/2: no basic auth credentials'
      fields: {image: "reg.example/plum:2"}
    - log: 'initializing source docker://orchard/plum:2: reading manifest 2 in docker.io/orchard/plum: requested access to the resource is denied'
      fields: {image: "orchard/plum:2"}
    - log: 'Error response from daemon: unauthorized: authentication required'
    - log: 'unauthorized: unauthorized to access repository: orchard/plum, action: pull'
    - log: 'server message: insufficient_scope: authorization failed'
    - log: 'failed to resolve reference "reg.example/plum:2": failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized'
      fields: {image: "reg.example/plum:2"}
    - log: 'failed to resolve reference "reg.example/plum:2": unexpected status from HEAD request to https://reg.example/v2/plum/manifests/2: 403 Forbidden'
      fields: {image: "reg.example/plum:2"}
    - log: '2m   Warning   Failed   pod/plum-0   Failed to pull image "reg.example/plum:2": denied: Permission denied for "2"'
      fields: {image: "reg.example/plum:2", pod: plum-0}
    - log: 'reading manifest 2 in reg.example/plum: denied'
    - log: 'initializing source docker://reg.example/plum:2: unable to retrieve auth token: invalid username/password'
      fields: {image: "reg.example/plum:2"}
    - log: 'Error response from daemon: Head "https://reg.example/v2/plum/manifests/2": denied'
    - log: 'Error response from daemon: error parsing HTTP 403 response body: invalid character'
    - log: 'Error: Status 403 trying to pull repository orchard/plum: no access'
      fields: {image: orchard/plum}
    - log: 'GET https://reg.example/v2/plum/manifests/2: UNAUTHORIZED: authentication required'
  no_match:
    - 'ERROR: failed to push reg.example/plum:2: push access denied: server message: insufficient_scope: authorization failed'
    - 'error: You must be logged in to the server (Unauthorized)'
    - 'Failed to pull image "reg.example/plum:2": mkdir /var/lib/containerd/tmp: permission denied'
