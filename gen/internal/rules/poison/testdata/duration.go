package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type DurationSpec struct {
	// No term overflows, but their sum does.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}[hms])+$`
	// want error poison spec.summed (158 characters)
	// want error round-trip spec.summed 1h99999h
	Summed *metav1.Duration `json:"summed,omitempty"`

	// The server's format is not Go's syntax.
	// +kubebuilder:validation:Format=duration
	// want error poison spec.formatted 1hr
	// want warning round-trip spec.formatted 4h
	Formatted *metav1.Duration `json:"formatted,omitempty"`

	// want error poison spec.list[*] 1hr
	// want warning round-trip spec.list[*] 4h
	List []metav1.Duration `json:"list,omitempty"`
}
