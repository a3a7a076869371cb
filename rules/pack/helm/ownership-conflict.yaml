id: helm.ownership-conflict
severity: error
summary: "{kind|A resource} {name|that the chart renders} has an owner other than the Helm release"
advice: >-
  If another release or tool created it, delete or rename it, or adopt it: set the `meta.helm.sh/release-name` and
  `release-namespace` annotations and the `app.kubernetes.io/managed-by` label, or pass `--take-ownership`. An apply
  conflict in Helm 4 means that another manager set the fields that it lists: drop them from the chart, or pass
  `--force-conflicts`.
match:
  - "{kind} {name:quoted} in namespace {namespace:quoted} exists and cannot be imported into the current release"
  - "exists and cannot be imported into the current release"
  - "invalid ownership metadata"
  - "rendered manifests contain a {_:|new }resource that already exists"
  # Helm 4 applies on the server. A cluster-scoped object has an empty namespace.
  - "conflict occurred while applying object /{name} {_}, Kind={kind}: "
  - "conflict occurred while applying object {namespace}/{name} {_}, Kind={kind}: "
extract:
  - '"meta.helm.sh/release-name"{_:: must be set to| must equal} {release:quoted}'
  - "existing resource conflict: kind: {kind}, namespace: {_:text}, name: {name}"
  - "for release {namespace}/{release} with chart"
  - "{_:Upgrade|Rollback|Release|release} {release} failed"
  - '"upgrade failed" name={release}'
  - 'HelmRelease="{namespace}/{release}"'
  - 'helmrelease="{namespace}/{release}"'
  - 'controller="helmrelease"{_:text} name={release:quoted}'
  - " release={release}"
supersedes: [helm.release-failed]
group_by: [namespace, kind, name]
examples:
  match:
    - log: 'Error: INSTALLATION FAILED: Unable to continue with install: Secret "clay" in namespace "pottery" exists and cannot be imported into the current release: invalid ownership metadata; annotation validation error: key "meta.helm.sh/release-name" must equal "kiln": current value is "oven"'
      fields: {kind: Secret, name: clay, namespace: pottery, release: kiln}
    - log: '  exists and cannot be imported into the current release:'
    - log: '  invalid ownership metadata; label validation error: missing key "app.kubernetes.io/managed-by"'
    - log: 'Error: UPGRADE FAILED: rendered manifests contain a new resource that already exists. Unable to continue with update: existing resource conflict: kind: Service, namespace: pottery, name: kiln'
      fields: {kind: Service, name: kiln}
    - log: 'Error: UPGRADE FAILED: conflict occurred while applying object pottery/clay /v1, Kind=ConfigMap: Apply failed with 2 conflicts: conflicts with "kubectl-patch" using v1:'
      fields: {kind: ConfigMap, name: clay, namespace: pottery}
    - log: 'Error: UPGRADE FAILED: conflict occurred while applying object /potters rbac.authorization.k8s.io/v1, Kind=ClusterRole: Apply failed with 1 conflict: conflict with "clusterrole-aggregation-controller": .rules'
      fields: {kind: ClusterRole, name: potters}
  no_match:
    - 'Error from server (AlreadyExists): secrets "clay" already exists'
    - 'Error: UPGRADE FAILED: server-side apply failed for object pottery/clay /v1, Kind=ConfigMap: field is immutable'
