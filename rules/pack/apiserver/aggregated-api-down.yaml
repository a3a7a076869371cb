id: apiserver.aggregated-api-down
severity: info
summary: 'The aggregated API {api|of an extension server} is not answering'
advice: >-
  An APIService points at a backend that is not ready, often metrics-server. While it lasts discovery is incomplete,
  which can break Helm and keeps namespaces from being deleted. Run "kubectl get apiservice", then mend the backend or
  delete the entry.
group_by: [api]
rate: {count: 60, within: 10m}
cluster_wide: true
match:
  - 'unable to retrieve the complete list of server APIs: {api}/{_}: '
  - 'unable to retrieve the complete list of server APIs'
  - 'stale GroupVersion discovery: {api}/'
  - "{_:c|C}ouldn't get resource list for {api}/{_}: "
  - 'Couldn''t get resource list"{_:text} {_:groupVersion|gv}="{api}/'
  - 'failed to discover some groups'
  - 'failing or missing response from http{_}/apis/{api}/'
  - 'failing or missing response from http'
  - pattern: 'v{_:int}{_:|alpha1|alpha2|beta1|beta2}.{api} failed with: '
    unless: ['Operation cannot be fulfilled']
  - 'loading OpenAPI spec for "v{_}.{api}" failed with'
  - '{_:False (|eason: |eason="|eason:}FailedDiscoveryCheck'
  - 'False ({_:MissingEndpoints|ServiceNotFound|EndpointsNotFound})'
  - 'the server is currently unable to handle the request (get {_}.metrics.k8s.io'
  - 'Reason:{_:space}FailedDiscoveryCheck'
  - '{_:eason: |eason":"|eason": "}MissingEndpoints'
  - 'Error updating APIService "v{_}.{api}" with err: failed to download'
  - 'Failed to download discovery for '
explains:
  - rules: [namespace.content-remains, namespace.stuck-terminating, namespace.delete-timeout-no-pods]
    on: [api, namespace]
  - rules: [controller.cache-sync-timeout]
    on: [source.stream]
examples:
  match:
    - log: 'unable to retrieve the complete list of server APIs: gauges.toys.test/v1beta1: the server is currently unable to handle the request'
      fields: {api: gauges.toys.test}
    - log: 'discovery failed: unable to retrieve the complete list of server APIs'
    - log: 'stale GroupVersion discovery: gauges.toys.test/v1beta1'
      fields: {api: gauges.toys.test}
    - log: "E0301 10:00:00.000000       1 memcache.go:287] couldn't get resource list for gauges.toys.test/v1beta1: the server is currently unable to handle the request"
      fields: {api: gauges.toys.test}
    - log: 'W0301 10:00:00.000000       1 garbagecollector.go:703] failed to discover some groups: map[gauges.toys.test/v1beta1:the server is currently unable to handle the request]'
    - log: 'v1beta1.gauges.toys.test failed with: failing or missing response from https://10.96.4.2:443/apis/gauges.toys.test/v1beta1: bad status: 503'
      fields: {api: gauges.toys.test}
    - log: "message: 'failing or missing response from https://10.96.4.2:443: connection refused'"
    - log: 'E0301 10:00:00.000000       1 available_controller.go:420] v1beta1.gauges.toys.test failed with: Get https://10.96.4.2:443: context deadline exceeded'
      fields: {api: gauges.toys.test}
    - log: 'loading OpenAPI spec for "v1beta1.gauges.toys.test" failed with: failed to retrieve openAPI spec, http error: ResponseCode: 503'
      fields: {api: gauges.toys.test}
    - log: 'v1beta1.gauges.toys.test   shop/gauges   False (FailedDiscoveryCheck)   4m'
    - log: 'v1beta1.gauges.toys.test   shop/gauges   False (MissingEndpoints)   4m'
    - log: 'Error from server (ServiceUnavailable): the server is currently unable to handle the request (get nodes.metrics.k8s.io)'
    - log: '    Reason:       FailedDiscoveryCheck'
    - log: '    reason: MissingEndpoints'
    - log: 'Error updating APIService "v1.gauges.toys.test" with err: failed to download v1.gauges.toys.test: ResponseCode: 503'
      fields: {api: gauges.toys.test}
    - log: 'DiscoveryManager: Failed to download discovery for shop/gauges:443: 503 error trying to reach service'
    - log: 'E0301 10:00:00.000000       1 memcache.go:403] "Couldn''t get resource list" err="the server is currently unable to handle the request" logger="UnhandledError" groupVersion="gauges.toys.test/v1beta1"'
      fields: {api: gauges.toys.test}
    - log: '{"ts":1772359200000.5,"msg":"Couldn''t get resource list","gv":"gauges.toys.test/v1beta1","err":"the server is currently unable to handle the request"}'
      fields: {api: gauges.toys.test}
  no_match:
    - 'I0301 10:00:00.000000       1 handler.go:286] Adding GroupVersion gauges.toys.test v1beta1 to ResourceManager'
    - 'E0301 10:00:00.000000       1 daemon_controller.go:346] shop/agent failed with : no such node'
