id: image.not-found
severity: warning
summary: "Image {image|(unnamed)} does not exist in its registry"
advice: >-
  Check the name and tag, and that the job which builds the image pushed it before this pull. Some registries also answer
  "not found" when the credentials may not see the repository.
match:
  - "manifest unknown"
  - "MANIFEST_UNKNOWN"
  - "manifest for {_} not found"
  - "failed to resolve {_:reference|image|source metadata for} {_:text}: {_:not found|404 Not Found}"
  - "code = NotFound desc = failed to pull and unpack image"
  - "{_:ailed to pull image|with ErrImagePull|from image service failed}{_:text}{_: not found|404 Not Found|NAME_UNKNOWN|name unknown}"
  - "reading manifest {_} in {_}: {_:text}{_:name unknown|not found|was deleted or has expired|StatusCode: 404}"
  - "failed to solve: {_}: not found"
  - "Error: image {image} not found"
  - "Tag {_} not found in repository"
  - 'repository {image} not found: does not exist or no pull access'
  - "repository name not known to registry"
  - "Requested image not found"
  - 'Error response from daemon: unknown: {_:artifact|repository} {image} not found'
  - 'Tag {_} was deleted or has expired'
  - '/manifests/{_}: NAME_UNKNOWN'
unless:
  # The registry has the image, and something on the node is missing.
  - "{_:failed to extract layer|executable file not found|content digest sha256|blob not found}"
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
    - log: 'Failed to pull image "orchard/pear:9": rpc error: code = NotFound desc = failed to pull and unpack image "docker.io/orchard/pear:9": failed to resolve reference "docker.io/orchard/pear:9": docker.io/orchard/pear:9: not found'
      fields: {image: "orchard/pear:9"}
    - log: 'E0301 10:00:00.000000 1 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"pear\" with ErrImagePull: \"initializing source docker://reg.example/pear:9: reading manifest 9 in reg.example/pear: manifest unknown\"" pod="grove/pear-0"'
      fields: {image: "reg.example/pear:9", namespace: grove, pod: pear-0}
    - log: 'Error response from daemon: manifest for orchard/pear:9 not found'
      fields: {image: "orchard/pear:9"}
    - log: 'GET https://reg.example/v2/pear/manifests/9: MANIFEST_UNKNOWN: Failed to fetch "9"'
    - log: 'rpc error: code = NotFound desc = failed to pull and unpack image "reg.example/pear:9": failed to copy'
      fields: {image: "reg.example/pear:9"}
    - log: 'Failed to pull image "reg.example/pear:9": Error response from daemon: unknown: artifact pear:9 not found'
      fields: {image: "reg.example/pear:9"}
    - log: 'Error: reading manifest 9 in reg.example/pear: name unknown: Repo not found'
      fields: {image: reg.example/pear}
    - log: 'ERROR: failed to solve: reg.example/pear:9: not found'
      fields: {image: "reg.example/pear:9"}
    - log: 'Error: image orchard/pear:9 not found'
      fields: {image: "orchard/pear:9"}
    - log: 'Tag 9 not found in repository docker.io/orchard/pear'
    - log: 'repository orchard/pear not found: does not exist or no pull access'
    - log: 'name unknown: repository name not known to registry'
    - log: 'Error response from daemon: Requested image not found'
    - log: 'Error response from daemon: unknown: artifact orchard/pear:9 not found'
    - log: 'unknown: Tag 9 was deleted or has expired.'
    - log: 'GET https://reg.example/v2/pear/manifests/9: NAME_UNKNOWN: no such repository'
  no_match:
    - 'Failed to pull image "reg.example/pear:9": failed to resolve reference "reg.example/pear:9": dial tcp 192.0.2.7:443: i/o timeout'
    - 'Failed to pull image "reg.example/pear:9": rpc error: code = NotFound desc = failed to pull and unpack image "reg.example/pear:9": no match for platform in manifest: not found'
    - 'Container image "orchard/pear:9" already present on machine'
