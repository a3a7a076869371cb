id: sign.tekton
severity: info
summary: 'Tekton reported a failed step'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: '"step-{_}" exited with code {code:int}'
    sign: step-failed
    where: [code != 0]
  - pattern: 'container step-{_} has failed'
    sign: step-failed
  - pattern: 'Skipping step because a previous step failed'
    sign: job-failed
examples:
  match:
    - log: '"step-unit" exited with code 2 (image: "golang")'
    - log: 'container step-unit has failed  : [{"key":"StartedAt"}]'
    - log: '2025/03/01 10:00:00 Skipping step because a previous step failed'
  no_match:
    - '"step-unit" exited with code 0'
