# Only before the job's script: later, the address may be a mistake in the change under test.
id: ci.checkout-failed
severity: warning
summary: 'The Git server did not answer, or broke off'
advice: >-
  Fetching the sources failed in the network or on the server, and a retry usually passes. If it lasts, check the
  server's status and the runner's DNS and proxy.
retry: true
group_by: [source.stream]
supersedes: [net.dns-failure]
match:
  - pattern: 'fatal: unable to access {_:quoted}: {_:Could not resolve host|Failed to connect to|Connection timed out|Operation timed out|Recv failure|Empty reply from server}'
    before_script: true
  - pattern: 'fatal: unable to access {_:quoted}: The requested URL returned error: {_:429|500|502|503|504}'
    before_script: true
  # curl's codes for a transfer that was cut short, timed out, or lost its connection or stream
  - pattern: 'error: RPC failed; curl {_:18|28|56|92} '
    before_script: true
  # Git LFS
  - pattern: '{^}batch response: {_:text}{_:INTERNAL_ERROR|i/o timeout|TLS handshake timeout|connection reset by peer}'
    before_script: true
examples:
  match:
    - log: "fatal: unable to access 'https://git.example.com/shop.git/': Could not resolve host: git.example.com"
      retry: true
    - log: "fatal: unable to access 'https://git.example.com/shop.git/': The requested URL returned error: 502"
    - log: 'error: RPC failed; curl 18 transfer closed with outstanding read data remaining'
    - log: 'batch response: Post "https://git.example.com/shop.git/info/lfs/objects/batch": net/http: TLS handshake timeout'
  no_match:
    - "fatal: unable to access 'https://git.example.com/shop.git/': The requested URL returned error: 403"
    - 'batch response: Repository or object not found'
