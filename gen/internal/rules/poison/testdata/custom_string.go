package v1

// A type that decodes itself can only be tried.
type CustomStringSpec struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^(([0-9]+(s|m|h))+|Never)$`
	Unbounded *Nillable `json:"unbounded,omitempty"` // want error poison spec.unbounded 2562048h

	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,4}h|Never)$`
	// want tested spec.bounded v1.Nillable is custom code, which can only be run
	Bounded *Nillable `json:"bounded,omitempty"`
}
