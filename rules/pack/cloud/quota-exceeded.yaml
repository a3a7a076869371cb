id: cloud.quota-exceeded
severity: warning
summary: 'A cloud quota refused a resource: {quota|see the evidence}'
advice: >-
  The account or project is at one of its limits. Look for resources leaked by earlier runs and for jobs that share
  it, then ask for a higher quota or use another region.
group_by: [source.stream]
match:
  # Google Cloud
  - "Quota '{quota}' exceeded."
  - 'Quota {quota} exceeded.{_: |  }Limit'
  - 'nsufficient {_:regional |project |}quota to satisfy'
  - 'QUOTA_EXCEEDED'
  # AWS
  - '{quota:Vcpu|Instance|Address|Vpc|Volume|NatGateway|InternetGateway|NetworkInterface|SecurityGroup|RulesPerSecurityGroup|Route|RouteTable|Subnet|Snapshot|VpcEndpoint|Attachment|Resource}LimitExceeded'
  - 'You have requested more {_:vCPU capacity|instances}'
  - 'The maximum number of {quota:text} has been reached'
  - '{quota:MaxSpotInstanceCountExceeded|MaxFleetCountExceeded|TooManyLoadBalancers|TooManyTargetGroups|TooManyBuckets}'
  - 'Cannot exceed quota for {quota}'
  - 'Your quota allows for {_:int} more running instance'
  # Azure
  - 'would exceed the quota of '
  - 'results in exceeding approved {quota:text} quota'
  - 'results in exceeding quota limit'
  - '{quota:PublicIPCountLimitReached|InsufficientVCPUQuota}'
  # OpenStack and others
  - pattern: '{_:Q|q}uotaExceeded'
    unless: [ResourceQuotaExceeded, 'exceeded quota: ', DiskQuotaExceeded, QuotaExceededError]
  - 'Quota exceeded for '
  - '{_:VolumeSizeExceedsAvailableQuota|exceed your droplet limit}'
extract:
  - 'resource{_::|} "{quota}"'
explains:
  - rules: [karpenter.insufficient-capacity, volume.provision-failed]
    on: [source.stream]
    within: 2m
  - rules:
      - scheduler.insufficient-resources
      - cluster.node-count-mismatch
      - cluster.too-small
      - volume.pvc-not-bound
      - pod.start-timeout
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
    within: 20m
examples:
  match:
    - log: "Quota 'SSD_TOTAL_GB' exceeded.  Limit: 500.0 in region moon-west1."
      fields: {quota: SSD_TOTAL_GB}
    - log: 'Insufficient regional quota to satisfy request: resource "CPUS": request requires ''48.0'' and is short ''24.0''.'
      fields: {quota: CPUS}
    - log: 'Failed adding 2 nodes to group pool-a due to OutOfResource.QUOTA_EXCEEDED'
    - log: 'api error VcpuLimitExceeded: no room for 16 more'
      fields: {quota: Vcpu}
    - log: 'You have requested more vCPU capacity than your current vCPU limit of 32 allows'
    - log: 'The maximum number of internet gateways has been reached.'
      fields: {quota: 'internet gateways'}
    - log: 'TooManyLoadBalancers: Exceeded quota of account 000000000000'
      fields: {quota: TooManyLoadBalancers}
    - log: 'LimitExceeded: Cannot exceed quota for RolesPerAccount: 1000'
      fields: {quota: RolesPerAccount}
    - log: 'Operation could not be completed as it results in exceeding approved standardDSv3Family Cores quota.'
      fields: {quota: 'standardDSv3Family Cores'}
    - log: 'Operation results in exceeding quota limits of Core. Maximum allowed: 20, Current in use: 18, Additional requested: 4.'
    - log: 'Code="PublicIPCountLimitReached" Message="Cannot create more than 10 public IP addresses"'
      fields: {quota: PublicIPCountLimitReached}
    - log: 'Code="QuotaExceeded" Message="The limit was reached"'
    - log: 'Quota exceeded for cores: Requested 8, but already used 96 of 100 cores'
    - log: '413 VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota.'
    - log: 'Quota GPUS_ALL_REGIONS exceeded. Limit: 1.0 globally.'
      fields: {quota: GPUS_ALL_REGIONS}
    - log: 'Your quota allows for 0 more running instance(s).'
    - log: "Creating the resource would exceed the quota of '800' resources of its type"
    - log: 'with fleet error(s), MaxFleetCountExceeded: no more fleets'
      fields: {quota: MaxFleetCountExceeded}
  no_match:
    - 'pods "cart-0" is forbidden: exceeded quota: small, requested: pods=1, used: pods=4, limited: pods=4'
    - "Quota exceeded for quota metric 'Read requests' and limit 'Read requests per minute' of service 'compute.googleapis.com'"
    - 'Warning BackoffLimitExceeded Job has reached the specified backoff limit'
