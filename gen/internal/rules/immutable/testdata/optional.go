package v1

// +kubebuilder:validation:XValidation:rule="has(self.closed) == has(oldSelf.closed)"
// want warning immutable spec.guarded a
// +kubebuilder:validation:XValidation:rule="!has(self.guarded) || !has(oldSelf.guarded) || self.guarded == oldSelf.guarded"
type OptionalSpec struct {
	// want warning immutable spec.zone b
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Zone string `json:"zone,omitempty"`

	Guarded *string `json:"guarded,omitempty"`

	// +nullable
	// want warning immutable spec.nulled b
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Nulled *string `json:"nulled"`

	// None of these can go.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Closed *string `json:"closed,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Required string `json:"required"`
	// +kubebuilder:default=a
	// +kubebuilder:validation:XValidation:rule="self == oldSelf"
	Defaulted *string `json:"defaulted,omitempty"`
}
