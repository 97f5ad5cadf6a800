version: 1
packages:
  - ./apis/...
minKubernetesVersion: "1.30"
output:
  schemas: schemas
