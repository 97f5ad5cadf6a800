# overlay-controller beside a Karpenter whose NodeOverlay gate is on: it writes
# no status, and has no right to.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../controller
patches:
  - target: {kind: Deployment, name: overlay-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --observe}
  - target: {kind: ClusterRole, name: nodeoverlay-controller}
    patch: |
      - {op: test, path: /rules/3/resources/0, value: nodeoverlays/status}
      - {op: remove, path: /rules/3}
