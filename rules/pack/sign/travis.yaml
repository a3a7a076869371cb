id: sign.travis
severity: info
summary: 'Travis CI marked a command''s start or end'
advice: >-
  Read the lines before a failed step's end: the closing line gives only its exit status.
match:
  - pattern: 'The command "{_:text}" failed and exited with {code:int} during '
    sign: step-failed
  - pattern: '{^}The command "{_:text}" exited with {code:int}.{$}'
    sign: step-failed
    where: [code != 0]
  # The end of a command that spans lines
  - regex: '^" exited with (?<code>[1-9]\d*)\.'
    sign: step-failed
  - pattern: '{^}Done. Your build exited with {code:int}'
    sign: job-failed
    where: [code != 0]
  - pattern: '{^}The job exceeded the maximum log length'
    sign: job-failed
  - pattern: '{^}Your build has been stopped.'
    sign: job-failed
  - pattern: '{^}Done. Your build exited with 0.'
    sign: job-passed
  - pattern: 'travis_fold:start:after_{_:failure|script}'
    sign: cleanup-started
  - pattern: 'travis_time:start:'
    sign: step-started
examples:
  match:
    - log: 'The command "make deps" failed and exited with 2 during .'
    - log: 'The command "make test" exited with 2.'
    - log: '" exited with 2.'
    - log: 'Done. Your build exited with 1.'
    - log: 'The job exceeded the maximum log length, and has been terminated.'
    - log: 'Your build has been stopped.'
    - log: 'Done. Your build exited with 0.'
    - log: 'travis_fold:start:after_failure.1'
    - log: 'travis_time:start:0a1b2c3d'
  no_match:
    - 'The command "make test" exited with 0.'
    - 'The command "make deps" failed. Retrying, 2 of 3.'
