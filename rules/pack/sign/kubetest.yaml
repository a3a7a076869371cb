id: sign.kubetest
severity: info
summary: 'kubetest reported a failed phase'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
sign: command-failed
match:
  - regex: 'main\.go:\d+: Something went wrong: '
  # kubetest2, and any other Cobra command that passes on a child's exit
  - regex: '^Error: exit status [1-9]\d*\s*$'
examples:
  match:
    - log: 'Error: exit status 255'
    - log: '2025/03/01 10:00:00 main.go:328: Something went wrong: encountered 1 errors: [error during ./hack/e2e.sh: exit status 1]'
  no_match:
    - 'Something went wrong? Ask in the chat.'
