id: python.crash
severity: error
summary: 'Python crash: {message}'
advice: >-
  A Python program ended with an exception that nothing caught. Start at the last frame of the traceback that is in the
  program's own code.
rank: cause
group_by: [signature, source.namespace, source.container]
match:
  - block: {kind: [python-crash]}
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ci.run-abandoned]
    on: [source.stream]
examples:
  match:
    - log: |
        Traceback (most recent call last):
          File "/src/cart.py", line 9, in <module>
            main()
          File "/src/cart.py", line 6, in main
            return prices["gears"]
        KeyError: 'gears'
      fields: {message: "KeyError: 'gears'"}
  no_match:
    - |
      Traceback (most recent call last):
        File "/src/cart.py", line 6, in price
          return prices["gears"]
      KeyError: 'gears'
    - |
      ERROR:root:cannot price the cart
      Traceback (most recent call last):
        File "/src/cart.py", line 9, in <module>
          prices["gears"]
      KeyError: 'gears'
