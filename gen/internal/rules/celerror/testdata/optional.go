package v1

type OptionalSpec struct {
	// want error cel-error spec.limits {"min":1}
	// +kubebuilder:validation:XValidation:rule="self.min <= self.max"
	Limits *Limits `json:"limits,omitempty"`

	// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min <= self.max"
	Guarded *Limits `json:"guarded,omitempty"`
}

type Limits struct {
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`
}
