id: pod.crash-loop
severity: warning
summary: "A container of {pod|a pod} keeps crashing"
advice: >-
  `kubectl logs --previous` shows why it last exited, and `kubectl describe pod` its exit code. If it was killed, look for
  the memory limit or a liveness probe.
match:
  - "restarting failed container={container} pod={pod}_{namespace}("
  - "restarting failed container {container} in pod {pod}_{namespace}("
  - "{_:B|b}ack-off {_:text}restarting failed {_:|docker }container"
  - "{pod}{_:space}{_:int}/{_:int}{_:space}{_:|Init:}CrashLoopBackOff"
  - "{_:R|r}eason:{_:space}CrashLoopBackOff"
  - "{_:R|r}eason{_::|=}{_:|\"}CrashLoopBackOff"
  - '"reason":{_:| }"CrashLoopBackOff"'
  - '{_:with CrashLoopBackOff:|is in CrashLoopBackOff|: CrashLoopBackOff|(CrashLoopBackOff)}'
unless:
  - "status_waiting_reason"
  - 'should {_:text} is in CrashLoopBackOff'
group_by: [namespace, pod]
explains:
  - rules:
      - job.backoff-limit
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
      - helm.stuck-pending
    on: [pod, namespace]
    within: 15m
examples:
  match:
    - log: 'with CrashLoopBackOff: "back-off 40s restarting failed container=wren pod=wren-0_aviary(5d1e)"'
      fields: {container: wren, pod: wren-0, namespace: aviary}
    - log: 'Back-off restarting failed container wren in pod wren-0_aviary(5d1e)'
      fields: {container: wren, pod: wren-0, namespace: aviary}
    - log: '2m   Warning   BackOff   pod/wren-0   Back-off restarting failed container'
      fields: {pod: wren-0}
    - log: 'aviary   wren-0   0/1   CrashLoopBackOff   6 (40s ago)   9m'
      fields: {pod: wren-0}
    - log: '      Reason:       CrashLoopBackOff'
    - log: 'Waiting:&ContainerStateWaiting{Reason:CrashLoopBackOff,}'
    - log: '    "reason": "CrashLoopBackOff"'
    - log: 'container wren is in CrashLoopBackOff'
    - log: 'State: Waiting (CrashLoopBackOff)'
  no_match:
    - 'Back-off pulling image "aviary/wren:1"'
    - 'kube_pod_container_status_waiting_reason{pod="wren-0",reason="CrashLoopBackOff"} 0'
    - 'feature gates: {map[KubeletCrashLoopBackOffMax:true]}'
