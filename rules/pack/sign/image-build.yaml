id: sign.image-build
severity: info
summary: 'A container image failed to build'
advice: >-
  The tool only passes on the failure of something that it ran. The cause is in the lines before.
sign: command-failed
match:
  - '{_:ERROR|error}: {_:|failed to build: }failed to solve: '
  - '{^}The command ''{_:text}'' returned a non-zero code: {code:int}'
  # kaniko and Buildah
  - '{^}error building image: '
  - '{^}Error: {_:|error }building at STEP '
examples:
  match:
    - log: 'ERROR: failed to solve: process "/bin/sh -c make" did not complete successfully: exit code: 2'
    - log: 'The command ''/bin/sh -c make'' returned a non-zero code: 2'
    - log: 'error building image: error building stage: failed to execute command: exit status 2'
    - log: 'Error: building at STEP "RUN make": while running runtime: exit status 2'
  no_match:
    - '#8 DONE 0.4s'
