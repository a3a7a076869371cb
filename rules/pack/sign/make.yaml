id: sign.make
severity: info
summary: 'make gave up on a target'
advice: >-
  The tool only passes on the failure of something that it ran. The cause is in the lines before.
sign: command-failed
match:
  - regex: '^(?:\S*/)?(?:g|mingw32-)?make(?:\[(?<depth>\d+)\])?: \*\*\* '
    unless: ['(ignored)', 'Waiting for unfinished jobs', '*** Deleting ']
    fields: {depth: '0'}
  - '{^}ninja: build stopped: '
examples:
  match:
    - log: 'make: *** [Makefile:6: verify] Error 1'
    - log: 'make[2]: *** [cart.o] Error 1'
    - log: 'make: *** No rule to make target ''docs''.  Stop.'
    - log: 'ninja: build stopped: subcommand failed.'
  no_match:
    - 'make: [Makefile:6: clean] Error 1 (ignored)'
    - 'make: *** Waiting for unfinished jobs....'
