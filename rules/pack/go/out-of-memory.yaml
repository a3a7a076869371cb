id: go.out-of-memory
severity: error
summary: 'The Go runtime ran out of memory'
advice: >-
  The system refused the program more memory; a container limit would have killed it without this message. Check the
  machine's free memory and ulimits, then take a heap profile. In CI, lower the parallelism of the build or the tests.
group_by: [source.stream]
supersedes: [go.panic]
match:
  - block:
      kind: [fatal-error]
      message:
        - 'out of memory'
        - 'cannot allocate memory'
        - 'failed to reserve page summary memory'
        - 'cannot map pages in arena address space'
  - 'runtime: out of memory: cannot allocate {bytes:int}-byte block'
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned, ginkgo.process-died, ginkgo.suite-failed, go.test-exited, go.build-failed]
    on: [source.stream]
examples:
  match:
    - log: |
        fatal error: runtime: out of memory

        goroutine 1 [running]:
        main.load()
        	/src/main.go:14 +0x3a
    - log: 'fatal error: runtime: cannot allocate memory'
    - log: |
        fatal error: failed to reserve page summary memory

        runtime stack:
        runtime.throw({0x4a1b20, 0x25})
        	/usr/local/go/src/runtime/panic.go:1047 +0x5d
    - log: 'fatal error: runtime: cannot map pages in arena address space'
    - log: 'runtime: out of memory: cannot allocate 8388608-byte block (3959422976 in use)'
      fields: {bytes: '8388608'}
  no_match:
    - 'Memory cgroup out of memory: Killed process 4121 (shop) total-vm:901220kB'
