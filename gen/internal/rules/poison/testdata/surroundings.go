package v1

// The witness needs the required field, and has to satisfy the rule.
type SurroundingsSpec struct {
	// +kubebuilder:validation:MinLength=3
	Owner string `json:"owner"`

	Counter *Counter `json:"counter,omitempty"`
}

// +kubebuilder:validation:XValidation:rule="!has(self.unsigned) || has(self.mode) && self.mode == 'Counted'"
type Counter struct {
	// +kubebuilder:validation:Enum=Plain;Counted
	Mode *string `json:"mode,omitempty"`

	Unsigned *uint `json:"unsigned,omitempty"` // want error poison spec.counter.unsigned -1
}
