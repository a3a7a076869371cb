id: sign.cloud-build
severity: info
summary: 'Cloud Build marked a step''s start or failure'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: '{^}ERROR: build step {_:int} {_:quoted} failed: '
    sign: job-failed
  - pattern: '{^}Starting Step #{_:int}'
    sign: script-started
examples:
  match:
    - log: 'ERROR: build step 1 "golang" failed: step exited with non-zero status: 2'
    - log: 'Starting Step #1 - "unit"'
  no_match:
    - 'Finished Step #1 - "unit"'
