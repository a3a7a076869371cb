id: etcd.space-exceeded
severity: error
summary: "etcd's database is full"
advice: >-
  etcd reached its quota and refuses writes; the disk itself may have room. Find the resource that grew, delete what
  you can, compact and defragment every member, then run "etcdctl alarm disarm".
group_by: []
cluster_wide: true
match:
  - 'database space exceeded'
  - pattern: 'etcdserver: no space'
    unless: ['no space left on device']
  - 'alarm NOSPACE raised'
  - 'alarm raised{_:text}NOSPACE'
  - '{_:alarm:|ALARM |Alarm(s): }NOSPACE'
  - 'exceeded backend quota'
explains:
  - rules:
      - apiserver.handler-timeout
      - apiserver.client-timeout
      - apiserver.client-rate-limit
      - controller.leader-election-lost
      - controller.cache-sync-timeout
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'Error from server: etcdserver: mvcc: database space exceeded'
    - log: 'rpc error: code = ResourceExhausted desc = etcdserver: no space'
    - log: '2025-03-01 10:00:00.000000 W | etcdserver: alarm NOSPACE raised by peer a1b2c3d4e5f60718'
    - log: '{"level":"warn","msg":"alarm raised","alarm":"NOSPACE","from":"a1b2c3d4e5f60718"}'
    - log: 'memberID:1234567890 alarm:NOSPACE'
    - log: '{"level":"warn","msg":"message exceeded backend quota; raising alarm","quota-size":"2.1 GB"}'
  no_match:
    - 'write /var/lib/etcd/member/snap/db: no space left on device'
    - '{"level":"info","msg":"enabled backend quota with default value","quota-size":"2.1 GB"}'
