id: go.build-failed
severity: error
summary: 'Go code did not compile: {package} {error}'
advice: >-
  No test of this package ran. The compiler's errors follow the line that starts with "#" and the package's name; a
  retry will not help unless a download or the machine failed first.
group_by: [source.stream]
fingerprint_by: [package, error]
match:
  - 'FAIL{_:space}{package} [{_:build|setup} failed]'
  - '{^}Failed to compile {package}:{$}'
  - '{^}Failed to compile {package}{$}'
  - '.go:{_:int}:{_:int}: {_:undefined: |cannot use |syntax error: |imported and not used|not enough arguments in call|too many arguments in call|could not import |missing return|assignment mismatch: |invalid operation: }'
  - '.go:{_:int}:{_:int}: {_:text} {_:imported and not used|declared but not used|declared and not used|undefined (type |redeclared in this block}'
  - '.go:{_:int}:{_:int}: {_:no required module provides package|missing go.sum entry for module|cannot find package}'
extract:
  - '.go:{_:int}:{_:int}: {error:rest}'
explains:
  - rules: [ci.run-abandoned, ginkgo.suite-failed]
    on: [source.stream]
examples:
  match:
    - log: 'FAIL	example.test/shop/cart [build failed]'
      fields: {package: example.test/shop/cart}
    - log: 'FAIL    example.test/shop/till [setup failed]'
      fields: {package: example.test/shop/till}
    - log: 'Failed to compile cart:'
      fields: {package: cart}
    - log: 'Failed to compile cart'
      fields: {package: cart}
    - log: 'cart/cart.go:18:2: undefined: total'
      fields: {error: 'undefined: total'}
    - log: 'cart/cart.go:4:2: "os" imported and not used'
    - log: 'cart/cart.go:5:2: no required module provides package example.test/gears; to add it:'
    - log: 'cart/cart.go:21:9: cart.Sum undefined (type *Cart has no field or method Sum)'
  no_match:
    - 'Failed to compile.'
    - 'Failed to compile the expression'
    - 'ok      example.test/shop/cart 0.412s'
    - '?       example.test/shop/till [no test files]'
