id: quota.exceeded
severity: warning
summary: "ResourceQuota {quota|(unnamed)} refused a request"
advice: >-
  Compare what was requested with `kubectl describe resourcequota` in that namespace. "Must specify" means that the quota
  covers a resource for which the pod sets no request or limit.
match:
  - "{_:E|e}xceeded quota: {quota}, requested: "
  - "forbidden: {_:E|e}xceeded quota: {quota}"
  - '{_:F|f}ailed quota: {quota}: must specify'
  - 'insufficient quota to match these scopes'
extract:
  - ' object="{namespace}/'
  - '{_:S|s}ync "{namespace}/'
  - 'Namespace:"{namespace}"'
  - "/namespaces/{namespace}/"
  - "{^}{namespace}{_:space}{_}{_:space}Warning{_:space}FailedCreate "
group_by: [namespace, quota]
explains:
  - rules:
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
      - helm.stuck-pending
      - helm.release-failed
      - job.backoff-limit
    on: [namespace]
    within: 15m
examples:
  match:
    - log: 'E0301 10:00:00.000000 1 replica_set.go:587] sync "mill/wheel-7d9" failed with pods "wheel-7d9-x" is forbidden: exceeded quota: compute, requested: cpu=2, used: cpu=7, limited: cpu=8'
      fields: {quota: compute, namespace: mill}
    - log: 'pods "wheel" is forbidden: exceeded quota: compute'
      fields: {quota: compute}
    - log: 'pods "wheel" is forbidden: failed quota: compute: must specify limits.cpu'
      fields: {quota: compute}
    - log: 'pods "wheel" is forbidden: insufficient quota to match these scopes: [{PriorityClass In [high]}]'
  no_match:
    - '[sig-apps] ReplicaSet should surface a failure condition on a common issue like exceeded quota'
    - 'googleapi: Error 403: Quota ''CPUS'' exceeded. Limit: 24.0 in region north-1'
