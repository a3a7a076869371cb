id: apiserver.client-rate-limit
severity: info
summary: "client-go's rate limiter ran into the caller's deadline"
advice: >-
  This usually means only that the caller's deadline passed while it was polling, so look at what it was waiting for.
  Raise the client's QPS and burst only if its log also shows long waits for client-side throttling.
rank: symptom
supersedes: [k8s.wait-timeout]
group_by: [source.stream]
rate: {count: 50, within: 5m}
match:
  - pattern: 'client rate limiter Wait returned an error'
    unless: ['returned an error: context canceled']
  - 'rate: Wait(n={_:int}) would exceed context deadline'
extract:
  - 'resource lock {_}/{lease}: '
  - '/leases/{lease}?'
  - ' lock="{_}/{lease}"'
explains:
  - rules: [controller.leader-election-lost]
    on: [source.stream]
    within: 1m
examples:
  match:
    - log: 'client rate limiter Wait returned an error: context deadline exceeded'
    - log: 'failed to list carts: rate: Wait(n=1) would exceed context deadline'
    - log: 'E0301 10:00:00.000000       1 leaderelection.go:452] "Error retrieving lease lock" err="client rate limiter Wait returned an error: context deadline exceeded" lock="shop/cart"'
      fields: {lease: cart}
  no_match:
    - 'Waited for 1.04s due to client-side throttling, not priority and fairness, request: GET:https://10.96.0.1:443/apis/apps/v1'
