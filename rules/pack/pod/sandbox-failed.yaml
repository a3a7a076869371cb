id: pod.sandbox-failed
severity: info
summary: "The sandbox of {pod|a pod} could not be created"
advice: >-
  This is normal while a node's CNI starts, and for pods deleted as they start. If it goes on, the end of the line names
  the plugin or runtime that failed; read its log on that node.
match:
  - "{_:F|f}ailed {_:to |}create pod sandbox"
  - "{_:C|c}reatePodSandbox for pod {_:text}failed"
  - "RunPodSandbox {_:from runtime service|for}{_:text} failed"
  - "Failed to create sandbox for pod"
  - "with CreatePodSandboxError"
  - "failed to {_:set up sandbox container|setup network for sandbox|create pod network sandbox}"
  - "{_:N|n}etworkPlugin {_} failed to set up pod"
  - "Warning{_:space}FailedCreatePodSandBox"
  - 'failed to {_:start sandbox container|create a sandbox for pod|get sandbox image|reserve sandbox name}'
  - 'failed to start sandbox "'
  - 'creating pod sandbox with name "'
  - 'with SetupNetworkError'
extract:
  - 'set up pod "{pod}_{namespace}" network'
group_by: [namespace, pod]
rate: {count: 100, within: 15m}
explains:
  - rules:
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
    on: [pod, namespace]
    within: 15m
examples:
  match:
    - log: '5s   Warning   FailedCreatePodSandBox   pod/swift-0   Failed to create pod sandbox: rpc error: code = DeadlineExceeded'
      fields: {pod: swift-0}
    - log: 'createPodSandbox for pod "swift-0_aviary(5d1e)" failed: rpc error: code = Unknown'
      fields: {pod: swift-0, namespace: aviary}
    - log: '"RunPodSandbox from runtime service failed" err="rpc error: code = Unknown"'
    - log: '"Failed to create sandbox for pod" err="rpc error: code = Unknown" pod="aviary/swift-0"'
      fields: {pod: swift-0, namespace: aviary}
    - log: 'failed to "CreatePodSandbox" for "swift-0_aviary(5d1e)" with CreatePodSandboxError'
    - log: 'failed to setup network for sandbox "5d1e": plugin type="bridge" failed (add)'
    - log: 'NetworkPlugin cni failed to set up pod "swift-0_aviary" network: no route'
      fields: {pod: swift-0, namespace: aviary}
    - log: '  Warning  FailedCreatePodSandBox  4s  kubelet  (combined from similar events)'
    - log: 'failed to get sandbox image "reg.example/pause:3": not found'
    - log: 'failed to "SetupNetwork" for "swift-0_aviary" with SetupNetworkError: "no route"'
    - log: 'failed to start sandbox "5d1e": failed to create containerd task'
    - log: 'creating pod sandbox with name "k8s_swift-0_aviary_5d1e_0": no space for the layer'
  no_match:
    - 'No sandbox for pod can be found. Need to start a new one'
    - 'RunPodSandbox for name:"swift-0" returns sandbox id "5d1e"'
    - 'StopPodSandbox from runtime service failed'
