id: sign.ansible
severity: info
summary: 'Ansible reported a failed host'
advice: >-
  Read the last task that failed on the host and was not ignored or rescued.
group_by: [source.stream]
match:
  - pattern: '={unreachable:int}{_:space}failed={failed:int}{_:space}skipped={_:int}{_:space}rescued='
    sign: command-failed
    where: [failed > 0 or unreachable > 0]
  # The play may ignore or rescue a failed task. Its recap then counts no failure.
  - pattern: '{^}fatal: [{_:text}]: {_:FAILED|UNREACHABLE}! '
    sign: error-line
examples:
  match:
    - log: 'web-1 : ok=4 changed=1 unreachable=0    failed=1    skipped=0    rescued=0'
    - log: 'web-1 : ok=0 changed=0 unreachable=1    failed=0    skipped=0    rescued=0'
    - log: 'fatal: [web-1]: FAILED! => {"changed": false, "msg": "no such unit"}'
  no_match:
    - 'web-1 : ok=4 changed=1 unreachable=0    failed=0    skipped=0    rescued=0'
