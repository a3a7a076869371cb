id: pod.start-timeout
severity: error
rank: symptom
summary: "Timed out waiting for {pod|pods} to run or be ready"
advice: >-
  The wait is only the symptom. The pod's events say how far it got: scheduling, volumes, the sandbox, the image pull or
  its probes.
match:
  - "timed out waiting for the condition on pods/{pod}"
  # The Kubernetes e2e framework, newest wording first.
  - 'Expected Pod to be in <v1.PodPhase>: "Running"'
  - "expected pod to be {_:running|ready|Running|Ready|Succeeded or Failed|not pending}{_:text}, got instead"
  - "expected {_:all|at least }{_:text} pods to be {_:running and ready|scheduled}, {_:int} out of"
  - "timed out after {timeout:duration} when waiting for pod {namespace}/{pod} to start"
  - "Expected all pods (need at least {_:int}) in namespace {namespace} to be running and ready"
  - "timed out while waiting for {_:text}pod{_:text} to be {_:running|ready|Running|Ready|Succeeded or Failed}"
  - "Gave up after waiting {timeout:duration} for pod {pod} to be {_:\"|'|}{_:running|ready|Running|Ready|success or failure|Succeeded or Failed}"
  - "{_:G|g}ave up waiting for pod {pod} to be {_:\"|'|}{_:running|ready|success or failure}"
  - "Gave up waiting {timeout:duration} for {_:int} pods to come up"
  - "pods in namespace {namespace} are NOT in {_:text} state in {timeout:duration}"
  - "Not all pods in namespace {namespace} running and ready within {timeout:duration}"
  - "Error waiting for all pods to be running and ready"
  - "{_:O|o}nly {_:int} pods started out of {_:int}"
  - "Failed waiting for pod{_:text} to enter running"
  - "{_:P|p}od {pod} failed to be running and ready"
  # Other suites' own words.
  - '{_:imed out |imeout }{_:while |}waiting for {_:text}{_:pod|Pod}{_:text} to {_:be running|be ready|be Running|be Ready|be in Running|be in running|become ready|become Ready|become running|become Running|come up|start}'
  # The deadline's words are cut short so that the anchor is the rare text before them.
  - '{_:p|P}od{_:text} {_:to be running|to be ready|to be Running|to be Ready|to become ready|to start|to come up|to run|start running|is not Running|is not running|running and ready|not ready}: {_:timed out|context deadline}'
  - '{_:p|P}od{_:text} {_:failed to start within|not ready after|not running after} {timeout:duration}: {_:timed out|context deadline}'
  - 'starting pod {pod} in namespace {namespace}: timed out {_:waiting|while waiting} '
  - 'pods never started running'
unless:
  # Settings and help texts.
  - '{_:the|a} timeout waiting for'
extract:
  - "{_:p|P}od {namespace}/{pod} "
  - "{_:p|P}od {pod:quoted}"
  - "waiting for pod {pod} to enter"
  - "in namespace {namespace}"
supersedes: [ginkgo.eventually-timeout, k8s.wait-timeout]
group_by: [namespace, pod]
examples:
  match:
    - log: 'error: timed out waiting for the condition on pods/owl-0'
      fields: {pod: owl-0}
    - log: 'Expected Pod to be in <v1.PodPhase>: "Running"'
    - log: 'expected pod to be running and ready, got instead:'
    - log: 'Expected all pods (need at least 4) in namespace "aviary" to be running and ready (except for 0).'
      fields: {namespace: aviary}
    - log: 'timed out while waiting for pod aviary/owl-0 to be running'
      fields: {namespace: aviary, pod: owl-0}
    - log: 'Gave up after waiting 5m0s for pod "owl-0" to be "Succeeded or Failed"'
      fields: {pod: owl-0, timeout: 5m0s}
    - log: 'gave up waiting for pod ''owl-0'' to be ''running'' after 5m0s'
      fields: {pod: owl-0}
    - log: 'Pod name owl: Gave up waiting 2m0s for 3 pods to come up'
    - log: '2 / 9 pods in namespace "aviary" are NOT in RUNNING and READY state in 10m0s'
      fields: {namespace: aviary, timeout: 10m0s}
    - log: 'Not all pods in namespace ''aviary'' running and ready within 10m0s'
      fields: {namespace: aviary}
    - log: 'Error waiting for all pods to be running and ready: Timed out after 600.000s.'
    - log: 'only 7 pods started out of 9'
    - log: 'Failed waiting for pods to enter running: timed out waiting for the condition'
    - log: 'Pod owl-0 failed to be running and ready.'
      fields: {pod: owl-0}
    - log: 'Timeout while waiting for pods with labels "app=owl" to be running'
    - log: 'pod "owl-0" is not Running: timed out waiting for the condition'
      fields: {pod: owl-0}
    - log: 'pod "app=owl" failed to start within 4m0s: context deadline exceeded'
      fields: {timeout: 4m0s}
    - log: 'starting pod owl-0 in namespace aviary: timed out waiting for the condition'
      fields: {pod: owl-0, namespace: aviary}
    - log: 'FAILED: pods never started running timed out waiting for the condition'
    - log: 'expected pod to be not pending, got instead:'
    - log: 'expected at least 3 pods to be running and ready, 1 out of 3 were not:'
    - log: 'expected all pods to be scheduled, 2 out of 4 were not:'
    - log: 'timed out after 2m0s when waiting for pod aviary/owl-0 to start'
      fields: {namespace: aviary, pod: owl-0, timeout: 2m0s}
  no_match:
    - 'Waiting up to 5m0s for pod "owl-0" in namespace "aviary" to be "running"'
    - 'timed out while waiting for pod aviary/owl-0 to disappear'
    - 'error: timed out waiting for the condition on deployments/owl'
    - '      --wait-timeout duration   the timeout waiting for pods to be ready'
    - '  echo "Timed out waiting for pods to be ready"'
