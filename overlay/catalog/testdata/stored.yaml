%YAML 1.1
# Catalogs are files that users keep. This one has spellings that a reader of manifests would change or refuse.
---
instanceTypes:
  - &first
    name: 1.10
    labels: {version: 1.10, y: no, on: 010, day: 2026-01-01, big: 1e3, none: []}
    capacity: {cpu: 0.50, memory: 8Gi}
    offerings:
      - &base {labels: &zone {zone: z1}, price: 1_000, available: no}
      - {price: .5, <<: *base}
      - {labels: {<<: *zone, <<: {zone: z2, rack: r1}}, price: 2}
  - {name: second, offerings: ~, <<: *first}
