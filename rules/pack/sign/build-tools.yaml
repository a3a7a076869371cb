id: sign.build-tools
severity: info
summary: 'A build tool reported a failure'
advice: >-
  The tool only passes on the failure of something that it ran. The cause is in the lines before.
sign: command-failed
match:
  # Maven, Gradle and Ant
  - '{^}[{_:INFO|ERROR}] BUILD FAILURE'
  - '{^}{_:[ERROR]|Error: } Failed to execute goal '
  - regex: '^BUILD FAILED(?: in \d|\s*$)'
  # Bazel
  - '{^}{_:FAILED|ERROR}: Build did NOT complete successfully'
  # Cargo
  - '{^}error: could not {_:compile|document} `'
  - '{^}error: {_:test|doctest} failed, to rerun pass '
  - '{^}error: {_:int} {_:target|targets} failed:'
  # npm, Yarn and pnpm
  - '{^}npm {_:ERR!|error} {_:code ELIFECYCLE|Lifecycle script |Test failed.}'
  - '{_:error|ELIFECYCLE}{_:text}Command failed with exit code {code:int}.{$}'
  # ESLint and golangci-lint
  - regex: '^✖ \d+ problems? \([1-9]\d* error'
  - regex: '^[1-9]\d* issues:\s*$'
  # tox and Rake
  - '{^}evaluation failed :('
  - '{^}ERROR: {_:text}: commands failed{$}'
  - '{^}rake aborted!'
examples:
  match:
    - log: '[INFO] BUILD FAILURE'
    - log: '[ERROR] Failed to execute goal on project shop: Could not resolve dependencies'
    - log: 'BUILD FAILED in 12s'
    - log: 'ERROR: Build did NOT complete successfully'
    - log: 'error: could not compile `cart` (lib) due to 1 previous error'
    - log: 'error: test failed, to rerun pass `--lib`'
    - log: 'error: 2 targets failed:'
    - log: 'npm ERR! code ELIFECYCLE'
    - log: 'npm error Lifecycle script `lint` failed with error:'
    - log: 'error Command failed with exit code 2.'
    - log: ' ELIFECYCLE  Command failed with exit code 2.'
    - log: '✖ 3 problems (2 errors, 1 warning)'
    - log: '2 issues:'
    - log: '  evaluation failed :( (4.20 seconds)'
    - log: 'ERROR:   py311: commands failed'
    - log: 'rake aborted!'
  no_match:
    - '[INFO] BUILD SUCCESS'
    - 'npm WARN deprecated left-pad@1.0.0'
