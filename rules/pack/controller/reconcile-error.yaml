id: controller.reconcile-error
severity: info
summary: 'Controller {controller} failed to reconcile {name|an object}: {message}'
advice: >-
  Controllers fail and retry while they wait for something. It matters if a test waited for this object: read the error,
  and the object's status and Events.
rank: fallback
group_by: [source.namespace, source.workload, controller, namespace, name]
fingerprint_by: [controller, masked.message]
expires_after: 20m
match:
  # controller-runtime
  - 'Reconciler error'
  # client-go's work queues, as sample-controller and Kubernetes' own controllers word it
  - level: error
    regex: 'Error syncing; requeuing for later retry(?:.*\sobjectReference="?(?:(?<namespace>[\w.-]+)/)?(?<name>[\w.:-]+))?'
  - level: error
    regex: '[Ee]rror (?:syncing|processing) [''"](?:(?<namespace>[\w.-]+)/)?(?<name>[\w.:-]+)[''"]: (?<message>.+), requeuing'
  - level: error
    pattern: 'rror syncing {controller} {namespace}/{name}, requeuing: {message:rest}'
  - level: error
    pattern: '{_:S|s}ync "{namespace}/{name}" failed with {message:rest}'
  - level: error
    pattern: '{^}{namespace}/{name} failed with{_:| }: {message:rest}'
  - level: error
    regex: '(?:[Ee]rror syncing|[Ff]ailed to sync) (?:(?<controller>\w+) )?[''"]?(?<namespace>[a-z0-9-]+)/(?<name>[\w.-]+)[''"]?: (?<message>[^"]+)'
unless:
  # The panic has been printed just before, with its trace.
  - 'panic: {_:text} [recovered]'
extract:
  - "{_: |\t}{_:error|err}=\"{message:rest}"
  - "{_: |\t}{_:error|err}={message}"
  - '"error": "{message:rest}'
  - "{_: |\t}namespace={namespace} name={name}"
  - "{_: |\t}name={name}"
  - "{_: |\t}request=\"{namespace}/{name}\""
  - "{_: |\t}controller={controller}"
  - "{_:\"|\t}{_:|controller-runtime.manager.}controller.{controller}{_:\"|\t}"
  - ' {controller}.go:{_:int}] '
explains:
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, ginkgo.spec-failed, go.test-failed, go.test-timeout]
    on: [name]
    within: 5m
examples:
  match:
    - log: '{"level":"error","msg":"Reconciler error","controller":"cart","namespace":"shop","name":"blue","error":"no gears"}'
      fields: {controller: cart, namespace: shop, name: blue, message: no gears}
    - log: '{"level":"error","logger":"controller.cart","msg":"Reconciler error","name":"blue","namespace":"shop","error":"no gears"}'
      fields: {controller: cart, namespace: shop, name: blue, message: no gears}
    - log: '{"level":"error","msg":"Reconciler error","controller":"cart","request":"shop/blue","error":"no gears"}'
      fields: {controller: cart, namespace: shop, name: blue}
    - log: 'time=2024-03-01T10:00:00Z level=ERROR msg="Reconciler error" controller=cart namespace="" name=blue err=EOF'
      fields: {controller: cart, name: blue, message: EOF}
    - log: 'E0301 10:00:00.000000       1 cart.go:9] error syncing ''shop/blue'': no gears, requeuing'
      fields: {controller: cart, namespace: shop, name: blue, message: no gears}
    - log: 'E0301 10:00:00.000000       1 cart.go:9] "Error syncing; requeuing for later retry" err="no gears" objectReference="shop/blue"'
      fields: {namespace: shop, name: blue, message: no gears}
    - log: 'E0301 10:00:00.000000       1 replica_set.go:9] "Unhandled Error" err="sync \"shop/blue\" failed with no gears" logger="UnhandledError"'
      fields: {controller: replica_set, namespace: shop, name: blue, message: no gears}
    - log: 'E0301 10:00:00.000000       1 stateful_set.go:9] "Unhandled Error" err="error syncing StatefulSet shop/blue, requeuing: no gears"'
      fields: {controller: StatefulSet, name: blue, message: no gears}
    - log: 'E0301 10:00:00.000000       1 daemon_controller.go:9] "Unhandled Error" err="shop/blue failed with : no gears"'
      fields: {namespace: shop, name: blue, message: no gears}
    - log: 'E0301 10:00:00.000000       1 cart.go:9] Error syncing cart shop/blue: no gears'
      fields: {controller: cart, name: blue, message: no gears}
  no_match:
    - '{"level":"error","msg":"Reconciler error","name":"blue","error":"panic: close of nil channel [recovered]"}'
    - 'I0301 10:00:00.000000       1 cart.go:9] Error syncing cart shop/blue: no gears'
