package v1

// The rule does not guard the field that switches it on.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.locked) || !oldSelf.locked || has(self.locked) && self.locked || self.name == oldSelf.name"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.locked) || !oldSelf.locked || self.name == oldSelf.name"
type GatedSpec struct {
	Name   string `json:"name"`
	Locked *bool  `json:"locked,omitempty"`
}
