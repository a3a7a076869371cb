id: apiserver.handler-timeout
severity: info
summary: 'The API server timed a request out'
advice: >-
  A request outlived its deadline inside the API server; a few come from clients that hung up. If there are many, look
  at etcd's latency, slow admission webhooks and very large lists.
group_by: [source.stream]
rate: {count: 20, within: 1m}
match:
  - 'http: Handler timeout'
  - '{_:T|t}imeout or abort while handling'
  - '{_:P|p}ost-timeout activity'
  - 'unable to return a response in the time allotted'
  - 'request did not complete within {_:requested timeout|the allotted timeout|allowed duration}'
  - 'Timeout: request did not complete within {_:duration}'
  - '{_:Error from server (ServerTimeout)|cannot complete the requested operation at this time}'
  - 'operation against {_} could not be completed at this time'
extract:
  - '/leases/{lease}?'
  - '/leases/{lease}'
explains:
  # The lease's name ties the API server's log to that of the controller which could not renew it.
  - rules: [apiserver.client-timeout, apiserver.client-rate-limit]
    on: [lease]
    within: 2m
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [lease, source.stream]
    within: 2m
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'E0301 10:00:00.000000       1 writers.go:122] apiserver was unable to write a JSON response: http: Handler timeout'
    - log: 'E0301 10:00:00.000000       1 wrap.go:53] "Timeout or abort while handling" method="GET" URI="/api/v1/nodes"'
    - log: 'E0301 10:00:00.000000       1 timeout.go:142] post-timeout activity - time-elapsed: 3.1ms, GET "/api/v1/nodes" result: <nil>'
    - log: 'Error from server (Timeout): the server was unable to return a response in the time allotted, but may still be processing the request (get nodes)'
    - log: 'Timeout: request did not complete within requested timeout - context deadline exceeded'
    - log: 'Error from server (Timeout): Timeout: request did not complete within 1m0s'
    - log: 'E0301 10:00:00.000000       1 wrap.go:53] "Timeout or abort while handling" method="PUT" URI="/apis/coordination.k8s.io/v1/namespaces/shop/leases/cart?timeout=5s"'
      fields: {lease: cart}
    - log: 'the server cannot complete the requested operation at this time, try again later (get nodes)'
    - log: 'The create operation against pods could not be completed at this time, please try again.'
  no_match:
    - 'I0301 10:00:00.000000       1 flags.go:64] FLAG: --request-timeout="1m0s"'
