id: sign.jenkins
severity: info
summary: 'Jenkins marked a step''s start or end'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - regex: '^Finished: (?:FAILURE|UNSTABLE|ABORTED)\s*$'
    sign: job-failed
  - regex: '^Finished: SUCCESS\s*$'
    sign: job-passed
  - pattern: '{^}Build step {_:quoted} marked build as failure'
    sign: step-failed
  # A pipeline prints this at its very end, after any later steps.
  - pattern: '{^}{_:ERROR|hudson.AbortException}: script returned exit code {code:int}'
    sign: job-failed
  - pattern: '{^}[Pipeline] {{ (Declarative: Post Actions)'
    sign: cleanup-started
  - pattern: '{^}[Pipeline] {_:sh|bat|powershell|pwsh}{$}'
    sign: script-started
  - pattern: '] $ {_}sh -xe '
    sign: script-started
examples:
  match:
    - log: 'Finished: FAILURE'
    - log: 'Finished: UNSTABLE'
    - log: 'Finished: SUCCESS'
    - log: 'Build step ''Run the linters'' marked build as failure'
    - log: 'ERROR: script returned exit code 2'
    - log: '[Pipeline] { (Declarative: Post Actions)'
    - log: '[Pipeline] sh'
    - log: '[shop] $ /bin/sh -xe /tmp/jenkins42.sh'
  no_match:
    - '[Pipeline] stage'
    - 'Finished: SUCCESSFULLY loaded'
