id: sign.github-actions
severity: info
summary: 'GitHub Actions marked a step''s start or end'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: '{^}{_:|Error: }Process completed with exit code {code:int}'
    sign: step-failed
  - pattern: '{^}{_:|Error: }The operation was canceled.{$}'
    sign: step-failed
  - pattern: '{^}{_:|Error: }The process {_:quoted} failed with exit code {code:int}'
    sign: step-failed
  - pattern: '{^}Post job cleanup.{$}'
    sign: cleanup-started
  - pattern: '{^}Cleaning up orphan processes{$}'
    sign: cleanup-started
  - pattern: '{^}Complete job name: '
    sign: script-started
examples:
  match:
    - log: '##[error]Process completed with exit code 2.'
    - log: 'Error: Process completed with exit code 1.'
    - log: '##[error]The operation was canceled.'
    - log: '##[error]The process ''/usr/bin/git'' failed with exit code 128'
    - log: 'Post job cleanup.'
    - log: 'Cleaning up orphan processes'
    - log: 'Complete job name: unit'
  no_match:
    - 'Process completed in 3s'
    - '+ echo "Process completed with exit code 1."'
