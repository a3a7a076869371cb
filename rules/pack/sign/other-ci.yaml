id: sign.other-ci
severity: info
summary: 'Azure Pipelines, CircleCI or Buildkite marked a step''s start or end'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  # Azure Pipelines
  - pattern: '{^}{_:Bash|PowerShell|Cmd.exe} exited with code ''{code:int}'''
    sign: step-failed
  - pattern: '##[section]Starting: '
    sign: step-started
  # CircleCI
  - pattern: '{^}Exited with code exit status {code:int}'
    sign: step-failed
  # Buildkite
  - pattern: 'Error: The command exited with status {code:int}'
    sign: step-failed
examples:
  match:
    - log: '##[error]Bash exited with code ''2''.'
    - log: '##[section]Starting: Unit tests'
    - log: 'Exited with code exit status 2'
    - log: '🚨 Error: The command exited with status 2'
  no_match:
    - 'the command exited with status 0'
