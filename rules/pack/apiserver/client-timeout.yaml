id: apiserver.client-timeout
severity: info
summary: "A request to the API server passed the client's deadline"
advice: >-
  The API server did not answer in the time that the caller allowed. If many clients see it, look at the API server's
  and etcd's latency; if only one does, check whether its own context had already run out.
rank: symptom
supersedes: [k8s.wait-timeout]
group_by: [source.stream]
rate: {count: 20, within: 5m}
match:
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?":]|version/?[?":]|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges))\S*? context deadline exceeded'
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?":]|version/?[?":]|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges)).*(?:Client\.Timeout exceeded|timeout awaiting response headers)'
  - 'Unable to connect to the server: {_:text}{_:context deadline exceeded|Client.Timeout exceeded}'
  - 'error retrieving resource lock {_}: context deadline exceeded'
  - 'Failed to update lock{_:| optimistically}: context deadline'
  - '{_:rror retrieving lease lock|rror retrieving resource lock|Failed to update lease|Failed to update lock}{_:text} {_:err|error}="context deadline exceeded"'
  - '{_:U|u}nexpected error when reading response body{_:text}{_:Client.Timeout|context deadline exceeded}'
  - ':6443/{_:healthz|readyz|livez}{_:text}: {_:context deadline exceeded|net/http: request canceled}'
unless:
  - 'calling webhook'
  - 'conversion webhook'
  - 'failing or missing response'
  - '{_:p|P}robe failed'
extract:
  - 'resource lock {_}/{lease}: '
  - '/leases/{lease}?'
  - ' lock="{_}/{lease}"'
explains:
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [source.stream]
examples:
  match:
    - log: 'Get "https://10.96.0.1:443/api/v1/namespaces/shop/pods/cart-0": context deadline exceeded'
      fields: {server: '10.96.0.1:443'}
    - log: 'Put "https://10.96.0.1:443/apis/coordination.k8s.io/v1/namespaces/shop/leases/cart?timeout=5s": net/http: request canceled (Client.Timeout exceeded while awaiting headers)'
      fields: {server: '10.96.0.1:443'}
    - log: 'Unable to connect to the server: context deadline exceeded'
    - log: 'E0301 10:00:00.000000       1 leaderelection.go:330] error retrieving resource lock shop/cart: context deadline exceeded'
    - log: 'Failed to update lock: context deadline exceeded'
    - log: 'Unexpected error when reading response body: context deadline exceeded'
    - log: 'Get "https://192.0.2.10:6443/readyz": context deadline exceeded'
    - log: 'E0301 10:00:00.000000       1 leaderelection.go:452] "Error retrieving lease lock" err="context deadline exceeded" lock="shop/cart"'
      fields: {lease: cart}
    - log: '{"level":"error","msg":"Failed to update lease","lock":"shop/cart","error":"context deadline exceeded"}'
      fields: {lease: cart}
    - log: 'E0301 10:00:00.000000       1 request.go:1196] "Unexpected error when reading response body" err="context deadline exceeded"'
    - log: 'unexpected error when reading response body. Please retry. Original error: context deadline exceeded'
    - log: 'Get "https://10.96.0.1:443/version?timeout=32s": context deadline exceeded'
  no_match:
    - 'Post "http://till.shop.svc/api/v1/receipts": context deadline exceeded (Client.Timeout exceeded while awaiting headers)'
    - 'Get "https://downloads.example.test/version.txt": context deadline exceeded'
