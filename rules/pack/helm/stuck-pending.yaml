id: helm.stuck-pending
severity: error
summary: "Helm release {release|(unnamed)} has been {state} for more than 10 minutes"
advice: >-
  Helm is waiting for a hook or a resource, or it was killed and left the revision pending. Look at the Jobs and pods of
  the release's namespace, image pulls first. If no Helm is running, `helm rollback` to the last deployed revision.
links:
  - https://github.com/helm/helm/issues/13570
match:
  # Pollers.
  - "Checking if App status for {release} is equal to {_}: {state:pending-install|pending-upgrade|pending-rollback}"
  - "App status for {release} is not yet as expected: {_:text}actualStatus='{state:pending-install|pending-upgrade|pending-rollback}'"
  - "{_:R|r}elease {release} {_:is|is still|is in state|status is|status:|has status} {state:pending-install|pending-upgrade|pending-rollback}"
  # `helm status` and `helm history`, then `helm list`.
  - block: {kind: [helm-release]}
    where: ["state starts_with 'pending'"]
  - "{^}{release}{_:space}{namespace}{_:space}{_:int}{_:space}{_:int}-{_:text}{_:space}{state:pending-install|pending-upgrade|pending-rollback}"
  # Flux.
  - pattern: "Running 'install' action with timeout of"
    fields: {state: pending-install}
  - pattern: "Running 'upgrade' action with timeout of"
    fields: {state: pending-upgrade}
  - "Unlock of Helm release {_}/{release}.v{_:int} with chart {_} in {state:pending-install|pending-upgrade|pending-rollback} state failed"
  - "unable to sync release with status {state:pending-install|pending-upgrade|pending-rollback}"
  - "status '{state:pending-install|pending-upgrade|pending-rollback}' of release does not allow a safe upgrade"
extract:
  - 'HelmRelease="{_}/{release}"'
  - 'helmrelease="{_}/{release}"'
  - " release={release}"
  # `flux get helmreleases`, then `kubectl get helmreleases`.
  - "{release}{_:space}{_}{_:space}False{_:space}Unknown{_:space}Running '"
  - "{release}{_:space}{_}{_:space}Unknown{_:space}Running '"
stuck: {for: 10m}
clear:
  - "Checking if App status for {release} is equal to {_}: {_:deployed|failed}"
  - "App status for {release} is {_:text}actualStatus='{_:deployed|failed}'"
  - "{_:R|r}elease {release} {_:is in state|status is|status:|has status} {_:deployed|failed}"
  - "{_:R|r}elease {release} is {_:|now }deployed"
  - block: {kind: [helm-release]}
    where: ["state == 'deployed' or state == 'failed' or state == 'uninstalled'"]
  # A failed row of `helm list` is left out: its only anchor, "failed", would slow every log down.
  - "{^}{release}{_:space}{namespace}{_:space}{_:int}{_:space}{_:int}-{_:text}{_:space}deployed"
  - "Helm {_:install|upgrade} succeeded for release {_}/{release}.v{_:int}"
  - "Helm {_:install|upgrade} failed for release {_}/{release} with chart"
  - "{_:Unlocked Helm release|Helm rollback to previous release} {_}/{release}.v{_:int}"
group_by: [namespace, release]
explains:
  - rules: [helm.operation-in-progress, helm.no-deployed-releases, ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout]
    on: [release]
    within: 1h
examples:
  match:
    - log: |
        {"level":"info","ts":"2026-03-01T10:00:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
        {"level":"info","ts":"2026-03-01T10:06:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
        {"level":"info","ts":"2026-03-01T10:12:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
      fields: {release: kiln, state: pending-upgrade}
      status: firing
    - log: |
        {"ts":"2026-03-01T10:00:00Z","msg":"App status for 'kiln' is not yet as expected: expectedStatus='deployed' actualStatus='pending-install'"}
        {"ts":"2026-03-01T10:06:00Z","msg":"Release kiln is still pending-install"}
        {"ts":"2026-03-01T10:12:00Z","msg":"Release kiln is still pending-install"}
        {"ts":"2026-03-01T10:13:00Z","msg":"App status for 'kiln' is as expected: expectedStatus='deployed' actualStatus='deployed'"}
      fields: {release: kiln, state: pending-install}
      status: resolved
    - log: |
        2026-03-01T10:00:00.0000000Z kiln  pottery  4  2026-03-01 09:59:00.1 +0000 UTC  pending-rollback  kiln-2.0.1  2.0
        2026-03-01T10:06:00.0000000Z kiln  pottery  4  2026-03-01 09:59:00.1 +0000 UTC  pending-rollback  kiln-2.0.1  2.0
        2026-03-01T10:12:00.0000000Z kiln  pottery  4  2026-03-01 09:59:00.1 +0000 UTC  pending-rollback  kiln-2.0.1  2.0
        2026-03-01T10:13:00.0000000Z kiln  pottery  5  2026-03-01 10:12:30.1 +0000 UTC  deployed          kiln-2.0.1  2.0
      fields: {release: kiln, namespace: pottery, state: pending-rollback}
      status: resolved
    - log: |
        2026-03-01T10:00:00.0000000Z NAME: kiln
        2026-03-01T10:00:00.0000000Z LAST DEPLOYED: Sun Mar  1 09:59:00 2026
        2026-03-01T10:00:00.0000000Z NAMESPACE: pottery
        2026-03-01T10:00:00.0000000Z STATUS: pending-upgrade
        2026-03-01T10:00:00.0000000Z REVISION: 4
        2026-03-01T10:06:00.0000000Z NAME: kiln
        2026-03-01T10:06:00.0000000Z LAST DEPLOYED: Sun Mar  1 09:59:00 2026
        2026-03-01T10:06:00.0000000Z NAMESPACE: pottery
        2026-03-01T10:06:00.0000000Z STATUS: pending-upgrade
        2026-03-01T10:06:00.0000000Z REVISION: 4
        2026-03-01T10:12:00.0000000Z NAME: kiln
        2026-03-01T10:12:00.0000000Z LAST DEPLOYED: Sun Mar  1 09:59:00 2026
        2026-03-01T10:12:00.0000000Z NAMESPACE: pottery
        2026-03-01T10:12:00.0000000Z STATUS: pending-upgrade
        2026-03-01T10:12:00.0000000Z REVISION: 4
      fields: {release: kiln, namespace: pottery, state: pending-upgrade}
    - log: |
        2026-03-01T10:00:00.0000000Z kiln   3d   Unknown   Running 'upgrade' action with timeout of 30m0s
        2026-03-01T10:06:00.0000000Z kiln   3d   Unknown   Running 'upgrade' action with timeout of 30m0s
        2026-03-01T10:12:00.0000000Z kiln   2.0.1   False   Unknown   Running 'upgrade' action with timeout of 30m0s
        2026-03-01T10:13:00.0000000Z kiln   3d   True   Helm upgrade succeeded for release pottery/kiln.v4 with chart kiln@2.0.1
      fields: {release: kiln, state: pending-upgrade}
      status: resolved
    - log: |
        ts=2026-03-01T10:00:00Z component=release release=kiln warning="unable to sync release with status pending-upgrade"
        ts=2026-03-01T10:06:00Z component=release release=kiln error="status 'pending-upgrade' of release does not allow a safe upgrade"
        ts=2026-03-01T10:12:00Z msg="Unlock of Helm release pottery/kiln.v4 with chart kiln@2.0.1 in pending-upgrade state failed: conflict"
      fields: {release: kiln, state: pending-upgrade}
  no_match:
    - |
      {"level":"info","ts":"2026-03-01T10:00:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
      {"level":"info","ts":"2026-03-01T10:05:00Z","msg":"Checking if App status for kiln is equal to 'deployed': failed"}
      {"level":"info","ts":"2026-03-01T10:06:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
      {"level":"info","ts":"2026-03-01T10:12:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
    - |
      {"level":"info","ts":"2026-03-01T10:00:00Z","msg":"Checking if App status for kiln is equal to 'deployed': pending-upgrade"}
      {"level":"info","ts":"2026-03-01T10:06:00Z","msg":"Checking if App status for oven is equal to 'deployed': pending-upgrade"}
      {"level":"info","ts":"2026-03-01T10:12:00Z","msg":"Checking if App status for loom is equal to 'deployed': pending-upgrade"}
