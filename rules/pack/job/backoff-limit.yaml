id: job.backoff-limit
severity: error
summary: "Job {job|(unnamed)} reached its backoff limit or deadline"
advice: >-
  Its pods failed too often, or did not finish within `activeDeadlineSeconds`. Read their logs and events. With
  `restartPolicy: OnFailure` the pods are deleted at the limit, so use `Never` to keep them.
match:
  - "Job has {_:reached|reach} the specified backoff limit"
  - "Job was active longer than specified deadline"
  - "Job has {_:failed indexes|exceeded the specified maximal number of failed indexes}"
  - "{_:J|j}ob {job} failed: {_:BackoffLimitExceeded|DeadlineExceeded}"
  - "{_:J|j}ob failed: {_:BackoffLimitExceeded|DeadlineExceeded}"
  - "Job/{namespace}/{job} not ready. status: Failed, message: Job Failed"
  - "{_:R|r}eason{_::|=}{_:| }{_:|\"}BackoffLimitExceeded"
  - '"reason":{_:| }"BackoffLimitExceeded"'
  - "{_:Warning|Reason:}{_:space}BackoffLimitExceeded"
unless:
  - "kube_job_status_failed"
  - '{^}STEP: '
extract:
  - ' job="{namespace}/{job}"'
  - 'object="{namespace}/{job}"{_:text} kind="Job"'
  - 'Kind:"Job", Namespace:"{namespace}", Name:"{job}"'
  - "{^}{namespace}{_:space}{_}{_:space}Warning{_:space}{_}{_:space}{_:job|Job}/{job}"
  - " job/{job}"
  - "Warning{_:space}{_}{_:space}Job/{job}"
  - "event for {job}: "
  - "{_:J|j}ob {namespace}/{job} "
  - "{_:J|j}ob {job:quoted}"
group_by: [namespace, job]
explains:
  - rules: [helm.hook-failed, helm.stuck-pending]
    on: [job, namespace]
    within: 30m
  - rules: [helm.wait-timeout, helm.release-failed]
    on: [job]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout]
    on: [job, namespace]
examples:
  match:
    - log: 'I0301 10:00:00.000000 1 event.go:389] "Event occurred" object="mill/grind" kind="Job" type="Warning" reason="BackoffLimitExceeded" message="Job has reached the specified backoff limit"'
      fields: {namespace: mill, job: grind}
    - log: 'mill   4m   Warning   DeadlineExceeded   job/grind   Job was active longer than specified deadline'
      fields: {namespace: mill, job: grind}
    - log: "\t* job grind failed: BackoffLimitExceeded"
      fields: {job: grind}
    - log: 'Error: Job failed: DeadlineExceeded'
    - log: 'resource Job/mill/grind not ready. status: Failed, message: Job Failed. failed: 3/1'
      fields: {namespace: mill, job: grind}
    - log: '    reason: BackoffLimitExceeded'
    - log: '    "reason": "BackoffLimitExceeded",'
    - log: '  Warning  BackoffLimitExceeded  3m  job-controller'
    - log: 'mill   4m   Warning   FailedIndexes   job/grind   Job has failed indexes'
      fields: {namespace: mill, job: grind}
    - log: '    message: Job has exceeded the specified maximal number of failed indexes'
  no_match:
    - '  backoffLimit: 6'
    - 'rpc error: code = DeadlineExceeded desc = context deadline exceeded'
    - '--- PASS: TestJobStatus/BackoffLimitExceeded (0.00s)'
