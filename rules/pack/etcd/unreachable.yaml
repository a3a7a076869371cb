id: etcd.unreachable
severity: warning
summary: 'etcd could not be reached'
advice: >-
  The API server or another client cannot connect to etcd, or gets no answer before its deadline. Check that etcd is
  running and has quorum, then the addresses in --etcd-servers and the client certificates.
group_by: []
cluster_wide: true
match:
  # The API server dials and cancels all the time when healthy, and other gRPC clients log in the same words.
  - ':{_:2379|12379|4001}: {_:connect|getsockopt}: {_:connection refused|no route to host}'
  - '{_::|dialing} dial tcp {_}:2379: i/o timeout'
  - pattern: 'retrying of unary invoker failed{_:text}code = {_:DeadlineExceeded|Unavailable}'
    unless: ['etcdserver: ']
  - pattern: 'etcd cluster is unavailable or misconfigured'
    unless: ['has no leader']
  - 'Unable to create storage backend{_:text}{_:context deadline|connection refused}'
  - 'failed to connect to the etcd server'
  - '[-]etcd failed: '
  - ':2379{_:text}transport: {_:authentication handshake failed: context deadline exceeded|Error while dialing: dial tcp: lookup }'
  - 'is unhealthy: failed to {_:commit proposal|connect}: context deadline'
  - 'All the given peers are not reachable'
  - 'error creating storage factory: context deadline'
unless:
  - 'operation was canceled'
  - '{_:p|P}robe {_:failed|for}'
explains:
  - rules:
      - apiserver.handler-timeout
      - apiserver.client-timeout
      - apiserver.client-rate-limit
      - apiserver.unreachable
      - controller.leader-election-lost
      - controller.cache-sync-timeout
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.5:2379"}. Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.5:2379: connect: connection refused"'
    - log: 'connection error: desc = "transport: Error while dialing dial tcp 192.0.2.5:2379: i/o timeout"'
    - log: '{"level":"warn","logger":"etcd-client","msg":"retrying of unary invoker failed","attempt":0,"error":"rpc error: code = DeadlineExceeded desc = context deadline exceeded"}'
    - log: 'client: etcd cluster is unavailable or misconfigured'
    - log: 'F0301 10:00:00.000000       1 instance.go:290] Error creating leases: error creating storage factory: context deadline exceeded'
    - log: 'etcdclient: failed to connect to the etcd server: context deadline exceeded'
    - log: '[-]etcd failed: reason withheld'
    - log: 'grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.5:2379"}. Err: connection error: desc = "transport: authentication handshake failed: context deadline exceeded"'
    - log: '192.0.2.5:2379 is unhealthy: failed to commit proposal: context deadline exceeded'
    - log: '501: All the given peers are not reachable'
  no_match:
    - 'grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.5:2379"}. Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.5:2379: operation was canceled"'
    - 'grpc: addrConn.createTransport failed to connect to {Addr: "till:9000"}. Err: connection error: desc = "transport: Error while dialing: dial tcp 10.96.4.2:9000: connect: connection refused"'
    - 'Liveness probe failed: dial tcp 127.0.0.1:2379: connect: connection refused'
    # Every API server says this while it starts.
    - '[-]etcd-readiness failed: reason withheld'
