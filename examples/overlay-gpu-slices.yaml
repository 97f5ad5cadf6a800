apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: slices-1-gpu
spec:
  requirements:
    - {key: karpenter.k8s.aws/instance-gpu-manufacturer, operator: In, values: [nvidia]}
    - {key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["1"]}
  capacity:
    nvidia.com/gpu: 4
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: slices-4-gpu
spec:
  requirements:
    - {key: karpenter.k8s.aws/instance-gpu-manufacturer, operator: In, values: [nvidia]}
    - {key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["4"]}
  capacity:
    nvidia.com/gpu: 16
