# The savings plan of examples/overlays, renewed on worse terms and for c5 as well.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: savings-plan
spec:
  weight: 20
  requirements:
    - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, c5]}
    - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
  priceAdjustment: "-25%"
