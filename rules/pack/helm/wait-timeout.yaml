id: helm.wait-timeout
severity: error
rank: symptom
summary: "Helm timed out waiting for the resources of {release|a release}"
advice: >-
  Something that the chart installs was not ready, or not deleted, within `--timeout`. Helm 4 names it, and Helm 3 does
  with `--debug`. Look at the pods, claims and load balancers of the release's namespace and at their events.
match:
  - "{_:UPGRADE|INSTALLATION} FAILED: {_:timed out waiting for the condition|context deadline exceeded}"
  - "{_:atomic|rollback-on-failure} being set: {_:timed out waiting for the condition|context deadline exceeded}"
  - "{_:Upgrade|Rollback|Release|release} {release} failed: {_:timed out waiting for the condition|context deadline exceeded}"
  - "Helm {_:install|upgrade|rollback} failed: {_:timed out waiting for the condition|context deadline exceeded}"
  - "failed for release {namespace}/{release} with chart {_}: {_:timed out waiting for the condition|context deadline exceeded}"
  - "failed for release {namespace}/{release} with chart {_}: timeout waiting for"
  - 'original {_:upgrade|install} error: {_:timed out waiting for the condition|context deadline exceeded}'
  - "wait for resources failed after {timeout:duration}"
  # The deadline can pass while the wait is inside client-go's rate limiter.
  - "{_:FAILED|being set}: client rate limiter Wait returned an error"
  # Helm 4 names what it waited for, and puts the deadline on the next line. A cluster-scoped resource has an empty namespace.
  - '{_:FAILED: |being set: |failed: |upgrade error: |install error: |error="}resource {kind}//{name} not ready. status: {_:InProgress|Terminating|Unknown|NotFound}'
  - '{_:FAILED: |being set: |failed: |upgrade error: |install error: |error="}resource {kind}/{namespace}/{name} not ready. status: {_:InProgress|Terminating|Unknown|NotFound}'
  - '{_:FAILED: |being set: |failed: |upgrade error: |install error: |error="}resource not ready, name: {name}, kind: {kind}, status: {_:InProgress|Terminating|Unknown|NotFound}'
  # The same for an uninstall.
  - 'error(s): resource {kind}//{name} still exists. status: '
  - 'error(s): resource {kind}/{namespace}/{name} still exists. status: '
  - 'error(s): resource still exists, name: {name}, kind: {kind}, status: '
  - 'uninstallation completed with {_:int} error(s): {_:timed out waiting for the condition|context deadline exceeded}'
  - 'ailed to {_:install|upgrade} {_:release|chart}: {_:timed out|context deadline}'
  # Older installs give the bare error. kubectl writes "error" in lower case.
  - '{^}Error: timed out waiting for the condition{$}'
  - 'helm.go:{_:int}: {_:text}[debug] {_:timed out waiting for the condition|context deadline exceeded}'
extract:
  - "for release {namespace}/{release} with chart"
  - "{_:Upgrade|Rollback|Release|release} {release} failed"
  - '"upgrade failed" name={release}'
  - 'HelmRelease="{namespace}/{release}"'
  - 'helmrelease="{namespace}/{release}"'
  - 'controller="helmrelease"{_:text} name={release:quoted}'
  - " release={release}"
supersedes: [helm.release-failed, k8s.wait-timeout]
# Helm prints one failure twice, once without the release's name.
group_by: [source.stream, namespace]
explains:
  - rules: [helm.no-deployed-releases]
    on: [release]
    within: 1h
examples:
  match:
    - log: 'Error: INSTALLATION FAILED: context deadline exceeded'
    - log: 'Error: UPGRADE FAILED: release kiln failed, and has been rolled back due to atomic being set: timed out waiting for the condition'
      fields: {release: kiln}
    - log: 'upgrade.go:434: [debug] warning: Upgrade "kiln" failed: timed out waiting for the condition'
      fields: {release: kiln}
    - log: 'Helm upgrade failed: context deadline exceeded'
    - log: 'Helm upgrade failed for release pottery/kiln with chart kiln@2.0.1: context deadline exceeded'
      fields: {release: kiln, namespace: pottery}
    - log: 'Helm install failed for release pottery/kiln with chart kiln@2.0.1: timeout waiting for: [Deployment/pottery/kiln status: ''InProgress'']'
      fields: {release: kiln, namespace: pottery}
    - log: 'an error occurred while rolling back the release. original upgrade error: timed out waiting for the condition'
    - log: 'wait.go:85: [debug] wait for resources failed after 5m0s: context deadline exceeded'
      fields: {timeout: 5m0s}
    - log: 'Error: UPGRADE FAILED: client rate limiter Wait returned an error: context deadline exceeded'
    - log: 'Error: UPGRADE FAILED: resource StatefulSet/pottery/kiln not ready. status: InProgress, message: Ready: 1/3'
      fields: {namespace: pottery, kind: StatefulSet, name: kiln}
    - log: 'Error: INSTALLATION FAILED: resource not ready, name: kiln, kind: Deployment, status: InProgress'
      fields: {kind: Deployment, name: kiln}
    - log: 'failed to upgrade release: context deadline exceeded'
    - log: 'Error: timed out waiting for the condition'
    - log: 'helm.go:84: [debug] context deadline exceeded'
    - log: 'Error: UPGRADE FAILED: resource PersistentVolume//shelf not ready. status: Terminating, message: Resource scheduled for deletion'
      fields: {kind: PersistentVolume, name: shelf}
    - log: 'Error: release kiln failed: resource Deployment/pottery/kiln not ready. status: InProgress, message: Available: 0/1'
      fields: {release: kiln, kind: Deployment, namespace: pottery}
    - log: 'an error occurred while rolling back the release. original upgrade error: resource not ready, name: kiln, kind: Deployment, status: InProgress'
      fields: {kind: Deployment, name: kiln}
    - log: 'Error: uninstallation completed with 1 error(s): resource Namespace//pottery still exists. status: Terminating, message: Resource scheduled for deletion'
      fields: {kind: Namespace, name: pottery}
    - log: 'Error: uninstallation completed with 1 error(s): resource PersistentVolumeClaim/pottery/clay still exists. status: Terminating, message: Resource scheduled for deletion'
      fields: {kind: PersistentVolumeClaim, namespace: pottery, name: clay}
    - log: 'Error: uninstallation completed with 1 error(s): resource still exists, name: clay, kind: PersistentVolumeClaim, status: Terminating'
      fields: {kind: PersistentVolumeClaim, name: clay}
    - log: 'Error: uninstallation completed with 1 error(s): context deadline exceeded'
  no_match:
    - 'Error: INSTALLATION FAILED: failed post-install: timed out waiting for the condition'
    - 'Error: INSTALLATION FAILED: Kubernetes cluster unreachable: Get "https://192.0.2.1/version": context deadline exceeded'
    - 'error: timed out waiting for the condition'
    - 'Error: UPGRADE FAILED: pre-upgrade hooks failed: resource Job/pottery/glaze not ready. status: InProgress, message: Job in progress'
    - 'Error: UPGRADE FAILED: resource Job/pottery/glaze not ready. status: Failed, message: Job Failed. failed: 1/1'
