id: sign.test-totals
severity: info
summary: 'A test runner counted failures'
advice: >-
  The failed tests and their messages are listed before the totals.
sign: tests-failed
match:
  # pytest and unittest
  - regex: '^(?:=+ )?(?<failed>[1-9]\d*) (?:failed in |failed, \d[\w ,]* in )\d'
  - regex: '^(?:=+ )?(?:\d+ [a-z]+, )*(?<failed>\d+) (?:error in|errors in) [\d.]+ ?s'
  - '{^}FAILED ({_:failures|errors}={failed:int}'
  # Maven's totals. The line for one class has a time, and a rerun may still overturn it.
  - pattern: 'Tests run: {_:int}, Failures: {failed:int}, Errors: {errors:int}, Skipped: '
    where: [failed > 0 or errors > 0]
    unless: ['Time elapsed']
  # Gradle
  - '{_:int} {_:test|tests} completed, {failed:int} failed'
  # Cargo
  - '{^}test result: FAILED. {_:int} passed; {failed:int} failed'
  # Jest, Vitest and Mocha
  - '{^}Test Suites: {failed:int} failed'
  - '{^}Test Files{_:space}{failed:int} failed'
  - regex: '^\s*(?<failed>[1-9]\d*) failing\s*$'
  # RSpec and Minitest
  - regex: '^\d+ (?:examples, |example, )(?<failed>[1-9]\d*) failure'
  - pattern: ' assertions, {failed:int} failures, {errors:int} errors'
    where: [failed > 0 or errors > 0]
  # TAP. Bats prints no totals, so each result counts.
  - regex: '^not ok \d+'
    unless: ['# TODO', '# SKIP', '# skip']
  - regex: '^# fail +(?<failed>[1-9]\d*)\s*$'
  # CTest, dotnet and PHPUnit
  - pattern: '% tests passed, {failed:int} tests failed out of '
    where: [failed > 0]
  - '{^}Failed!  - Failed:{_:space}{failed:int}'
  - regex: '^Tests: \d+, Assertions: \d+, (?:Errors|Failures): (?<failed>[1-9]\d*)'
  # Ginkgo
  - 'Detected Programmatic Focus - setting exit status to '
  # openshift-tests, the Cilium CLI and Sonobuoy
  - '{^}error: {failed:int} fail, {_:int} pass, '
  - 'connectivity test failed: {failed:int} tests failed'
  - regex: '^Failed tests:\s*$'
  # Surefire's list of failures, for an excerpt that ends before the totals.
  - regex: '^(?:\[ERROR\]|Error: ) (?:Failures|Errors):\s*$'
examples:
  match:
    - log: '===== 2 failed, 3 passed in 0.37s ====='
    - log: '10 failed in 3.1s'
    - log: '1 failed in 0.02s'
    - log: '===== 1 error in 1.01s ====='
    - log: '3 passed, 2 errors in 0.50s'
    - log: 'FAILED (failures=1)'
    - log: 'FAILED (errors=2, skipped=1)'
    - log: '[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0'
    - log: 'Tests run: 9, Failures: 0, Errors: 2, Skipped: 0'
    - log: '9 tests completed, 1 failed'
    - log: 'test result: FAILED. 2 passed; 1 failed; 0 ignored'
    - log: 'Test Suites: 1 failed, 1 total'
    - log: ' Test Files  1 failed | 2 passed (3)'
    - log: '  2 failing'
    - log: '12 examples, 1 failure'
    - log: '8 runs, 20 assertions, 0 failures, 1 errors, 0 skips'
    - log: 'not ok 2 rejects an unknown flag'
    - log: '# fail 1'
    - log: '75% tests passed, 1 tests failed out of 4'
    - log: 'Failed!  - Failed:     1, Passed:     7, Skipped:     0, Total:     8'
    - log: 'Tests: 8, Assertions: 20, Failures: 1.'
    - log: 'Detected Programmatic Focus - setting exit status to 197'
    - log: 'error: 1 fail, 12 pass, 0 skip (2m3s)'
    - log: 'connectivity test failed: 2 tests failed'
    - log: 'Failed tests:'
    - log: '[ERROR] Failures: '
  no_match:
    - '===== 3 passed, 1 xfailed in 0.37s ====='
    - '[WARNING] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1'
    - '[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 3.0 s <<< FAILURE!'
    - '100% tests passed, 0 tests failed out of 4'
    - '12 examples, 0 failures'
    - 'not ok 3 sorts by price # TODO'
    - '# fail 0'
    - '0 failed, 3 passed in 0.1s'
