package v1

import "k8s.io/apimachinery/pkg/api/resource"

type HangSpec struct {
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9](e-[0-9]{1,9})?$`
	// want error poison spec.tiny 1e-999999999
	// want error round-trip spec.tiny 1e-1
	// remains waived error round-trip spec.tiny 1e-1
	Tiny *resource.Quantity `json:"tiny,omitempty"`
}
