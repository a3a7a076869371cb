id: cloud.throttled
severity: info
summary: 'A cloud API is throttling requests'
advice: >-
  The account is making more calls than the cloud allows, and clients back off and retry. If it lasts, find the
  controller that is looping, and spread clusters or CI jobs over more accounts.
retry: true
group_by: [source.stream]
rate: {count: 100, within: 5m}
supersedes: [cloud.quota-exceeded, apiserver.throttled]
match:
  # AWS
  - '{_:RequestLimitExceeded|ThrottlingException|RequestThrottled|ThrottledException|TooManyRequestsException}{_:: |) when calling|; Request ID}'
  - 'Throttling: Rate exceeded'
  - 'SlowDown: Please reduce your request rate'
  - '{_:An error occurred (Throttling)|Error Code: Throttling|Request limit exceeded}'
  # Google Cloud
  - '{_:, r|, userR|eason: r|eason: userR|"r|"userR|''r|''userR}ateLimitExceeded'
  - 'googleapi: Error {_:403|429}: {_:text}Rate Limit Exceeded'
  - 'RESOURCE_OPERATION_RATE_EXCEEDED'
  - 'Quota exceeded for {_:text}{_:per minute|per second|per 100 seconds|PerMinute|per_minute}'
  # Azure
  - 'too many requests have been received for this subscription'
  - '{_:Subscription|Tenant|ResourceCollection|ResourceGroup}RequestsThrottled'
  - 'cloud provider {_:rate limited|throttled for operation}'
  - '{_:HTTPStatusCode: 429|RESPONSE 429: |Service returned an error. Status=429}'
  - 'rate limited({_:read|write}) for operation'
  # A bare code may be what a test expected, and Google Cloud gives its own for a quota that is zero or daily too.
  - pattern: '{_:RequestLimitExceeded|ThrottlingException|RequestThrottled|ThrottledException|TooManyRequestsException|RATE_LIMIT_EXCEEDED}'
    retry: false
unless:
  # A registry's limit is image.rate-limited.
  - '{_:pull|pulling} image'
  - 'toomanyrequests'
  # A daily quota outlasts any retry.
  - '{_:per day|PerDay|per_day}'
explains:
  # Only rules that group by one object: a single throttled line must not excuse a whole StorageClass.
  - rules: [volume.attach-failed]
    within: 5m
examples:
  match:
    - log: 'operation error EC2: DescribeSubnets, api error RequestLimitExceeded: Request limit exceeded.'
      retry: true
    - log: 'api error ThrottlingException: Rate exceeded'
    - log: 'SlowDown: Please reduce your request rate.'
    - log: 'googleapi: Error 403: Rate Limit Exceeded, rateLimitExceeded'
    - log: 'googleapi: Error 403: User Rate Limit Exceeded'
    - log: "Operation rate exceeded for resource 'disk-a': RESOURCE_OPERATION_RATE_EXCEEDED"
    - log: "Quota exceeded for quota metric 'Read requests' and limit 'Read requests per minute' of service 'compute.googleapis.com'"
    - log: 'Status=429 Code="OperationNotAllowed" Message="The server rejected the request because too many requests have been received for this subscription."'
    - log: 'ERROR CODE: SubscriptionRequestsThrottled'
    - log: 'azure cloud provider throttled for operation VMSSList with reason "client throttled"'
    - log: 'Retriable: true, RetryAfter: 120s, HTTPStatusCode: 429, RawError: try later'
    - log: 'An error occurred (Throttling) when calling the ListRoles operation: Rate exceeded'
    - log: 'azure - ARM rate limited(write) for operation:LBCreateOrUpdate'
    - log: 'An error occurred (ThrottlingException) when calling the GetParameter operation'
      retry: true
    - log: 'expected a ThrottlingException, got nil'
      retry: false
    - log: '    "reason": "RATE_LIMIT_EXCEEDED"'
      retry: false
  no_match:
    - 'Throttling request took 1.1s, request: GET:https://10.96.0.1:443/apis/apps/v1'
    - 'api error VcpuLimitExceeded: no room for 16 more'
    - "googleapi: Error 429: Quota exceeded for quota metric 'Builds' and limit 'Builds per day' of service 'toys.test', rateLimitExceeded"
