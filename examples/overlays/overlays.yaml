# A savings plan makes on-demand m5 cheaper than its list price.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: savings-plan
spec:
  weight: 20
  requirements:
    - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}
    - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
  priceAdjustment: "-35%"
---
# An agent that is licensed by the node adds two cents an hour.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: agent-licence
spec:
  weight: 10
  requirements: []
  priceAdjustment: "+0.02"
---
# A device plugin will offer FUSE on the data team's nodes.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: fuse
spec:
  requirements:
    - {key: example.com/team, operator: In, values: [data]}
  capacity:
    smarter-devices/fuse: 1
