package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Go writes 4h0m0s, which the pattern refuses.
type RefusedSpec struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}h$`
	Hours *metav1.Duration `json:"hours,omitempty"` // want error round-trip spec.hours 4h
}
