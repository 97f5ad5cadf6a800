package v1

// The witness is an update from an object without the field.
type TransitionSpec struct {
	// want error cel-error spec.pinned {"min":1}
	// +kubebuilder:validation:XValidation:rule="!has(self.min) || self.min == oldSelf.min"
	Pinned *Limits `json:"pinned,omitempty"`
}
