# Two GPU types, for the recipe for time slicing. The prices, in US dollars an hour, are for illustration.
instanceTypes:
  - name: g5.xlarge
    labels:
      node.kubernetes.io/instance-type: g5.xlarge
      kubernetes.io/arch: amd64
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia
      karpenter.k8s.aws/instance-gpu-count: "1"
    capacity: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 1.006}
  - name: g5.12xlarge
    labels:
      node.kubernetes.io/instance-type: g5.12xlarge
      kubernetes.io/arch: amd64
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia
      karpenter.k8s.aws/instance-gpu-count: "4"
    capacity: {cpu: "48", memory: 192Gi, nvidia.com/gpu: "4"}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 5.672}
