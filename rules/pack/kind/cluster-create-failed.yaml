id: kind.cluster-create-failed
severity: error
summary: 'kind or kubeadm could not bring the cluster up'
advice: >-
  The reason is usually in the kubelet's log on the node: create the cluster with --retain and run "kind export logs".
  Common ones are inotify limits, cgroup settings, too little memory or disk, and a node image that does not fit the
  kind version.
rank: symptom
supersedes: [k8s.wait-timeout]
group_by: [source.stream]
match:
  - 'ERROR: failed to create cluster'
  - '{_:F|f}ailed to create {_:kind|Kind|KinD|KIND} cluster'
  - 'failed to {_:init|join} node with kubeadm'
  - 'could not find a {_:log |}line that matches "Reached target'
  - '✗ {_:Starting control-plane|Preparing nodes|Writing configuration|Installing CNI|Installing StorageClass|Ensuring node image|Joining worker nodes|Joining more control-plane nodes|Configuring the external load balancer}'
  - pattern: 'error execution phase {phase}:'
    unless: ['[upgrade', "couldn't validate the identity of the API Server"]
  - "{_:couldn't|could not} initialize a Kubernetes cluster"
  - 'failed while waiting for the {_:control plane|kubelet} to start'
  - '{^}Unfortunately, an error has occurred:{$}'
  - '{_:[kubelet-check] The kubelet|[api-check] The API server} is not healthy after '
  - '[control-plane-check] {_} is not healthy after '
  - 'failed to create cluster: failed to {_:apply overlay network|add default storage class|generate kubeadm config|remove control plane taint}'
explains:
  - rules: [apiserver.unreachable, ci.run-abandoned]
    on: [source.stream]
examples:
  match:
    - log: 'ERROR: failed to create cluster: failed to ensure docker network: exit status 1'
    - log: 'failed to create kind cluster "shop": exit status 1'
    - log: 'failed to join node with kubeadm: command "docker exec shop-worker kubeadm join" failed with error: exit status 1'
    - log: 'could not find a log line that matches "Reached target .*Multi-User System.*|detected cgroup v1"'
    - log: '✗ Starting control-plane'
    - log: 'error execution phase wait-control-plane: could not initialize a Kubernetes cluster'
      fields: {phase: wait-control-plane}
    - log: "couldn't initialize a Kubernetes cluster"
    - log: 'failed while waiting for the kubelet to start: context deadline exceeded'
    - log: 'Unfortunately, an error has occurred:'
    - log: '[api-check] The API server is not healthy after 4m0.002s'
    - log: 'Error: failed to create cluster: failed to apply overlay network: exit status 1'
    - log: '[control-plane-check] kube-apiserver is not healthy after 4m0.001s'
    - log: '✗ Configuring the external load balancer'
  no_match:
    - '✓ Starting control-plane'
    - '[kubelet-check] Initial timeout of 40s passed.'
    - '[control-plane-check] kube-apiserver is healthy after 2.5s'
