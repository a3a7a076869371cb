id: cluster.too-small
# Most suites skip such a test. One that fails on it is an error like any failed test.
severity: info
summary: "A test needs more nodes than the cluster has"
advice: >-
  Conformance needs at least two ready nodes without taints. Add a worker, or remove the control plane's taint. A count
  of -1 means that the suite was not told `--num-nodes`.
links:
  - https://github.com/kubernetes/kubernetes/issues/106303
cluster_wide: true
match:
  - "needs a cluster with at least {needed:int} nodes"
  - '{_:equires|eeds|eed} at least {needed:int} {_:|ready |schedulable |worker }node'
  - '{_:equires|eeds|eed} at least {_:two|three} {_:|ready |schedulable |worker |untainted }nodes'
  - "{_:A|a}t least {needed:int} nodes are required"
  - "Cluster size ({found:int}) is too small to run e2e tests"
  - "there are currently no ready, schedulable nodes in the cluster"
  - 'equires >= {needed:int} {_:|Ready |ready }nodes, but there are only'
  - '{_:L|l}ess than two schedulable nodes'
group_by: []
examples:
  match:
    - log: 'FAIL: Conformance test suite needs a cluster with at least 2 nodes.'
      fields: {needed: "2"}
    - log: 'FAIL: Conformance requires at least two nodes'
    - log: 'INFO: Requires at least 3 nodes (not 1)'
      fields: {needed: "3"}
    - log: 'This test requires at least two schedulable nodes'
    - log: 'At least 2 nodes are required to run the test'
    - log: 'Cluster size (1) is too small to run e2e tests.  2 Nodes are required.'
      fields: {found: "1"}
    - log: 'FAIL: there are currently no ready, schedulable nodes in the cluster'
    - log: 'Test requires >= 3 Ready nodes, but there are only 2 nodes'
    - log: 'Less than two schedulable nodes exist'
  no_match:
    - '[sig-architecture] Conformance Tests should have at least two untainted nodes [Conformance]'
