# overlay-controller as the writer of NodeOverlay status. The CRDs are in ../../crds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: overlay-system
resources:
  - ../../generated/overlay/nodeoverlay/rbac
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
