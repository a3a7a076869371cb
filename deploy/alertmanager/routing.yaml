# Pages for a workload's error, never for CI, and once for an incident.
# Copy the three routes to the top of your own, with your receivers in place of the Compose file's webhooks.
route:
  receiver: chat
  # Time for a cause to arrive from another log.
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 4h
  routes:
    # All that went wrong in a job, causes and failed tests together.
    - matchers: ['origin="ci"']
      receiver: ci
      group_by: [cluster, ci_job]
      repeat_interval: 24h
    # `cause` and `incident` are the root cause's rule and place. So a failure, its consequences and its copies in
    # fifty pods are one page, and another workload's failure is another.
    # An inhibit rule would not do: it lets the consequences page once their cause has ended.
    # `critical` comes from the Prometheus rules: flakewatch itself has stopped.
    - matchers: ['origin="workload"', 'severity=~"error|critical"']
      receiver: pager
      group_by: [cluster, cause, incident]
    - matchers: ['origin="workload"']
      receiver: chat
      group_by: [cluster, cause]

receivers:
  - name: pager
    webhook_configs: [{url: "http://notifications:8080/pager"}]
  - name: chat
    webhook_configs: [{url: "http://notifications:8080/chat"}]
  # A failed run stays failed, so its alert's expiry is no news.
  - name: ci
    webhook_configs: [{url: "http://notifications:8080/ci", send_resolved: false}]
