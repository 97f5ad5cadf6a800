package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type ImmutableSpec struct {
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Frozen *Frozen `json:"frozen,omitempty"`
}

type Frozen struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,3}h)?([0-9]{1,2}m)?[0-9]{1,2}s$`
	Timeout *metav1.Duration `json:"timeout,omitempty"` // want error round-trip spec.frozen.timeout 90s

	Note string `json:"note,omitempty"` // want error round-trip spec.frozen.note
}
