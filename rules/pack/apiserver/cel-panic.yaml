id: apiserver.cel-panic
severity: error
summary: 'CEL panicked: {message}'
advice: >-
  A valid object refused with "internal error: runtime error" is a race in cel-go, fixed in Kubernetes 1.24.10, 1.25.6
  and 1.26.1: retry, and upgrade the API server or the envtest binaries. A crash with a Go trace is a different bug,
  and a retry may not help. For that, find the CRD rule or admission policy that the top CEL frames were handling.
links:
  - https://github.com/kubernetes/kubernetes/issues/114661
  - https://github.com/kubernetes/kubernetes/issues/135757
  - https://github.com/kubernetes/kubernetes/issues/136472
retry: true
# The refusals have no signature, so they are one alert.
group_by: [signature]
supersedes: [go.panic, go.concurrent-map]
match:
  - block:
      kind: [panic, fatal-error]
      frames:
        - 'github.com/google/cel-go/'
        - 'github.com/google/cel-go@'
        - 'cel.dev/cel-go'
        - 'apiserver/pkg/cel.'
        - 'apiserver/pkg/cel/'
        - 'apiserver/schema/cel.'
        - 'apiserver/schema/cel/'
        - 'apiserver/pkg/admission/plugin/cel.'
        - 'apiserver/pkg/admission/plugin/cel/'
    retry: false
  - pattern: 'internal error: {message:text} evaluating rule'
    where: ["message contains 'out of range' or message contains 'nil pointer dereference'"]
    # The object is also really invalid, or may be.
    unless: [': Required value', ': Unsupported value', ': Forbidden: ', ': Too long', ': Too many', ': Duplicate value', 'is invalid: [']
  # A list of errors passes on a retry only if each one is the race.
  - regex: 'is invalid: \[[^:]+: Invalid value: "[a-z]*": internal error: (?<message>runtime error: [^:]*(?:out of range|nil pointer dereference)[^:]*) evaluating rule: (?:[^:]+: Invalid value: "[a-z]*": internal error: runtime error: [^:]*(?:out of range|nil pointer dereference)[^:]* evaluating rule: )*[^:]*\](?:"|$)'
  # Other recovered panics are not known to come from the race.
  - pattern: 'internal error: {message:text} evaluating rule'
    retry: false
  - pattern: 'resulted in error: internal error: {message:rest}'
    retry: false
  # A wrapped or shortened line.
  - pattern: 'Invalid value: {_:quoted}: internal error: {message:rest}'
    where: ["message starts_with 'runtime error'"]
    retry: false
explains:
  - rules: [ginkgo.eventually-timeout, ginkgo.timeout, go.test-timeout]
    on: [namespace]
  # A controller retries a refused write, so a shared namespace does not excuse a failed assertion.
  - rules: [ginkgo.spec-failed, go.test-failed, test.failed, k8s.wait-timeout]
  - rules: [apiserver.unreachable, apiserver.connection-lost, controller.leader-election-lost, pod.crash-loop]
examples:
  match:
    - log: |
        panic: runtime error: index out of range [2] with length 2

        goroutine 58 [running]:
        github.com/google/cel-go/interpreter.(*planner).decorate(0xc000310000)
        	/go/pkg/mod/github.com/google/cel-go@v0.12.5/interpreter/planner.go:130 +0x9c
        main.main()
        	/src/main.go:20 +0x1d
      retry: false
    - log: |
        fatal error: concurrent map read and map write

        goroutine 907 [running]:
        k8s.io/apiserver/pkg/cel.(*DeclTypeProvider).FindStructFieldType(0xc000d9dce0)
        	k8s.io/apiserver/pkg/cel/types.go:463 +0x74
      retry: false
    - log: 'The Gadget "blue" is invalid: spec.size: Invalid value: "string": internal error: runtime error: index out of range [4] with length 2 evaluating rule: size is immutable'
      fields: {message: 'runtime error: index out of range [4] with length 2'}
      retry: true
    - log: 'Gadget.toys.test "red" is invalid: spec: Invalid value: "object": internal error: runtime error: invalid memory address or nil pointer dereference evaluating rule: needs a size'
      retry: true
    - log: 'Gadget.toys.test "red" is invalid: spec: Invalid value: "object": internal error: interface conversion: ref.Val is nil, not traits.Lister evaluating rule: needs parts'
      fields: {message: 'interface conversion: ref.Val is nil, not traits.Lister'}
      retry: false
    - log: "ValidatingAdmissionPolicy 'sizes' with binding 'sizes' denied request: expression 'object.spec.size < 5' resulted in error: internal error: runtime error: index out of range [1] with length 1"
      fields: {message: 'runtime error: index out of range [1] with length 1'}
      retry: false
    - log: 'spec: Invalid value: "object": internal error: runtime error: index out of range [4] with length 2'
      retry: false
    - log: 'Gadget.toys.test "red" is invalid: [spec.size: Invalid value: "string": internal error: runtime error: index out of range [4] with length 2 evaluating rule: size is immutable, spec.parts[1]: Invalid value: "object": internal error: runtime error: index out of range [3] with length 3 evaluating rule: needs a name]'
      fields: {message: 'runtime error: index out of range [4] with length 2'}
      retry: true
    - log: 'Gadget.toys.test "red" is invalid: [spec.size: Invalid value: "string": internal error: runtime error: index out of range [4] with length 2 evaluating rule: size is immutable, spec.parts[1]: Invalid value: "object": needs a name]'
      retry: false
    - log: 'Gadget.toys.test "red" is invalid: [spec.count: Invalid value: -1: must be positive, spec.size: Invalid value: "string": internal error: runtime error: index out of range [4] with length 2 evaluating rule: size is immutable]'
      retry: false
  no_match:
    - 'Gadget.toys.test "red" is invalid: spec: Invalid value: "object": no such key: size evaluating rule: needs a size'
    - |
      panic: send on closed channel

      goroutine 12 [running]:
      example.test/shop/pkg/cancel.Notify()
      	/src/pkg/cancel/notify.go:9 +0x31
      example.test/shop/pkg/cel2sql.Convert()
      	/src/pkg/cel2sql/convert.go:44 +0x45
      example.test/shop/schema/excel.Export()
      	/src/schema/excel/export.go:12 +0x10
