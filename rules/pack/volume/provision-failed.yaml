id: volume.provision-failed
severity: warning
summary: "A volume of StorageClass {storage_class|(unnamed)} could not be provisioned"
advice: >-
  The end of the line is the provisioner's reason. Check that the StorageClass exists, its parameters and allowed zones,
  and the credentials and quota of the CSI controller.
match:
  - "{_:F|f}ailed to provision volume with StorageClass {storage_class}"
  - "{_:F|f}ailed to provision volume for claim {_} with StorageClass {storage_class}"
  - "{_:ProvisioningFailed|rror finding provisioning plugin}{_:text}storageclass.storage.k8s.io {storage_class:quoted} not found"
  - "{_:F|f}ailed to provision volume"
  - "Warning{_:space}ProvisioningFailed "
  - 'reason="ProvisioningFailed"'
extract:
  - "{_:StorageClass|storageClass|storageClassName}={storage_class:quoted}"
  - '{_:PVC|persistentvolumeclaim|object}="{namespace}/{claim}"'
  - 'for claim "{namespace}/{claim}"'
  - 'Kind:"PersistentVolumeClaim", Namespace:"{namespace}", Name:"{claim}"'
  - "{^}{namespace}{_:space}{_}{_:space}Warning{_:space}{_}{_:space}{_:persistentvolumeclaim|PersistentVolumeClaim}/{claim}"
  - " {_:persistentvolumeclaim|PersistentVolumeClaim}/{claim}"
  - "event for {claim}: "
group_by: [storage_class]
explains:
  - rules:
      - scheduler.unbound-pvc
      - volume.pvc-not-bound
      - ginkgo.eventually-timeout
      - k8s.wait-timeout
      - ginkgo.timeout
      - go.test-timeout
      - pod.start-timeout
      - deployment.progress-deadline
      - helm.wait-timeout
      - helm.hook-failed
      - helm.stuck-pending
    on: [claim, namespace]
    within: 30m
examples:
  match:
    - log: '6s   Warning   ProvisioningFailed   persistentvolumeclaim/grain   failed to provision volume with StorageClass "swift": rpc error: code = ResourceExhausted'
      fields: {storage_class: swift, claim: grain}
    - log: 'failed to provision volume for claim "barn/grain" with StorageClass "swift": no zones'
      fields: {storage_class: swift, namespace: barn, claim: grain}
    - log: '"Error finding provisioning plugin for claim" err="storageclass.storage.k8s.io \"swift\" not found" PVC="barn/grain"'
      fields: {storage_class: swift, namespace: barn, claim: grain}
    - log: '"Failed to provision volume for claim with StorageClass" PVC="barn/grain" storageClassName="swift" err="no zones"'
      fields: {storage_class: swift}
    - log: '  Warning  ProvisioningFailed  4s  persistentvolume-controller  no volume plugin matched'
    - log: '"Event occurred" object="barn/grain" kind="PersistentVolumeClaim" reason="ProvisioningFailed" message="no volume plugin matched"'
      fields: {namespace: barn, claim: grain}
  no_match:
    - 'Error from server (NotFound): storageclasses.storage.k8s.io "swift" not found'
    - 'Normal  ProvisioningSucceeded  Successfully provisioned volume pvc-17'
