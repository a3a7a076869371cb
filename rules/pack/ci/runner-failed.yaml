id: ci.runner-failed
severity: error
summary: 'The CI runner could not run the job: {reason}'
advice: >-
  The runner's own machinery failed: it got no pod in time, or could not reach its Docker daemon, its cluster or the
  registry of the job's image. A retry usually passes. If it lasts, check the runner's capacity and network.
retry: true
group_by: [source.stream]
immediate: true
supersedes: [apiserver.unreachable, image.pull-failed, net.dns-failure, pod.start-timeout]
match:
  # GitLab
  - pattern: 'Job failed (system failure): {_:text}Cannot connect to the Docker daemon'
    fields: {reason: its Docker daemon did not answer}
  # Only before the job's script, which may itself bring its pod down.
  - pattern: 'Job failed (system failure): {reason:rest}'
    before_script: true
    # Mistakes in the job's or the runner's configuration, which a retry meets again.
    unless:
      - '{_:forbidden|denied|nauthorized|invalid|Invalid|not found|not allowed|no such file|manifest unknown}'
      - '{_:image pull failed|pulling image|failed to pull image|OOMKilled|o space left on device|x509: }'
      - 'prepare environment: exit status '
  - pattern: >-
      Job failed{_:text}: {_:failed to pull image|pulling image} {_:text}{_:i/o timeout|TLS handshake timeout|Client.Timeout exceeded|network is unreachable|server misbehaving|connection reset by peer|502 Bad Gateway|503 Service Unavailable|504 Gateway Time}
    fields: {reason: the registry of its image did not answer}
examples:
  match:
    - log: 'ERROR: Job failed (system failure): prepare environment: waiting for pod running: timed out waiting for pod to start'
      fields: {reason: 'prepare environment: waiting for pod running: timed out waiting for pod to start'}
      retry: true
    - log: 'ERROR: Job failed (system failure): Cannot connect to the Docker daemon at tcp://docker:2375.'
    - log: 'ERROR: Job failed: failed to pull image "shop/ci:1" with specified policies [always]: net/http: TLS handshake timeout'
      fields: {reason: the registry of its image did not answer}
  no_match:
    - 'ERROR: Job failed: exit code 1'
    - 'ERROR: Job failed: failed to pull image "shop/ci:1" with specified policies [always]: manifest unknown'
    - 'ERROR: Job failed (system failure): prepare environment: setting up credentials: secrets is forbidden'
    - 'ERROR: Job failed (system failure): prepare environment: failed to start process: exec: "pwsh": executable file not found in %PATH%'
