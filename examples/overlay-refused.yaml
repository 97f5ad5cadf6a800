# An overlay that the apiserver refuses, for two reasons.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: discount
spec:
  wieght: 10
  requirements: []
  priceAdjustment: -10
