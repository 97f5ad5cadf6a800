package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// No pattern admits just the spellings that Go keeps, so a warning remains.
type QuantitySpec struct {
	// want error poison spec.amount 1e1.5
	// want error round-trip spec.amount 1000E
	// remains waived warning round-trip spec.amount 1.5Gi
	Amount *resource.Quantity `json:"amount,omitempty"`

	// want error poison spec.limits[*] 1e1.5
	// want error round-trip spec.limits[*] 1000E
	// remains waived warning round-trip spec.limits[*] 1.5Gi
	Limits corev1.ResourceList `json:"limits,omitempty"`
}
