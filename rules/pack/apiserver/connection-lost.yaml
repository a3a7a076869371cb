id: apiserver.connection-lost
severity: info
summary: 'A connection to the API server was lost or could not be set up in time'
advice: >-
  Clients reconnect by themselves, and a few of these are normal when an API server restarts. If they go on, look at
  the load balancer, the node's network, and whether the API server or the client is short of CPU.
group_by: [source.stream]
rate: {count: 200, within: 5m}
# Go says the same of any host, so the line must show a URL of the Kubernetes API or, with no URL, words of its clients.
match:
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?":]|version/?[?":]|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges))\S*? (?:http2: client connection lost|http2: server sent GOAWAY and closed the connection)'
    retry: true
  - pattern: '{_:from the watch stream|Failed to watch|when reading response body|resource lock|lease lock|Unable to connect to the server}{_:text}http2: client connection lost'
    unless: ['://']
    retry: true
  - pattern: '{_:from the watch stream|Failed to watch|when reading response body|resource lock|lease lock|Unable to connect to the server}{_:text}http2: server sent GOAWAY and closed the connection'
    unless: ['://']
    retry: true
  - pattern: 'reading response body: http2.GoAwayError'
    retry: true
  # A wrong MTU or proxy times every handshake out, so these are not known to pass.
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?":]|version/?[?":]|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges))\S*? (?:net/http: TLS handshake timeout|http2: client connection force closed|http2: no cached connection was available)'
  - pattern: '{_:from the watch stream|Failed to watch|when reading response body|resource lock|lease lock|Unable to connect to the server}{_:text}net/http: TLS handshake timeout'
    unless: ['://']
  - pattern: '{_:from the watch stream|Failed to watch|when reading response body|resource lock|lease lock|Unable to connect to the server}{_:text}http2: {_:client connection force closed|no cached connection was available}'
    unless: ['://']
  - ':6443/{_}": net/http: TLS handshake timeout'
  - regex: 'https?://(?<server>[^/\s"]+)(?:/k8s/clusters/[^/\s]+)?/(?:apis[/?":]|version/?[?":]|api(?:/v1)?[?"]|openapi/v|api/v1/(?:watch|namespaces|nodes|pods|services|serviceaccounts|endpoints|events|secrets|configmaps|persistentvolume|replicationcontrollers|resourcequotas|limitranges)).*: (?:connection reset by peer|use of closed network connection)'
  - 'Unable to connect to the server: {_:EOF|unexpected EOF|read tcp}'
unless:
  # The API server is the client here, or the kubelet is.
  - 'calling webhook'
  - 'conversion webhook'
  - 'failing or missing response'
  - 'error trying to reach service'
  - '{_:p|P}robe failed'
  - ':10250/'
explains:
  - rules: [controller.leader-election-lost, controller.cache-sync-timeout]
    on: [source.stream]
    within: 2m
examples:
  match:
    - log: 'watch of *v1.Pod ended with: an error on the server ("unable to decode an event from the watch stream: http2: client connection lost") has prevented the request from succeeding'
      retry: true
    - log: 'Get "https://10.96.0.1:443/api/v1/nodes": http2: server sent GOAWAY and closed the connection; LastStreamID=91, ErrCode=NO_ERROR, debug=""'
      retry: true
    - log: 'Get "https://10.96.0.1:443/api/v1/nodes": http2: no cached connection was available'
    - log: 'Unable to connect to the server: net/http: TLS handshake timeout'
      retry: false
    - log: 'Get "https://10.96.0.1:443/api/v1/nodes": read tcp 10.244.0.5:40112->10.96.0.1:443: read: connection reset by peer'
      fields: {server: '10.96.0.1:443'}
    - log: 'Unable to connect to the server: EOF'
    - log: 'Unexpected error when reading response body: http2.GoAwayError{LastStreamID:0x5b, ErrCode:0x0}'
    - log: 'Get "https://10.96.0.1:443/apis/apps/v1/deployments": http2: client connection lost'
      fields: {server: '10.96.0.1:443'}
      retry: true
    - log: 'I0301 10:00:00.000000       1 streamwatcher.go:114] Unable to decode an event from the watch stream: http2: server sent GOAWAY and closed the connection; LastStreamID=7, ErrCode=NO_ERROR, debug=""'
      retry: true
    - log: 'Get https://10.96.0.1:443/api/v1/pods?limit=500: net/http: TLS handshake timeout'
      fields: {server: '10.96.0.1:443'}
      retry: false
    - log: 'Get "https://192.0.2.10:6443/healthz": net/http: TLS handshake timeout'
      retry: false
    - log: 'Unable to connect to the server: http2: client connection force closed via ClientConn.Close'
      retry: false
    - log: 'Get "https://10.96.0.1:443/version?timeout=32s": net/http: TLS handshake timeout'
  no_match:
    - 'Failed to pull image "registry.example.test/cart:1": Get "https://registry.example.test/v2/": net/http: TLS handshake timeout'
    - 'http: TLS handshake error from 10.244.0.1:40112: EOF'
    - 'Get "https://downloads.example.test/tools/yq.tar.gz": net/http: TLS handshake timeout'
    - 'Post "https://till.shop.svc/api/v1/receipts": http2: client connection lost'
    - 'Get "https://files.example.test/a.zip": http2: server sent GOAWAY and closed the connection; LastStreamID=1, ErrCode=NO_ERROR, debug=""'
    - 'failed to upload the backup: http2: client connection lost'
    - 'Unable to connect to the server: getting credentials: Post "https://login.example.test/token": net/http: TLS handshake timeout'
    - 'Get "https://10.96.0.1:443/api/v1/namespaces/shop/services/till/proxy/": error trying to reach service: net/http: TLS handshake timeout'
    - 'Get "https://downloads.example.test/version.txt": http2: client connection lost'
