id: csi.unexpected-call
severity: error
retry: true
summary: "CSI call {index|?} was {got|unexpected}, expected {expected|none}"
advice: >-
  The CSI mock test compares the driver's calls with a fixed sequence, and a call that is late or left over from another
  volume breaks it. A retry usually passes. Watch the trend, since this flake has come to fail daily before.
links:
  - https://github.com/kubernetes/kubernetes/issues/125539
match:
  # The right call with another status code is the driver's answer, not a matter of order.
  - pattern: "{_:U|u}nexpected CSI call {index:int}: expected {expected} ({_}), got {got} ("
    where: [expected == got]
    retry: false
  - "{_:U|u}nexpected CSI call {index:int}: expected {expected} ({_}), got {got} ("
  - "{_:U|u}nexpected CSI call {index:int}: expected {expected}, got {got}"
  # A forbidden or surplus call is not known to be a matter of timing.
  - pattern: "unexpected CSI call {got} ({_:int})"
    retry: false
  - pattern: "Received {_:int} unexpected CSI driver calls"
    retry: false
group_by: [index, expected, got]
examples:
  match:
    - log: 'error waiting for expected CSI calls: Unexpected CSI call 2: expected NodePublishVolume (0), got NodeUnstageVolume (4)'
      fields: {index: "2", expected: NodePublishVolume, got: NodeUnstageVolume}
      retry: true
    - log: 'Unexpected CSI call 1: expected NodeStageVolume, got DeleteVolume'
      fields: {index: "1", expected: NodeStageVolume, got: DeleteVolume}
    - log: 'while waiting for CSI calls: unexpected CSI call NodeGetVolumeStats (0)'
      fields: {got: NodeGetVolumeStats}
      retry: false
    - log: 'error waiting for expected CSI calls: Received 2 unexpected CSI driver calls'
      retry: false
    - log: 'Unexpected CSI call 0: expected CreateVolume (0), got CreateVolume (13)'
      fields: {index: "0", expected: CreateVolume, got: CreateVolume}
      retry: false
  no_match:
    - 'STEP: Waiting for expected CSI calls'
