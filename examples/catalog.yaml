# A small catalog to try kubectl overlay with. The prices, in US dollars an hour, are for illustration.
instanceTypes:
  - name: c5.large
    labels:
      node.kubernetes.io/instance-type: c5.large
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: c
      karpenter.k8s.aws/instance-family: c5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-cpu: "2"
    capacity: {cpu: "2", memory: 4Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.085}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.085}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0297}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.034}
  - name: c6g.large
    labels:
      node.kubernetes.io/instance-type: c6g.large
      kubernetes.io/arch: arm64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: c
      karpenter.k8s.aws/instance-family: c6g
      karpenter.k8s.aws/instance-generation: "6"
      karpenter.k8s.aws/instance-cpu: "2"
    capacity: {cpu: "2", memory: 4Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.068}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.068}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0238}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.0272}
  - name: g4dn.xlarge
    labels:
      node.kubernetes.io/instance-type: g4dn.xlarge
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: g
      karpenter.k8s.aws/instance-family: g4dn
      karpenter.k8s.aws/instance-generation: "4"
      karpenter.k8s.aws/instance-cpu: "4"
    capacity: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.526}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.526}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.1841}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.2104, available: false}
  - name: m5.large
    labels:
      node.kubernetes.io/instance-type: m5.large
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-cpu: "2"
    capacity: {cpu: "2", memory: 8Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.096}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.096}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0336}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.0384}
  - name: m5.xlarge
    labels:
      node.kubernetes.io/instance-type: m5.xlarge
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-cpu: "4"
    capacity: {cpu: "4", memory: 16Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.192}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.192}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0672}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.0768}
  - name: m6g.large
    labels:
      node.kubernetes.io/instance-type: m6g.large
      kubernetes.io/arch: arm64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-family: m6g
      karpenter.k8s.aws/instance-generation: "6"
      karpenter.k8s.aws/instance-cpu: "2"
    capacity: {cpu: "2", memory: 8Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.077}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.077}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0269}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.0308}
  - name: r5.large
    labels:
      node.kubernetes.io/instance-type: r5.large
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      karpenter.k8s.aws/instance-category: r
      karpenter.k8s.aws/instance-family: r5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-cpu: "2"
    capacity: {cpu: "2", memory: 16Gi}
    offerings:
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1a}, price: 0.126}
      - {labels: {karpenter.sh/capacity-type: on-demand, topology.kubernetes.io/zone: us-east-1b}, price: 0.126}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1a}, price: 0.0441}
      - {labels: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: us-east-1b}, price: 0.0504}
