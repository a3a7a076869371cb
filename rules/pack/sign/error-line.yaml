id: sign.error-line
severity: info
summary: 'A tool printed an error: {message}'
advice: >-
  A script may tolerate such a line. It forbids a retry, and is a failure if the log ends with it.
sign: error-line
group_by: [source.stream]
extract: ['{^}{message:rest}']
match:
  # Tools. These are regexes because `{^}` also fits the start of a quoted value in a structured log.
  - regex: '^(?:error|Error|ERROR|fatal|FATAL): +\S'
  - regex: '^Error from server(?: \(\w+\))?: '
  - regex: '^(?:npm ERR! |npm error )code '
  - regex: ': command not found\s*$'
  # Uncaught exceptions and panics
  - '{^}Traceback (most recent call last):'
  - '{^}Exception in thread "'
  - '{^}thread ''{_:text} panicked at '
  # Compilers
  - regex: '^error\[E\d+\]: '
  - regex: '^\S+:\d+(?::\d+)?: (?:fatal error|error): '
  - regex: '^\S+(?::| -) error TS\d+: '
examples:
  match:
    - log: 'error: timed out waiting for the condition'
    - log: 'Error: no chart named shop'
    - log: 'fatal: not a git repository'
    - log: 'ERROR: no such environment'
    - log: 'Error from server (NotFound): pods "cart" not found'
    - log: 'npm error code ERESOLVE'
    - log: 'deploy.sh: line 3: helm: command not found'
    - log: 'Traceback (most recent call last):'
    - log: 'Exception in thread "main" java.lang.IllegalStateException: no schema'
    - log: 'thread ''main'' panicked at src/main.rs:1:37:'
    - log: 'error[E0308]: mismatched types'
    - log: 'cart.c:4:1: error: expected declaration'
    - log: 'cart.ts(4,1): error TS2304: Cannot find name ''sum''.'
  no_match:
    - '{"level":"info","msg":"retrying","err":"error: busy"}'
    - '    sum_test.go:9: loading fixtures'
    - 'cart.c:4:1: warning: unused variable'
    - 'rpc error: code = NotFound'
