id: java.crash
severity: error
summary: 'Java crash: {message}'
advice: >-
  An exception left a Java program's main thread. Read its last "Caused by", then the first frame that is in the
  program's own code.
rank: cause
group_by: [signature, source.namespace, source.container]
match:
  - block: {kind: [java-crash]}
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned]
    on: [source.stream]
examples:
  match:
    - log: |
        Exception in thread "main" java.lang.IllegalStateException: the cart is empty
        	at com.example.Cart.total(Cart.java:12)
        	at com.example.Shop.main(Shop.java:5)
      fields: {message: 'java.lang.IllegalStateException: the cart is empty'}
  no_match:
    - |
      java.lang.IllegalStateException: the cart is empty
      	at com.example.Cart.total(Cart.java:12)
      	at com.example.Shop.main(Shop.java:5)
