package v1

// Go writes the absent struct, with an empty URL.
type AddedSpec struct {
	Target Target `json:"target,omitempty"` // want error round-trip spec.target
}

type Target struct {
	// +kubebuilder:validation:MinLength=1
	URL string `json:"url"`
}
