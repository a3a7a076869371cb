id: go.concurrent-map
severity: error
summary: 'Go crash: {message}'
advice: >-
  Two goroutines used one map without a lock and the runtime stopped the program. The top frame shows one side; run
  the code with -race to find the other. In controllers it is often an object from the informer cache changed without
  DeepCopy.
group_by: [signature, source.namespace, source.container]
supersedes: [go.panic]
match:
  - block:
      kind: [fatal-error]
      message:
        - 'concurrent map '
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned, ginkgo.process-died, ginkgo.suite-failed, go.test-exited]
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, webhook.call-failed]
examples:
  match:
    - log: |
        fatal error: concurrent map iteration and map write

        goroutine 33 [running]:
        example.test/shop/cart.Total(0xc000012000)
        	/src/cart/cart.go:52 +0x7d
      fields: {message: 'concurrent map iteration and map write'}
  no_match:
    - 'I0301 10:00:00.000000       1 cart.go:9] using a lock to avoid concurrent map writes'
