id: pod.oom-killed
severity: warning
summary: "{pod|A container or process} was killed for memory"
advice: >-
  A cgroup kill means that the container passed its own memory limit: raise it or find the growth. A system OOM means that
  the node ran out, so check requests and the kubelet's reserved memory.
match:
  - "{pod}{_:space}{_:int}/{_:int}{_:space}{_:|Init:}OOMKilled"
  - '{_:R|r}eason:{_:space}{_:|"|''}OOMKilled'
  - "{_:R|r}eason{_::|=}{_:|\"}OOMKilled"
  - '"reason":{_:| }"OOMKilled"'
  - 'OOMKilled{_:": true|":true|:true|=true|="true"}'
  - '{_:was|been|got|terminated:|Terminated:|137:|terminated with|with reason} OOMKilled'
  - '{_:OOMKilled (exit code|(OOMKilled)|reason:OOM Killed}'
  - "container init was OOM-killed"
  - "{_:O|o}ut of memory: Kill{_:ed|} process {_:int} ({process})"
  - "{_:Memory cgroup out of memory|invoked oom-killer|oom-kill:constraint}"
  - "System OOM encountered"
  - "TaskOOM event"
  - "killed by the OOM killer"
  - 'Killed process {_:int} ({process}) total-vm:'
  - 'Created an OOM event in container'
unless:
  - "terminated_reason"
  - "should {_:text}OOMKilled"
group_by: [source.node, namespace, pod]
explains:
  - rules:
      - pod.crash-loop
      - job.backoff-limit
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
    on: [pod]
    within: 15m
examples:
  match:
    - log: 'heron-0   0/1   OOMKilled   2   3m'
      fields: {pod: heron-0}
    - log: '      Reason:       OOMKilled'
    - log: 'Terminated:&ContainerStateTerminated{ExitCode:137,Signal:0,Reason:OOMKilled,}'
    - log: '    "reason": "OOMKilled",'
    - log: '    "OOMKilled": true,'
    - log: 'container heron was OOMKilled'
    - log: 'step failed: OOMKilled (exit code 137)'
    - log: 'runc create failed: container init was OOM-killed (memory limit too low?)'
    - log: 'kernel: Memory cgroup out of memory: Killed process 812 (heron) total-vm:91000kB'
      fields: {process: heron}
    - log: 'kernel: heron invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0'
    - log: 'System OOM encountered, victim process: heron, pid: 812'
    - log: 'level=info msg="TaskOOM event container_id:\"5d1e\""'
    - log: 'heron.service: A process of this unit has been killed by the OOM killer.'
    - log: 'Killed process 812 (heron) total-vm:91000kB, anon-rss:80000kB'
      fields: {process: heron}
    - log: 'Created an OOM event in container "/kubepods/pod5d1e"'
  no_match:
    - '    "OOMKilled": false,'
    - '[sig-node] OOMKiller The containers terminated by OOM killer should have the reason set to OOMKilled'
    - 'fatal error: runtime: out of memory'
