id: apiserver.unreachable
severity: info
summary: 'The API server at {server|its address} could not be reached'
advice: >-
  Brief while a control plane starts or rolls. If it lasts, check that kube-apiserver is running, then etcd, the load
  balancer and the network between. An address of localhost:8080 means that the client found no kubeconfig.
group_by: [server]
rate: {count: 100, within: 5m}
supersedes: [apiserver.client-timeout]
cluster_wide: true
match:
  - 'The connection to the server {server} was refused'
  - 'Unable to connect to the server: dial tcp {server}: '
  - 'Unable to connect to the server: {_:text}{_:request canceled while waiting for connection|i/o timeout|Service Unavailable|Bad Gateway}'
  # Only paths that the Kubernetes API serves: many other services have an /api/v1.
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?"]|version/?[?"]|oapi/v1/|api/v1beta[123]/|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges))\S*?: dial tcp(?:: lookup | \S+ (?:connect|getsockopt|i/o timeout|no route))'
  - '://{server}/{_:api|apis|version}: dial tcp{_:text}{_:: lookup |: connect|: getsockopt|: i/o timeout|: no route}'
  - ':6443: {_:connect|getsockopt}: {_:connection refused|no route to host|network is unreachable|connection timed out}'
  - ': dial tcp {_}:6443: i/o timeout'
  - pattern: '{_:K|k}ubernetes cluster unreachable'
    unless: ['x509: ', 'provide credentials', 'TLS handshake timeout']
  - 'Unable to connect to the server: dial tcp: lookup {server}'
  - 'Max retries exceeded with url: /{_:apis/|api/v1/namespaces|api/v1/nodes|api/v1/pods|version}{_:text}Failed to establish a new connection'
unless:
  # The API server is the client here, or the kubelet is.
  - 'calling webhook'
  - 'conversion webhook'
  - 'failing or missing response'
  - 'error trying to reach service'
  - '{_:p|P}robe failed'
  - '.metrics.k8s.io failed with'
extract:
  - '://{server}/'
explains:
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [source.stream]
  - rules: [ginkgo.eventually-timeout, k8s.wait-timeout, ginkgo.timeout, go.test-timeout]
examples:
  match:
    - log: 'The connection to the server 192.0.2.10:6443 was refused - did you specify the right host or port?'
      fields: {server: '192.0.2.10:6443'}
    - log: 'Unable to connect to the server: dial tcp 192.0.2.10:443: i/o timeout'
      fields: {server: '192.0.2.10:443'}
    - log: 'Unable to connect to the server: net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)'
    - log: 'Get "https://10.96.0.1:443/apis/apps/v1/deployments?limit=500": dial tcp 10.96.0.1:443: connect: no route to host'
      fields: {server: '10.96.0.1:443'}
    - log: 'Get http://localhost:8080/api: dial tcp 127.0.0.1:8080: getsockopt: connection refused'
      fields: {server: 'localhost:8080'}
    - log: 'Get "https://192.0.2.10:6443/healthz": dial tcp 192.0.2.10:6443: connect: connection refused'
    - log: 'Get "https://192.0.2.10:6443/readyz": dial tcp 192.0.2.10:6443: i/o timeout'
    - log: 'Error: INSTALLATION FAILED: Kubernetes cluster unreachable: invalid configuration: no configuration has been provided'
    - log: 'Unable to connect to the server: dial tcp: lookup api.shop.test: no such host'
    - log: "Max retries exceeded with url: /api/v1/nodes (Caused by NewConnectionError('Failed to establish a new connection: [Errno 111] Connection refused'))"
    - log: 'Error: UPGRADE FAILED: kubernetes cluster unreachable: the server is currently unable to handle the request'
    - log: 'Get https://api.shop.test/version: dial tcp: lookup api.shop.test: no such host'
      fields: {server: api.shop.test}
  no_match:
    - 'Get "http://gauges.shop.svc:9090/api/v1/query?query=up": dial tcp 10.96.4.2:9090: connect: connection refused'
    - 'Unable to connect to the server: x509: certificate signed by unknown authority'
    - 'Get "https://downloads.example.test/version.txt": dial tcp 192.0.2.4:443: i/o timeout'
