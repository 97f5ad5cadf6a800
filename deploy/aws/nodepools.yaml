- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/template/properties/spec/properties/requirements/items/properties/key/x-kubernetes-validations/-
  value:
    message: the domain karpenter.k8s.aws is restricted to the labels that AWS's provider sets
    rule: >-
      !self.matches('^[^/]*karpenter[.]k8s[.]aws(/|$)') || self in [
      'karpenter.k8s.aws/capacity-reservation-id', 'karpenter.k8s.aws/capacity-reservation-interruptible',
      'karpenter.k8s.aws/capacity-reservation-type', 'karpenter.k8s.aws/ec2nodeclass',
      'karpenter.k8s.aws/instance-accelerator-count', 'karpenter.k8s.aws/instance-accelerator-manufacturer',
      'karpenter.k8s.aws/instance-accelerator-name', 'karpenter.k8s.aws/instance-capability-flex',
      'karpenter.k8s.aws/instance-category', 'karpenter.k8s.aws/instance-cpu',
      'karpenter.k8s.aws/instance-cpu-manufacturer', 'karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz',
      'karpenter.k8s.aws/instance-ebs-bandwidth', 'karpenter.k8s.aws/instance-encryption-in-transit-supported',
      'karpenter.k8s.aws/instance-family', 'karpenter.k8s.aws/instance-generation',
      'karpenter.k8s.aws/instance-gpu-count', 'karpenter.k8s.aws/instance-gpu-manufacturer',
      'karpenter.k8s.aws/instance-gpu-memory', 'karpenter.k8s.aws/instance-gpu-name',
      'karpenter.k8s.aws/instance-hypervisor', 'karpenter.k8s.aws/instance-local-nvme',
      'karpenter.k8s.aws/instance-memory', 'karpenter.k8s.aws/instance-network-bandwidth',
      'karpenter.k8s.aws/instance-size', 'karpenter.k8s.aws/instance-tenancy', 'karpenter.k8s.aws/placement-group-id',
      'karpenter.k8s.aws/placement-group-partition']
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/template/properties/metadata/properties/labels/x-kubernetes-validations/-
  value:
    message: the domain karpenter.k8s.aws is restricted to the labels that AWS's provider sets
    rule: >-
      self.all(k, size(k) > 317 || !k.matches('^[^/]*karpenter[.]k8s[.]aws(/|$)') || k in [
      'karpenter.k8s.aws/capacity-reservation-id', 'karpenter.k8s.aws/capacity-reservation-interruptible',
      'karpenter.k8s.aws/capacity-reservation-type', 'karpenter.k8s.aws/ec2nodeclass',
      'karpenter.k8s.aws/instance-accelerator-count', 'karpenter.k8s.aws/instance-accelerator-manufacturer',
      'karpenter.k8s.aws/instance-accelerator-name', 'karpenter.k8s.aws/instance-capability-flex',
      'karpenter.k8s.aws/instance-category', 'karpenter.k8s.aws/instance-cpu',
      'karpenter.k8s.aws/instance-cpu-manufacturer', 'karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz',
      'karpenter.k8s.aws/instance-ebs-bandwidth', 'karpenter.k8s.aws/instance-encryption-in-transit-supported',
      'karpenter.k8s.aws/instance-family', 'karpenter.k8s.aws/instance-generation',
      'karpenter.k8s.aws/instance-gpu-count', 'karpenter.k8s.aws/instance-gpu-manufacturer',
      'karpenter.k8s.aws/instance-gpu-memory', 'karpenter.k8s.aws/instance-gpu-name',
      'karpenter.k8s.aws/instance-hypervisor', 'karpenter.k8s.aws/instance-local-nvme',
      'karpenter.k8s.aws/instance-memory', 'karpenter.k8s.aws/instance-network-bandwidth',
      'karpenter.k8s.aws/instance-size', 'karpenter.k8s.aws/instance-tenancy', 'karpenter.k8s.aws/placement-group-id',
      'karpenter.k8s.aws/placement-group-partition'])
