# The CRDs for a cluster that runs AWS's provider. As in the provider's own CRDs, a label of the domain
# karpenter.k8s.aws must be one that it knows, so that a misspelt one is refused. The lists are those of the
# provider's v1.14.1 and v1.15.3, which agree. Add any label that a later release brings, before you upgrade to it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../crds
patches:
- path: nodeclaims.yaml
  target: {kind: CustomResourceDefinition, name: nodeclaims.karpenter.sh}
- path: nodeoverlays.yaml
  target: {kind: CustomResourceDefinition, name: nodeoverlays.karpenter.sh}
- path: nodepools.yaml
  target: {kind: CustomResourceDefinition, name: nodepools.karpenter.sh}
