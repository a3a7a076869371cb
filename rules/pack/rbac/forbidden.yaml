id: rbac.forbidden
severity: info
summary: '{user} may not {verb|grant} {resource|that}'
advice: >-
  No role bound to this user allows the request, which is normal for a moment while a cluster starts. If it lasts,
  confirm with "kubectl auth can-i --as" and add the verb and resource to the role; check the namespace in the
  binding's subject too.
group_by: [user, verb, resource]
rate: {count: 20, within: 15m}
match:
  - 'User {user:quoted} cannot {verb} resource {resource:quoted} in API group'
  # A wrapped line, or one that a shell has stripped of its quotes.
  - 'User {user} cannot {verb:get|list|watch|create|update|patch|delete} resource {resource}'
  # Before Kubernetes 1.12, and OpenShift 3.
  - 'User {user:quoted} cannot {verb} {_:all |}{resource} {_:at the cluster scope|in the namespace|in the cluster|in project }'
  - 'orbidden: User {user:quoted} cannot {verb} {_:resource|path} {resource:quoted}'
  - 'Forbidden (user={user}, verb={verb}, resource={resource}, subresource'
  - 'user {user:quoted} (groups={_:text}) is attempting to grant RBAC permissions'
extract:
  - 'in the namespace {namespace:quoted}'
explains:
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [source.stream]
    within: 5m
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
    on: [namespace]
examples:
  match:
    - log: 'gadgets.toys.test "blue" is forbidden: User "system:serviceaccount:shop:cart" cannot update resource "gadgets/status" in API group "toys.test" in the namespace "shop"'
      fields: {user: 'system:serviceaccount:shop:cart', verb: update, resource: gadgets/status, namespace: shop}
    - log: 'pods is forbidden: User "dana" cannot list pods in the namespace "shop"'
      fields: {user: dana, verb: list, resource: pods}
    - log: 'forbidden: User "system:anonymous" cannot get path "/metrics"'
      fields: {user: 'system:anonymous', verb: get, resource: '/metrics'}
    - log: 'Forbidden (user=dana, verb=get, resource=nodes, subresource=proxy)'
      fields: {user: dana, verb: get, resource: nodes}
    - log: 'roles.rbac.authorization.k8s.io "cart" is forbidden: user "dana" (groups=["system:authenticated"]) is attempting to grant RBAC permissions not currently held:'
      fields: {user: dana}
    - log: 'User dana cannot watch resource pods in API'
      fields: {user: dana, verb: watch, resource: pods}
  no_match:
    - 'pods "cart-0" is forbidden: exceeded quota: small, requested: pods=1, used: pods=4, limited: pods=4'
    - 'pods "cart-0" is forbidden: unable to create new content in namespace shop because it is being terminated'
