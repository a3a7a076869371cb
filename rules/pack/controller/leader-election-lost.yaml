id: controller.leader-election-lost
severity: error
summary: 'A controller lost its lease {lease|and stopped leading}'
advice: >-
  The controller could not renew its lease in time and exits, so that another replica can take over. The lines just
  before say why: usually the API server or etcd was slow or down, or the controller was short of CPU.
group_by: [source.stream]
exits: true
match:
  - 'failed to renew lease {namespace}/{lease}'
  - 'Failed to renew lease" {_:text}lock="{namespace}/{lease}"'
  - '{_:L|l}eader{_: |}election lost'
  # At a lower level these words mark an orderly shutdown.
  - 'F{_:int} {_:text}] {_:stopped leading|lost master|leader lost|lost lease}'
  - 'E{_:int} {_:text}] "Stopped leading"'
  - '{^}leadership lost, stopped leading'
  - 'leader lease lost'
unless:
  # A manager that is told to stop gives its lease up in the same words.
  - 'after stop sequence was engaged'
  - 'context canceled'
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'I0301 10:00:00.000000       1 leaderelection.go:285] failed to renew lease shop/cart-lock: timed out waiting for the condition'
      fields: {namespace: shop, lease: cart-lock}
    - log: 'I0301 10:00:00.000000       1 leaderelection.go:299] "Failed to renew lease" lock="shop/cart-lock" err="context deadline exceeded"'
      fields: {lease: cart-lock}
    - log: 'F0301 10:00:00.000000       1 controllermanager.go:294] leaderelection lost'
    - log: '{"level":"error","logger":"setup","msg":"problem running manager","error":"leader election lost"}'
    - log: 'F0301 10:00:00.000000       1 leader_election.go:182] stopped leading'
    - log: 'E0301 10:00:00.000000       1 leader_election.go:187] "Stopped leading"'
    - log: 'leadership lost, stopped leading'
    - log: 'exiting: leader lease lost'
  no_match:
    - 'I0301 10:00:00.000000       1 leaderelection.go:248] failed to acquire lease shop/cart-lock'
    - '{"level":"error","msg":"error received after stop sequence was engaged","error":"leader election lost"}'
    - 'I0301 10:00:00.000000       1 main.go:88] stopped leading'
