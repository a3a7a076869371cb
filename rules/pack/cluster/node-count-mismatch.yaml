id: cluster.node-count-mismatch
severity: warning
summary: "Cluster validation found {found|some} nodes, {ready|not all} ready, and expected {expected}"
advice: >-
  Fewer ready than found means that a node registered and is not ready; fewer found than expected, that a machine never
  joined. The run may go on and pass, so check that node's kubelet log before blaming a test on it.
links:
  - https://github.com/kubernetes/kubernetes/issues/125539
cluster_wide: true
match:
  - pattern: "Detected{_:space}{ready:int} ready nodes, found{_:space}{found:int} nodes out of expected {expected:int}"
    where: [ready != expected or found != expected]
  - pattern: "Detected {ready:int} ready nodes out of expected {expected:int}"
    where: [ready != expected]
  - pattern: "Found {found:int} nodes, but expected {expected:int}"
    where: [found != expected]
  - pattern: "Found {ready:int} ready nodes, but expected {expected:int}"
    where: [ready != expected]
group_by: [expected]
examples:
  match:
    - log: "\e[0;33mDetected 99 ready nodes, found 100 nodes out of expected 100. Your cluster may not be fully functional.\e[0m"
      fields: {ready: "99", found: "100", expected: "100"}
    - log: 'Detected 2 ready nodes out of expected 7. Your cluster may not be working.'
      fields: {ready: "2", expected: "7"}
    - log: 'Found 8 nodes, but expected 7. Your cluster may not behave correctly.'
      fields: {found: "8", expected: "7"}
    - log: 'Found 8 ready nodes, but expected 7. Your cluster may not behave correctly.'
      fields: {ready: "8", expected: "7"}
  no_match:
    - 'Detected 7 ready nodes, found 7 nodes out of expected 7'
    - 'Waiting for 7 ready nodes. 5 ready nodes, 7 registered. Retrying.'
