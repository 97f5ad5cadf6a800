package v1

// A rule on whether a field is there goes away with its own object.
type PresenceSpec struct {
	Fixed *Fixed `json:"fixed,omitempty"`
	Kept  *Kept  `json:"kept,omitempty"`
}

// want warning immutable spec.fixed.zone a
// +kubebuilder:validation:XValidation:rule="!has(self.zone) || has(oldSelf.zone)"
type Fixed struct {
	Zone *string `json:"zone,omitempty"`
}

// want warning immutable spec.kept.owner a
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.owner) || has(self.owner)"
type Kept struct {
	Owner *string `json:"owner,omitempty"`
}
