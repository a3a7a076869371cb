id: helm.hook-failed
severity: error
summary: "A Helm {hook} hook of {release|a release} failed"
advice: >-
  The hook's Job or Pod failed, or did not finish within `--timeout`. Read its pods' logs and events before a delete
  policy removes them; an image that cannot be pulled is a common cause.
match:
  - "{hook:pre-install|post-install|pre-upgrade|post-upgrade|pre-rollback|post-rollback|pre-delete|post-delete} hooks failed"
  - 'failed {hook:pre-install|post-install|pre-upgrade|post-upgrade|pre-rollback|post-rollback|pre-delete|post-delete}: '
  - "Hook {hook:pre-install|post-install|pre-upgrade|post-upgrade|pre-rollback|post-rollback|pre-delete|post-delete} {_} failed"
  - "unable to build kubernetes object for {_:|deleting }{hook:pre-install|post-install|pre-upgrade|post-upgrade|pre-rollback|post-rollback|pre-delete|post-delete} hook"
  - "Release {release} {hook:pre-install|post-install|pre-upgrade|post-upgrade|pre-rollback|post-rollback|pre-delete|post-delete} {_} could not complete"
  - 'warning: Hook {hook:test|test-success} {_} failed'
extract:
  - "for release {namespace}/{release} with chart"
  - "{_:Upgrade|Rollback|Release|release} {release} failed"
  - '"upgrade failed" name={release}'
  - 'HelmRelease="{namespace}/{release}"'
  - 'helmrelease="{namespace}/{release}"'
  - 'controller="helmrelease"{_:text} name={release:quoted}'
  - " release={release}"
  - "resource Job/{namespace}/{job} not ready"
  - "job {job} failed: "
  - "not ready, name: {job}, kind: Job"
supersedes: [helm.wait-timeout, helm.release-failed]
# Helm prints one failure twice, once without the release's name.
group_by: [source.stream, namespace, hook]
explains:
  - rules: [helm.stuck-pending, helm.no-deployed-releases, ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout]
    on: [release]
    within: 30m
examples:
  match:
    - log: 'Error: UPGRADE FAILED: release kiln failed, and has been rolled back due to atomic being set: pre-upgrade hooks failed: timed out waiting for the condition'
      fields: {hook: pre-upgrade, release: kiln}
    - log: 'level=WARN msg="upgrade failed" name=kiln error="post-upgrade hooks failed: resource Job/pottery/glaze not ready. status: Failed, message: Job Failed. failed: 1/1"'
      fields: {hook: post-upgrade, release: kiln, namespace: pottery, job: glaze}
    - log: 'Helm install failed for release pottery/kiln with chart kiln@2.0.1: failed pre-install: 1 error occurred:'
      fields: {hook: pre-install, release: kiln, namespace: pottery}
    - log: 'Error: warning: Hook pre-delete kiln/templates/sweep.yaml failed: jobs.batch "sweep" already exists'
      fields: {hook: pre-delete}
    - log: 'Error: unable to build kubernetes object for pre-rollback hook kiln/templates/sweep.yaml: error validating data'
      fields: {hook: pre-rollback}
    - log: '[tiller] 2019/03/01 10:00:00 warning: Release kiln post-install kiln/templates/glaze.yaml could not complete: timed out waiting for the condition'
      fields: {hook: post-install, release: kiln}
    - log: 'Error: warning: Hook test kiln/templates/tests/fire.yaml failed: pods "fire" already exists'
      fields: {hook: test}
  no_match:
    - '    "helm.sh/hook-delete-policy": hook-succeeded,hook-failed'
    - 'executing 2 pre-upgrade hooks for kiln'
