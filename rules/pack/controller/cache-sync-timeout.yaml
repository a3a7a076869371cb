id: controller.cache-sync-timeout
severity: warning
summary: 'A controller timed out waiting for its caches to sync'
advice: >-
  An informer could not list its resource, so the controller never started. Look just before for "forbidden" (RBAC),
  "no matches for kind" (a missing CRD) or a failing conversion webhook; in a very large cluster, raise the cache sync
  timeout.
rank: symptom
supersedes: [k8s.wait-timeout]
group_by: [source.stream]
match:
  - 'timed out waiting for cache to be synced'
  - 'ailed to wait for {_:text}{_:caches to sync|cache to sync|cache sync}'
  - 'imed out waiting for cache{_:s to sync| to sync| sync}'
  - 'failed waiting for {_} Informer to sync'
  - '{_:U|u}nable to sync caches'
  - 'Could not wait for Cache to sync'
  - 'timed out waiting for dependency graph builder sync'
  - 'informer cache{_:|s}: timed out'
  - 'cache did not sync'
  - 'imed out waiting for the caches to sync'
  - 'imed out waiting for informer cache'
  - 'imed out waiting for quota monitor sync'
  - 'failed to sync all caches: '
unless:
  # The kubelet says this of a Secret or ConfigMap that it cannot mount yet.
  - 'failed to sync {_:secret|configmap} cache'
  - 'context canceled'
extract:
  - 'for Kind *{_}.{kind}'
  - 'kind source: *unstructured.Unstructured[{_} {kind}]'
  - 'kind source: *{_}.{kind}'
explains:
  - rules: [pod.crash-loop]
    on: [pod]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'failed to wait for cart caches to sync: timed out waiting for cache to be synced for Kind *v1.Gadget'
      fields: {kind: Gadget}
    - log: 'failed to wait for caches to sync'
    - log: 'E0301 10:00:00.000000       1 controller.go:88] timed out waiting for caches to sync'
    - log: 'Timeout: failed waiting for *v1.Gadget Informer to sync'
    - log: 'E0301 10:00:00.000000       1 shared_informer.go:316] unable to sync caches for garbage collector'
    - log: '{"level":"error","msg":"Could not wait for Cache to sync","controller":"cart"}'
    - log: 'E0301 10:00:00.000000       1 garbagecollector.go:268] timed out waiting for dependency graph builder sync during GC sync (attempt 2)'
    - log: 'failed to sync informer cache: timed out waiting for the condition'
    - log: 'failed to wait for cart: cache did not sync'
    - log: 'failed to wait for cart caches to sync kind source: *v1.Gadget: timed out waiting for cache to be synced for kind source: *v1.Gadget'
      fields: {kind: Gadget}
    - log: 'timed out waiting for cache to be synced for kind source: *unstructured.Unstructured[toys.test/v1 Gadget]'
      fields: {kind: Gadget}
    - log: 'E0301 10:00:00.000000       1 resource_quota_controller.go:500] "Timed out waiting for quota monitor sync" logger="UnhandledError"'
    - log: 'failed to sync all caches: *v1.Pod, *v1.Node: context deadline exceeded'
  no_match:
    - 'I0301 10:00:00.000000       1 shared_informer.go:313] Waiting for caches to sync for cart'
    - 'MountVolume.SetUp failed for volume "keys" : failed to sync secret cache: timed out waiting for the condition'
