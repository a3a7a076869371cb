id: go.panic
severity: error
summary: 'Go panic: {message}'
advice: >-
  A Go program or test panicked, which is nearly always a bug in the code. Start at the first frame of the trace that
  is outside the Go runtime and the crash handlers.
rank: cause
group_by: [signature, source.namespace, source.container]
match:
  - block: {kind: [panic, fatal-error]}
unless:
  # A C compiler's missing header. Go writes this error in lower case.
  - '.h: No such file or directory'
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned, ginkgo.process-died, ginkgo.suite-failed, go.test-exited]
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, webhook.call-failed]
examples:
  match:
    - log: |
        panic: assignment to entry in nil map

        goroutine 1 [running]:
        example.test/shop/cart.Add(...)
        	/src/cart/cart.go:18
        main.main()
        	/src/main.go:9 +0x2c
      fields: {message: 'assignment to entry in nil map'}
    - log: |
        fatal error: sync: unlock of unlocked mutex

        goroutine 7 [running]:
        example.test/shop/cart.(*Cart).Close(0xc000012000)
        	/src/cart/cart.go:40 +0x25
      fields: {message: 'sync: unlock of unlocked mutex'}
    - log: 'E0301 10:00:00.000000       1 runtime.go:79] Observed a panic: "integer divide by zero" (runtime error: integer divide by zero)'
    - log: '2025/03/01 10:00:00 http: panic serving 10.0.0.8:40112: runtime error: slice bounds out of range [:5] with capacity 4'
  no_match:
    - 'I0301 10:00:00.000000       1 flags.go:64] FLAG: --panic-on-error="false"'
    - 'fatal error: gears.h: No such file or directory'
