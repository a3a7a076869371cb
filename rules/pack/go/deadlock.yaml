id: go.deadlock
severity: error
summary: 'Go deadlock: all goroutines are asleep'
advice: >-
  Every goroutine is blocked, so the runtime stopped the program. The dump shows what each waits for: look for a
  channel that nobody reads or closes, or a lock taken twice.
group_by: [signature, source.namespace, source.container]
supersedes: [go.panic]
match:
  - block:
      kind: [fatal-error]
      message:
        - 'all goroutines are asleep'
        - 'no goroutines (main called runtime.Goexit)'
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned, ginkgo.process-died, ginkgo.suite-failed, go.test-exited]
    on: [source.stream]
examples:
  match:
    - log: |
        fatal error: all goroutines are asleep - deadlock!

        goroutine 1 [chan receive]:
        main.main()
        	/src/main.go:6 +0x2d
    - log: |
        fatal error: no goroutines (main called runtime.Goexit) - deadlock!

        runtime stack:
        runtime.checkdead()
        	/usr/local/go/src/runtime/proc.go:5990 +0x2d
  no_match:
    - 'ERROR: deadlock detected (SQLSTATE 40P01)'
