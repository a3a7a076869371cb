id: volume.pvc-not-bound
severity: error
rank: symptom
summary: "Timed out waiting for {claim|a claim} to be Bound"
advice: >-
  The claim's events and the provisioner's log say why no volume came. With `WaitForFirstConsumer` a claim stays Pending
  until its pod is scheduled, so look at the pod too.
links:
  - https://github.com/kubernetes/kubernetes/issues/93358
match:
  - "PersistentVolumeClaims [{claim:text}] not all in phase Bound within {timeout:duration}"
  - "PersistentVolumeClaim {claim} not in phase Bound within {timeout:duration}"
  - "not all in phase Bound"
  - "timed out waiting for the condition on persistentvolumeclaims/{claim}"
  - "Failed waiting for PVC to be bound"
  - '{_:PVC|PersistentVolumeClaim} {claim} did not become {_:B|b}ound'
  - "{_:imed out |imeout }{_:while |}waiting for {_:text}{_:PVC|pvc|PersistentVolumeClaim}{_:text} to {_:be|become} {_:B|b}ound"
  - '{_:PVC|pvc|PersistentVolumeClaim|Persistent Volume Claim}{_:text}{_:Bound|bound}{_:|''| state}: {_:timed out|context deadline}'
  - '{_:PVC|PersistentVolumeClaim} did not become {_:B|b}ound'
supersedes: [ginkgo.eventually-timeout, k8s.wait-timeout]
group_by: [namespace, claim]
examples:
  match:
    - log: 'PersistentVolumeClaims [grain] not all in phase Bound within 5m0s'
      fields: {claim: grain, timeout: 5m0s}
    - log: 'PersistentVolumeClaim grain not in phase Bound within 3m0s'
      fields: {claim: grain, timeout: 3m0s}
    - log: 'the claims were not all in phase Bound'
    - log: 'error: timed out waiting for the condition on persistentvolumeclaims/grain'
      fields: {claim: grain}
    - log: 'Failed waiting for PVC to be bound: context deadline exceeded'
    - log: 'PVC "grain" did not become Bound'
      fields: {claim: grain}
    - log: 'timed out waiting for PVC grain to be bound'
    - log: 'waiting for PVC grain to be Bound: timed out waiting for the condition'
    - log: 'PVC did not become Bound'
  no_match:
    - 'Waiting up to timeout=5m0s for PersistentVolumeClaims [grain] to have phase Bound'
    - 'PersistentVolume pvc-17 not in phase Released within 5m0s'
