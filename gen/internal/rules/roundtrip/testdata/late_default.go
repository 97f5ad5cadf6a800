package v1

// The server applies no default below a field that is absent, until Go adds the field.
type LateDefaultSpec struct {
	Log Log `json:"log,omitempty"` // want error round-trip spec.log

	// +kubebuilder:default={}
	Defaulted Log `json:"defaulted,omitempty"`

	Omitted Log `json:"omitted,omitzero"`
}

type Log struct {
	// +kubebuilder:default=info
	// +kubebuilder:validation:MinLength=1
	Level string `json:"level,omitempty"`
}
