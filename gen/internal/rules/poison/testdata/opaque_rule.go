package v1

// The witness has to get past a rule that no automaton reads.
type OpaqueRuleSpec struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.indexOf('w') == 1"
	Opaque *Nillable `json:"opaque,omitempty"` // want error poison spec.opaque 1w
}
