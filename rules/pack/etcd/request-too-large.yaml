id: etcd.request-too-large
severity: warning
summary: 'etcd refused a request as too large'
advice: >-
  An object is larger than etcd accepts, 1.5 MiB unless configured otherwise. Find what is growing in it, often a
  status list or embedded data, and split it or store that elsewhere.
group_by: [source.stream]
match:
  - 'etcdserver: request is too large'
  # 2 MiB is the etcd client's own limit.
  - 'trying to send message larger than max ({bytes:int} vs. 2097152)'
explains:
  - rules:
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - ginkgo.spec-failed
      - go.test-failed
      - go.test-timeout
      - test.failed
    on: [namespace]
examples:
  match:
    - log: 'Error from server: error when creating "gadget.yaml": etcdserver: request is too large'
    - log: 'rpc error: code = ResourceExhausted desc = trying to send message larger than max (2400113 vs. 2097152)'
      fields: {bytes: '2400113'}
  no_match:
    - 'rpc error: code = ResourceExhausted desc = grpc: received message larger than max (5100113 vs. 4194304)'
