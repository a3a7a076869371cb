id: sign.github-actions-step
severity: info
summary: 'A GitHub Actions step started'
advice: >-
  The step's script and settings follow, then its output.
in_commands: true
sign: step-started
match:
  # The second form is the raw line, which gives the anchor.
  - regex: '^\+ Run |^##\[group\]Run '
examples:
  match:
    - log: '2025-03-01T10:00:00.0000000Z ##[group]Run make test'
  no_match:
    - 'Run make test to check the change'
