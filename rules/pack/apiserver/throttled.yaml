id: apiserver.throttled
severity: info
summary: 'The API server answered 429 Too Many Requests'
advice: >-
  The API server is shedding load or still filling its caches, and clients retry. If it lasts, see
  apiserver_flowcontrol_rejected_requests_total for the priority level that is full and find the client that floods
  it.
retry: true
group_by: [source.stream]
rate: {count: 300, within: 1m}
match:
  # This lasts for as long as a resource cannot be listed, as when its conversion webhook is broken.
  - pattern: 'storage is (re)initializing'
    retry: false
  - 'the server has received too many requests'
  - 'Too many requests, please try again later'
  - 'Error from server (TooManyRequests)'
  - '429 Too Many Requests in {_:int} milliseconds'
  - 'status="429 Too Many Requests" {_:text}milliseconds='
  # The request log before Kubernetes 1.19, which offers no longer anchor.
  - '/api{_}: ({_}) 429 ['
  # A refused eviction gives these too, with its disruption budget on another line.
  - pattern: '{_:r|R}eason{_:=|: |":|": |:}"TooManyRequests"'
    retry: false
  - pattern: 'ApiException: (429)'
    retry: false
  # client-go also says this of a 5xx that carries the header.
  - pattern: 'Got a Retry-After {_:text}attempt'
    retry: false
unless:
  # A disruption budget refuses an eviction with a 429 too, and registries have their own.
  - 'disruption budget'
  - '/eviction'
  - '{_:pull|pulling} image'
  - 'toomanyrequests'
explains:
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [source.stream]
    within: 2m
  # A test's own wait ends in these words too, so being in one log is not enough to excuse it.
  - rules: [apiserver.client-timeout, apiserver.client-rate-limit]
    within: 2m
examples:
  match:
    - log: 'the server has received too many requests and has asked us to try again later (get pods)'
      retry: true
    - log: 'Error from server: Too many requests, please try again later.'
    - log: 'Error from server (TooManyRequests): please try again later'
    - log: 'failed to list *v1.Secret: storage is (re)initializing'
    - log: 'Error from server (TooManyRequests): storage is (re)initializing: conversion failed'
      retry: false
    - log: 'ErrorResponse { status: "Failure", reason: "TooManyRequests", code: 429 }'
      retry: false
    - log: 'I0301 10:00:00.000000       1 round_trippers.go:553] GET https://10.96.0.1:443/api/v1/pods 429 Too Many Requests in 2 milliseconds'
    - log: 'I0301 10:00:00.000000       1 round_trippers.go:632] "Response" verb="GET" url="https://10.96.0.1:443/api/v1/pods" status="429 Too Many Requests" milliseconds=2'
    - log: 'I0301 10:00:00.000000       1 wrap.go:47] GET /api/v1/nodes: (1.2ms) 429 [kubelet/v1.14.1 (linux/amd64) 192.0.2.7:40112]'
    - log: 'kubernetes.client.exceptions.ApiException: (429)'
      retry: false
    - log: 'I0301 10:00:00.000000       1 with_retry.go:234] "Got a Retry-After response" delay="1s" attempt=1'
      retry: false
    - log: |
        • [FAILED] [0.010 seconds]
        Cart [It] lists its items
        /src/cart/cart_test.go:50

          [FAILED] Unexpected error:
              <*errors.StatusError | 0xc000310000>:
              the server has received too many requests and has asked us to try again later (get pods)
              {
                  ErrStatus: {
                      Message: "the server has received too many requests and has asked us to try again later (get pods)",
                      Reason: "TooManyRequests",
                      Code: 429,
                  },
              }
          occurred
          In [It] at: /src/cart/cart_test.go:58 @ 03/01/25 10:00:05.010
        ------------------------------
      retry: true
    - log: |
        • [FAILED] [0.010 seconds]
        Cart [It] is evicted
        /src/cart/cart_test.go:60

          [FAILED] Unexpected error:
              <*errors.StatusError | 0xc000310000>:
              Cannot evict pod as it would violate the pod's disruption budget.
              {
                  ErrStatus: {
                      Message: "Cannot evict pod as it would violate the pod's disruption budget.",
                      Reason: "TooManyRequests",
                      Code: 429,
                  },
              }
          occurred
          In [It] at: /src/cart/cart_test.go:68 @ 03/01/25 10:00:05.010
        ------------------------------
      retry: false
  no_match:
    - "Error from server (TooManyRequests): Cannot evict pod as it would violate the pod's disruption budget."
    - 'Throttling request took 1.1s, request: GET:https://10.96.0.1:443/apis/apps/v1'
