package v1

import corev1 "k8s.io/api/core/v1"

// A fault in another module's type is reported at the authors' own field.
type DependencySpec struct {
	// want error poison spec.taints[*].timeAdded 2024-01-01t00:00:00z
	// want error round-trip spec.taints[*].timeAdded 0001-01-01T00:00:00Z
	Taints []corev1.Taint `json:"taints,omitempty"`
}
