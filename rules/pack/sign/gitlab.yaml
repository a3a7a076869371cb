id: sign.gitlab
severity: info
summary: 'GitLab marked a stage''s start or the job''s end'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: '{^}ERROR: Job failed{_:: | (system failure): }'
    sign: job-failed
  - regex: '^Job succeeded\s*$'
    sign: job-passed
  - pattern: '{^}Running with gitlab-runner '
    sign: job-started
  - pattern: '{^}Executing "step_{_}" stage of the job script'
    sign: script-started
  - pattern: '{^}Getting source from Git repository{$}'
    sign: step-started
  - pattern: '{^}{_:Running after_script|Uploading artifacts for failed job|Cleaning up project directory and file based variables|Cleaning up file based variables}{$}'
    sign: cleanup-started
  - pattern: '{^}Uploading artifacts for successful job{$}'
    sign: step-started
examples:
  match:
    - log: 'ERROR: Job failed: exit code 1'
    - log: 'ERROR: Job failed (system failure): prepare environment: exit status 1'
    - log: 'Job succeeded'
    - log: 'Running with gitlab-runner 17.4.0 (b92ee590)'
    - log: 'Executing "step_script" stage of the job script'
    - log: 'Getting source from Git repository'
    - log: 'Running after_script'
    - log: 'Uploading artifacts for failed job'
    - log: 'Cleaning up project directory and file based variables'
    - log: 'Uploading artifacts for successful job'
  no_match:
    - 'I0301 10:00:00.000000 1 job.go:7] "Job succeeded" job="shop/migrate"'
    - 'Job failed, creating another pod'
