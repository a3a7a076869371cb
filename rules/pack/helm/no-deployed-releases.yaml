id: helm.no-deployed-releases
severity: error
summary: "Helm found no deployed revision of {release|the release} to upgrade"
advice: >-
  The first install failed or was interrupted, or the release is in another namespace. `helm history` shows its
  revisions, and `helm list -A --failed --pending --uninstalled` finds it elsewhere. Uninstall what is left and install
  again.
match:
  - "{release:quoted} has no deployed releases"
  - "has no deployed releases"
unless:
  - 'should {_:text}has no deployed releases'
extract:
  - "for release {namespace}/{release} with chart"
  - "{_:Upgrade|Rollback|Release|release} {release} failed"
  - '"upgrade failed" name={release}'
  - 'HelmRelease="{namespace}/{release}"'
  - 'helmrelease="{namespace}/{release}"'
  - 'controller="helmrelease"{_:text} name={release:quoted}'
  - " release={release}"
supersedes: [helm.release-failed]
group_by: [namespace, release]
examples:
  match:
    - log: 'Error: UPGRADE FAILED: "kiln" has no deployed releases'
      fields: {release: kiln}
    - log: 'Error: UPGRADE FAILED: kiln has no deployed releases'
  no_match:
    - 'Release "kiln" does not exist. Installing it now.'
