id: sign.argo
severity: info
summary: 'Argo Workflows reported a failed step'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
sign: step-failed
match:
  - '"sub-process exited" argo=true error="{_:exit status|signal:} '
examples:
  match:
    - log: 'time="2025-03-01T10:00:00.000Z" level=info msg="sub-process exited" argo=true error="exit status 2"'
  no_match:
    - 'time="2025-03-01T10:00:00.000Z" level=info msg="sub-process exited" argo=true error="<nil>"'
