id: sign.farewell
severity: info
summary: 'A tool is on its way out'
advice: >-
  Such a line may stand between a failure and the sign that repeats it. Any other line there may be another failure.
sign: farewell
in_commands: true
match:
  # go test and gotestsum
  - regex: '^(?:FAIL|PASS|exit status \d+|DONE \d+ (?:tests|runs).*|coverage: .*|\?\s+\S+\s+\[no test files\])\s*$'
  - regex: '^(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\))|^\s+\S+\s+coverage: [\d.]+% of statements'
  # Ginkgo
  - regex: '^(?:--- FAIL: \w+ \([\d.]+s\)|Ginkgo ran \d+ suites? in \S+|Test Suite Failed)\s*$'
  - regex: '^(?:composite coverage: .*|There were failures detected in the following suites:|\s+[\w.-]+ \.\S*)\s*$'
  # make
  - regex: '^g?make(?:\[\d+\])?: (?:Leaving directory |Target .* not remade |\*\*\* (?:Waiting|Deleting) )'
  # Maven
  - regex: '^\[(?:INFO|ERROR)\]\s*(?:-*$|Total time: |Finished at: |-> \[Help |\[Help \d|Re-run |To see the full )'
  - regex: '^\[ERROR\] (?:For more information |Please refer to |See .* for the individual |See dump files |After correcting )'
  # kind
  - regex: '^(?:Deleting cluster "[\w.-]+" \.\.\.|Deleted nodes: \[.*\])\s*$'
  # A traced script that keeps the exit status
  - regex: '^\++ (?:exit|return|set|trap|\w+=\d+)(?: |$)'
examples:
  match:
    - 'exit status 1'
    - 'ok      example.com/shop/cart  0.4s'
    - 'Ginkgo ran 1 suite in 9.08s'
    - 'There were failures detected in the following suites:'
    - "make[1]: Leaving directory '/src/shop'"
    - '[INFO] Total time:  2.1 s'
    - '[ERROR] For more information about the errors and possible solutions, please read the following articles:'
    - 'Deleting cluster "e2e" ...'
    - '+ EXIT_VALUE=1'
  no_match:
    - '+ make verify'
    - 'generated files are out of date'
