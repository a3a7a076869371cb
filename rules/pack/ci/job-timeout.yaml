id: ci.job-timeout
severity: error
summary: 'The CI job was ended for running too long'
advice: >-
  The CI system stopped the job at its time limit. If the log went quiet long before, its last lines show what hung;
  otherwise compare the steps' durations with a passing run before you raise the limit.
rank: symptom
group_by: [source.stream]
immediate: true
match:
  # Prow and kubetest
  - 'Process did not finish before {timeout:duration} timeout'
  - 'error="process timed out"'
  - '{_:Interrupt|Abort|Terminate testing after 15m} after {timeout:duration} timeout during '
  - 'Pod running timeout.'
  # GitHub Actions
  - 'has exceeded the maximum execution time'
  - 'The action {_:text}has timed out'
  # Jenkins
  - 'Build timed out (after '
  - 'Cancelling nested steps due to timeout'
  - '{^}{_:|org.jenkinsci.plugins.workflow.steps.FlowInterruptedException: }Timeout has been exceeded{$}'
  # GitLab
  - 'Job failed: execution took longer than {timeout}'
  - 'step_script could not run to completion because the timeout was exceeded'
  # Tekton
  - '{_:TaskRun|PipelineRun} {_:text}failed to finish within {timeout}'
  - 'exited because the step exceeded the specified timeout limit'
  - '{_:R|r}eason:{_:space}{_:TaskRunTimeout|PipelineRunTimeout}{$}'
  - 'Failed({_:TaskRunTimeout|PipelineRunTimeout})'
  # Azure Pipelines, CircleCI and Travis
  - 'ran longer than the maximum time of '
  - 'Too long with no output (exceeded {timeout:duration})'
  - 'The job exceeded the maximum time limit for jobs'
  - '{^}No output has been received in the last {timeout:duration}, '
explains:
  - rules: [ci.run-abandoned]
    on: [source.stream]
    within: 1h
examples:
  match:
    - log: '{"component":"entrypoint","level":"error","msg":"Process did not finish before 1h30m0s timeout"}'
      fields: {timeout: '1h30m0s'}
    - log: '{"component":"entrypoint","error":"process timed out","level":"error","msg":"Error executing test process"}'
    - log: '2025/03/01 10:00:00 process.go:199: Interrupt after 50m0s timeout during ./hack/e2e.sh. Will terminate in another 15m'
      fields: {timeout: '50m0s'}
    - log: 'The job running on runner shop-3 has exceeded the maximum execution time of 45 minutes.'
    - log: "##[error]The action 'Run e2e' has timed out after 20 minutes."
    - log: 'Build timed out (after 90 minutes). Marking the build as failed.'
    - log: 'Cancelling nested steps due to timeout'
    - log: 'Timeout has been exceeded'
    - log: 'ERROR: Job failed: execution took longer than 1h0m0s seconds'
      fields: {timeout: '1h0m0s'}
    - log: 'WARNING: step_script could not run to completion because the timeout was exceeded.'
    - log: 'TaskRun "shop-e2e-x4" failed to finish within "1h0m0s"'
      fields: {timeout: '1h0m0s'}
    - log: '"step-e2e" exited because the step exceeded the specified timeout limit'
    - log: '##[error]The job running on agent Pool 2 ran longer than the maximum time of 60 minutes.'
    - log: 'Too long with no output (exceeded 10m0s): context deadline exceeded'
      fields: {timeout: '10m0s'}
    - log: 'The job exceeded the maximum time limit for jobs, and has been terminated.'
    - log: 'No output has been received in the last 10m0s, this potentially indicates a stalled build'
      fields: {timeout: '10m0s'}
    - log: 'Job execution failed: Pod running timeout.'
    - log: '    reason: PipelineRunTimeout'
    - log: 'shop-e2e-x4   an hour ago   1h0m0s   Failed(PipelineRunTimeout)'
  no_match:
    - 'Timeout set to expire in 1 hr 30 min'
    - '{"component":"entrypoint","level":"error","msg":"Entrypoint received interrupt: terminated"}'
