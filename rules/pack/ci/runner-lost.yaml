id: ci.runner-lost
severity: error
summary: 'The CI runner went away during the job'
advice: >-
  The machine or pod that ran the job was shut down, preempted or cut off, and a retry usually passes. If it happens
  at the same step each time, the job is exhausting the runner's memory or disk.
retry: true
group_by: [source.stream]
immediate: true
supersedes: [ci.runner-failed]
match:
  # GitHub Actions and Azure Pipelines
  - 'The {_:runner|agent} has received a shutdown signal'
  - '{_:runner|agent}{_:text} lost communication with the server'
  - 'We stopped hearing from agent '
  - 'The hosted runner encountered an error while running your job'
  # Jenkins. A pipeline may reconnect after "Cannot contact" and go on to fail for a reason of its own.
  - pattern: 'Cannot contact {runner}: {_:hudson|java|org}.'
    retry: false
  - '{_:Agent|Slave} went offline during the build'
  - '{^}Agent was removed'
  - '{_:AgentOfflineException|RemovedNodeCause|RemovedNodeTimeoutCause}'
  - pattern: 'hudson.remoting.{_:ChannelClosedException|RequestAbortedException}'
    # The controller's own log says this of every agent that it stops.
    unless: ['Failed to send back a reply']
  - '{_:FATAL: java.nio.channels.ClosedChannelException|Unexpected termination of the channel}'
  - 'was marked offline: Connection was broken'
  - 'was deleted; cancelling node body'
  - pattern: 'FATAL: command execution failed'
    retry: false
  - 'Backing channel {_:quoted} is disconnected'
  # GitLab. Other system failures, such as a bad image, are not a lost runner.
  - 'Job failed (system failure): aborted: {_:terminated|interrupt}'
  - 'Job failed (system failure): pod{_:text} {_:not found|is disrupted}'
  # Buildkite
  - 'Exited with status -1 (agent lost)'
  # Prow
  - pattern: '{_:Job pod was evicted by the cluster|Pod got deleted unexpectedly}'
    retry: false
explains:
  - rules: [ci.run-abandoned]
    on: [source.stream]
    within: 1h
examples:
  match:
    - log: '##[error]The runner has received a shutdown signal. This can happen when the runner service is stopped, or a manually started runner is canceled.'
      retry: true
    - log: 'The self-hosted runner: shop-3 lost communication with the server. Verify the machine is running and has a healthy network connection.'
    - log: '##[error]We stopped hearing from agent Pool 2. Verify the agent machine is running and has a healthy network connection.'
    - log: 'The hosted runner encountered an error while running your job. (Error Type: Disconnect).'
    - log: 'Cannot contact agent-k2: java.lang.InterruptedException'
      fields: {runner: agent-k2}
      retry: false
    - log: 'Agent went offline during the build'
    - log: 'Agent was removed'
    - log: 'org.jenkinsci.plugins.workflow.support.steps.AgentOfflineException: Unable to create live FilePath for agent-k2'
    - log: 'FATAL: hudson.remoting.RequestAbortedException: java.io.IOException: Unexpected termination of the channel'
    - log: "java.io.IOException: Backing channel 'agent-k2' is disconnected."
    - log: 'ERROR: Job failed (system failure): aborted: terminated'
    - log: 'ERROR: Job failed (system failure): pods "runner-ab12-project-7-concurrent-0" not found'
    - log: 'Job execution failed: Pod got deleted unexpectedly'
      retry: false
    - log: 'FATAL: java.nio.channels.ClosedChannelException'
    - log: 'agent-k2 was marked offline: Connection was broken'
    - log: 'Agent agent-k2 was deleted; cancelling node body'
    - log: 'FATAL: command execution failed'
      retry: false
    - log: 'Exited with status -1 (agent lost)'
  no_match:
    - '##[error]The operation was canceled.'
    - 'ERROR: Job failed (system failure): prepare environment: image pull failed'
