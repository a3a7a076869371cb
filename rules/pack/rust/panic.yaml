id: rust.panic
severity: error
summary: 'Rust panic: {message}'
advice: >-
  A thread of a Rust program panicked. Start at the file and line in the panic's first line, and set RUST_BACKTRACE=1
  to see its callers.
rank: cause
group_by: [signature, source.namespace, source.container]
match:
  - block: {kind: [rust-panic]}
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned]
    on: [source.stream]
examples:
  match:
    - log: |
        thread 'main' (41) panicked at src/cart.rs:18:9:
        the cart is empty
      fields: {message: 'the cart is empty'}
    - log: "thread 'tokio-runtime-worker' panicked at 'the cart is empty', src/cart.rs:18:9"
      fields: {message: 'the cart is empty'}
  no_match:
    - |
      thread 'tests::rejects_an_empty_cart' (41) panicked at src/cart.rs:18:9:
      the cart is empty
      test tests::rejects_an_empty_cart - should panic ... ok
