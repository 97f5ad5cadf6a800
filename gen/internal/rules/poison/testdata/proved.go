package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Each field only looks unsafe.
// +kubebuilder:validation:XValidation:rule="!has(self.byParent) || self.byParent >= 0 && self.byParent < 200"
type ProvedSpec struct {
	ByParent *uint8 `json:"byParent,omitempty"`

	// +kubebuilder:validation:Enum=1;2
	// +kubebuilder:validation:XValidation:rule="self == self"
	ByEnum *int8 `json:"byEnum,omitempty"`

	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:ExclusiveMinimum=true
	// +kubebuilder:validation:XValidation:rule="self % 2 == 0"
	Exclusive *uint64 `json:"exclusive,omitempty"`

	// +kubebuilder:validation:XValidation:rule="type(self) == string || self in [80, 443]"
	Port *intstr.IntOrString `json:"port,omitempty"`

	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^[1-5]?[0-9]s$')"
	ByRule *metav1.Duration `json:"byRule,omitempty"`

	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:Enum="10.0.0.1"
	Address string `json:"address,omitempty"`

	Raw *runtime.RawExtension `json:"raw,omitempty"`
}
