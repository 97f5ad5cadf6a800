# Three overlays that the apiserver admits, and that do not do what was meant.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: m5-surcharge
spec:
  weight: 30
  requirements:
    - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.lareg]}
  priceAdjustment: "+5%"
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: amd64-discount
spec:
  weight: 20
  requirements:
    - {key: kubernetes.io/arch, operator: In, values: [amd64]}
  priceAdjustment: "-10%"
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: spot-price
spec:
  requirements:
    - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
  priceAdjustment: "0.109"
