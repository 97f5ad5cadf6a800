package v1

import corev1 "k8s.io/api/core/v1"

type RequiredSpec struct {
	// +required
	Name string `json:"name,omitempty"` // want error round-trip spec.name

	// +required
	Items []string `json:"items,omitempty"` // want error round-trip spec.items []

	// controller-gen does not know that this is a string, unless the fix says so.
	// +required
	Policy corev1.PullPolicy `json:"policy,omitempty"` // want error round-trip spec.policy
}
