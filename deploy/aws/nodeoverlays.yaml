# AWS lets an overlay select by fewer labels than a pool: not by tenancy, reservation or placement group.
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/requirements/items/properties/key/x-kubernetes-validations/-
  value:
    message: the domain karpenter.k8s.aws is restricted to the labels that describe an instance type or a node class
    rule: >-
      !self.matches('^[^/]*karpenter[.]k8s[.]aws(/|$)') || self in [
      'karpenter.k8s.aws/ec2nodeclass', 'karpenter.k8s.aws/instance-accelerator-count',
      'karpenter.k8s.aws/instance-accelerator-manufacturer', 'karpenter.k8s.aws/instance-accelerator-name',
      'karpenter.k8s.aws/instance-capability-flex', 'karpenter.k8s.aws/instance-category',
      'karpenter.k8s.aws/instance-cpu', 'karpenter.k8s.aws/instance-cpu-manufacturer',
      'karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz', 'karpenter.k8s.aws/instance-ebs-bandwidth',
      'karpenter.k8s.aws/instance-encryption-in-transit-supported', 'karpenter.k8s.aws/instance-family',
      'karpenter.k8s.aws/instance-generation', 'karpenter.k8s.aws/instance-gpu-count',
      'karpenter.k8s.aws/instance-gpu-manufacturer', 'karpenter.k8s.aws/instance-gpu-memory',
      'karpenter.k8s.aws/instance-gpu-name', 'karpenter.k8s.aws/instance-hypervisor',
      'karpenter.k8s.aws/instance-local-nvme', 'karpenter.k8s.aws/instance-memory',
      'karpenter.k8s.aws/instance-network-bandwidth', 'karpenter.k8s.aws/instance-size']
