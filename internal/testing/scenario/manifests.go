package scenario

import (
	"fmt"
	"strings"
)

// OverlayYAML is a NodeOverlay in a document of five lines, with the fields of its spec on the last.
func OverlayYAML(name, spec string) string {
	return fmt.Sprintf(`---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: %s}
spec: {%s}
`, name, spec)
}

// PoolYAML is a NodePool with the given entries in its template's labels and requirements.
func PoolYAML(name, labels, requirements string) string {
	return fmt.Sprintf(`---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %s}
spec:
  template:
    metadata: {labels: {%s}}
    spec: {nodeClassRef: {group: example.com, kind: Class, name: c}, requirements: [%s]}
`, name, labels, requirements)
}

// InYAML is a requirement with the operator In.
func InYAML(key string, values ...string) string {
	return fmt.Sprintf("{key: %s, operator: In, values: [%s]}", key, strings.Join(values, ", "))
}
