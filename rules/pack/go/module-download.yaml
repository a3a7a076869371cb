id: go.module-download
severity: error
summary: 'The go command could not download or verify {module|a module}'
advice: >-
  Broken transfers and 5xx answers from the module proxy usually pass on a retry. A 403, 404, 410 or unknown revision
  means a wrong version or a private module missing from GOPRIVATE. A checksum mismatch means that the content
  changed: find out why before you touch go.sum.
group_by: [source.stream]
supersedes: [net.dns-failure]
match:
  # A transfer that broke off, or a proxy that was unwell. A blocked network times out every time, so that is not here.
  - pattern: '@v{_}: {_:Get|read|reading} {_:text}: {_:connection reset|stream error: |unexpected EOF|http2: client connection lost|http2: server sent GOAWAY}'
    retry: true
  - pattern: '@v{_}: stream error: stream ID'
    retry: true
  - pattern: '@v{_}: {_:text}reading http{_}: {_:429|500|502|503|504} '
    retry: true
  - '@{_}: {_:reading http|verifying module: |verifying go.mod: |unexpected status (|module lookup disabled}'
  - '@v{_}: {_:Get|read} {_:text}{_:: dial tcp |: dial tcp: |TLS handshake timeout|proxyconnect tcp|x509: certificate}'
  - '{_:/@v/|/@latest|/sumdb/}{_:text}{_:: dial tcp |: dial tcp: |TLS handshake timeout|proxyconnect tcp|x509: certificate}'
  - ': reading http{_}/@{_:v/|latest}{_:text}: {_:int} '
  - 'verifying {module}@v{_}: checksum mismatch'
  - 'This download does NOT match '
  - '@{_}: {_:invalid version: |unknown revision |invalid pseudo-version|zip: not a valid zip file}'
  - ': unrecognized import path {module:quoted}'
  - '@v{_}: reading {_} at revision {_}: '
  - ': git {_:fetch -f origin|fetch --unshallow|ls-remote -q} {_:text}cache/vcs/{_}: exit status'
  - 'go: error loading module requirements'
  - 'go: download go{_} for {_}: toolchain not available'
unless:
  # With -x the go command traces every request, including the 404s that are part of finding a module.
  - '{^}# get '
  # Flux names a chart as name@version too.
  - ' with chart '
  # A library's log line starts with its place in the module cache, which has a version in it too.
  - '@v{_}.go:{_:int}: {_:Get |read|stream error}'
extract:
  - '.go:{_:int}:{_:int}: {module}@v{_}: '
  - '{module}@v{_}: '
explains:
  - rules: [go.build-failed]
examples:
  match:
    - log: 'go: example.test/gears@v1.2.0: read "https://proxy.example.test/example.test/gears/@v/v1.2.0.zip": stream error: stream ID 41; INTERNAL_ERROR; received from peer'
      fields: {module: example.test/gears}
      retry: true
    - log: 'go: example.test/gears@v1.2.0: Get https://proxy.example.test/example.test/gears/@v/v1.2.0.mod: dial tcp: i/o timeout'
      retry: false
    - log: 'cart/cart.go:5:2: example.test/gears@v1.2.0: Get "https://proxy.example.test/example.test/gears/@v/v1.2.0.zip": dial tcp 192.0.2.4:443: i/o timeout'
      fields: {module: example.test/gears}
      retry: false
    - log: 'go: example.test/gears@v1.2.0: Get "https://proxy.example.test/example.test/gears/@v/v1.2.0.mod": net/http: TLS handshake timeout'
      retry: false
    - log: 'go: example.test/gears@v1.2.0: reading https://proxy.example.test/example.test/gears/@v/v1.2.0.zip: 502 Bad Gateway'
      retry: true
    - log: 'go: example.test/gears@v1.2.0: reading https://proxy.example.test/example.test/gears/@v/v1.2.0.zip: 410 Gone'
      retry: false
    - log: 'go: module example.test/gears: Get "https://proxy.example.test/example.test/gears/@v/list": dial tcp: lookup proxy.example.test: no such host'
      retry: false
    - log: 'go: module example.test/gears: reading https://proxy.example.test/example.test/gears/@v/list: 403 Forbidden'
    - log: 'go: example.test/gears@v1.2.0: verifying module: checksum mismatch'
      fields: {module: example.test/gears}
      retry: false
    - log: 'verifying example.test/gears@v1.2.0/go.mod: checksum mismatch'
      fields: {module: example.test/gears}
      retry: false
    - log: 'verifying example.test/gears@v1.2.0: Get https://sum.example.test/tile/8/0/12: dial tcp 192.0.2.4:443: connect: connection refused'
    - log: 'go: example.test/gears@v1.9.9: invalid version: unknown revision v1.9.9'
      fields: {module: example.test/gears}
      retry: false
    - log: 'go: example.test/gears@v1.9.9: reading example.test/gears/go.mod at revision v1.9.9: unknown revision v1.9.9'
    - log: 'go: error loading module requirements'
    - log: 'go: download go1.99 for linux/amd64: toolchain not available'
    - log: 'package example.test/gears: unrecognized import path "example.test/gears": no go-import meta tags'
      fields: {module: example.test/gears}
    - log: 'go: module example.test/gears: git ls-remote -q origin in /go/pkg/mod/cache/vcs/5d1e: exit status 128:'
    - log: 'This download does NOT match an earlier download recorded in go.sum.'
  no_match:
    - 'go: downloading example.test/gears v1.2.0'
    - 'all modules verified'
    - 'E0301 10:00:00.000000       1 reflector.go:147] k8s.io/client-go@v0.29.0/tools/cache/reflector.go:229: Failed to watch *v1.Pod: unexpected EOF'
    - 'Helm upgrade failed for release pottery/kiln with chart kiln@v2.0.1: Get "https://10.96.0.1/version": unexpected EOF'
    - '/go/pkg/mod/example.test/gears@v1.2.0/check/http.go:41: Get "http://till.shop.svc/health": unexpected EOF'
