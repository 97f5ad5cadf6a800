version: 1
packages:
  - ./apis/...
minKubernetesVersion: "1.30"
