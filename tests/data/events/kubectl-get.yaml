apiVersion: v1
items:
- action: Scheduling
  apiVersion: v1
  eventTime: "2026-12-29T20:57:19.802760Z"
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: migrate-bgptq
    namespace: shop
    resourceVersion: "319"
    uid: 9d2f7176-ffd6-4fa7-80e0-593c3d09b557
  kind: Event
  lastTimestamp: null
  message: '0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate,
    preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.'
  metadata:
    creationTimestamp: "2026-12-29T20:57:19Z"
    name: migrate-bgptq.18f5d5041a555fdf
    namespace: shop
    resourceVersion: "322"
    uid: b19f973c-f5f8-487e-841b-3673487064b5
  reason: FailedScheduling
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-vm
  source: {}
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-29T20:57:19Z"
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: migrate
    namespace: shop
    resourceVersion: "318"
    uid: 9ab3a670-69a0-4800-b214-db9437944e0b
  kind: Event
  lastTimestamp: "2026-12-29T20:57:19Z"
  message: 'Created pod: migrate-bgptq'
  metadata:
    creationTimestamp: "2026-12-29T20:57:19Z"
    name: migrate.18f5d5041a15c72c
    namespace: shop
    resourceVersion: "320"
    uid: f3c0dafa-9562-49b1-b75c-389a43b56aa0
  reason: SuccessfulCreate
  reportingComponent: job-controller
  reportingInstance: ""
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-29T20:57:23Z"
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: migrate
    namespace: shop
    resourceVersion: "321"
    uid: 9ab3a670-69a0-4800-b214-db9437944e0b
  kind: Event
  lastTimestamp: "2026-12-29T20:57:23Z"
  message: 'Deleted pod: migrate-bgptq'
  metadata:
    creationTimestamp: "2026-12-29T20:57:23Z"
    name: migrate.18f5d504d98af732
    namespace: shop
    resourceVersion: "329"
    uid: 0388a54d-d61a-4af1-8b39-5f8f83404742
  reason: SuccessfulDelete
  reportingComponent: job-controller
  reportingInstance: ""
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-29T20:57:24Z"
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: migrate
    namespace: shop
    resourceVersion: "333"
    uid: 9ab3a670-69a0-4800-b214-db9437944e0b
  kind: Event
  lastTimestamp: "2026-12-29T20:57:24Z"
  message: Job was active longer than specified deadline
  metadata:
    creationTimestamp: "2026-12-29T20:57:24Z"
    name: migrate.18f5d50516002487
    namespace: shop
    resourceVersion: "335"
    uid: 7d702e1e-0085-4116-82d0-cd4acf5d9f65
  reason: DeadlineExceeded
  reportingComponent: job-controller
  reportingInstance: ""
  source:
    component: job-controller
  type: Warning
kind: List
metadata:
  resourceVersion: ""
