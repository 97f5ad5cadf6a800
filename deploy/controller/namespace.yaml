apiVersion: v1
kind: Namespace
metadata:
  name: overlay-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
